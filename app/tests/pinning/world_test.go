//go:build linux

// Package pinning drives the built program, with the real npm and uv, against registries on loopback.
package pinning

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/control"
	"mcptray/app/tests/built"
	"mcptray/app/tests/registries"
)

func TestMain(m *testing.M) {
	m.Run()
	built.Remove()
}

// A world is a user with a scratch home, a running gateway, and a registry of their own.
type world struct {
	*testing.T
	registry *registries.Registry
	home     string
	env      []string
	gateway  *exec.Cmd
}

func newWorld(t *testing.T, programs ...string) *world {
	registries.Need(t, programs...)
	if !built.IsInside() {
		t.Parallel()
	}
	home, err := os.MkdirTemp("/tmp", "pinning") // short enough for a socket
	w := &world{T: t, registry: registries.New(t), home: home}
	w.must(err)
	t.Cleanup(func() { w.must(os.RemoveAll(home)) })
	bus := "unix:path=" + w.path("no-bus")
	if built.IsInside() && os.Getenv("DESKTOP_DIR") != "" {
		bus = os.Getenv("DBUS_SESSION_BUS_ADDRESS")
	}
	w.env = []string{"HOME=" + home, "SHELL=/bin/sh", "PATH=" + os.Getenv("PATH"), "DBUS_SESSION_BUS_ADDRESS=" + bus}
	// The registry is known only from the user's own settings, as on a desktop.
	profile := "export PATH='" + os.Getenv("PATH") + "'\n"
	for name, value := range w.registry.Env() {
		profile += fmt.Sprintf("export %s='%s'\n", name, value)
	}
	w.write(".profile", profile)
	w.start()
	t.Cleanup(w.quit)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.home, name) }

func (w *world) write(name, text string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
	w.must(os.WriteFile(w.path(name), []byte(text), 0o600))
}

func (w *world) command(args ...string) *exec.Cmd {
	command := exec.Command(built.Program(w), args...)
	command.Env, command.Dir = w.env, w.home
	return command
}

func (w *world) until(what string, condition func() bool) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("waited in vain for %s", what)
		}
	}
}

func (w *world) start() {
	w.gateway = w.command("serve")
	w.must(w.gateway.Start())
	w.until("the gateway", func() bool { return w.command("status").Run() == nil })
}

func (w *world) quit() {
	if w.command("quit").Run() != nil {
		_ = w.gateway.Process.Kill() // It may have ended already.
	}
	_ = w.gateway.Wait() // So its status says nothing.
}

// run checks a command's exit status, and that its output has each of the parts. The line is split at spaces.
func (w *world) run(status int, line string, parts ...string) string {
	w.Helper()
	command := w.command(strings.Fields(line)...)
	output, _ := command.CombinedOutput() // The status is checked below.
	if command.ProcessState.ExitCode() != status {
		w.Fatalf("mcptray %s: %v, want status %d\n%s", line, command.ProcessState, status, output)
	}
	for _, part := range parts {
		if !strings.Contains(string(output), part) {
			w.Fatalf("mcptray %s does not say %q:\n%s", line, part, output)
		}
	}
	return string(output)
}

func (w *world) show(id string) (detail control.Detail) {
	w.Helper()
	w.must(json.Unmarshal([]byte(w.run(0, "show --json "+id)), &detail))
	return detail
}

// describe drops a descriptor for a command line.
func (w *world) describe(id, line string) {
	w.Helper()
	words := strings.Fields(line)
	args, err := json.Marshal(words[1:])
	w.must(err)
	w.write(".mcp/"+id+".json", fmt.Sprintf(`{"mcpServers": {%q: {"command": %q, "args": %s}}}`, id, words[0], args))
	w.until("the descriptor", func() bool { return w.command("show", id).Run() == nil })
}

// client connects go-sdk's client to a command, until the test ends.
func (w *world) client(command *exec.Cmd) *mcp.ClientSession {
	w.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "pinning", Version: "1"}, nil)
	session, err := client.Connect(w.Context(), &mcp.CommandTransport{Command: command}, nil)
	w.must(err)
	w.Cleanup(func() { _ = session.Close() })
	return session
}

func (w *world) callOn(session *mcp.ClientSession, tool, arguments string) string {
	w.Helper()
	result, err := session.CallTool(w.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

// expectCall calls a tool as a new client, and so in a new process of the server.
func (w *world) expectCall(tool, want string) {
	w.Helper()
	w.expectCallOf(w.command("connect"), tool, want)
}

func (w *world) expectCallOf(server *exec.Cmd, tool, want string) {
	w.Helper()
	session := w.client(server)
	defer session.Close()
	if got := w.callOn(session, tool, "{}"); !strings.Contains(got, want) {
		w.Fatalf("%s answered %q, want %q", tool, got, want)
	}
}

func (w *world) trees() []string {
	trees, _ := filepath.Glob(w.path(".mcptray/packages/*/*/t-??????")) // The pattern is sound.
	return trees
}

func (w *world) source(name string, replacements ...string) string {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	w.must(err)
	return strings.NewReplacer(replacements...).Replace(string(text))
}

func (w *world) publishServer(version, about string, age time.Duration) {
	w.registry.PublishNPM(registries.Release{
		Name: "which", Version: version, Age: age, Dependencies: map[string]string{"helper": "^1.0.0"},
		Files: map[string]string{"index.js": w.source("server.js", "VERSION", version, "ABOUT", about)},
	})
}

func (w *world) publishHelper(version, installScript string) {
	w.registry.PublishNPM(registries.Release{
		Name: "helper", Version: version, Age: registries.Month, InstallScript: installScript,
		Files: map[string]string{"index.json": fmt.Sprintf("%q", version)},
	})
}

// npmWorld has the server "notes" waiting for approval.
func npmWorld(t *testing.T) *world {
	w := newWorld(t, "npm", "node")
	w.publishHelper("1.0.0", "")
	w.publishServer("1.0.0", "Says which.", registries.Month)
	w.describe("notes", "npx -y which")
	return w
}
