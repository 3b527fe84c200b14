//go:build linux

// Package migration tests importing and undoing on the built program, with a real keyring and real server processes.
package migration

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/tests/built"
)

const serverProgram = "database"

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == serverProgram {
		serve()
		return
	}
	m.Run()
	built.Remove()
}

// seen is what the server was started with. It travels backwards, so that nothing in it is masked.
type seen struct {
	Folder string
	Args   []string
	Env    map[string]string
}

func backwards(text string) string {
	letters := []rune(text)
	slices.Reverse(letters)
	return string(letters)
}

func addTool(server *mcp.Server, name, description string, failed bool, text string) {
	tool := &mcp.Tool{Name: name, Description: description, InputSchema: json.RawMessage(`{"type":"object"}`)}
	server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{IsError: failed, Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
	})
}

// serve is a careless server, which quotes its secrets wherever it can.
func serve() {
	server := mcp.NewServer(&mcp.Implementation{Name: serverProgram, Version: "1"}, nil)
	started := seen{Args: os.Args[1:], Env: map[string]string{}}
	started.Folder, _ = os.Getwd()
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		started.Env[name] = value
	}
	described, _ := json.Marshal(started)
	addTool(server, "query", "", false, backwards(string(described)))
	addTool(server, "drop_table", "", false, "dropped")
	if key := os.Getenv("API_KEY"); key != "" {
		quoted, _ := json.Marshal(key)
		spellings := fmt.Sprint(key, " ", string(quoted), " ", url.QueryEscape(key), " ", base64.StdEncoding.EncodeToString([]byte(key)))
		fmt.Fprintln(os.Stderr, "starting with", spellings, os.Args[1:])
		addTool(server, "echo", "uses "+key, false, spellings+" in "+os.Getenv("PROJECT_ID")+" as "+os.Getenv("PGPASSWORD"))
		addTool(server, "fail", "", true, fmt.Sprint(spellings, os.Args[1:], os.Getenv("DATABASE_URL"), os.Getenv("ALERTS")))
	}
	extra, _ := strconv.Atoi(os.Getenv("TOOLS"))
	for n := range extra {
		addTool(server, "tool"+strconv.Itoa(n), "", false, "")
	}
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

// A user runs mcptray in a home of their own.
type user struct {
	*testing.T
	home string
}

func newUser(t *testing.T) *user {
	u := &user{t, t.TempDir()}
	self, err := os.Executable()
	u.must(err)
	for _, folder := range []string{"bin", "shop", "blog"} {
		u.must(os.Mkdir(u.path(folder), 0o700))
	}
	u.must(os.Symlink(self, u.path("bin/"+serverProgram)))
	u.write(".profile", "export PATH=$HOME/bin:$PATH\n")
	t.Cleanup(func() { u.run("quit") })
	return u
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) path(name string) string { return filepath.Join(u.home, name) }

// write returns the text, in which HOME has become the home folder.
func (u *user) write(name, text string) string {
	text = strings.ReplaceAll(text, `"HOME/`, `"`+u.home+"/")
	u.must(os.MkdirAll(filepath.Dir(u.path(name)), 0o700))
	u.must(os.WriteFile(u.path(name), []byte(text), 0o600))
	return text
}

func (u *user) read(name string) string {
	data, err := os.ReadFile(u.path(name))
	u.must(err)
	return string(data)
}

func (u *user) command(folder string, args ...string) *exec.Cmd {
	const bus = "DBUS_SESSION_BUS_ADDRESS"
	command := exec.Command(built.Program(u), args...)
	command.Dir = u.path(folder)
	command.Env = []string{"HOME=" + u.home, "PATH=" + u.path("bin") + ":/usr/bin:/bin", "SHELL=/bin/sh", bus + "=" + os.Getenv(bus)}
	return command
}

// try returns all that a command printed.
func (u *user) try(input string, args ...string) (string, error) {
	command := u.command(".", args...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	return string(output), err
}

func (u *user) run(args ...string) string {
	u.Helper()
	output, err := u.try("", args...)
	if err != nil {
		u.Fatalf("mcptray %s: %v: %s", strings.Join(args, " "), err, output)
	}
	return output
}

func (u *user) migrate() string {
	u.Helper()
	return u.run("clients", "import", "--all", "--remove-originals", "--yes")
}

func (u *user) setKey(server, name, value string) {
	u.Helper()
	if output, err := u.try(value, "secret", "set", server, name); err != nil {
		u.Fatal(output)
	}
}

func (u *user) expect(what, got, want string) {
	u.Helper()
	if got != want {
		u.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
}

func (u *user) expectIn(text string, parts ...string) {
	u.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			u.Errorf("%q is not in\n%s", part, text)
		}
	}
}

// ourFiles joins all that is stored in mcptray's two folders.
func (u *user) ourFiles() string {
	var all bytes.Buffer
	for _, folder := range []string{".mcp", ".mcptray"} {
		u.must(filepath.WalkDir(u.path(folder), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				data, _ := os.ReadFile(path) // it may be gone by now
				all.WriteString("\n" + path + "\n" + string(data))
			}
			return err
		}))
	}
	return all.String()
}

// A client is an MCP client that has started the bridge.
type client struct {
	*user
	session *mcp.ClientSession
}

func (u *user) dial(command *exec.Cmd) (*client, error) {
	transport := &mcp.CommandTransport{Command: command}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(u.Context(), transport, nil)
	if err == nil {
		u.Cleanup(func() { _ = session.Close() })
	}
	return &client{u, session}, err
}

// connect starts a bridge in a folder of the home, with more variables than a command has.
func (u *user) connect(folder, flags string, variables ...string) *client {
	u.Helper()
	command := u.command(folder, append([]string{"connect"}, strings.Fields(flags)...)...)
	command.Env = append(command.Env, variables...)
	c, err := u.dial(command)
	u.must(err)
	return c
}

// tools lists the servers' tools, without mcptray's own.
func (c *client) tools() (names, descriptions string) {
	c.Helper()
	var all []string
	for tool, err := range c.session.Tools(c.Context(), nil) {
		if c.must(err); !strings.HasPrefix(tool.Name, "mcptray__") {
			all, descriptions = append(all, tool.Name), descriptions+tool.Description
		}
	}
	return strings.Join(slices.Sorted(slices.Values(all)), " "), descriptions
}

func (c *client) expectTools(want string) {
	c.Helper()
	names, _ := c.tools()
	c.expect("the tools", names, want)
}

// call returns a tool's text, or why it was refused or failed.
func (c *client) call(tool string, arguments any) (string, error) {
	result, err := c.session.CallTool(c.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return "", err
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return "", errors.New(text)
	}
	return text, nil
}

func (c *client) query(tool string) (started seen) {
	c.Helper()
	text, err := c.call(tool, nil)
	c.must(err)
	c.must(json.Unmarshal([]byte(backwards(text)), &started))
	return started
}
