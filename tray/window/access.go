package window

import (
	"cmp"
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/launch/sandbox"
	"mcptray/app/system/home"
	"mcptray/tray/window/ui"
)

func (a serverActions) changeAccess(request control.AccessChange) {
	work(a.w, "Changing what "+request.ID+" may reach", control.ChangeAccess, request, a.w.tellOutcome)
}

func (a serverActions) grantButton(caption, id string, change sandbox.Change) ui.Object {
	return ui.When(!change.IsZero(), ui.NewButton(caption, func() {
		a.changeAccess(control.AccessChange{ID: id, Change: change})
	}).Deliberate())
}

// offerToConfine is for a server that kept the access which it had before.
func (p serverPage) offerToConfine(server control.Server) ui.Object {
	return ui.When(server.Sandbox == control.Confinable, ui.Notice(ui.Muted,
		"It has full access to your files and keyring, as it had before.",
		p.w.servers.grantButton("Confine it", server.ID, sandbox.Change{Confined: new(true)})))
}

// denialNotices names what the sandbox refused, the latest first.
func (p serverPage) denialNotices(server control.Server) ui.Object {
	var rows []ui.Object
	for _, denial := range slices.Backward(server.Denials) {
		text := strings.TrimSpace("The sandbox refused " + denial.String() + ". " + denial.Terms())
		rows = append(rows, ui.Notice(ui.Warn, plain.Line(text), p.w.servers.grantButton("Allow", server.ID, denial.Change())))
	}
	dismiss := ui.NewButton("Leave it refused", func() { p.w.servers.changeAccess(control.AccessChange{ID: server.ID, Dismiss: true}) })
	return ui.When(len(rows) > 0, ui.Column(ui.Gap, append(rows, ui.Flow(dismiss))...))
}

// accessSection holds the controls for an approved server's policy, which its launch's facts describe.
func (p serverPage) accessSection(d control.Detail) ui.Object {
	if d.Access == nil || !d.Access.CanConfine && !d.Access.Policy.Confined {
		return nil
	}
	policy, used := d.Access.Policy, d.Access.UsedHosts
	var offer ui.Object
	if policy.Confined && !policy.Network.Limited && len(used) > 0 {
		limit := sandbox.Change{Network: &sandbox.Network{Limited: true, Hosts: used}}
		offer = ui.Notice(ui.Muted, "So far it has connected to "+strings.Join(used, ", ")+".",
			ui.NewButton("Allow only these", func() { p.w.servers.changeAccess(control.AccessChange{ID: d.ID, Change: limit}) }))
	}
	confined := ui.Toggle("Run it in the sandbox", policy.Confined, func(on bool) {
		change := func() {
			p.w.servers.changeAccess(control.AccessChange{ID: d.ID, Change: sandbox.Change{Confined: &on}})
		}
		if on {
			change()
			return
		}
		confirm("Give "+d.ID+" full access?", "It can then read and change every file of yours, and read your keyring.", "Give full access", change)
	})
	edit := ui.NewButton("Change access…", func() {
		p.w.servers.editAccess(policy, policy, func(dialog *ui.Dialog, change sandbox.Change) {
			submit(p.w, dialog, control.ChangeAccess, control.AccessChange{ID: d.ID, Change: change}, p.w.tellOutcome)
		})
	})
	return ui.Section("Access", ui.Row(confined), offer, ui.When(policy.Confined, ui.Flow(edit)))
}

// accessButton lets the user change the policy of a review, which is then shown again.
func (r *review) accessButton(shown control.Review) ui.Object {
	if shown.Access == nil || !shown.Access.CanConfine {
		return nil
	}
	return ui.NewButton("Change access…", func() {
		r.w.servers.editAccess(shown.Access.Policy, shown.AccessBefore, func(dialog *ui.Dialog, change sandbox.Change) {
			choice := shown.Choice
			choice.Access = &change
			submit(r.w, dialog, control.GetReview, choice, func(control.Review) { r.choose(choice) })
		})
	})
}

// editAccess opens a form on a policy, and gives done the change from base to what the user left there.
func (a serverActions) editAccess(policy, base sandbox.Policy, done func(*ui.Dialog, sandbox.Change)) {
	form := &launchForm{}
	paths := func(name string, values *[]string) ui.Object {
		entry := ui.NewEntry(name, "").Lines(2)
		form.bindList(entry, values)
		return a.w.files.withFolderAdder(entry)
	}
	networkField, network := networkChooser(policy.Network)
	body := ui.Column(ui.Gap,
		ui.TopRow(
			pickOne("Sandbox", &policy.Confined, []ui.Option[bool]{{Value: true, Caption: "On"}, {Caption: "Off: full access"}}),
			ui.Grow(networkField)),
		paths("Also reads, one path on each line", &policy.Read),
		paths("Also writes, one path on each line", &policy.Write),
		ui.Hint("What its command names is granted already. "+sandbox.ProjectFolder+" is the client's project."),
	)
	var dialog *ui.Dialog
	dialog = ui.NewDialog("What it may reach", body, ui.NewButton("Use this", func() {
		for _, read := range form.readers {
			_ = read() // lists cannot be wrong
		}
		var err error
		if policy.Network, err = network(); err != nil {
			dialog.Fail(err)
			return
		}
		done(dialog, changeBetween(base, policy))
	}).Primary())
}

// networkChooser returns a field for the hosts that a server may reach, and the function that reads it.
func networkChooser(now sandbox.Network) (ui.Object, func() (sandbox.Network, error)) {
	const someHosts = "" // the other choices are words that ParseNetwork knows
	hosts, slot := ui.NewEntry("Hosts", "api.example.com, db:5432"), ui.NewSlot()
	hosts.SetText(strings.Join(now.Hosts, ", "))
	var chosen string
	var pick func(string)
	pick = func(picked string) {
		chosen = picked
		choice := ui.NewChoice("Network", picked, pick, ui.Option[string]{Value: "any", Caption: "Any host"},
			ui.Option[string]{Value: someHosts, Caption: "Only these"}, ui.Option[string]{Value: "off", Caption: "No network"})
		slot.Set(ui.Row(choice, ui.Grow(ui.When(picked == someHosts, hosts))))
	}
	pick(phrase(len(now.Hosts) == 0, now.String()))
	return ui.Column(ui.Tight, ui.Text("Network"), slot.Box), func() (sandbox.Network, error) {
		return sandbox.ParseNetwork(cmp.Or(chosen, hosts.Value(), "off"))
	}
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
