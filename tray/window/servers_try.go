package window

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/system/ipc"
	"mcptray/app/transport/hello"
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
	w       *Window
	ctx     context.Context
	dialog  *ui.Dialog
	session *mcp.ClientSession
	tool    *mcp.Tool
	inputs  []toolInput
	result  *ui.Slot
}

// toolInput is one property of a tool's input schema.
type toolInput struct {
	// Type is a name or a list of names, as JSON.
	Type        json.RawMessage   `json:"type"`
	Description json.RawMessage   `json:"description"`
	Enum        []json.RawMessage `json:"enum"`

	required bool
	entry    *ui.Entry
}

func (w *Window) tryTool(server control.Detail, name string) {
	ctx, cancel := context.WithCancel(w.ctx)
	t := &trial{w: w, ctx: ctx, result: ui.NewSlot(), dialog: ui.NewDialog("Try "+plain.Short(name, 80), nil)}
	t.dialog.SetWaiting(ui.Text("Connecting…"))
	t.dialog.OnClosed = cancel
	background(w, func() (control.None, error) { return control.None{}, t.connect(server, name) }, func(_ control.None, err error) {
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
	conn, err := ipc.Dial(t.ctx, endpoint.Socket)
	if err != nil {
		return err
	}
	context.AfterFunc(t.ctx, func() { _ = conn.Close() })
	if _, err = conn.Write(hello.Hello{Client: trialClient, Server: server.ID, Folder: cmp.Or(server.Projects...)}.Line()); err != nil {
		return err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: trialClient, Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	if t.session, err = client.Connect(t.ctx, &mcp.IOTransport{Reader: conn, Writer: conn}, nil); err != nil {
		return err
	}
	for tool, err := range t.session.Tools(t.ctx, nil) {
		if t.tool = tool; err != nil || tool.Name == name {
			return err
		}
	}
	return fmt.Errorf("clients are not offered %s now; switch it on, or accept its change", name)
}

func (t *trial) showForm() {
	t.inputs = inputsOf(t.tool)
	fields := each(t.inputs, func(in toolInput) ui.Object { return ui.Field(in.entry, in.hint()) })
	acts := t.tool.Annotations == nil || !t.tool.Annotations.ReadOnlyHint
	caution := ui.Notice(ui.Warn, phrase(acts, "This is a real call, and the tool does not say that it only reads."))
	t.dialog.SetWithExit("Close", ui.Column(12, slices.Concat([]ui.Object{t.result.Box, caution}, fields)...),
		t.w.guarded(ui.NewButton("Call it", t.call).Primary().Deliberate()))
}

// inputsOf lists the required inputs first. What a schema says in another form than expected gives no hint.
func inputsOf(tool *mcp.Tool) (inputs []toolInput) {
	var schema struct {
		Properties map[string]toolInput `json:"properties"`
		Required   []string             `json:"required"`
	}
	text, _ := json.Marshal(tool.InputSchema)
	_ = json.Unmarshal(text, &schema)
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		in := schema.Properties[name]
		in.required, in.entry = slices.Contains(schema.Required, name), ui.NewEntry(name, "")
		inputs = append(inputs, in)
	}
	return slices.Concat(only(inputs, func(in toolInput) bool { return in.required }), only(inputs, func(in toolInput) bool { return !in.required }))
}

func (in toolInput) takesText() bool { return strings.Contains(string(in.Type), `"string"`) }

func (in toolInput) hint() string {
	var description, kind string
	_, _ = json.Unmarshal(in.Description, &description), json.Unmarshal(in.Type, &kind)
	choices := strings.Join(each(in.Enum, func(choice json.RawMessage) string { return strings.Trim(string(choice), `"`) }), ", ")
	return dotted(phrase(!in.required, "Optional"), phrase(kind != "" && !in.takesText(), capital(kind)+", as JSON"),
		phrase(choices != "", "One of "+plain.Short(choices, 200)), plain.Short(description, 300))
}

func (t *trial) arguments() (map[string]json.RawMessage, error) {
	arguments := map[string]json.RawMessage{}
	for _, in := range t.inputs {
		name, typed := in.entry.Name(), in.entry.Text
		switch isJSON := json.Valid([]byte(typed)); {
		case typed == "" && in.required:
			return nil, fmt.Errorf("%s is required; fill it in", name)
		case typed == "":
		case in.takesText(), in.Type == nil && !isJSON:
			arguments[name], _ = json.Marshal(typed)
		case isJSON:
			arguments[name] = json.RawMessage(typed)
		default:
			return nil, fmt.Errorf(`%s is not JSON; write it like 3, true, ["a", "b"] or {"a": 1}`, name)
		}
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
	background(t.w, func() (*mcp.CallToolResult, error) {
		return t.session.CallTool(t.ctx, &mcp.CallToolParams{Name: t.tool.Name, Arguments: arguments})
	}, func(result *mcp.CallToolResult, err error) {
		if t.dialog.Fail(err); err != nil {
			return
		}
		text, badge := resultText(result), ui.Badge("Result", ui.Good)
		if result.IsError {
			badge = ui.Badge("The tool failed", ui.Bad)
		}
		shown := strings.ToValidUTF8(text[:min(len(text), longestResult)], "") + phrase(len(text) > longestResult, "…")
		t.result.Set(ui.Column(ui.Gap, ui.Row(badge, ui.Grow(nil), t.w.copyButton("Copy result", text)), ui.Card(ui.Code(shown))))
		t.dialog.Rewind()
	})
}

// resultText gives any content that is no text as its JSON.
func resultText(result *mcp.CallToolResult) string {
	parts := each(result.Content, func(content mcp.Content) string {
		if text, ok := content.(*mcp.TextContent); ok {
			return text.Text
		}
		encoded, _ := json.Marshal(content)
		return string(encoded)
	})
	if len(parts) == 0 && result.StructuredContent != nil {
		encoded, _ := json.MarshalIndent(result.StructuredContent, "", "  ")
		return string(encoded)
	}
	return strings.Join(parts, "\n")
}
