package window

import (
	"cmp"
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/tray/window/ui"
)

func (s *servers) renderOverview(d control.Detail) {
	d.Log = nil // not shown here, so no cause to build again
	w, hasModel, clients := s.w, s.w.overview.value.Settings.ModelURL != "", s.clients.value
	s.inTab.Show(func() ui.Object { return s.sheet.view }, overviewTab)
	s.sheet.turnTo(d.ID)
	s.sheet.Show(func() ui.Object {
		shown := *cmp.Or(d.Review, &control.Review{})
		return sections(
			ui.Column(ui.Gap,
				w.serverPage.denialNotices(d.Server), // first, as they are the likely cause of a failure
				s.nextStep(d, hasModel),
				w.serverPage.offerToConfine(d.Server),
				w.servers.plainSecrets(d.ID, d.PlainSecrets),
				notices(ui.Muted, only(d.Problems, func(p string) bool { return !strings.Contains(d.Reason, p) })),
				ui.Flow(s.actions(d)...)),
			ui.Section(shown.Kind, ui.When(d.Description != "", ui.Hint(d.Description)), leadFacts(shown)),
			w.serverPage.packageSection(d),
			w.serverPage.accessSection(d),
			ui.When(d.Approved, w.serverPage.valuesSection(d.ID, shown.Values)),
			ui.When(d.Approved, w.serverPage.clientsSection(d, clients)),
			ui.When(d.Approved, w.serverPage.projectsSection(d)),
			ui.When(d.Approved, w.serverPage.askSection(d)),
			ui.When(d.Approved, w.serverPage.optionsSection(d)),
			ui.When(d.Review != nil, ui.Section("How it starts", launchFacts(shown),
				ui.Flow(ui.NewButton("Edit…", func() { w.servers.editLaunch(shown) })))),
			ui.Section("Details", ui.Column(ui.Tight, serverFacts(d)...)),
		)
	}, d, hasModel, clients)
}

func (s *servers) actions(d control.Detail) []ui.Object {
	w, id := s.w, d.ID
	served := d.State == control.Ready || d.State == control.NeedsAuth
	return []ui.Object{
		ui.When(served, ui.NewButton("Restart", func() { w.servers.restart(id) })),
		ui.When(served && d.URL != "" && d.Attention == "", ui.NewButton("Sign in…", func() { w.servers.signIn(control.LoginRequest{ID: id}) })),
		ui.When(d.State != control.Unreadable, w.servers.openFileButton(id)),
		ui.When(d.Approved, ui.NewButton("Revoke…", func() { w.servers.revoke(id) })),
		ui.NewButton("Remove…", func() { w.servers.remove(id) }),
	}
}

func serverFacts(d control.Detail) []ui.Object {
	fact := func(name, value string) ui.Object { return ui.Fact(name, ui.Text(plain.Line(value))) }
	process := "Starts on the first call"
	if d.Running {
		process = "Running"
	}
	return []ui.Object{
		fact("File", underHome(d.File)),
		fact("Calls itself", phrase(!strings.EqualFold(d.Name, d.ID), d.Name)),
		fact("Now", phrase(d.State == control.Ready, process)),
		fact("Offers", dotted(phrase(d.Tools > 0, count(d.Tools, "tool")), phrase(d.Prompts > 0, count(d.Prompts, "prompt")),
			phrase(d.Resources > 0, count(d.Resources, "resource")))),
		healthFact(d.Health),
		fact("Approved", moment(d.ApprovedAt)),
		fact("Protocol", d.Protocol),
		fact("Callback URL", d.CallbackURL),
		fact("Id in its file", d.Profile.DeclaredID),
	}
}

func healthFact(h *control.Health) ui.Object {
	switch {
	case h == nil:
		return nil
	case h.Checked.IsZero():
		return ui.Fact("Health", ui.Text(cmp.Or(h.Detail, "Not checked yet")))
	case h.Healthy:
		return ui.Fact("Health", ui.Text(dotted("Healthy", moment(h.Checked))).In(ui.Good))
	}
	return ui.Fact("Health", ui.Text(dotted("Unhealthy", h.Detail, moment(h.Checked))).In(ui.Bad))
}

// serverActions is what can be done to a server, from whichever screen shows it.
type serverActions struct{ w *Window }

func (a serverActions) restart(id string) {
	work(a.w, "Starting "+id, control.Restart, id, a.w.tellOutcome)
}

func (a serverActions) revoke(id string) {
	confirm("Revoke "+id+"?", "It stops, and its secrets, sign-ins and findings are deleted. Its file stays where it is.", "Revoke", func() {
		work(a.w, "Revoking "+id, control.Revoke, id, func(control.None) { a.w.strip.say("Revoked " + id + ".") })
	})
}

// serverPage builds the sections of a server's overview.
type serverPage struct{ w *Window }
