package pool

import (
	"cmp"
	"fmt"
	"time"

	"mcptray/auth/advice"
)

// Refused says what the sandbox has denied the instance since a call began, or else while it started, when a server
// reads its settings. It is empty if there was nothing.
func (in *Instance) Refused(since time.Time) string {
	if in.target.Refused == nil {
		return ""
	}
	var atStart string
	if in.ready.Load() {
		atStart = in.target.Refused(in.began, in.readyAt)
	}
	return cmp.Or(in.target.Refused(since, time.Now()), atStart)
}

// explained adds to the reason for a failed start, or a crash, what the sandbox had denied.
func (in *Instance) explained(failure error) error {
	if note := in.Refused(in.began); note != "" {
		return fmt.Errorf("%w%w", failure, advice.Step{Terminal: ". " + note}) // the window lists denials, each with its button
	}
	return failure
}
