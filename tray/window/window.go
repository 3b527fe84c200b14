// Package window is mcptray's window. It decides nothing: each screen shows what the
// control API answers, and turns the user's actions into calls.
package window

import (
	"context"
	"slices"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

const (
	sideBarWidth = 168
	// titleBarRoom, in pixels, keeps the title bar of a centred window clear of a panel.
	titleBarRoom = 96
)

// Options is what a window needs of its surroundings.
type Options struct {
	Client control.Client
	Title  string
	// Theme is the setting of that name, so that the first frame is right.
	Theme       string
	Destination control.Destination
	// Dispatch runs a function on the UI thread, in order, without waiting for it.
	Dispatch    func(func())
	OpenBrowser func(url string) error
	// OpenFile shows a server's file in another program, and Start starts the gateway. Both may block.
	OpenFile func(path string) error
	Start    func() error
	// Purged hears that the user has uninstalled, and wants the state gone once the gateway has quit.
	Purged func()
}

// Window is the program's one window. All of its state belongs to the UI thread.
type Window struct {
	Options
	app   fyne.App
	frame fyne.Window
	// ctx ends when the window closes.
	ctx context.Context

	overview *feed[control.None, control.Overview]
	link     link
	strip    strip
	prompt   prompt

	// These hold what several screens do. They have no state.
	files      filePicker
	versions   versions
	several    severalServers
	setups     setups
	servers    serverActions
	serverPage serverPage
	clients    clientActions

	screens             map[control.Screen]screen
	current             control.Screen
	root, sideBar, body *ui.Slot
	main                ui.Object
}

// screen is one screen. It lives on while another is shown, and so do its typed values.
type screen interface {
	content() ui.Object
	// open turns to a subject, or stays where it was for none.
	open(subject string)
	// render shows the present answers of its feeds and of the overview.
	render()
	// feeds are those that it shows now.
	feeds() []refresher
}

type place struct {
	screen  control.Screen
	caption string
	icon    fyne.ThemeIconName
	build   func(*Window) screen
}

func places() []place {
	return []place{
		{control.ReviewScreen, "Review", theme.IconNameCheckButtonChecked, newReview},
		{control.ServersScreen, "Servers", theme.IconNameStorage, newServers},
		{control.CredentialsScreen, "Credentials", theme.IconNameAccount, newCredentials},
		{control.ClientsScreen, "Clients", theme.IconNameComputer, newClients},
		{control.FindingsScreen, "Findings", theme.IconNameSearch, newFindings},
		{control.ActivityScreen, "Activity", theme.IconNameHistory, newActivity},
		{control.SettingsScreen, "Settings", theme.IconNameSettings, newSettings},
		{screen: control.WelcomeScreen, build: newWelcome},
	}
}

// Known reports whether there is such a screen.
func Known(name control.Screen) bool {
	return slices.ContainsFunc(places(), func(p place) bool { return p.screen == name })
}

// Open shows the window and starts to follow the gateway.
func Open(app fyne.App, options Options) *Window {
	app.Settings().SetTheme(ui.Theme(options.Theme))
	options.Client.InWindow = true
	ctx, cancel := context.WithCancel(context.Background())
	w := &Window{
		Options: options, app: app, frame: app.NewWindow(options.Title), ctx: ctx,
		screens: map[control.Screen]screen{}, root: ui.NewSlot(), sideBar: ui.NewSlot(), body: ui.NewSlot(),
	}
	w.strip = strip{w: w, slot: ui.NewSlot()}
	w.prompt = prompt{w: w}
	w.files, w.versions, w.several, w.setups = filePicker{w}, versions{w}, severalServers{w}, setups{w}
	w.servers, w.serverPage, w.clients = serverActions{w}, serverPage{w}, clientActions{w}
	w.link = link{w: w, wanted: &options.Destination}
	w.overview = newFeed(w, control.GetOverview, w.overviewChanged,
		control.ServersChanged, control.FindingsChanged, control.SettingsChanged, control.WaitingChanged)
	w.main = ui.Panes(
		ui.Shaded(ui.Adaptive(0, sideBarWidth, ui.Pad(ui.Gap, 12, w.sideBar.Box))), ui.Rule(),
		ui.Grow(ui.Column(0, ui.Grow(w.body.Box), w.strip.slot.Box)))

	w.frame.SetPadded(false)
	w.frame.SetContent(ui.Frame(fyne.NewSize(560, 320), func() { w.post(w.renderSideBar) }, w.root.Box))
	w.strip.render()
	w.frame.Resize(fyne.NewSize(1040, 680))
	w.frame.SetMaster()
	w.frame.SetOnClosed(cancel)
	w.frame.SetOnDropped(func(_ fyne.Position, files []fyne.URI) { w.dropped(files) })
	w.bindKeys()
	go w.link.follow()
	w.frame.Show()
	return w
}

// FitInto shrinks the window if it is larger than the free part of the screen, which is given in pixels.
func (w *Window) FitInto(width, height int) {
	size, scale := w.frame.Canvas().Size(), w.frame.Canvas().Scale()
	room := fyne.NewSize(float32(width)/scale, float32(height-titleBarRoom)/scale)
	if fitted := size.Min(room); fitted != size {
		w.frame.Resize(fitted)
		w.frame.CenterOnScreen()
	}
}

func (w *Window) bindKeys() {
	canvas := w.frame.Canvas()
	bind := func(key fyne.KeyName, act func()) {
		canvas.AddShortcut(&desktop.CustomShortcut{KeyName: key, Modifier: fyne.KeyModifierShortcutDefault}, func(fyne.Shortcut) {
			if key == fyne.KeyW || w.link.up && canvas.Overlays().Top() == nil {
				act()
			}
		})
	}
	for i, p := range places() {
		if p.caption != "" {
			bind(fyne.KeyName(strconv.Itoa(i+1)), func() { w.goTo(p.screen, "") })
		}
	}
	bind(fyne.KeyF, func() {
		_ = ui.FocusFirst[*ui.Entry](w.body.Box) || ui.FocusFirst[*ui.List](w.body.Box) || ui.FocusFirst[ui.Control](w.body.Box)
	})
	bind(fyne.KeyN, w.addServer)
	bind(fyne.KeyW, w.frame.Close)
	canvas.SetOnTypedKey(func(key *fyne.KeyEvent) { ui.WindowKey(key) })
}

func (w *Window) overviewChanged() {
	if !w.overview.loaded {
		if w.overview.err != nil {
			w.link.fail(w.overview.err)
			w.after(retryPause, func() { w.overview.refresh(nil) })
		}
		return
	}
	if chosen := w.overview.value.Settings.Theme; chosen != w.Theme {
		w.Theme = chosen
		w.app.Settings().SetTheme(ui.Theme(chosen))
	}
	w.link.arrive()
	w.prompt.follow()
	w.renderSideBar()
	if w.current != "" {
		w.screens[w.current].render()
	}
}

// choose picks a screen for a user who asked for none.
func (w *Window) choose() control.Destination {
	overview := w.overview.value
	if !overview.Settings.Welcomed {
		return control.Destination{Screen: control.WelcomeScreen}
	}
	if slices.ContainsFunc(overview.Servers, control.Server.AwaitsReview) {
		return control.Destination{Screen: control.ReviewScreen}
	}
	to := control.Destination{Screen: control.ServersScreen}
	if i := slices.IndexFunc(overview.Servers, func(s control.Server) bool { return s.Attention != "" }); i >= 0 {
		to.Subject = overview.Servers[i].ID
	}
	return to
}

func (w *Window) goTo(name control.Screen, subject string) {
	if w.screens[name] == nil {
		all := places()
		w.screens[name] = all[slices.IndexFunc(all, func(p place) bool { return p.screen == name })].build(w)
	}
	shown := w.screens[name]
	if w.current != name {
		w.current = name
		w.strip.leaveScreen()
		w.frame.Canvas().Unfocus()
		w.body.Set(shown.content())
	}
	shown.open(subject)
	shown.render()
	for _, f := range shown.feeds() {
		f.refresh(nil)
	}
	w.renderSideBar()
}

// refresh reads again all that is shown of the topics, or of any topic for nil.
func (w *Window) refresh(changed []control.Topic) {
	w.overview.refresh(changed)
	if w.current != "" {
		for _, f := range w.screens[w.current].feeds() {
			f.refresh(changed)
		}
	}
}

func (w *Window) renderSideBar() {
	overview := w.overview.value
	counts := map[control.Screen]int{control.FindingsScreen: overview.Findings, control.ActivityScreen: len(overview.Waiting)}
	for _, server := range overview.Servers {
		switch {
		case server.AwaitsReview():
			counts[control.ReviewScreen]++
		case needsMending(server):
			counts[control.ServersScreen]++
		}
	}
	badges := map[control.Screen]string{}
	for name, count := range counts {
		if count > 99 {
			badges[name] = "99+"
		} else if count > 0 {
			badges[name] = strconv.Itoa(count)
		}
	}
	w.sideBar.Show(func() ui.Object {
		entries := []ui.Object{ui.When(!ui.Narrow(), ui.Pad(ui.Gap, ui.Tight, ui.Heading(w.Title))), ui.Sized(0, ui.Gap, ui.Grow(nil))}
		for _, p := range places() {
			tone := ui.Warn
			if p.screen == control.FindingsScreen {
				tone = ui.Muted
			}
			if p.caption != "" {
				entries = append(entries, ui.Link(p.caption, theme.Icon(p.icon), ui.Badge(badges[p.screen], tone),
					p.screen == w.current, func() { w.goTo(p.screen, "") }))
			}
		}
		paused := ui.Notice(ui.Warn, "All servers are paused.", ui.NewButton("Resume", w.resume))
		if ui.Narrow() {
			paused = ui.Link("Resume", theme.MediaPlayIcon(), nil, true, w.resume)
		}
		return ui.Column(ui.Tight, append(entries, ui.Grow(nil), ui.When(overview.Settings.Paused, paused))...)
	}, badges, w.current, overview.Settings.Paused, ui.Narrow())
}

func (w *Window) resume() { w.change(control.SettingsChange{Paused: new(false)}) }

func (w *Window) change(settings control.SettingsChange) { act(w, control.SetSettings, settings, nil) }

func (w *Window) copy(text string) {
	w.app.Clipboard().SetContent(text)
	w.strip.say("Copied.")
}

func (w *Window) copyButton(caption, text string) *ui.Button {
	return ui.NewButton(caption, func() { w.copy(text) })
}
