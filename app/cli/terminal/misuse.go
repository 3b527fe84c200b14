package terminal

import (
	"errors"
	"fmt"
)

// Misuse is wrong usage that only shows once a command runs.
type Misuse struct{ Cause error }

func (m Misuse) Error() string { return m.Cause.Error() }

func Misusef(format string, args ...any) error { return Misuse{fmt.Errorf(format, args...)} }

// ErrSecretArgument refuses a secret that was typed on the command line.
var ErrSecretArgument error = Misuse{errors.New(
	"a secret is never taken from an argument, which others can read; type it at the prompt, or pass it on stdin")}
