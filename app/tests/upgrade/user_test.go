//go:build linux

// Package upgrade tests that a home which release 0.1.0 made opens whole in the built program.
// It imports nothing of the product, so that no change there can change what it expects.
// testdata/README.md says how the home was made.
package upgrade

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/tests/built"
)

// Approvals and the record of edits to clients hold paths and addresses. With the same ones in every run,
// the stored files can be used exactly as the release wrote them.
const (
	home          = "/tmp/mcptray-upgrade-test"
	remoteAddress = "127.0.0.1:19417"
	remoteURL     = "http://" + remoteAddress
)

// program is the mcptray that a user runs.
var program = home + "/bin/mcptray"

// patience only ends a wait that has failed.
const patience = 2 * time.Minute

// loginProfile is the only place that says where the server's program is.
const loginProfile = "PATH=$HOME/bin:$PATH\nCOLOUR=teal\nexport PATH COLOUR\n"

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == serverProgram {
		serveStdio()
		return
	}
	m.Run()
	built.Remove()
}

// A user runs mcptray in the one home, with the keyring of the test's own desktop.
type user struct {
	*testing.T
	remote *remote
}

// newUser empties the home, and installs a copy of that program and the local server in it.
func newUser(t *testing.T, mcptray string) *user {
	u := &user{T: t, remote: &remote{}}
	// Whoever has the port has the home, so runs on one machine take turns.
	var listener net.Listener
	u.eventually("the port "+remoteAddress, func() bool {
		var err error
		listener, err = net.Listen("tcp", remoteAddress)
		return err == nil
	})
	web := &http.Server{Handler: u.remote.handler()}
	go func() { _ = web.Serve(listener) }()
	t.Cleanup(func() { _ = web.Close() })

	if _, err := os.Stat(program); err == nil {
		u.run("quit") // a run that was killed has left its gateway
	}
	u.must(os.RemoveAll(home))
	u.must(os.Mkdir(home, 0o700))
	t.Cleanup(u.leave)
	u.write(".profile", loginProfile)
	self, err := os.Executable()
	u.must(err)
	for name, source := range map[string]string{"mcptray": mcptray, serverProgram: self} {
		u.must(exec.Command("install", "-D", source, filepath.Join(home, "bin", name)).Run())
	}
	return u
}

func (u *user) leave() {
	u.run("quit")
	if u.Failed() {
		log, _ := os.ReadFile(home + "/.mcptray/gateway.log")
		u.Logf("gateway.log:\n%s", log)
	}
	// An open window ends a moment after the gateway, and Fyne makes its folder again as it does.
	u.eventually("the home to be removed", func() bool { return os.RemoveAll(home) == nil })
}

// in is the same user in a subtest.
func (u *user) in(t *testing.T) *user { return &user{T: t, remote: u.remote} }

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

// same compares values by their JSON, and shows the first line that differs with those before it.
func same[T any](u *user, what string, got, want T) {
	u.Helper()
	gotLines, wantLines := strings.Split(encode(u, got), "\n"), strings.Split(encode(u, want), "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			before := strings.Join(gotLines[max(0, i-12):i], "\n")
			u.Errorf("%s differs after\n%s\n got: %.300s\nwant: %.300s", what, before, gotLines[i], wantLines[i])
			return
		}
	}
}

func encode[T any](u *user, value T) string {
	text, err := json.MarshalIndent(value, "", "  ")
	u.must(err)
	return string(text) + "\n"
}

func decode[T any](u *user, text string) (value T) {
	u.Helper()
	u.must(json.Unmarshal([]byte(text), &value))
	return value
}

func (u *user) eventually(what string, holds func() bool) {
	u.Helper()
	for began := time.Now(); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > patience {
			u.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (u *user) read(name string) string {
	u.Helper()
	data, err := os.ReadFile(filepath.Join(home, name))
	u.must(err)
	return string(data)
}

func (u *user) write(name, text string) {
	u.Helper()
	path := filepath.Join(home, name)
	u.must(os.MkdirAll(filepath.Dir(path), 0o700))
	u.must(os.WriteFile(path, []byte(text), 0o600))
}

func command(ctx context.Context, folder string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = filepath.Join(home, folder)
	command.Env = []string{"HOME=" + home, "PATH=/usr/bin:/bin", "SHELL=/bin/sh"}
	for _, name := range []string{"DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "XAUTHORITY"} {
		command.Env = append(command.Env, name+"="+os.Getenv(name))
	}
	return command
}

func (u *user) run(args ...string) string {
	u.Helper()
	return u.pipe("", args...)
}

// pipe runs mcptray with that input, and returns its output.
func (u *user) pipe(input string, args ...string) string {
	u.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var complaint bytes.Buffer
	command := command(ctx, ".", args...)
	command.Stdin, command.Stderr = strings.NewReader(input), &complaint
	output, err := command.Output()
	if err != nil {
		u.Fatalf("mcptray %s: %v: %s%s", strings.Join(args, " "), err, output, &complaint)
	}
	return string(output)
}

func report[T any](u *user, args ...string) T {
	u.Helper()
	return decode[T](u, u.run(append(args, "--json")...))
}

// A client is an MCP client that has started the bridge.
type client struct {
	*user
	session *mcp.ClientSession
}

// connect starts a client in a folder of the home. It ends with the test.
func (u *user) connect(folder string, flags ...string) *client {
	u.Helper()
	u.must(os.MkdirAll(filepath.Join(home, folder), 0o700))
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	u.Cleanup(cancel)
	bridge := &mcp.CommandTransport{Command: command(ctx, folder, append([]string{"connect"}, flags...)...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "upgrade", Version: "1"}, nil).Connect(ctx, bridge, nil)
	u.must(err)
	u.Cleanup(func() { _ = session.Close() })
	return &client{u, session}
}

// offered lists the servers' tools and prompts. mcptray's own may change with the release.
func (c *client) offered() (names []string) {
	c.Helper()
	for tool, err := range c.session.Tools(c.Context(), nil) {
		c.must(err)
		if !strings.HasPrefix(tool.Name, "mcptray__") {
			names = append(names, "tool "+tool.Name+": "+tool.Description)
		}
	}
	if c.session.InitializeResult().Capabilities.Prompts != nil {
		for prompt, err := range c.session.Prompts(c.Context(), nil) {
			c.must(err)
			names = append(names, "prompt "+prompt.Name)
		}
	}
	slices.Sort(names)
	return names
}

// call returns a tool's text, or why it was refused or failed.
func (c *client) call(tool string) (string, error) {
	result, err := c.session.CallTool(c.Context(), &mcp.CallToolParams{Name: tool})
	if err != nil {
		return "", err
	}
	var text string
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text += part.Text
		}
	}
	if result.IsError {
		return "", errors.New(text)
	}
	return text, nil
}

func (c *client) whoIs(server string) identity {
	c.Helper()
	text, err := c.call(server + "__whoami")
	c.must(err)
	return decode[identity](c.user, text)
}
