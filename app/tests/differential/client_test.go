//go:build linux

package differential

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcptray/app/tests/built"
)

const usualCapabilities = `{"roots":{"listChanged":true},"sampling":{},"elicitation":{"form":{}}}`

// A client works in one project, which is its folder and its root, and answers a server in that project's name.
type client struct {
	*user
	project string
	// prefix is what the endpoint puts before a tool's name.
	prefix  string
	process *exec.Cmd
	input   io.WriteCloser
	replies *json.Decoder
	lastID  int
}

// launch starts a client's server or bridge, and shakes hands with it.
func (u *user) launch(project, capabilities string, server entry) *client {
	u.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	command := exec.CommandContext(ctx, "/usr/bin/env", append([]string{server.Command}, server.Args...)...)
	notes := filepath.Join(u.path(project), "notes.jsonl")
	command.Dir, command.Env = u.path(project), append(slices.Clone(u.env), "PROJECT_NOTES="+notes)
	for name, value := range server.Env {
		command.Env = append(command.Env, name+"="+strings.ReplaceAll(value, "${env:PROJECT_NOTES}", notes))
	}
	input, err := command.StdinPipe()
	must(u, err)
	output, err := command.StdoutPipe()
	must(u, err)
	must(u, command.Start())
	c := &client{user: u, project: project, process: command, input: input, replies: json.NewDecoder(output)}
	u.Cleanup(func() {
		cancel()
		_ = command.Wait() // it was killed, or has left already
	})
	c.request("initialize", fmt.Sprintf(`{"protocolVersion":"2025-11-25","capabilities":%s,`+
		`"clientInfo":{"name":"differential","version":"1"}}`, capabilities))
	c.say(`"method":"notifications/initialized"`)
	return c
}

// A route is one way for a client to reach a server.
type route string

const (
	direct      route = "direct"
	ownEndpoint route = "own endpoint"
	merged      route = "merged endpoint"
)

// connect reaches an approved server through a bridge.
func (u *user) connect(way route, id, project, capabilities string, flags ...string) *client {
	u.Helper()
	bridge := entry{Command: built.Program(u), Args: append([]string{"connect"}, flags...)}
	if way == ownEndpoint {
		bridge.Args = append(bridge.Args, "--server", id)
	}
	c := u.launch(project, capabilities, bridge)
	if way == merged {
		c.prefix = id + "__"
	}
	return c
}

// leave ends the connection as the specification asks: the input closes, and a process that stays is killed.
func (c *client) leave() {
	c.Helper()
	must(c, c.input.Close())
	defer time.AfterFunc(2*time.Second, func() { _ = c.process.Process.Kill() }).Stop()
	_ = c.process.Wait() // a server's status is its own affair
}

func (c *client) say(members string) {
	c.Helper()
	_, err := io.WriteString(c.input, `{"jsonrpc":"2.0",`+members+"}\n")
	must(c, err)
}

func (c *client) send(method, params string) {
	c.Helper()
	c.lastID++
	c.say(fmt.Sprintf(`"id":%d,"method":%q,"params":%s`, c.lastID, method, params))
}

func (c *client) sendCall(tool, arguments string) {
	c.Helper()
	c.send("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, c.prefix+tool, arguments))
}

// await returns the result or error of the last request, and answers the server's requests until it comes.
func (c *client) await() string {
	c.Helper()
	for {
		var message struct {
			Method            string
			ID, Result, Error json.RawMessage
		}
		must(c, c.replies.Decode(&message))
		switch {
		case message.Method != "" && message.ID != nil:
			c.say(fmt.Sprintf(`"id":%s,"result":%s`, message.ID, c.answer(message.Method)))
		case message.Method != "":
		case string(message.ID) != fmt.Sprint(c.lastID):
			c.Fatalf("a reply to %s came while waiting for %d", message.ID, c.lastID)
		case message.Error != nil:
			return "error " + string(message.Error)
		default:
			return string(message.Result)
		}
	}
}

func (c *client) answer(method string) string {
	switch method {
	case "roots/list":
		return fmt.Sprintf(`{"roots":[{"uri":"file://%s","name":%q}]}`, c.path(c.project), c.project)
	case "sampling/createMessage":
		return fmt.Sprintf(`{"role":"assistant","model":"m","content":{"type":"text","text":"model of %s"}}`, c.project)
	case "elicitation/create":
		return fmt.Sprintf(`{"action":"accept","content":{"name":"user of %s"}}`, c.project)
	}
	return "{}"
}

func (c *client) request(method, params string) string {
	c.Helper()
	c.send(method, params)
	return c.await()
}

func (c *client) call(tool, arguments string) string {
	c.Helper()
	c.sendCall(tool, arguments)
	return c.await()
}
