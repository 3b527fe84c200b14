package window

import (
	"context"
	"fmt"
	"strings"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

// mostTogether bounds the reviews in one dialog, to what can still be read.
const mostTogether = 20

// severalServers does one thing to several servers.
type severalServers struct{ w *Window }

// reviewTogether shows the reviews of several new servers, to be approved with one click.
// Like an import it is never refreshed: the gateway refuses any that has changed since.
func (m severalServers) reviewTogether(ids []string) {
	background(m.w, func() (reviews []control.Review, err error) {
		for _, id := range ids {
			shown, err := control.GetReview.Call(m.w.ctx, m.w.Client, control.Choice{ID: id})
			if err != nil {
				return nil, err
			} else if len(shown.Required()) == 0 {
				reviews = append(reviews, shown)
			}
			if len(reviews) == mostTogether {
				break
			}
		}
		return reviews, nil
	}, func(reviews []control.Review, err error) {
		settle(m.w, reviews, err, func(reviews []control.Review) { m.showTogether(reviews, len(ids)-len(reviews)) })
	})
}

func (m severalServers) showTogether(reviews []control.Review, left int) {
	checks := map[string]*ui.Check{}
	cards := each(reviews, func(shown control.Review) ui.Object {
		id := shown.Choice.ID
		checks[id] = ui.NewCheck(id, len(shown.Warnings) == 0, nil)
		return ui.Column(ui.Tight, ui.Row(checks[id], ui.Grow(ui.Hint(shown.Kind))), leadFacts(shown),
			ui.Column(ui.Tight, each(shown.Warnings, func(c control.Caution) ui.Object { return warning(c, nil) })...),
			launchFacts(shown), ui.Column(2, each(shown.Values, valueNote)...),
			ui.When(shown.Description != "", ui.Hint("In its own words: "+shown.Description)))
	})
	note := "Those with a warning start unticked." +
		phrase(left > 0, fmt.Sprintf(" %d more are not here: they need a value from you, or come next.", left))
	var d *ui.Dialog
	approve := ui.NewButton("Approve the ticked", func() {
		d.Close()
		ticked, byID := []string{}, map[string]control.Review{}
		for _, shown := range reviews {
			if id := shown.Choice.ID; checks[id].Checked {
				ticked, byID[id] = append(ticked, id), shown
			}
		}
		m.forEach("Approving", "Approved", ticked, func(ctx context.Context, id string) error {
			_, err := control.Approve.Call(ctx, m.w.Client, control.ApproveRequest{Choice: byID[id].Choice, Token: byID[id].Token})
			return err
		})
	}).Primary().Deliberate()
	d = ui.NewDialog("Review "+count(len(reviews), "new server"), sections(append([]ui.Object{ui.Text(note)}, cards...)...),
		ui.When(len(reviews) > 0, m.w.guarded(approve)))
}

// forEach does one thing to several servers in turn, and says how that went. One failure does not stop the rest.
func (m severalServers) forEach(doing, done string, ids []string, step func(ctx context.Context, id string) error) {
	ctx, cancel := context.WithCancel(m.w.ctx)
	job := m.w.strip.start(doing+" "+count(len(ids), "server"), cancel)
	var failures []string
	background(m.w, func() (succeeded int, _ error) {
		for i := 0; i < len(ids) && ctx.Err() == nil; i++ {
			m.w.post(func() { job.report(control.Progress{Text: ids[i]}) })
			if err := step(ctx, ids[i]); err == nil {
				succeeded++
			} else if ctx.Err() == nil {
				failures = append(failures, ids[i]+": "+err.Error())
			}
		}
		return succeeded, nil
	}, func(succeeded int, _ error) {
		m.w.strip.end(job)
		if outcome := done + " " + count(succeeded, "server") + "."; failures == nil {
			m.w.strip.say(outcome)
		} else {
			m.w.strip.set(outcome+" Not these:\n"+strings.Join(failures, "\n"), ui.Bad)
		}
		if m.w.refresh(nil); m.w.current == control.ReviewScreen { // the review on show may be one of them
			m.w.link.lead(control.Destination{Screen: control.ReviewScreen})
		}
	})
}
