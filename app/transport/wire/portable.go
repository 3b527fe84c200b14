//go:build !linux

package wire

import "io"

// Quick returns src: only on Linux is there a quicker way to read.
func Quick(src io.Reader) io.Reader { return src }

// Pipe does nothing here: only Linux lets a program enlarge the buffer of an open pipe.
type Pipe struct{}

// Widen does nothing.
func (*Pipe) Widen(any) {}

// Forget does nothing.
func (*Pipe) Forget() {}
