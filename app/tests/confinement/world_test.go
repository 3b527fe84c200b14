//go:build linux && (amd64 || arm64)

// Package confinement tests the sandbox through the built program, as an ordinary user in a network of its own.
package confinement

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/control"
	"mcptray/app/launch/sandbox/confine"
	"mcptray/app/launch/sandbox/sandboxtest"
	"mcptray/app/system/home"
	"mcptray/app/tests/built"
	"mcptray/discovery"
)

const serverRole = "--serve"

func TestMain(m *testing.M) {
	confine.Enter()
	if len(os.Args) > 1 && os.Args[1] == serverRole {
		serve()
	}
	os.Exit(sandboxtest.Isolate(m, func(folder string) error {
		defer built.Remove()
		program, err := built.Build()
		files := []string{program, "testdata/server.py", "testdata/server.mjs"}
		if node, err := exec.LookPath("node"); err == nil {
			files = append(files, node)
		}
		return errors.Join(err, exec.Command("cp", append([]string{"-L", "--no-preserve=ownership", "-t", folder}, files...)...).Run())
	}))
}

// serve is a server that does the steps in AT_START, and then those that it is called with.
func serve() {
	if steps := os.Getenv("AT_START"); steps != "" {
		if _, err := sandboxtest.Try(steps); err != nil {
			os.Exit(1)
		}
	}
	type input struct {
		Steps string `json:"steps"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "trier", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "try"}, func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
		text, err := sandboxtest.Try(in.Steps)
		if err != nil {
			err = errors.New("it did not work") // as unhelpful as real servers are
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
	})
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
	os.Exit(0)
}

// A world is a user's scratch home, with dummy secrets and the project ~/shop.
type world struct {
	*testing.T
	home  string
	hosts *sandboxtest.Hosts
}

func newWorld(t *testing.T) *world {
	t.Helper()
	if err := confine.Check(); err != nil {
		t.Skip(err)
	}
	t.Parallel()
	w := &world{T: t, hosts: sandboxtest.StartHosts(t)}
	var err error
	w.home, err = os.MkdirTemp("", "home")
	w.must(err)
	for _, file := range []string{".ssh/id", ".aws/config", "shop/main.go", "Documents/letter"} {
		w.write(file, "dummy")
	}
	t.Cleanup(func() {
		w.run("quit")
		w.must(os.RemoveAll(w.home))
	})
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// expand puts the home folder in place of ~~, since the server's ~ is its private one.
func (w *world) expand(text string) string { return strings.ReplaceAll(text, "~~", w.home) }

func (w *world) wantIn(text string, phrases ...string) {
	w.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, w.expand(phrase)) {
			w.Fatalf("%q is missing from:\n%s", w.expand(phrase), text)
		}
	}
}

func (w *world) write(name, text string) {
	w.Helper()
	file := filepath.Join(w.home, name)
	w.must(errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(w.expand(text)), 0o600)))
}

func (w *world) command(args ...string) *exec.Cmd {
	command := exec.Command(sandboxtest.Program("mcptray"))
	for _, argument := range args {
		command.Args = append(command.Args, w.expand(argument))
	}
	command.Dir = w.home + "/shop"
	command.Env = []string{"HOME=" + w.home, "PATH=/usr/bin:/bin", "SHELL=/bin/sh", "DBUS_SESSION_BUS_ADDRESS=unix:path=" + w.home + "/no-bus"}
	return command
}

// status runs the command line, and returns all that it printed.
func (w *world) status(args ...string) (output string, status int) {
	command := w.command(args...)
	text, _ := command.CombinedOutput()
	return string(text), command.ProcessState.ExitCode()
}

func (w *world) run(args ...string) string {
	w.Helper()
	output, status := w.status(args...)
	if status != 0 {
		w.Fatalf("mcptray %v exited with %d:\n%s", args, status, output)
	}
	return output
}

func (w *world) show(id string) (detail control.Detail) {
	w.Helper()
	output, err := w.command("show", id, "--json").Output()
	w.must(errors.Join(err, json.Unmarshal(output, &detail)))
	return detail
}

func (w *world) control() control.Client {
	return control.Client{Socket: home.Home{User: w.home, State: w.home + "/.mcptray"}.ControlSocket()}
}

// entry is a server as a client's config has it.
type entry struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
	EnvFile string            `json:"envFile,omitempty"`
	Sandbox *discovery.Access `json:"sandbox,omitempty"`
}

func trier(args ...string) entry {
	return entry{Command: os.Args[0], Args: append([]string{serverRole}, args...)}
}

func python() entry {
	return entry{Command: "/usr/bin/python3", Args: []string{sandboxtest.Program("server.py")}}
}

func (w *world) config(id string, server entry) string {
	text, err := json.Marshal(map[string]map[string]entry{"mcpServers": {id: server}})
	w.must(err)
	return string(text)
}

// approve describes a server and approves it, and returns the review.
func (w *world) approve(id string, server entry, flags ...string) string {
	w.Helper()
	w.write(".mcp/"+id+".md", fmt.Sprintf("# %s\n\n```json\n%s\n```\n", id, w.config(id, server)))
	return w.run(append([]string{"approve", id, "--yes"}, flags...)...)
}

// A client is connected to one server through the bridge, from the project.
type client struct {
	*world
	session *mcp.ClientSession
}

func (w *world) connect(id string, roots ...string) client {
	w.Helper()
	program := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	for _, root := range roots {
		program.AddRoots(&mcp.Root{URI: "file://" + w.expand(root)}) //nolint:staticcheck // clients in the field use roots
	}
	session, err := program.Connect(w.Context(), &mcp.CommandTransport{Command: w.command("connect", "--server", id)}, nil)
	w.must(err)
	w.Cleanup(func() { _ = session.Close() })
	return client{w, session}
}

func (c client) try(steps string) (text string, worked bool) {
	result, err := c.session.CallTool(c.Context(), &mcp.CallToolParams{Name: "try", Arguments: map[string]string{"steps": c.expand(steps)}})
	if err != nil {
		return err.Error(), false
	}
	for _, content := range result.Content {
		text += content.(*mcp.TextContent).Text + "\n"
	}
	return text, !result.IsError
}

func (c client) can(steps string) string {
	c.Helper()
	text, worked := c.try(steps)
	if !worked {
		c.Fatalf("%s failed: %s", steps, text)
	}
	return text
}

// cannot wants a failure that says each of the phrases.
func (c client) cannot(steps string, phrases ...string) {
	c.Helper()
	text, worked := c.try(steps)
	if worked {
		c.Fatalf("%s worked: %s", steps, text)
	}
	c.wantIn(text, phrases...)
}
