//go:build unix

package cli_test

import (
	"context"
	"fmt"

	"mcptray/app/control"
	"mcptray/app/system/home"
)

// desktop DECISION... stands in for the tray. It prints the calls that wait, gives each the next decision, and ends.
func desktop(ctx context.Context, decisions []string) error {
	h, _ := home.Resolve("")
	client := control.Client{Socket: h.ControlSocket()}
	ctx, done := context.WithCancelCause(ctx)
	defer done(nil)
	request := control.WatchRequest{Role: control.TrayRole, Topics: []control.Topic{control.WaitingChanged}}
	err := client.Watch(ctx, request, func(control.Event) {
		overview, err := control.GetOverview.Call(ctx, client, control.None{})
		if err == nil && len(overview.Waiting) > 0 && len(decisions) > 0 {
			waiting := overview.Waiting[0]
			fmt.Println(waiting.Client, waiting.Server, waiting.Tool, waiting.Arguments)
			_, err = control.AnswerCall.Call(ctx, client, control.CallAnswer{ID: waiting.ID, Decision: control.Decision(decisions[0])})
			decisions = decisions[1:]
		}
		if err != nil || len(decisions) == 0 {
			done(err)
		}
	})
	if len(decisions) == 0 && context.Cause(ctx) == ctx.Err() { //nolint:errorlint // any other cause is a failure
		return nil
	}
	return fmt.Errorf("%d decisions are left: %w, %w", len(decisions), err, context.Cause(ctx))
}
