// Package control is the typed local API through which the tray, the window and the CLI
// drive the gateway. Each call is one connection to an owner-only socket: a request line,
// then any number of progress or event lines, then one result or error line. Closing the
// connection cancels the call.
package control

import (
	"encoding/json"
	"errors"
	"fmt"

	"mcptray/auth/advice"
	"mcptray/pattern"
)

// API numbers the protocol. It goes up when an older gateway could misread a newer request.
// Status and Quit are answered whatever the number.
const API = 2

// Route names a call together with the types that it takes and returns.
type Route[In, Out any] string

// None is the argument or result of a call that has none.
type None struct{}

// Progress tells of a long call. Its strings are plain text.
type Progress struct {
	Text string `json:"text,omitempty"`
	// URL is an http(s) page on which to sign in, and UserCode what to type there.
	URL      string `json:"url,omitempty"`
	UserCode string `json:"user_code,omitempty"`
	// Warning says that the text still matters when the call has succeeded.
	Warning bool `json:"warning,omitempty"`
}

// Errors that callers tell apart.
var (
	ErrNotRunning = fmt.Errorf("mcptray is not running; %w", advice.Step{
		Terminal: "start it with `mcptray` or `mcptray serve`",
		Window:   "start it, and try again",
	})
	ErrOtherVersion = fmt.Errorf("another version of mcptray is running; %w (clients reconnect by themselves)", advice.Step{
		Terminal: "run `mcptray quit` and try again",
		Window:   "quit it from its menu, and start this one",
	})
	// ErrStuck comes with the next step.
	ErrStuck = errors.New("the gateway is running but does not answer")
	// ErrStale means that the subject of a review changed after it was shown.
	ErrStale = errors.New("it changed after it was shown, so nothing was approved; review it again")
)

func errorCodes() map[string]error {
	return map[string]error{"version": ErrOtherVersion, "stale": ErrStale}
}

type request struct {
	API    int    `json:"api"`
	Method string `json:"method"`
	// Bus is the caller's D-Bus address, for a gateway that a client started without one.
	Bus string `json:"bus,omitempty"`
	// Env is the caller's environment. It may hold secrets, so it is never logged or stored.
	Env []string `json:"env,omitempty"`
	// InWindow asks for messages that name no command.
	InWindow bool            `json:"in_window,omitempty"`
	Params   json.RawMessage `json:"params"`
	// Size counts the bytes that follow the line, for a route that takes a []byte.
	Size int `json:"size,omitempty"`
}

const maxRequest = 4 << 20

func (r request) check() error {
	switch {
	case len(r.Params) > maxRequest/2:
		return fmt.Errorf("the text is larger than %d MiB; give only the part that is needed", maxRequest>>21)
	case r.Size < 0 || r.Size > pattern.MaxReport:
		return fmt.Errorf("the file is larger than %d MiB; split it", pattern.MaxReport>>20)
	}
	return nil
}

type reply[Out any] struct {
	Progress *Progress    `json:"progress,omitempty"`
	Event    *Event       `json:"event,omitempty"`
	Done     bool         `json:"done,omitempty"`
	Result   Out          `json:"result,omitzero"`
	Error    *remoteError `json:"error,omitempty"`
}

type remoteError struct {
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
}

func (e *remoteError) Error() string { return e.Message }

func (e *remoteError) Unwrap() error { return errorCodes()[e.Code] }

func toRemote(err error, inWindow bool) *remoteError {
	remote := &remoteError{Message: word(err, inWindow)}
	for code, known := range errorCodes() {
		if errors.Is(err, known) {
			remote.Code = code
		}
	}
	return remote
}

func word(err error, inWindow bool) string {
	if inWindow {
		return advice.InWindow(err)
	}
	return err.Error()
}
