package window

import (
	"slices"
	"time"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

// armDelay keeps Approve off for a moment after a review appears, so that
// a click that was on its way to something else cannot land on it.
const armDelay = 700 * time.Millisecond

type review struct {
	w      *Window
	feed   *feed[control.Choice, control.Review]
	queue  *ui.List
	body   *ui.Slot
	pane   *ui.Slot
	banner *ui.Slot
	foot   *ui.Slot
	// together holds the button that reviews several at once.
	together *ui.Slot
	sheet    *sheet
	view     ui.Object

	// typed holds the fields of each server by the value's name.
	typed map[string]map[string]*ui.Entry
	keep  *ui.Check
	// token is that of the review on screen. It can be approved once it is armed,
	// and, if it took the place of another by itself, once the user has noticed.
	token            string
	armed, unnoticed bool
	showings         int
}

func newReview(w *Window) screen {
	r := &review{
		w: w, queue: ui.NewList("Waiting"), body: ui.NewSlot(), pane: ui.NewSlot(), banner: ui.NewSlot(),
		foot: ui.NewSlot(), together: ui.NewSlot(), sheet: newSheet(), typed: map[string]map[string]*ui.Entry{},
	}
	r.feed = newFeed(w, control.GetReview, r.render, control.ServersChanged, control.ClientsChanged)
	r.queue.OnSelect = func(id string) { r.choose(control.Choice{ID: id}) }
	r.view = ui.Column(0, r.banner.Box, ui.Grow(r.sheet.view), ui.Rule(), ui.Pad(margin, ui.Gap, r.foot.Box))
	return r
}

func (r *review) content() ui.Object { return page("Review", r.body.Box, r.together.Box) }

func (r *review) feeds() []refresher {
	if r.feed.in.ID == "" {
		return nil
	}
	return []refresher{r.feed}
}

func (r *review) open(id string) {
	if id == r.feed.in.ID || id == "" && slices.ContainsFunc(r.waiting(), r.isSubject) {
		r.choose(r.feed.in)
	} else {
		r.choose(control.Choice{ID: id})
	}
}

func (r *review) waiting() []control.Server {
	return only(r.w.overview.value.Servers, control.Server.AwaitsReview)
}

func (r *review) isSubject(s control.Server) bool { return s.ID == r.feed.in.ID }

// choose turns to the review that the user asked for.
func (r *review) choose(choice control.Choice) {
	r.token, r.unnoticed = "", false
	r.feed.askAfresh(choice)
	r.render()
}

func (r *review) arm() {
	showing := r.showings
	r.w.after(armDelay, func() {
		if showing == r.showings {
			r.armed = true
			r.render()
		}
	})
}

// rearm turns Approve off for another moment.
func (r *review) rearm() {
	r.armed = false
	r.showings++
	r.arm()
	r.render()
}

func (r *review) render() {
	waiting := r.waiting()
	fresh := idsOf(only(waiting, isNew))
	r.together.Show(func() ui.Object {
		return ui.When(len(fresh) > 2, ui.NewButton("Review several at once…", func() { r.w.several.reviewTogether(fresh) }))
	}, fresh)
	if r.feed.in.ID == "" {
		if len(waiting) > 0 {
			r.choose(control.Choice{ID: waiting[0].ID})
			return
		}
		r.body.Show(func() ui.Object {
			return ui.Empty("Nothing to review", "A new or changed file in ~/.mcp shows up here. Nothing in it runs until you approve it.",
				ui.NewButton("Add a server…", r.w.addServer))
		}, "empty")
		return
	}
	r.queue.Selected = r.feed.in.ID
	r.queue.SetItems(each(waiting, serverItem))
	others := slices.ContainsFunc(waiting, func(s control.Server) bool { return !r.isSubject(s) })
	r.body.Show(func() ui.Object {
		if others {
			return beside(nil, r.queue, r.pane.Box)
		}
		return r.pane.Box
	}, others)
	if err := r.feed.err; err != nil {
		r.pane.Show(func() ui.Object {
			return ui.Empty("This cannot be reviewed", err.Error(), ui.NewButton("Show what is waiting", func() { r.choose(control.Choice{}) }))
		}, err.Error())
	} else if !r.feed.pending(r.pane) {
		r.renderReview(r.feed.value)
	}
}

func (r *review) renderReview(shown control.Review) {
	appeared := shown.Token != r.token
	if appeared {
		r.unnoticed, r.token = r.token != "", shown.Token
		r.keep = ui.NewCheck("Keep them, and send them there", false, nil)
		r.armed = false
		r.showings++
		// The delay counts from when the review is there, however long that takes.
		defer r.arm()
	}
	unnoticed := r.unnoticed && !shown.Settled
	r.pane.Show(func() ui.Object { return r.view }, "review")
	r.banner.Show(func() ui.Object {
		noticed := ui.NewButton("Read it again", func() {
			r.unnoticed = false
			r.sheet.rewind()
			r.render()
		})
		return ui.When(unnoticed, ui.Pad(margin, ui.Gap, ui.Notice(ui.Warn, "This changed while it was on screen.", noticed)))
	}, unnoticed)
	r.sheet.turnTo(shown.Choice.ID)
	hasModel := r.w.overview.value.Settings.ModelURL != ""
	r.sheet.Show(func() ui.Object { return r.describe(shown, hasModel) }, shown, hasModel, r.showings)
	ready := r.armed && !unnoticed
	asked := slices.ContainsFunc(r.waiting(), r.isSubject)
	unfilled := r.unfilled(shown)
	r.foot.Show(func() ui.Object { return r.verdicts(shown, asked, ready, unfilled) }, shown, asked, ready, unfilled)
	if appeared && !unnoticed && len(unfilled) > 0 && r.w.current == control.ReviewScreen {
		ui.FocusInPlace(r.typed[shown.Choice.ID][unfilled[0]])
	}
}

// field is where a missing value is typed. It outlives the review, so that no event empties it.
func (r *review) field(id string, v control.Value) *ui.Entry {
	if r.typed[id] == nil {
		r.typed[id] = map[string]*ui.Entry{}
	}
	if entry := r.typed[id][v.Name]; entry == nil || entry.Secret() != v.Secret {
		entry = ui.NewEntry(v.Name, v.Hint).Concealed(v.Secret)
		entry.OnChanged = func(string) { r.render() }
		r.typed[id][v.Name] = entry
	}
	return r.typed[id][v.Name]
}

// unfilled names the required fields that are empty.
func (r *review) unfilled(shown control.Review) []string {
	if shown.Settled || shown.ToolsOnly {
		return nil
	}
	return only(shown.Required(), func(name string) bool { return r.typed[shown.Choice.ID][name].Value() == "" })
}

func (r *review) approve(shown control.Review) {
	id := shown.Choice.ID
	request := control.ApproveRequest{Choice: shown.Choice, Token: shown.Token, Values: map[string]string{}, KeepSecrets: r.keep.Checked}
	for _, v := range shown.Values {
		if entry := r.typed[id][v.Name]; isAskedFor(v) && entry != nil && entry.Value() != "" {
			request.Values[v.Name] = entry.Value()
		}
	}
	work(r.w, "Approving "+id, control.Approve, request, func(server control.Server) {
		delete(r.typed, id)
		r.w.tellOutcome(server)
		r.leave(id)
	})
}

// leave moves on from a review that is over, unless the user already has.
func (r *review) leave(id string) {
	if r.feed.in.ID != id {
		return
	}
	if others := only(r.waiting(), func(s control.Server) bool { return s.ID != id }); len(others) > 0 {
		next, _ := slices.BinarySearch(idsOf(others), id) // the one below it, or else the last
		r.choose(control.Choice{ID: others[min(next, len(others)-1)].ID})
		r.queue.Reveal()
		return
	}
	r.feed.in = control.Choice{}
	if r.w.current == control.ReviewScreen {
		r.w.link.lead(control.Destination{Screen: control.ServersScreen, Subject: id})
	}
}

// askModel shows the language model's reading of a file as one more launch to review.
func (a serverActions) askModel(id string) {
	work(a.w, "Asking the model about "+id, control.AskModel, id, func(answer control.Review) { a.w.reviewChoice(answer.Choice) })
}

func (w *Window) reviewChoice(choice control.Choice) {
	w.goTo(control.ReviewScreen, choice.ID)
	w.screens[control.ReviewScreen].(*review).choose(choice)
}
