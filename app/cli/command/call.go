package command

import (
	"errors"

	"mcptray/app/cli/terminal"
	"mcptray/app/control"
)

// Call makes a call to the gateway, and shows its progress.
func Call[In, Out any](run *Run, route control.Route[In, Out], in In) (Out, error) {
	return Follow(run, route, in, ShowProgress)
}

// Follow starts the gateway if none runs, and replaces one that is too old for the call.
func Follow[In, Out any](run *Run, route control.Route[In, Out], in In, progress func(control.Progress)) (Out, error) {
	out, err := route.Follow(run.Ctx, run.Gateway.Control, in, progress)
	switch {
	case errors.Is(err, control.ErrNotRunning):
		err = run.Gateway.Start(run.Ctx)
	case errors.Is(err, control.ErrOtherVersion):
		err = run.Gateway.Replace(run.Ctx)
	default:
		return out, err
	}
	if err != nil {
		return out, err
	}
	return route.Follow(run.Ctx, run.Gateway.Control, in, progress)
}

func ShowProgress(progress control.Progress) {
	if progress.Text != "" {
		terminal.Note("%s", progress.Text)
	}
}

// Tell makes a call that takes an id and returns nothing. The outcome has a %s for the id.
func (run *Run) Tell(route control.Route[string, control.None], outcome string) func([]string) error {
	return func(args []string) error {
		if _, err := Call(run, route, args[0]); err != nil {
			return err
		}
		return run.Out.Done(outcome, args[0])
	}
}
