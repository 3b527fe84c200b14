package window

import (
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/launch/sandbox"
	"mcptray/app/system/home"
	"mcptray/tray/window/ui"
)

func (w *Window) changeAccess(request control.AccessChange) {
	work(w, "Changing what "+request.ID+" may reach", control.ChangeAccess, request, w.tellOutcome)
}

func (w *Window) grantButton(caption, id string, change sandbox.Change) ui.Object {
	return ui.When(!change.IsZero(), ui.NewButton(caption, func() {
		w.changeAccess(control.AccessChange{ID: id, Change: change})
	}).Deliberate())
}

// offerToConfine is for a server that kept the access which it had before.
func (w *Window) offerToConfine(server control.Server) ui.Object {
	return ui.When(server.Sandbox == control.Confinable, ui.Notice(ui.Muted,
		"It has full access to your files and keyring, as it had before.",
		w.grantButton("Confine it", server.ID, sandbox.Change{Confined: new(true)})))
}

// denialNotices names what the sandbox refused, the latest first.
func (w *Window) denialNotices(server control.Server) ui.Object {
	var rows []ui.Object
	for _, denial := range slices.Backward(server.Denials) {
		text := strings.TrimSpace("The sandbox refused " + denial.String() + ". " + denial.Terms())
		rows = append(rows, ui.Notice(ui.Warn, plain.Line(text), w.grantButton("Allow", server.ID, denial.Change())))
	}
	dismiss := ui.NewButton("Leave it refused", func() { w.changeAccess(control.AccessChange{ID: server.ID, Dismiss: true}) })
	return ui.When(len(rows) > 0, ui.Column(ui.Gap, append(rows, ui.Flow(dismiss))...))
}

// accessSection holds the controls for an approved server's policy, which its launch's facts describe.
func (w *Window) accessSection(d control.Detail) ui.Object {
	if d.Access == nil || !d.Access.CanConfine && !d.Access.Policy.Confined {
		return nil
	}
	policy, used := d.Access.Policy, d.Access.UsedHosts
	var offer ui.Object
	if policy.Confined && !policy.Network.Limited && len(used) > 0 {
		limit := sandbox.Change{Network: &sandbox.Network{Limited: true, Hosts: used}}
		offer = ui.Notice(ui.Muted, "So far it has connected to "+strings.Join(used, ", ")+".",
			ui.NewButton("Allow only these", func() { w.changeAccess(control.AccessChange{ID: d.ID, Change: limit}) }))
	}
	confined := ui.Toggle("Run it in the sandbox", policy.Confined, func(on bool) {
		w.changeAccess(control.AccessChange{ID: d.ID, Change: sandbox.Change{Confined: &on}})
	})
	edit := ui.NewButton("Change access…", func() {
		editAccess(policy, policy, func(dialog *ui.Dialog, change sandbox.Change) {
			submit(w, dialog, control.ChangeAccess, control.AccessChange{ID: d.ID, Change: change}, w.tellOutcome)
		})
	})
	return ui.Section("Access", confined, offer, ui.When(policy.Confined, ui.Flow(edit)))
}

// accessButton lets the user change the policy of a review, which is then shown again.
func (r *review) accessButton(shown control.Review) ui.Object {
	if shown.Access == nil || !shown.Access.CanConfine {
		return nil
	}
	return ui.NewButton("Change access…", func() {
		editAccess(shown.Access.Policy, shown.AccessBefore, func(dialog *ui.Dialog, change sandbox.Change) {
			choice := shown.Choice
			choice.Access = &change
			submit(r.w, dialog, control.GetReview, choice, func(control.Review) { r.choose(choice) })
		})
	})
}

// editAccess opens a form on a policy, and gives done the change from base to what the user left there.
func editAccess(policy, base sandbox.Policy, done func(*ui.Dialog, sandbox.Change)) {
	form, network := &launchForm{}, policy.Network.String()
	body := ui.Column(12,
		pickOne("Sandbox", &policy.Confined, []ui.Option[bool]{{Value: true, Caption: "On"}, {Caption: "Off: full access"}}),
		ui.Hint("Write "+sandbox.ProjectFolder+" for the client's project. What its command names is granted already."),
		form.list("Also reads, one path on each line", &policy.Read),
		form.list("Also writes, one path on each line", &policy.Write),
		form.line("Network: any, off, or hosts with commas between", &network),
	)
	var dialog *ui.Dialog
	dialog = ui.NewDialog("What it may reach", body, ui.NewButton("Use this", func() {
		for _, read := range form.readers {
			_ = read() // lines and lists cannot be wrong
		}
		var err error
		if policy.Network, err = sandbox.ParseNetwork(network); err != nil {
			dialog.Fail(err)
			return
		}
		done(dialog, changeBetween(base, policy))
	}).Primary())
}

func changeBetween(before, after sandbox.Policy) sandbox.Change {
	if !after.Confined {
		return sandbox.Change{Confined: new(false)}
	}
	userHome, _ := home.UserDir()
	expand := func(path string) string { return home.Expand(path, userHome) }
	return sandbox.Change{
		Confined: new(true), Withdraw: slices.Concat(before.Read, before.Write),
		Read: each(after.Read, expand), Write: each(after.Write, expand), Network: &after.Network,
	}
}
