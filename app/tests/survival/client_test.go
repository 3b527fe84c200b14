//go:build linux

package survival

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

const initializeParams = `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"survival","version":"1"}}`

func requestLine(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
}

// A client speaks MCP in lines. Its methods return what the gateway refuses, and end the test on anything else.
type client struct {
	*world
	io.WriteCloser
	replies *bufio.Reader
	lastID  int
	// bridgePID is 0 on the socket.
	bridgePID int
}

func (w *world) dial(socket string) net.Conn {
	w.Helper()
	conn, err := net.Dial("unix", socket)
	must(w, err)
	must(w, conn.SetDeadline(time.Now().Add(3*patience)))
	return conn
}

func (w *world) socketClient() *client {
	w.Helper()
	conn := w.dial(w.places().Socket())
	c := &client{world: w, WriteCloser: conn, replies: bufio.NewReader(conn)}
	c.initialize()
	return c
}

// launchBridge returns at once, with a client that has not said anything yet.
func (w *world) launchBridge() *client {
	w.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	command := w.command(ctx, "connect")
	command.Stderr = os.Stderr
	in, err := command.StdinPipe()
	must(w, err)
	out, err := command.StdoutPipe()
	must(w, err)
	must(w, command.Start())
	w.Cleanup(func() {
		cancel()
		_ = command.Wait() // it was killed
	})
	return &client{world: w, WriteCloser: in, replies: bufio.NewReader(out), bridgePID: command.Process.Pid}
}

func (w *world) bridgeClient() *client {
	w.Helper()
	c := w.launchBridge()
	c.initialize()
	return c
}

func (c *client) initialize() {
	c.Helper()
	_, err := c.await(c.send("initialize", initializeParams))
	must(c, err)
	c.say(`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n")
}

func (c *client) say(text string) {
	c.Helper()
	_, err := io.WriteString(c, text)
	must(c, err)
}

func (c *client) send(method, params string) (id int) {
	c.Helper()
	c.lastID++
	c.say(requestLine(c.lastID, method, params))
	return c.lastID
}

// await skips notifications, and wants the next reply to have this id. Zero stands for null.
func (c *client) await(id int) (json.RawMessage, error) {
	c.Helper()
	for {
		var reply struct {
			ID     int
			Method string
			Result json.RawMessage
			Error  *struct{ Message string }
		}
		line, err := c.replies.ReadBytes('\n')
		must(c, err)
		must(c, json.Unmarshal(line, &reply))
		if reply.Method != "" {
			continue
		}
		if reply.ID != id {
			c.Fatalf("while waiting for the reply to %d, got %.300s", id, line)
		}
		if reply.Error != nil {
			return nil, errors.New(reply.Error.Message)
		}
		return reply.Result, nil
	}
}

func (c *client) sendCall(tool string) (id int) {
	c.Helper()
	return c.send("tools/call", fmt.Sprintf(`{"name":%q,"arguments":{}}`, tool))
}

func (c *client) callTool(tool string) (string, error) {
	c.Helper()
	return c.awaitText(c.sendCall(tool))
}

func (c *client) awaitText(id int) (string, error) {
	c.Helper()
	raw, err := c.await(id)
	if err != nil {
		return "", err
	}
	var result struct {
		Content [1]struct{ Text string }
		IsError bool
	}
	must(c, json.Unmarshal(raw, &result))
	if result.IsError {
		return "", errors.New(result.Content[0].Text)
	}
	return result.Content[0].Text, nil
}

func (w *world) dialHTTP(address string) net.Conn {
	w.Helper()
	parsed, err := url.Parse(address)
	must(w, err)
	conn, err := net.Dial("tcp", parsed.Host)
	must(w, err)
	return conn
}

// post returns the answer, which may come before the body has been sent. A length of -1 sends chunks.
func (w *world) post(conn net.Conn, address, token string, body io.Reader, length int64) (status int, text string) {
	w.Helper()
	defer conn.Close()
	must(w, conn.SetDeadline(time.Now().Add(patience)))
	request, err := http.NewRequest(http.MethodPost, address, body)
	must(w, err)
	request.ContentLength = length
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Authorization": {"Bearer " + token}}
	go func() { _ = request.Write(conn) }() // a refusal cuts it off
	response, err := http.ReadResponse(bufio.NewReader(conn), request)
	must(w, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(w, err)
	return response.StatusCode, string(answer)
}

// greetOn returns the status of the answer to an initialize request.
func (w *world) greetOn(conn net.Conn, address, token string) int {
	w.Helper()
	status, _ := w.post(conn, address, token, strings.NewReader(requestLine(1, "initialize", initializeParams)), -1)
	return status
}

func (w *world) greetOverHTTP(address, token string) int {
	w.Helper()
	return w.greetOn(w.dialHTTP(address), address, token)
}

// servesEverywhere checks the socket, the bridge and HTTP.
func (w *world) servesEverywhere(id string) {
	w.Helper()
	endpoint := w.endpoint()
	equal(w, "the socket", endpoint.Socket, w.places().Socket())
	c := w.bridgeClient()
	defer c.Close()
	bridged, err := c.reach(id)
	must(w, err)
	direct := w.mustReach(id)
	equal(w, "the server on the socket and through the bridge", direct.launch+direct.secret, bridged.launch+bridged.secret)
	equal(w, "the answer over HTTP", w.greetOverHTTP(endpoint.URL, endpoint.Token), http.StatusOK)
}
