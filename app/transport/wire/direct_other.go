//go:build !linux && !darwin

package wire

import (
	"errors"
	"io"
)

// direct has no counterpart here: a write to a pipe always waits, so every frame takes the queue.
type direct struct{}

func newDirect(io.Writer) *direct { return nil }

func (*direct) try(parts [][]byte) ([][]byte, error) { return parts, errors.ErrUnsupported }

func (*direct) writeAll([][]byte) error { return errors.ErrUnsupported }

// HungUp reports whether the peer has closed the whole connection. A named pipe has no halves.
func HungUp(any) bool { return true }
