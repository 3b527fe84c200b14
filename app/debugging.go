package app

import (
	"context"
	"fmt"
	"slices"

	"mcptray/app/control"
	"mcptray/app/launch"
	"mcptray/app/transport/wire"
	"mcptray/auth/advice"
)

// debugging answers the calls that show what passes through the gateway.
type debugging struct{ *parts }

func (d debugging) route(mux *control.Mux) {
	control.Handle(mux, control.GetActivity, d.activity)
	control.Handle(mux, control.GetTrace, d.trace)
	control.Do(mux, control.SwitchTrace, d.switchTrace)
}

func (d debugging) activity(_ context.Context, q control.ActivityQuery) (control.Activity, error) {
	found, err := d.calls.Query(q)
	found.InFlight = slices.DeleteFunc(d.gateway.InFlight(), func(call control.OpenCall) bool {
		return q.Server != "" && call.Server != q.Server || q.Client != "" && call.Client != q.Client
	})
	return found, err
}

func (d debugging) trace(_ context.Context, id string) (control.Trace, error) {
	if _, err := d.book.Get(id); err != nil {
		return control.Trace{}, err
	}
	return d.traces.Of(id).Show(), nil
}

func (d debugging) switchTrace(_ context.Context, request control.TraceSwitch) error {
	if _, err := d.book.Get(request.ID); err != nil {
		return err
	} else if request.On && !d.gateway.Serves(request.ID) {
		return fmt.Errorf("%s is not served, so it has no messages to trace; %w", request.ID, advice.Step{
			Terminal: "`mcptray show " + request.ID + "` says why",
			Window:   "its overview says why",
		})
	}
	d.traces.Of(request.ID).Switch(request.On)
	d.hub.Changed(control.LogsChanged)
	return nil
}

type targetMaker = func(context.Context, launch.Caller, func(progress string)) (launch.Target, error)

// traced ties every connection to the server's trace, so that switching that on needs no restart.
func (d debugging) traced(id string, makeTarget targetMaker) targetMaker {
	return func(ctx context.Context, caller launch.Caller, progress func(string)) (launch.Target, error) {
		target, err := makeTarget(ctx, caller, progress)
		trace, masker := d.traces.Of(id), target.Masker
		target.Trace = func(m *wire.Message, sent bool) {
			if trace.Add(m, sent, masker) {
				d.hub.Changed(control.LogsChanged)
			}
		}
		return target, err
	}
}
