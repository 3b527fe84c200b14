//go:build !linux

package wire

// A pipe does nothing here: only Linux lets a program enlarge the buffer of an open pipe.
type pipe struct{}

func (*pipe) widen(any) {}

func (*pipe) forget() {}
