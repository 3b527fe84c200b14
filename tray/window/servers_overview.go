package window

import (
	"cmp"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/tray/window/ui"
)

func (s *servers) renderOverview(d control.Detail) {
	d.Log = nil // not shown here, so no cause to build again
	hasModel := s.w.overview.value.Settings.ModelURL != ""
	s.inTab.Show(func() ui.Object { return s.sheet.view }, overviewTab)
	s.sheet.turnTo(d.ID)
	s.sheet.Show(func() ui.Object {
		var launch ui.Object
		if d.Review != nil {
			launch = ui.Section("From its file", launchFacts(*d.Review), ui.When(d.Approved, ui.Flow(
				ui.NewButton("Restart", func() { s.restart(d.ID) }),
				ui.When(d.URL != "" && d.Attention == "", ui.NewButton("Sign in…", func() { s.w.signIn(control.LoginRequest{ID: d.ID}) })),
				ui.NewButton("Change…", func() { s.w.goTo(control.ReviewScreen, d.ID) }),
				ui.NewButton("Revoke…", func() { s.w.revoke(d.ID) }))))
		} else if d.Approved {
			launch = ui.Flow(ui.NewButton("Revoke…", func() { s.w.revoke(d.ID) }))
		}
		return sections(
			ui.Column(ui.Gap, s.nextStep(d.Server, hasModel), s.w.plainSecrets(d.ID, d.PlainSecrets), notices(ui.Muted, only(d.Problems, func(p string) bool { return p != d.Reason }))),
			ui.Paragraph(d.Description),
			launch,
			ui.Section("Details", ui.Column(ui.Tight, serverFacts(d)...)),
			ui.When(d.Approved, s.options(d)),
		)
	}, d, hasModel)
}

// nextStep says why a server is not served, and offers what would mend it.
func (s *servers) nextStep(server control.Server, hasModel bool) ui.Object {
	w, id, reason := s.w, server.ID, capital(cause(server))
	_, tone := serverBadge(server)
	review := ui.NewButton("Review…", func() { w.goTo(control.ReviewScreen, id) })
	retry := ui.NewButton("Try again", func() { s.restart(id) })
	switch {
	case server.State == control.Unreadable && server.Approved, server.State == control.NeedsAuth && server.Attention == "":
		return ui.Notice(tone, reason)
	case server.State == control.Unreadable && hasModel:
		return ui.Notice(tone, reason, ui.NewButton("Ask the language model", func() { w.askModel(id) }))
	case server.State == control.Unreadable:
		return ui.Notice(tone, reason, ui.NewButton("Set up a language model…", func() { w.goTo(control.SettingsScreen, servicesTab) }))
	case server.State == control.Pending, server.State == control.Rejected, server.State == control.Changed:
		return ui.Notice(tone, cmp.Or(reason, "It does not run until you approve it."), review.Primary())
	case server.Attention == control.SignIn:
		return ui.Notice(tone, cmp.Or(reason, "It needs you to sign in."), w.signInButtons(id)...)
	case server.Attention == control.SupplyValue:
		return ui.Notice(tone, cmp.Or(reason, "It needs a value from you."), each(server.Needs, func(name string) ui.Object {
			return ui.NewButton("Enter "+name+"…", func() { w.enterValue(id, name, true) }).Primary()
		})...)
	case server.Attention == control.Unlock:
		return ui.Notice(tone, cmp.Or(reason, "Unlock your keyring, then try again."), retry)
	case server.State == control.Failing:
		return ui.Notice(tone, reason, retry, ui.NewButton("Show log", func() { s.pickTab(logTab) }))
	case server.Held > 0:
		return ui.Notice(ui.Warn, "Clients are not offered "+count(server.Held, "new or redefined tool")+" until you approve.", review.Primary())
	}
	return ui.Notice(ui.Muted, reason)
}

func serverFacts(d control.Detail) []ui.Object {
	fact := func(name, value string) ui.Object { return ui.Fact(name, ui.Text(plain.Line(value))) }
	process := "Starts on the first call"
	if d.Running {
		process = "Running"
	}
	return []ui.Object{
		fact("Id", d.ID),
		fact("File", d.File),
		fact("Now", phrase(d.State == control.Ready, process)),
		fact("Offers", dotted(phrase(d.Tools > 0, count(d.Tools, "tool")), phrase(d.Prompts > 0, count(d.Prompts, "prompt")),
			phrase(d.Resources > 0, count(d.Resources, "resource")))),
		healthFact(d.Health),
		fact("Approved", moment(d.ApprovedAt)),
		fact("Protocol", d.Protocol),
		fact("Callback URL", d.CallbackURL),
		fact("Declared id", d.Profile.DeclaredID),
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

func (s *servers) options(d control.Detail) ui.Object {
	sharing := ui.NewChoice("Sharing", cmp.Or(d.Sharing, "client"), func(sharing string) {
		act(s.w, control.Configure, control.ServerOptions{ID: d.ID, Sharing: sharing}, nil)
	},
		ui.Option[string]{Value: "shared", Caption: "One instance for all clients"},
		ui.Option[string]{Value: "project", Caption: "One instance for each project"},
		ui.Option[string]{Value: "client", Caption: "One instance for each client"})
	follow := ui.Toggle("Accept tool changes without asking", d.FollowTools, func(on bool) {
		act(s.w, control.Configure, control.ServerOptions{ID: d.ID, FollowTools: &on}, nil)
	})
	return ui.Section("Options", ui.Row(sharing), ui.When(d.SharingReason != "", ui.Hint(d.SharingReason)),
		ui.Explained(follow, "Otherwise a new or redefined tool is held until you have reviewed it."))
}

func (s *servers) restart(id string) { work(s.w, "Starting "+id, control.Restart, id, s.w.tellOutcome) }

func (w *Window) revoke(id string) {
	confirm("Revoke "+id+"?", "It stops, and its secrets, sign-ins and findings are deleted. Its file stays where it is.", "Revoke", func() {
		work(w, "Revoking "+id, control.Revoke, id, func(control.None) { w.strip.say("Revoked " + id + ".") })
	})
}
