package window

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

const (
	generalTab  = "General"
	endpointTab = "Endpoint"
	servicesTab = "Services"
	doctorTab   = "Doctor"
)

type settings struct {
	w         *Window
	status    *feed[control.None, control.Status]
	endpoint  *feed[control.None, control.Endpoint]
	diagnosis *feed[bool, control.Diagnosis]
	tab       string
	tabBar    *ui.Slot
	sheet     *sheet
	showToken bool

	modelURL, model, modelKey, registry, metadata *ui.Entry
	// saved is what the fields were last filled from.
	saved control.Settings
}

func newSettings(w *Window) screen {
	s := &settings{
		w: w, tab: generalTab, tabBar: ui.NewSlot(), sheet: newSheet(),
		modelURL: ui.NewEntry("Base URL", "http://localhost:11434/v1"),
		model:    ui.NewEntry("Model", ""),
		modelKey: ui.NewEntry("API key", "").Concealed(true),
		registry: ui.NewEntry("Registry URL", ""),
		metadata: ui.NewEntry("Client metadata document", ""),
	}
	s.status = newFeed(w, control.GetStatus, s.render)
	s.endpoint = newFeed(w, control.GetEndpoint, s.render)
	s.diagnosis = newFeed(w, control.Doctor, s.render)
	return s
}

func settingsTabs() []string { return []string{generalTab, endpointTab, servicesTab, doctorTab} }

func (s *settings) content() ui.Object { return page("Settings", s.sheet.view, s.tabBar.Box) }

func (s *settings) feeds() []refresher {
	switch s.tab {
	case generalTab:
		return []refresher{s.status}
	case endpointTab:
		return []refresher{s.endpoint}
	case doctorTab:
		return []refresher{s.diagnosis}
	}
	return nil
}

func (s *settings) open(tab string) {
	s.showToken = false
	if slices.Contains(settingsTabs(), capital(tab)) {
		s.tab = capital(tab)
	}
}

func (s *settings) render() {
	now := s.w.overview.value.Settings
	s.tabBar.Show(func() ui.Object {
		return tabs(s.tab, func(tab string) { s.w.goTo(control.SettingsScreen, tab) }, settingsTabs()...)
	}, s.tab)
	s.sheet.turnTo(s.tab)
	switch s.tab {
	case generalTab:
		s.status.show(s.sheet.Slot, func(status control.Status) ui.Object { return s.general(now, status) }, now)
	case endpointTab:
		s.endpoint.show(s.sheet.Slot, s.endpoints, s.showToken)
	case servicesTab:
		s.fillFields(now)
		s.sheet.Show(func() ui.Object { return s.services(now.HasModelKey) }, servicesTab, now.HasModelKey)
	case doctorTab:
		s.diagnosis.show(s.sheet.Slot, s.doctor)
	}
}

func (s *settings) general(now control.Settings, status control.Status) ui.Object {
	w := s.w
	appearance := ui.NewChoice("Theme", now.Theme, func(theme string) { w.change(control.SettingsChange{Theme: &theme}) },
		ui.Option[string]{Caption: "Follow the system"}, ui.Option[string]{Value: "light", Caption: "Light"}, ui.Option[string]{Value: "dark", Caption: "Dark"})
	return sections(
		ui.Section("Behaviour",
			ui.Explained(ui.Toggle("Start at login", now.Autostart, func(on bool) { w.change(control.SettingsChange{Autostart: &on}) }),
				"Clients start the gateway when they need it, but only the tray can tell you of new servers."),
			ui.Explained(ui.Toggle("Show notifications", !now.Quiet, func(on bool) { w.change(control.SettingsChange{Quiet: new(!on)}) }),
				"For new servers, changed tools, expired sign-ins and watched findings."),
			ui.Explained(ui.Toggle("Look for newer versions daily", !now.NoUpdateCheck, func(on bool) {
				w.change(control.SettingsChange{NoUpdateCheck: new(!on)})
			}), "It asks npm and Python registries, and only marks the server."),
			ui.Flow(ui.NewButton("Look for newer versions now…", w.versions.checkVersions)),
			ui.Explained(ui.Toggle("Pause all servers", now.Paused, func(on bool) { w.change(control.SettingsChange{Paused: &on}) }),
				"Nothing is served until you resume. Approvals and credentials stay.")),
		ui.Section("Theme", ui.Row(appearance)),
		w.setups.setupSection(),
		ui.Section("About", ui.Column(ui.Tight,
			ui.Fact("Version", ui.Text(status.Version)),
			ui.Fact("Servers' files", ui.Text(status.Folder)),
			ui.Fact("State and logs", ui.Text(status.Home)),
			ui.Fact("Running since", ui.Text(moment(status.Started))))),
		ui.Flow(
			ui.NewButton("Run setup again", func() { w.goTo(control.WelcomeScreen, "") }),
			s.quitButton(),
			ui.NewButton("Uninstall…", w.uninstall)),
	)
}

func (s *settings) endpoints(e control.Endpoint) ui.Object {
	value := func(shown string, actions ...ui.Object) ui.Object {
		return ui.Card(ui.Row(append([]ui.Object{ui.Grow(ui.Code(shown))}, actions...)...))
	}
	token, caption := strings.Repeat("•", 24), "Show"
	if s.showToken {
		token, caption = e.Token, "Hide"
	}
	reveal := ui.NewButton(caption, func() { s.showToken = !s.showToken; s.render() })
	return sections(
		ui.Section("Socket", value(e.Socket, s.w.copyButton("Copy path", e.Socket)), ui.Hint("Speaks newline-delimited MCP. Only you can open it.")),
		ui.When(e.URL != "", ui.Section("Streamable HTTP", value(e.URL, s.w.copyButton("Copy URL", e.URL)),
			ui.Hint("Add /ID for one server under its own tool names."))),
		ui.When(e.Token != "", ui.Section("Bearer token", value(token, reveal, s.w.copyButton("Copy token", e.Token)),
			ui.Hint("Whoever has it can use every approved server from this computer."))),
	)
}

// fillFields follows the settings that changed, and leaves what is being typed in the others.
func (s *settings) fillFields(now control.Settings) {
	follow := func(entry *ui.Entry, before, after string) {
		if before != after {
			entry.SetText(after)
		}
	}
	follow(s.modelURL, s.saved.ModelURL, now.ModelURL)
	follow(s.model, s.saved.Model, now.Model)
	follow(s.registry, s.saved.RegistryURL, now.RegistryURL)
	follow(s.metadata, s.saved.ClientMetadataURL, now.ClientMetadataURL)
	s.saved = now
}

func (s *settings) services(hasKey bool) ui.Object {
	keyHint := "Kept in your keyring. A local model needs none."
	if hasKey {
		keyHint = "A key is in your keyring. Leave this empty to keep it."
	}
	forget := ui.NewButton("Delete the key", func() { s.w.change(control.SettingsChange{ModelKey: new("")}) })
	return sections(
		ui.Section("Language model",
			ui.Hint("Reads a server's file that the built-in readers cannot, and only when you ask for that file. It gets the text with secrets masked."),
			ui.Field(s.modelURL, "Any OpenAI-compatible API. While this is empty no model is asked."),
			ui.Field(s.model, ""), ui.Field(s.modelKey, keyHint)),
		ui.Section("Registry and sign-in",
			ui.Field(s.registry, "Empty for the official MCP registry."),
			ui.Field(s.metadata, "The URL of an OAuth client metadata document to sign in with, if you have one.")),
		ui.Flow(ui.NewButton("Save", s.save).Primary(), ui.When(hasKey, forget)),
	)
}

func (s *settings) save() {
	typed := func(entry *ui.Entry) *string { return new(entry.Value()) }
	change := control.SettingsChange{ModelURL: typed(s.modelURL), Model: typed(s.model), RegistryURL: typed(s.registry), ClientMetadataURL: typed(s.metadata)}
	if key := typed(s.modelKey); *key != "" {
		change.ModelKey = key
	}
	act(s.w, control.SetSettings, change, func(control.Settings) {
		s.modelKey.SetText("")
		s.w.strip.say("Saved.")
	})
}

func (s *settings) doctor(diagnosis control.Diagnosis) ui.Object {
	again := ui.NewButton("Check again", func() {
		s.diagnosis.askAfresh(false)
		s.render()
	})
	repair := ui.NewButton("Repair clients' entries", func() {
		work(s.w, "Repairing", control.Doctor, true, func(control.Diagnosis) { s.w.strip.say("Repaired what could be, and checked again.") })
	})
	worstFirst := slices.Concat(each([]control.Verdict{control.Problem, control.Warning, control.Fine}, func(v control.Verdict) []control.Check {
		return only(diagnosis.Checks, func(c control.Check) bool { return c.Verdict == v })
	})...)
	return sections(
		ui.Flow(again, repair),
		ui.Column(12, each(worstFirst, func(c control.Check) ui.Object {
			badge := ui.Badge("Fine", ui.Good)
			switch c.Verdict {
			case control.Warning:
				badge = ui.Badge("Warning", ui.Warn)
			case control.Problem:
				badge = ui.Badge("Problem", ui.Bad)
			}
			return ui.TopRow(ui.Sized(76, 0, ui.Row(badge)), ui.Grow(s.story(c)))
		})...),
	)
}

// story says what a check found. A page or a button takes the place of the commands that mend it at a terminal.
func (s *settings) story(c control.Check) ui.Object {
	name := cmp.Or(map[string]string{"descriptors": "Servers' files", "http": "HTTP"}[c.Name], capital(c.Name))
	fix, button := c.Fix, ui.Object(nil)
	switch {
	case c.Verdict == control.Fine:
	case c.Open.Screen != "":
		fix, button = "", ui.NewButton("Show", func() { s.w.goTo(c.Open.Screen, c.Open.Subject) })
	case c.Button == control.QuitButton:
		button = s.quitButton()
	case c.Button == control.ShowIconButton:
		button = ui.NewButton("Show the icon", func() {
			s.w.link.start()
			s.w.after(time.Second, s.diagnosis.reload)
		})
	}
	return ui.TopRow(ui.Grow(ui.Column(2, ui.Strong(name), ui.When(c.Detail != "", ui.Hint(c.Detail)), ui.Paragraph(fix))), button)
}

func (s *settings) quitButton() ui.Object {
	return ui.NewButton("Quit…", func() {
		confirm("Quit "+s.w.Title+"?", "Every server stops. A client that needs one starts the gateway again.", "Quit", s.w.quit)
	})
}

func (w *Window) quit() { act(w, control.Quit, control.None{}, nil) }

func (w *Window) uninstall() {
	purge := ui.NewCheck("Also delete all approvals, credentials and state", false, nil)
	body := ui.Column(12, ui.Text("This takes our entry out of every client, puts back the servers that an import removed, "+
		"turns off start at login, and quits. Your files in ~/.mcp stay."), ui.Row(purge))
	var d *ui.Dialog
	d = ui.NewDialog("Uninstall "+w.Title+"?", body, ui.NewButton("Uninstall", func() {
		purged := purge.Checked
		submit(w, d, control.Uninstall, purged, func(steps []string) {
			if purged {
				w.Purged()
			}
			report := strings.Join(append(steps, "Closing this quits "+w.Title+". Restart your MCP clients, then remove the program."), "\n")
			ui.NewDialog("Uninstalled", ui.Text(report)).OnClosed = w.quit
		})
	}).Danger())
}
