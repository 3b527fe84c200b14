package window

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/transport/hello"
	"mcptray/app/transport/oneshot"
	"mcptray/app/transport/wire"
	"mcptray/tray/window/ui"
)

const (
	// trialClient is the window's id as a client, under which its calls are listed and can be given a profile.
	trialClient = "mcptray-window"
	// longestResult is how many bytes of a result are drawn. Copying gives all of it.
	longestResult = 8000
)

// trial calls one tool as any client would, and so under the same policy. It ends with its dialog.
type trial struct {
	w      *Window
	ctx    context.Context
	dialog *ui.Dialog
	client *oneshot.Client
	tool   oneshot.Tool
	inputs []toolInput
	result *ui.Slot
}

// toolInput is an argument with its field.
type toolInput struct {
	oneshot.Input
	entry *ui.Entry
}

func (a serverActions) tryTool(server control.Detail, name string) {
	ctx, cancel := context.WithCancel(a.w.ctx)
	t := &trial{w: a.w, ctx: ctx, result: ui.NewSlot(), dialog: ui.NewDialog("Try "+plain.Short(name, 80), nil)}
	t.dialog.SetWaiting(ui.Text("Connecting…"))
	t.dialog.OnClosed = cancel
	background(a.w, func() (control.None, error) { return control.None{}, t.connect(server, name) }, func(_ control.None, err error) {
		if err != nil {
			t.dialog.Set(ui.Failure(err))
		} else if !t.dialog.Closed() {
			t.showForm()
		}
	})
}

func (t *trial) connect(server control.Detail, name string) error {
	endpoint, err := control.GetEndpoint.Call(t.ctx, t.w.Client, control.None{})
	if err != nil {
		return err
	}
	who := hello.Hello{Client: trialClient, Server: server.ID, Folder: cmp.Or(server.Projects...)}
	if t.client, err = oneshot.Dial(t.ctx, endpoint.Socket, who); err != nil {
		return err
	}
	context.AfterFunc(t.ctx, t.client.Close)
	tools, err := t.client.Tools(t.ctx, server.ID)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(tools, func(tool oneshot.Tool) bool { return tool.Name == name })
	if i < 0 {
		return fmt.Errorf("clients are not offered %s now; switch it on, or accept its change", name)
	}
	t.tool = tools[i]
	return nil
}

func (t *trial) showForm() {
	all := each(t.tool.Inputs(), func(in oneshot.Input) toolInput { return toolInput{in, ui.NewEntry(in.Name, "")} })
	t.inputs = slices.Concat(only(all, func(in toolInput) bool { return in.Required }), only(all, func(in toolInput) bool { return !in.Required }))
	fields := each(t.inputs, func(in toolInput) ui.Object { return ui.Field(in.entry, in.hint()) })
	caution := ui.Notice(ui.Warn, phrase(!t.tool.ReadOnly, "This is a real call, and the tool does not say that it only reads."))
	t.dialog.SetWithExit("Close", ui.Column(12, slices.Concat([]ui.Object{t.result.Box, caution}, fields)...),
		t.w.guarded(ui.NewButton("Call it", t.call).Primary().Deliberate()))
	ui.FocusFirst[*ui.Entry](ui.Front())
}

func (in toolInput) hint() string {
	return dotted(phrase(!in.Required, "Optional"),
		phrase(len(in.Types) > 0 && !in.TakesText(), capital(strings.Join(in.Types, " or "))+", as JSON"),
		phrase(len(in.Choices) > 0, "One of "+plain.Short(strings.Join(in.Choices, ", "), 200)), plain.Short(in.Description, 300))
}

func (t *trial) arguments() (arguments wire.Object, err error) {
	for _, in := range t.inputs {
		if in.entry.Text == "" && in.Required {
			return nil, fmt.Errorf("%s is required; fill it in", in.Name)
		} else if in.entry.Text == "" {
			continue
		}
		value, err := in.Encode(in.entry.Text)
		if err != nil {
			return nil, err
		}
		arguments.Set(in.Name, value)
	}
	return arguments, nil
}

func (t *trial) call() {
	arguments, err := t.arguments()
	if err != nil {
		t.dialog.Fail(err)
		return
	} else if !t.dialog.Begin() {
		return
	}
	t.result.Set(nil)
	background(t.w, func() (oneshot.Result, error) { return t.client.Call(t.ctx, t.tool.Name, arguments) }, t.show)
}

func (t *trial) show(result oneshot.Result, err error) {
	if t.dialog.Fail(err); err != nil {
		return
	}
	badge := ui.Badge("Result", ui.Good)
	if result.Failed() {
		badge = ui.Badge("The tool failed", ui.Bad)
	}
	texts, otherTypes := result.Texts()
	text := strings.Join(texts, "\n")
	shown := strings.ToValidUTF8(text[:min(len(text), longestResult)], "") + phrase(len(text) > longestResult, "…")
	others := ui.Row(ui.Grow(ui.Hint("Parts that are no text: "+plain.Short(strings.Join(otherTypes, ", "), 100))),
		ui.NewButton("Copy all as JSON", func() { t.w.copy(string(result.JSON())) }))
	t.result.Set(ui.Column(ui.Gap, ui.Row(badge, ui.Grow(nil), t.w.copyButton("Copy result", text)),
		ui.When(text != "", ui.Card(ui.Code(shown))), ui.When(otherTypes != nil, others)))
	t.dialog.Rewind()
}
