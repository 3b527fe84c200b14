//go:build !linux

package auth

import (
	"context"
	"errors"
	"os/exec"
	"slices"
)

// platform adds nothing on macOS and Windows, where a call ends by itself.
type platform struct{}

func (*platform) Ready(context.Context) error { return nil }

func (*platform) Present(context.Context) bool { return true }

func (*platform) supervise(call func() error) error { return call() }

// meansLocked reads the exit status of macOS's security tool, which is the low
// byte of an OSStatus.
func meansLocked(err error) bool {
	const interactionNotAllowed, authFailed, userCanceled = 36, 51, 128
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && slices.Contains([]int{interactionNotAllowed, authFailed, userCanceled}, exit.ExitCode())
}
