package gateway_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mcptray/app/system/ipc"
)

const modernMeta = `"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":`

// A client speaks lines, and shows the test every byte that it gets.
type client struct {
	t      *testing.T
	in     io.WriteCloser
	lines  chan string
	passed []string // what came while it waited for something else
	lastID int
}

type envelope struct {
	ID                    json.RawMessage
	Method                string
	Params, Result, Error json.RawMessage
}

func parse(line string) (e envelope) {
	_ = json.Unmarshal([]byte(line), &e) // a batch has none of these
	return e
}

func newClient(t *testing.T, in io.WriteCloser, out io.ReadCloser) *client {
	c := &client{t: t, in: in, lines: make(chan string)}
	go func() {
		defer close(c.lines)
		for lines := bufio.NewReader(out); ; {
			line, err := lines.ReadString('\n')
			if line != "" {
				c.lines <- line
			}
			if err != nil {
				return
			}
		}
	}()
	t.Cleanup(func() {
		_, _ = in.Close(), out.Close()
		for open := true; open; {
			_, open = <-c.lines
		}
	})
	return c
}

func (h *host) dial() *client {
	conn, err := ipc.Dial(h.t.Context(), h.socket)
	check(h.t, err)
	return newClient(h.t, conn, conn)
}

func (h *host) client(capabilities ...string) *client { return h.dial().initialize(capabilities...) }

func (h *host) bridge(name, server string) *client {
	return startClient(h.t, exec.Command(self(), "bridge", h.socket, name, server)).initialize()
}

func startClient(t *testing.T, cmd *exec.Cmd) *client {
	in, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	cmd.Stderr = os.Stderr
	check(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return newClient(t, in, out)
}

func (c *client) initialize(capabilities ...string) *client {
	c.t.Helper()
	declared := ""
	for _, name := range capabilities {
		declared += `,"` + name + `":{}`
	}
	contains(c.t, c.request("initialize", `{"protocolVersion":"2025-11-25","clientInfo":{"name":"test","version":"1"},`+
		`"capabilities":{`+strings.TrimPrefix(declared, ",")+`}}`), `"protocolVersion":"2025-11-25"`)
	c.write(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return c
}

func (c *client) write(line string) {
	c.t.Helper()
	_, err := io.WriteString(c.in, line+"\n")
	check(c.t, err)
}

func (c *client) send(method, params string) (id string) {
	c.t.Helper()
	c.lastID++
	c.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.lastID, method, params))
	return strconv.Itoa(c.lastID)
}

func (c *client) await(what string, matches func(string) bool) string {
	c.t.Helper()
	if i := slices.IndexFunc(c.passed, matches); i >= 0 {
		line := c.passed[i]
		c.passed = slices.Delete(c.passed, i, i+1)
		return line
	}
	for timeout := time.After(patience); ; {
		select {
		case line, open := <-c.lines:
			switch {
			case !open:
				c.t.Fatalf("the connection ended before %s came; passed over %.1000q", what, c.passed)
			case !json.Valid([]byte(line)):
				c.t.Fatalf("a line is no JSON: %.200q", line)
			case matches(line):
				return line
			}
			c.passed = append(c.passed, line)
		case <-timeout:
			c.t.Fatalf("%s did not come; passed over %.1000q", what, c.passed)
		}
	}
}

func (c *client) reply(id string) string {
	c.t.Helper()
	return c.await("reply "+id, func(line string) bool { e := parse(line); return e.Method == "" && string(e.ID) == id })
}

func (c *client) next(method string) string {
	c.t.Helper()
	return c.await(method, func(line string) bool { return parse(line).Method == method })
}

func (c *client) request(method, params string) string {
	c.t.Helper()
	return c.reply(c.send(method, params))
}

func toolCall(name, arguments string) string {
	return fmt.Sprintf(`{"name":%q,"arguments":{%s}}`, name, arguments)
}

// modern adds the _meta of 2026-07-28 to params.
func modern(params, capabilities string) string {
	return strings.Replace(params[:len(params)-1]+`,"_meta":{`+modernMeta+`{`+capabilities+`}}}`, "{,", "{", 1)
}

func (c *client) call(name, arguments string) string {
	c.t.Helper()
	return c.request("tools/call", toolCall(name, arguments))
}

// text calls a tool that must succeed.
func (c *client) text(name, arguments string) string {
	c.t.Helper()
	return textOf(c.t, c.call(name, arguments))
}

func textOf(t *testing.T, reply string) string {
	t.Helper()
	var result struct{ Content []struct{ Text string } }
	if json.Unmarshal(parse(reply).Result, &result) != nil || len(result.Content) == 0 {
		t.Fatalf("no text in %.1000s", reply)
	}
	return result.Content[0].Text
}

// answer replies to the next request with the given method.
func (c *client) answer(method, result string) {
	c.t.Helper()
	c.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, parse(c.next(method)).ID, result))
}

// unasked returns all that has come by itself up to now.
func (c *client) unasked() string {
	c.t.Helper()
	c.request("ping", "{}")
	passed := strings.Join(c.passed, "")
	c.passed = nil
	return passed
}
