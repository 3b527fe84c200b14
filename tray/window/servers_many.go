package window

import (
	"context"
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/tray/window/ui"
)

// A serverFilter picks the servers that the list shows.
type serverFilter struct {
	caption string
	keeps   func(control.Server) bool
}

func serverFilters() []serverFilter {
	return []serverFilter{
		{"All", func(control.Server) bool { return true }},
		{"Need you", func(s control.Server) bool { return s.AwaitsReview() || needsMending(s) }},
		{"Ready", func(s control.Server) bool { return s.State == control.Ready }},
		{"Failing", func(s control.Server) bool { return s.State == control.Failing }},
		{"Off", func(s control.Server) bool { return s.Off }},
		{"Rejected", func(s control.Server) bool { return s.State == control.Rejected }},
		{"Local", func(s control.Server) bool { return s.Host == "" && s.State != control.Unreadable }},
		{"Remote", func(s control.Server) bool { return s.Host != "" }},
	}
}

func needsMending(s control.Server) bool {
	return s.Attention != "" && !s.AwaitsReview() ||
		s.State == control.Failing || s.State == control.NeedsAuth || s.State == control.Unreadable
}

func isNew(s control.Server) bool { return s.Attention == control.ReviewLaunch && !s.Approved }

func idsOf(servers []control.Server) []string {
	return each(servers, func(s control.Server) string { return s.ID })
}

// filterRow picks a filter, and leads to what can be done to all the servers that are listed.
func (s *servers) filterRow(listed []control.Server) ui.Object {
	var options []ui.Option[int]
	for i, filter := range serverFilters() {
		options = append(options, ui.Option[int]{Value: i, Caption: filter.caption})
	}
	pick := func(filter int) { s.filter = filter; s.render() }
	together := ui.NewButton("Do to all…", func() { s.w.several.actOnAll(listed) }).If(len(listed) > 1)
	return ui.Row(ui.Grow(ui.NewChoice("Show", s.filter, pick, options...)), together)
}

// actOnAll offers each action for those of the servers that it applies to.
func (m severalServers) actOnAll(listed []control.Server) {
	var d *ui.Dialog
	row := func(verb string, applies func(control.Server) bool, do func(ids []string)) ui.Object {
		ids := idsOf(only(listed, applies))
		button := ui.NewButton(verb, func() { d.Close(); do(ids) })
		names := ui.Hint(count(len(ids), "server") + ": " + plain.Short(strings.Join(ids, ", "), 90))
		return ui.When(len(ids) > 0, ui.Row(ui.Sized(120, 0, button), ui.Grow(names)))
	}
	switchTo := func(on bool, word string) func([]string) {
		return func(ids []string) {
			m.forEach("Switching "+word, "Switched "+word, ids, func(ctx context.Context, id string) error {
				_, err := control.Switch.Call(ctx, m.w.Client, control.SwitchRequest{ID: id, On: on})
				return err
			})
		}
	}
	isOn := func(s control.Server) bool { return s.Approved && !s.Off }
	d = ui.NewDialog("Do to the "+count(len(listed), "listed server"), ui.Column(12,
		row("Review…", isNew, m.reviewTogether),
		row("Reject", isNew, func(ids []string) { m.forEach("Rejecting", "Rejected", ids, byID(m.w, control.Reject)) }),
		row("Switch on", func(s control.Server) bool { return s.Off }, switchTo(true, "on")),
		row("Switch off", isOn, switchTo(false, "off")),
		row("Restart", isOn, func(ids []string) { m.forEach("Restarting", "Restarted", ids, byID(m.w, control.Restart)) }),
		row("Remove…", func(control.Server) bool { return true }, func(ids []string) {
			confirm("Remove "+count(len(ids), "server")+"?", removalConsequence+"\n\n"+strings.Join(ids, ", "), "Remove", func() {
				m.forEach("Removing", "Removed", ids, byID(m.w, control.RemoveServer))
			})
		}),
	))
}

func byID[Out any](w *Window, route control.Route[string, Out]) func(context.Context, string) error {
	return func(ctx context.Context, id string) error {
		_, err := route.Call(ctx, w.Client, id)
		return err
	}
}
