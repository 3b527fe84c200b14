package window

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

// post runs a function on the UI thread, unless the window has closed.
func (w *Window) post(f func()) {
	if w.ctx.Err() == nil {
		w.Dispatch(func() {
			if w.ctx.Err() == nil {
				f()
			}
		})
	}
}

func (w *Window) after(pause time.Duration, f func()) { time.AfterFunc(pause, func() { w.post(f) }) }

// guarded keeps a button that has just appeared from taking a click that was meant for something else.
func (w *Window) guarded(button *ui.Button) *ui.Button {
	w.after(armDelay, button.Enable)
	return button.If(false)
}

// background does slow work off the UI thread, and hands the outcome back to it.
func background[Out any](w *Window, work func() (Out, error), done func(Out, error)) {
	go func() {
		out, err := work()
		w.post(func() { done(out, err) })
	}()
}

func call[In, Out any](w *Window, route control.Route[In, Out], in In, done func(Out, error)) {
	background(w, func() (Out, error) { return route.Call(w.ctx, w.Client, in) }, done)
}

// act makes a quick change. A failure goes to the strip; done, which may be nil, hears of success.
func act[In, Out any](w *Window, route control.Route[In, Out], in In, done func(Out)) {
	call(w, route, in, func(out Out, err error) { settle(w, out, err, done) })
}

func settle[Out any](w *Window, out Out, err error, done func(Out)) {
	w.strip.fail(err)
	if err == nil && done != nil {
		done(out)
	}
	w.refresh(nil)
}

// work is act for a call that may take long. The strip shows its progress, and can cancel it.
func work[In, Out any](w *Window, title string, route control.Route[In, Out], in In, done func(Out)) {
	if w.strip.running(title) {
		return
	}
	ctx, cancel := context.WithCancel(w.ctx)
	job := w.strip.start(title, cancel)
	var warning error
	background(w, func() (Out, error) {
		return route.Follow(ctx, w.Client, in, func(p control.Progress) {
			if p.Warning {
				warning = errors.New(p.Text)
			}
			w.post(func() { job.report(p) })
		})
	}, func(out Out, err error) {
		if err != nil && ctx.Err() != nil {
			err, done = nil, nil
		}
		w.strip.end(job)
		if settle(w, out, err, done); err == nil && warning != nil {
			w.strip.fail(warning)
		} else if err != nil && !errors.Is(err, control.ErrStale) {
			w.strip.offer("Try again", func() { work(w, title, route, in, done) })
		}
	})
}

// submit makes the call of a dialog, which stays open with the error if it fails.
func submit[In, Out any](w *Window, d *ui.Dialog, route control.Route[In, Out], in In, done func(Out)) {
	if !d.Begin() {
		return
	}
	call(w, route, in, func(out Out, err error) {
		if err != nil && !d.Closed() {
			d.Fail(err)
			return
		}
		d.Close()
		settle(w, out, err, done)
	})
}

// confirm asks before a step that removes something. The keyboard starts on Cancel.
func confirm(question, consequence, verb string, yes func()) {
	var d *ui.Dialog
	d = ui.NewDialog(question, ui.Text(consequence), ui.NewButton(verb, func() { d.Close(); yes() }).Danger())
}

type refresher interface {
	// refresh reads again if one of its topics changed. Nil stands for all topics.
	refresh(changed []control.Topic)
}

// feed keeps the answer to one call up to date, with at most one such call under way.
type feed[In, Out any] struct {
	w        *Window
	route    control.Route[In, Out]
	topics   []control.Topic
	onChange func()

	in In
	// value is the last answer for in, if loaded. err is the outcome of the last call.
	value  Out
	loaded bool
	err    error

	// round counts the questions, so that a late answer to an earlier one is dropped.
	round                int
	busy, again, reopens bool
}

// newFeed returns a feed that asks with the zero value, until told otherwise.
func newFeed[In, Out any](w *Window, route control.Route[In, Out], onChange func(), topics ...control.Topic) *feed[In, Out] {
	return &feed[In, Out]{w: w, route: route, onChange: onChange, topics: topics}
}

// ask changes the question, and forgets the answer to the old one.
func (f *feed[In, Out]) ask(in In) {
	if !reflect.DeepEqual(in, f.in) {
		f.askAfresh(in)
	}
}

// askAfresh forgets the answer even if the question is the same.
func (f *feed[In, Out]) askAfresh(in In) {
	var none Out
	f.in, f.value, f.loaded, f.err = in, none, false, nil
	f.reload()
}

// reload reads again at once, and reports the answer even if it is the same.
func (f *feed[In, Out]) reload() {
	f.round++
	f.busy, f.reopens = false, true
	f.refresh(nil)
}

func (f *feed[In, Out]) refresh(changed []control.Topic) {
	if changed != nil && !slices.ContainsFunc(f.topics, func(t control.Topic) bool { return slices.Contains(changed, t) }) {
		return
	}
	if f.again = f.busy; f.busy {
		return
	}
	f.busy = true
	round := f.round
	call(f.w, f.route, f.in, func(out Out, err error) {
		if round != f.round {
			return
		}
		news := f.reopens || err != nil || f.err != nil || !f.loaded || !reflect.DeepEqual(out, f.value)
		f.busy, f.reopens, f.value, f.loaded, f.err = false, false, out, err == nil, err
		if f.again {
			f.refresh(nil)
		}
		if news {
			f.onChange()
		}
	})
}

// show puts the answer into a slot, or else says why there is none. From is what else build reads.
func (f *feed[In, Out]) show(slot *ui.Slot, build func(Out) ui.Object, from ...any) {
	if !f.pending(slot) {
		slot.Show(func() ui.Object { return build(f.value) }, append(from, f.value)...)
	}
}

// pending reports whether there is no answer, and then says why in the slot.
func (f *feed[In, Out]) pending(slot *ui.Slot) bool {
	switch {
	case f.err != nil:
		slot.Show(func() ui.Object {
			return ui.Empty("This could not be read", f.err.Error(), ui.NewButton("Try again", f.reload))
		}, f.err.Error())
	case !f.loaded:
		slot.Show(func() ui.Object { return ui.Empty("", "Loading…") }, "loading")
	}
	return !f.loaded
}
