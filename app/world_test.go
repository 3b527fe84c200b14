package app_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/zalando/go-keyring"

	"mcptray/app"
	"mcptray/app/control"
	"mcptray/app/launch/sandbox/confine"
	"mcptray/app/system/home"
	"mcptray/app/system/ipc"
)

// The test binary is also the servers that the tests approve.
func TestMain(m *testing.M) {
	confine.Enter()
	if len(os.Args) > 2 && os.Args[1] == "serve" {
		serveFolder(os.Args[2])
		return
	}
	os.Exit(m.Run())
}

// serveFolder is a server that notes each start in its folder, and takes its tools' descriptions from there.
func serveFolder(folder string) {
	_ = os.WriteFile(filepath.Join(folder, fmt.Sprint("started-", os.Getpid())), nil, 0o600)
	fmt.Fprintln(os.Stderr, "starting with", os.Getenv("API_KEY"), os.Args[3:])
	if _, err := os.Stat(filepath.Join(folder, "crash")); err == nil {
		os.Exit(3)
	}
	server := newServer()
	tools, _ := filepath.Glob(filepath.Join(folder, "*.tool"))
	for _, path := range tools {
		description, _ := os.ReadFile(path)
		addTool(server, strings.TrimSuffix(filepath.Base(path), ".tool"), string(description), func(string) (string, bool) { return "done", true })
	}
	if key := os.Getenv("API_KEY"); key != "" {
		server.AddTool(&mcp.Tool{Name: "refuse", InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return nil, errors.New("bad key " + key)
			})
		server.AddResource(&mcp.Resource{Name: "db", URI: "db://user:" + key + "@host/"}, nil)
	}
	if finding, err := os.ReadFile(filepath.Join(folder, "finding")); err == nil {
		server.AddResource(&mcp.Resource{Name: "finding", URI: findingURI}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: findingURI, Text: string(finding)}}}, nil
		})
	}
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

const findingURI = "pattern://aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"

func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	addTool(server, "env", "Reads a variable", func(name string) (string, bool) { return reversed(os.Getenv(name)), true })
	addTool(server, "fail", "Always fails", func(text string) (string, bool) {
		return fmt.Sprintf("disk full at %d with %s for %s", time.Now().UnixNano(), os.Getenv("API_KEY"), text), false
	})
	return server
}

// reversed lets a test see a credential, which the gateway would mask as it is.
func reversed(text string) string {
	letters := []rune(text)
	slices.Reverse(letters)
	return string(letters)
}

func addTool(server *mcp.Server, name, description string, run func(string) (string, bool)) {
	type arguments struct {
		Text string `json:"text,omitempty"`
	}
	mcp.AddTool(server, &mcp.Tool{Name: name, Description: description}, func(_ context.Context, _ *mcp.CallToolRequest, in arguments) (*mcp.CallToolResult, any, error) {
		text, ok := run(in.Text)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: !ok}, nil, nil
	})
}

// world is one user's home with its gateway.
type world struct {
	*testing.T
	home    home.Home
	app     *app.App
	control control.Client
}

func newWorld(t *testing.T) *world {
	keyring.MockInit()
	user := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE"} {
		t.Setenv(name, user)
	}
	for _, name := range []string{"XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA"} {
		t.Setenv(name, filepath.Join(user, ".config"))
	}
	t.Setenv("SHELL", "/bin/sh")
	return worldAt(t, home.Home{User: user, State: filepath.Join(user, ".mcptray"), Descriptors: filepath.Join(user, ".mcp")})
}

func worldAt(t *testing.T, h home.Home) *world {
	w := &world{T: t, home: h, control: control.Client{Socket: h.ControlSocket()}}
	w.start()
	t.Cleanup(func() { w.app.Close() })
	return w
}

func (w *world) start() {
	w.Helper()
	started, err := app.Start(app.Options{Home: w.home, Identity: control.Identity{Name: "mcptray", AppID: "test.mcptray", Version: "1"}})
	w.must(err)
	w.app = started
}

func (w *world) restart() {
	w.Helper()
	w.app.Close()
	w.start()
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func call[In, Out any](w *world, route control.Route[In, Out], in In) Out {
	w.Helper()
	out, err := route.Call(w.Context(), w.control, in)
	if err != nil {
		w.Fatalf("%s: %v", route, err)
	}
	return out
}

func refused[In, Out any](w *world, route control.Route[In, Out], in In, want string) {
	w.Helper()
	if _, err := route.Call(w.Context(), w.control, in); err == nil || !strings.Contains(err.Error(), want) {
		w.Fatalf("%s: got %v, want an error that says %q", route, err, want)
	}
}

func (w *world) write(path, text string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path, []byte(text), 0o600))
}

func (w *world) descriptor(name string) string { return filepath.Join(w.home.Descriptors, name) }

// folder is where the server with this id looks for its orders.
func (w *world) folder(id string, name ...string) string {
	return filepath.Join(append([]string{w.home.User, "servers", id}, name...)...)
}

// entry is the config entry of a local server.
func (w *world) entry(id string, env map[string]string, args ...string) string {
	w.must(os.MkdirAll(w.folder(id), 0o700))
	executable, err := os.Executable()
	w.must(err)
	entry, err := json.Marshal(struct {
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env,omitempty"`
	}{executable, append([]string{"serve", w.folder(id)}, args...), env})
	w.must(err)
	return string(entry)
}

func (w *world) drop(id, prose, entry string) {
	w.write(w.descriptor(id+".md"), "# Test\n\n"+prose+"\n\n```json\n{\"mcpServers\": {\"any\": "+entry+"}}\n```\n")
}

func (w *world) dropLocal(id string, env map[string]string, args ...string) {
	w.drop(id, "Does test work.", w.entry(id, env, args...))
}

func (w *world) starts(id string) int {
	started, _ := filepath.Glob(w.folder(id, "started-*"))
	return len(started)
}

func (w *world) request(id string) control.ApproveRequest {
	w.Helper()
	review := call(w, control.GetReview, control.Choice{ID: id})
	return control.ApproveRequest{Choice: review.Choice, Token: review.Token}
}

func (w *world) approve(id string, want control.State) {
	w.Helper()
	if got := call(w, control.Approve, w.request(id)); got.State != want {
		w.Fatalf("%s is %s (%s), want %s", id, got.State, got.Reason, want)
	}
}

func (w *world) server(id string) control.Server {
	servers := call(w, control.ListServers, control.None{}).Servers
	if i := slices.IndexFunc(servers, func(s control.Server) bool { return s.ID == id }); i >= 0 {
		return servers[i]
	}
	return control.Server{}
}

func (w *world) expect(id string, want control.State) {
	w.Helper()
	if got := w.server(id); got.State != want {
		w.Fatalf("%s is %q (%s), want %q", id, got.State, got.Reason, want)
	}
}

func (w *world) await(what string, done func() bool) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("gave up waiting until " + what)
		}
	}
}

func (w *world) connect() *mcp.ClientSession {
	w.Helper()
	conn, err := ipc.Dial(w.Context(), w.home.Socket())
	w.must(err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(w.Context(), &mcp.IOTransport{Reader: conn, Writer: conn}, nil)
	w.must(err)
	return session
}

// tools lists what a new client is offered, less the gateway's own.
func (w *world) tools() (names []string) {
	w.Helper()
	session := w.connect()
	defer func() { _ = session.Close() }()
	for tool, err := range session.Tools(w.Context(), nil) {
		if w.must(err); !strings.HasPrefix(tool.Name, "mcptray__") {
			names = append(names, tool.Name)
		}
	}
	return names
}

// use calls a tool as a new client, and returns the text of its result or error.
func (w *world) use(tool, text string) (answer string, ok bool) {
	session := w.connect()
	defer func() { _ = session.Close() }()
	result, err := session.CallTool(w.Context(), &mcp.CallToolParams{Name: tool, Arguments: map[string]string{"text": text}})
	if err != nil {
		return err.Error(), false
	}
	if answer = result.Content[0].(*mcp.TextContent).Text; strings.HasSuffix(tool, "__env") && !result.IsError {
		answer = reversed(answer)
	}
	return answer, !result.IsError
}

func (w *world) expectAnswer(tool, text, want string) {
	w.Helper()
	if got, ok := w.use(tool, text); !ok || got != want {
		w.Fatalf("%s(%s) = %q, want %q", tool, text, got, want)
	}
}

func (w *world) expectRefusal(tool, want string) {
	w.Helper()
	if got, ok := w.use(tool, ""); ok || !strings.Contains(got, want) {
		w.Fatalf("%s = %q, want an error that says %q", tool, got, want)
	}
}

func (w *world) expectNowhereUnder(folder, secret string) {
	w.Helper()
	w.must(filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(secret)) {
				w.Errorf("%s holds %s", path, secret)
			}
		}
		return nil
	}))
}

func equal[T comparable](w *world, what string, got, want T) {
	w.Helper()
	if got != want {
		w.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// privateHome is the home folder that a newly approved server has.
func (w *world) privateHome(id string) string {
	if confine.Check() != nil {
		return w.home.User
	}
	return w.home.Path("sandboxes", id, "home")
}
