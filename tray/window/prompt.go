package window

import (
	"slices"
	"strings"
	"time"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

// prompt asks about the calls that wait for the user, one at a time, over whatever is shown.
type prompt struct {
	w *Window
	// dialog is about the call with the id shown. Asked has the ids that have had one.
	dialog *ui.Dialog
	shown  string
	asked  []string
}

// follow closes the dialog of a call that waits no longer, and opens one for the oldest that has had none.
func (p *prompt) follow() {
	waiting := p.w.overview.value.Waiting
	ids := each(waiting, func(call control.WaitingCall) string { return call.ID })
	if p.dialog != nil && !p.dialog.Closed() {
		if slices.Contains(ids, p.shown) {
			return
		}
		p.dialog.Close()
	}
	p.asked = only(p.asked, func(id string) bool { return slices.Contains(ids, id) })
	if i := slices.IndexFunc(ids, func(id string) bool { return !slices.Contains(p.asked, id) }); i >= 0 {
		p.ask(waiting[i], len(waiting)-1)
	}
}

// again asks also about the calls that the user has put off.
func (p *prompt) again() {
	if p.asked = nil; p.dialog != nil {
		p.dialog.Close()
	}
	p.follow()
}

func (p *prompt) ask(call control.WaitingCall, others int) {
	d := ui.NewDialog("Allow this call?", nil)
	p.dialog, p.shown, p.asked = d, call.ID, append(p.asked, call.ID)
	answer := func(caption string, decision control.Decision) *ui.Button {
		return p.w.guarded(ui.NewButton(caption, func() {
			submit(p.w, d, control.AnswerCall, control.CallAnswer{ID: call.ID, Decision: decision}, nil)
		}).Deliberate())
	}
	d.SetWithExit("Later", ui.Column(ui.Gap,
		ui.Column(ui.Tight,
			ui.Fact("Client", ui.Text(call.Client)), ui.Fact("Server", ui.Text(call.Server)), ui.Fact("Tool", ui.Code(call.Tool))),
		ui.Card(codeView(call.Arguments)),
		ui.Hint("With no answer it is refused at "+call.Expires.Local().Format(time.TimeOnly)+"."+
			phrase(!call.OnlyOnce, " Allowing it for this connection covers any arguments, until the client disconnects.")+
			phrase(others > 0, " After it: "+count(others, "more call")+"."))),
		answer("Refuse", control.RefuseCall),
		ui.When(!call.OnlyOnce, answer("Allow for this connection", control.AllowForConnection)),
		answer("Allow once", control.AllowOnce).Primary())
	ui.FocusFirst[ui.Control](ui.Front())
}

// codeView shows a text whole. A long one scrolls, and only the lines in view are drawn.
func codeView(text string) ui.Object {
	const short = 600
	if len(text) <= short {
		return ui.Code(text)
	}
	lines := ui.NewLog()
	lines.FromTop = true
	lines.SetLines(strings.Split(text, "\n"))
	return ui.Sized(0, 220, lines)
}
