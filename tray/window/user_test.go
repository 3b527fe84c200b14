package window

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"mcptray/app/control"
	"mcptray/auth/authtest"
	"mcptray/tray/window/ui"
)

// user works a window through what it shows. The test's goroutine is the UI thread:
// whatever the window dispatches waits in a queue until the user waits for something.
type user struct {
	t      testing.TB
	w      *Window
	queue  chan func()
	browse func(url string) error
	purged bool
	// opened gets the files that the window has another program show.
	opened chan string
	starts chan struct{}
}

func (g *gateway) open(name control.Screen, subject string) *user {
	u := &user{t: g.t, queue: make(chan func(), 4096), opened: make(chan string, 8), starts: make(chan struct{}, 8)}
	u.browse = func(url string) error { return authtest.Browse(g.t.Context(), url) }
	u.w = Open(test.NewTempApp(g.t), Options{
		Client: g.client, Title: "mcptray", Destination: control.Destination{Screen: name, Subject: subject},
		Dispatch: func(f func()) { u.queue <- f }, OpenBrowser: func(url string) error { return u.browse(url) },
		OpenFile: func(path string) error { u.opened <- path; return nil }, Start: func() error { u.starts <- struct{}{}; return nil },
		Purged: func() { u.purged = true },
	})
	g.t.Cleanup(func() {
		if !u.closed() {
			u.w.frame.Close()
		}
	})
	return u
}

func (u *user) closed() bool { return u.w.ctx.Err() != nil }

func (u *user) until(what string, condition func() bool) {
	u.t.Helper()
	for deadline := time.After(30 * time.Second); !condition(); {
		select {
		case f := <-u.queue:
			f()
		case <-time.After(20 * time.Millisecond):
		case <-deadline:
			u.t.Fatalf("waited in vain for %s; the window shows:\n%s", what, u.text())
		}
	}
}

// text is all that is in front: labels, captions and the first rows of lists.
func (u *user) text() string {
	var lines []string
	for o := range ui.All[fyne.CanvasObject](ui.Front()) {
		switch o := o.(type) {
		case *ui.Label:
			lines = append(lines, o.String())
		case *ui.Log:
			lines = append(lines, o.Lines()...)
		case *ui.List:
			for i := range min(o.Length(), 10) {
				row := o.Item(i)
				lines = append(lines, dotted(row.Title, row.Detail, row.Badge))
			}
		case ui.Control:
			lines = append(lines, "["+o.Name()+"]")
		}
	}
	return strings.Join(lines, "\n")
}

func (u *user) sees(texts ...string) {
	u.t.Helper()
	for _, text := range texts {
		u.until(fmt.Sprintf("%q", text), func() bool { return strings.Contains(u.text(), text) })
	}
	if shown := u.text(); strings.Contains(shown, "`mcptray") {
		u.t.Errorf("the window sends the user to a terminal:\n%s", shown)
	}
}

func (u *user) seesNo(text string) {
	u.t.Helper()
	u.until(fmt.Sprintf("%q to go", text), func() bool { return !strings.Contains(u.text(), text) })
}

// find waits for a control of that name. Of several, it is the last, as a screen follows the side bar.
func find[C ui.Control](u *user, name string) (found C) {
	u.t.Helper()
	u.until(fmt.Sprintf("the %T %q", found, name), func() (ok bool) {
		for c := range ui.All[C](ui.Front()) {
			if c.Name() == name {
				found, ok = c, true
			}
		}
		return ok
	})
	return found
}

func (u *user) ready(caption string) (button *ui.Button) {
	u.t.Helper()
	u.until(caption+" to be enabled", func() bool {
		button = find[*ui.Button](u, caption)
		return !button.Disabled()
	})
	return button
}

func (u *user) tap(captions ...string) {
	u.t.Helper()
	for _, caption := range captions {
		test.Tap(u.ready(caption))
	}
}

func (u *user) tick(caption string) { u.t.Helper(); test.Tap(find[*ui.Check](u, caption)) }

func (u *user) pick(name, caption string) {
	u.t.Helper()
	u.until(caption+" among the options", func() bool { return slices.Contains(find[*ui.Choice](u, name).Options, caption) })
	find[*ui.Choice](u, name).SetSelected(caption)
}

func (u *user) fill(name, text string) { u.t.Helper(); find[*ui.Entry](u, name).SetText(text) }

func (u *user) press(on ui.Control, keys ...fyne.KeyName) {
	u.w.frame.Canvas().Focus(on)
	for _, key := range keys {
		on.TypedKey(&fyne.KeyEvent{Name: key})
	}
}

// row goes to a row of a list with the arrow keys.
func (u *user) row(name, key string) *ui.List {
	u.t.Helper()
	var list *ui.List
	u.until(key+" in the list "+name, func() bool {
		list = find[*ui.List](u, name)
		u.press(list, fyne.KeyHome)
		for range list.Length() {
			if list.Selected != key {
				u.press(list, fyne.KeyDown)
			}
		}
		return list.Selected == key
	})
	return list
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
