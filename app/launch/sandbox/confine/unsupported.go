//go:build !linux || !(amd64 || arm64)

package confine

import (
	"os/exec"

	"mcptray/app/launch/sandbox"
)

// Enter does nothing here.
func Enter() {}

// Check says why this system cannot confine programs.
func Check() error { return ErrUnavailable }

// Start refuses: what was approved confined never runs otherwise.
func Start(*exec.Cmd, sandbox.Plan, *sandbox.Log) error { return ErrUnavailable }
