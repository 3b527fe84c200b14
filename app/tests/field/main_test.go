//go:build linux

// Package field tries the built program on mocks of servers as they are deployed. A case that has an address follows
// the public report there.
package field

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcptray/app/control"
	"mcptray/app/tests/built"
)

// patience only ends a wait that has failed. Nothing is judged by its duration.
const patience = time.Minute

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == serverRole {
		serveStdio(os.Args[2])
		return
	}
	m.Run()
	built.Remove()
}

// A user has a scratch home, with a gateway of its own and, unless it is given a bus, no keyring.
type user struct {
	*testing.T
	home, bus string
}

func newUser(t *testing.T) *user {
	built.Program(t)
	home, err := os.MkdirTemp("/tmp", "field") // short enough for a socket
	must(t, err)
	u := &user{t, home, "unix:path=" + home + "/no-bus"}
	t.Cleanup(func() {
		u.run("quit")
		must(t, os.RemoveAll(home))
	})
	return u
}

// in is the same user within a subtest.
func (u user) in(t *testing.T) user { return user{t, u.home, u.bus} }

func (u user) write(name, text string) (path string) {
	path = filepath.Join(u.home, name)
	must(u, os.MkdirAll(filepath.Dir(path), 0o700))
	must(u, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (u user) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	u.Cleanup(cancel)
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = "/"
	command.Env = []string{"HOME=" + u.home, "PATH=/usr/bin:/bin", "SHELL=/bin/sh", "DBUS_SESSION_BUS_ADDRESS=" + u.bus}
	return command
}

// try returns all that a command prints, whether or not it succeeds.
func (u user) try(args ...string) string {
	output, _ := u.command(built.Program(u), args...).CombinedOutput()
	return string(output)
}

func (u user) run(args ...string) string {
	u.Helper()
	var complaints strings.Builder
	command := u.command(built.Program(u), args...)
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		u.Fatalf("mcptray %s: %v\n%s%s", strings.Join(args, " "), err, output, &complaints)
	}
	return string(output)
}

func (u user) describe(id, bullets string) {
	u.write(".mcp/"+id+".md", "# MCP Server: "+id+"\n\nA mock.\n\n"+bullets+"\n")
}

func (u user) approveURL(id, url string) {
	u.Helper()
	u.describe(id, "- **URL**: "+url)
	u.run("approve", id, "--yes")
}

func (u user) server(id string) (server control.Server) {
	u.Helper()
	must(u, json.Unmarshal([]byte(u.run("show", id, "--json")), &server))
	return server
}

// A client speaks MCP through a bridge, to the merged entry.
type client struct {
	user
	requests io.Writer
	replies  *bufio.Reader
}

func (u user) connect() *client {
	u.Helper()
	bridge := u.command(built.Program(u), "connect")
	requests, err := bridge.StdinPipe()
	must(u, err)
	replies, err := bridge.StdoutPipe()
	must(u, err)
	must(u, bridge.Start())
	u.Cleanup(func() { must(u, errors.Join(requests.Close(), bridge.Wait())) })
	c := &client{u, requests, bufio.NewReader(replies)}
	c.ask("initialize", `{"protocolVersion":"2025-11-25","clientInfo":{"name":"field","version":"1"},`+
		`"capabilities":{"roots":{"listChanged":true},"sampling":{"tools":{}},"elicitation":{"form":{},"url":{}}}}`)
	fmt.Fprintln(requests, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return c
}

// ask returns the reply as it came.
func (c *client) ask(method, params string) string {
	c.Helper()
	fmt.Fprintf(c.requests, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params)
	for {
		line, err := c.replies.ReadBytes('\n')
		must(c, err)
		switch m := parse(line); m.Method {
		case "":
			return string(line)
		case "roots/list":
			fmt.Fprintln(c.requests, m.result(`{"roots":[]}`))
		}
	}
}

func (c *client) call(id string) string {
	c.Helper()
	return c.ask("tools/call", `{"name":"`+id+`__work","arguments":{}}`)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func says(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("no %q in: %.2000s", phrase, text)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(10*time.Millisecond + time.Since(began)/10) {
		if time.Since(began) > patience {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
