package window

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

type credentials struct {
	w      *Window
	feed   *feed[control.None, control.SecretList]
	search *ui.Entry
	list   *ui.List
	body   *ui.Slot
	sheet  *sheet
	// wanted is the server to turn to once the list is there.
	wanted string
}

func newCredentials(w *Window) screen {
	c := &credentials{w: w, list: ui.NewList("Credentials"), body: ui.NewSlot(), sheet: newSheet()}
	c.feed = newFeed(w, control.ListSecrets, c.render, control.ServersChanged)
	c.search = searchField("Search credentials", c.render)
	c.list.OnSelect = func(string) { c.render() }
	return c
}

func (c *credentials) content() ui.Object { return page("Credentials", c.body.Box) }

func (c *credentials) feeds() []refresher { return []refresher{c.feed} }

func (c *credentials) open(server string) {
	if server != "" {
		c.search.SetText("")
		c.wanted = server
	}
}

func secretItem(s control.Secret) ui.Item {
	item := ui.Item{Key: s.Server + "/" + string(s.Kind) + "/" + s.Name, Title: s.Name, Detail: s.Server, Badge: "Stored", Tone: ui.Good}
	if s.Kind == control.SignInToken {
		item.Title, item.Badge = "Sign-in", "Signed in"
	}
	switch {
	case s.Missing:
		item.Badge, item.Tone = "Missing", ui.Warn
	case s.InFile:
		item.Badge, item.Tone = "Also in file", ui.Warn
	}
	return item
}

func (c *credentials) render() {
	if c.feed.pending(c.body) {
		return
	}
	secrets := c.feed.value.Secrets
	c.body.Show(func() ui.Object {
		if len(secrets) == 0 {
			return ui.Empty("No credentials", "When you approve a server that needs a key or a sign-in, it is kept in your keyring and listed here.")
		}
		return beside(c.search, c.list, c.sheet.view)
	}, len(secrets) == 0)
	if theirs := only(secrets, func(s control.Secret) bool { return s.Server == c.wanted }); len(theirs) > 0 {
		first := max(0, slices.IndexFunc(theirs, func(s control.Secret) bool { return s.Missing }))
		c.list.Selected, c.wanted = secretItem(theirs[first]).Key, ""
		defer c.list.Reveal()
	}
	fill(c.list, matching(each(secrets, secretItem), c.search.Text))
	if i := slices.IndexFunc(secrets, func(s control.Secret) bool { return secretItem(s).Key == c.list.Selected }); i >= 0 {
		c.sheet.Show(func() ui.Object { return c.describe(secrets[i]) }, secrets[i])
	} else {
		c.sheet.Set(ui.Empty("No credential matches", "Try fewer words."))
	}
}

func (c *credentials) describe(s control.Secret) ui.Object {
	item, keeper := secretItem(s), "Your keyring"
	if s.Kind == control.PlainValue {
		keeper = c.w.Title + "'s settings, since it is no secret"
	}
	return sections(
		ui.Row(ui.Grow(heading(item.Title)), ui.Badge(item.Badge, item.Tone)),
		ui.When(s.InFile, c.w.servers.plainSecrets(s.Server, []string{s.Name})),
		ui.Column(ui.Tight,
			ui.Fact("Server", ui.Text(s.Server)),
			ui.Fact("Kept in", ui.Text(phrase(!s.Missing, keeper))),
			ui.Fact("Signed in at", ui.Text(s.Issuer)),
			ui.Fact("Expires", ui.Text(dotted(moment(s.Expires), phrase(s.Refreshable, "renews by itself"))))),
		ui.Flow(append(c.actions(s), ui.NewButton("Show server", func() { c.w.goTo(control.ServersScreen, s.Server) }).Quiet())...),
	)
}

func (c *credentials) actions(s control.Secret) []ui.Object {
	w := c.w
	if s.Kind == control.SignInToken {
		return append(w.servers.signInButtons(s.Server), ui.When(!s.Missing, ui.NewButton("Sign out…", func() {
			confirm("Sign out of "+s.Server+"?", "Clients cannot use it until you sign in again.", "Sign out", func() {
				work(w, "Signing out of "+s.Server, control.Logout, s.Server, func(control.None) { w.strip.say("Signed out of " + s.Server + ".") })
			})
		})))
	}
	enter := func() {
		act(w, control.ShowServer, s.Server, func(d control.Detail) { w.servers.enterValue(s.Server, valueNamed(d.Review, s.Name)) })
	}
	if s.Missing {
		return []ui.Object{ui.NewButton("Enter value…", enter).Primary()}
	}
	return []ui.Object{ui.NewButton("Replace…", enter), ui.NewButton("Delete…", func() {
		confirm("Delete "+s.Name+"?", s.Server+" has to do without it until you enter it again.", "Delete", func() {
			work(w, "Deleting "+s.Name, control.DeleteSecret, control.SecretRequest{ID: s.Server, Name: s.Name}, nil)
		})
	})}
}

// plainSecrets offers to take secrets out of a descriptor. It is nil if there are none.
func (a serverActions) plainSecrets(id string, names []string) ui.Object {
	scrub := ui.NewButton("Replace in the file…", func() {
		confirm("Edit the file of "+id+"?", "Each plain secret in it becomes a reference to your keyring, which already holds it. "+
			"Nothing else in the file changes, and the approval stays.", "Replace", func() {
			act(a.w, control.ScrubFile, id, func(control.None) { a.w.strip.say("The file of " + id + " holds no secret now.") })
		})
	})
	return ui.When(len(names) > 0, ui.Notice(ui.Warn, "The file still holds "+strings.Join(names, ", ")+" in plain text.", scrub))
}

func (a serverActions) signInButtons(id string) []ui.Object {
	return []ui.Object{
		ui.NewButton("Sign in…", func() { a.signIn(control.LoginRequest{ID: id}) }).Primary(),
		ui.NewButton("Sign in with a code…", func() { a.signIn(control.LoginRequest{ID: id, Device: true}) }),
	}
}

// signIn leads through a sign-in. Closing its dialog cancels it.
func (a serverActions) signIn(request control.LoginRequest) {
	ctx, cancel := context.WithCancel(a.w.ctx)
	spinner, status, page := ui.Spinner(), ui.Text("Asking the server how to sign in…"), ui.NewSlot()
	d := ui.NewDialog("Sign in to "+request.ID, nil)
	d.SetWaiting(ui.Column(12, ui.Row(spinner, ui.Grow(status)), page.Box))
	d.OnClosed = func() { cancel(); spinner.Stop() }
	browse := func(url string) {
		background(a.w, func() (control.None, error) { return control.None{}, a.w.OpenBrowser(url) }, func(_ control.None, err error) { d.Fail(err) })
	}
	report := func(p control.Progress) {
		if d.Closed() {
			return
		}
		status.SetText(cmp.Or(p.Text, "Finish signing in in your browser."))
		if p.URL == "" {
			return
		}
		code := ui.Card(ui.Row(ui.Grow(ui.Column(0, ui.Hint("Type this code on the page"), ui.Title(p.UserCode))), a.w.copyButton("Copy code", p.UserCode)))
		page.Set(ui.Column(12, ui.When(p.UserCode != "", code), ui.Card(ui.Code(p.URL)),
			ui.Flow(ui.NewButton("Open in browser", func() { browse(p.URL) }), a.w.copyButton("Copy link", p.URL))))
		// A code is often meant for another device.
		if p.UserCode == "" {
			browse(p.URL)
		}
	}
	background(a.w, func() (control.Server, error) {
		return control.Login.Follow(ctx, a.w.Client, request, func(p control.Progress) { a.w.post(func() { report(p) }) })
	}, func(server control.Server, err error) {
		if !d.Closed() {
			d.Close()
			settle(a.w, server, err, a.w.tellOutcome)
		}
	})
}
