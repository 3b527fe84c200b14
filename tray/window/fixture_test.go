package window

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/zalando/go-keyring"

	"mcptray/app"
	"mcptray/app/control"
	"mcptray/app/launch/sandbox/confine"
	"mcptray/app/system/home"
	"mcptray/app/system/ipc"
)

const serveArgument = "serve-tools"

// TestMain lets the test binary be the MCP server that the tests approve.
func TestMain(m *testing.M) {
	confine.Enter()
	if len(os.Args) > 2 && os.Args[1] == serveArgument {
		serveTools(os.Args[2])
		return
	}
	m.Run()
}

// serveTools offers a tool for each word in a file.
func serveTools(path string) {
	names, err := os.ReadFile(path)
	if err == nil {
		fmt.Fprintln(os.Stderr, "listening on stdio")
		err = toolServer(strings.Fields(string(names))...).Run(context.Background(), &mcp.StdioTransport{})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func toolServer(names ...string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "tools", Version: "1"}, nil)
	for _, name := range names {
		if name == "repeat" {
			mcp.AddTool(server, &mcp.Tool{Name: name}, repeat)
			continue
		}
		mcp.AddTool(server, &mcp.Tool{Name: name, Description: "Does " + name + "."},
			func(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
				if name == "hang" {
					<-ctx.Done()
				}
				return &mcp.CallToolResult{IsError: name == "fail", Content: []mcp.Content{&mcp.TextContent{Text: name}}}, nil, nil
			})
	}
	return server
}

type repetition struct {
	Word  string `json:"word"`
	Times int    `json:"times,omitempty"`
}

func repeat(_ context.Context, _ *mcp.CallToolRequest, in repetition) (*mcp.CallToolResult, any, error) {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: strings.Repeat(in.Word, in.Times)}}}, nil, nil
}

// gateway is a real one, in a home of its own.
type gateway struct {
	t      testing.TB
	home   home.Home
	client control.Client
	app    *app.App
}

func newGateway(t testing.TB) *gateway {
	keyring.MockInit()
	user := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE"} {
		t.Setenv(name, user)
	}
	for _, name := range []string{"XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA"} {
		t.Setenv(name, filepath.Join(user, ".config"))
	}
	t.Setenv(home.EnvVar, "")
	place, err := home.Resolve("")
	check(t, err)
	g := &gateway{t: t, home: place, client: control.Client{Socket: place.ControlSocket()}}
	g.start()
	t.Cleanup(g.stop)
	return g
}

func (g *gateway) start() {
	var err error
	g.app, err = app.Start(app.Options{Home: g.home, Executable: os.Args[0], Identity: control.Identity{Name: "mcptray", AppID: "test", Version: "1.2.3"}})
	check(g.t, err)
}

func (g *gateway) stop() {
	if g.app != nil {
		g.app.Close()
		g.app = nil
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ask[In, Out any](g *gateway, route control.Route[In, Out], in In) Out {
	g.t.Helper()
	out, err := route.Call(g.t.Context(), g.client, in)
	check(g.t, err)
	return out
}

// write replaces a file under the user's home, and returns its path.
func (g *gateway) write(name, content string) string {
	path := filepath.Join(g.home.User, name)
	check(g.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(g.t, os.WriteFile(path+".tmp", []byte(content), 0o600))
	check(g.t, os.Rename(path+".tmp", path))
	return path
}

func (g *gateway) read(name string) string {
	content, err := os.ReadFile(filepath.Join(g.home.User, name))
	check(g.t, err)
	return string(content)
}

type entry struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
}

// tools returns the launch of a server with these tools. Called again, it changes them.
func (g *gateway) tools(id string, names ...string) entry {
	self, err := os.Executable()
	check(g.t, err)
	return entry{Command: self, Args: []string{serveArgument, g.write(id+".tools", strings.Join(names, "\n"))}}
}

func (e entry) with(name, value string) entry { e.Env = map[string]string{name: value}; return e }

func (e entry) plus(args ...string) entry { e.Args = slices.Concat(e.Args, args); return e }

func (e entry) config(id string) string {
	config, _ := json.Marshal(map[string]map[string]entry{"mcpServers": {id: e}})
	return string(config)
}

// describe writes a descriptor that offers these launches, and waits until the gateway has read it.
func (g *gateway) describe(id string, launches ...entry) {
	text := "# " + id + "\n\nA server for tests.\n"
	for _, launch := range launches {
		text += "\n```json\n" + launch.config(id) + "\n```\n"
	}
	g.write(".mcp/"+id+".md", text)
	ask(g, control.GetReview, control.Choice{ID: id})
}

func (g *gateway) approved(id string, launch entry) {
	g.describe(id, launch)
	shown := ask(g, control.GetReview, control.Choice{ID: id})
	ask(g, control.Approve, control.ApproveRequest{Choice: shown.Choice, Token: shown.Token})
}

func (g *gateway) server(id string) control.Detail { return ask(g, control.ShowServer, id) }

// connect is an MCP client on the gateway's socket.
func (g *gateway) connect() *mcp.ClientSession {
	conn, err := ipc.Dial(g.t.Context(), g.home.Socket())
	check(g.t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "tester", Version: "1"}, nil).Connect(g.t.Context(), &mcp.IOTransport{Reader: conn, Writer: conn}, nil)
	check(g.t, err)
	g.t.Cleanup(func() { _ = session.Close() })
	return session
}
