// Package confine runs a program within a sandbox.Plan, on Linux, with no privilege and no namespace.
//
// Start stands in for exec.Cmd.Start. It runs this program again, whose main must call Enter first. That process
// restricts itself with Landlock and a seccomp filter, and becomes the server, so no process is added.
//
// Landlock decides about files. The filter stops the calls that Landlock does not govern, and hands those that need
// judgement to a supervisor, a goroutine of the caller that ends with the last confined process. A process can change
// its memory after the supervisor has read it. So the supervisor lets a call go on only if Landlock or the call's
// registers make it safe, and otherwise does the work itself, from its own copy of the arguments.
// If the supervisor is gone, those calls fail.
//
// The package has no locks: a supervisor is immutable, but for its sandbox.Log and names.Book.
package confine

import "errors"

// ErrUnavailable reports that this system cannot confine programs.
var ErrUnavailable = errors.New("this system has no sandbox")
