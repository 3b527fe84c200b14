// Package oneshot lists or calls one server's tools as an ordinary client of the gateway's socket,
// so that every limit on clients holds for it.
//
// It does not use go-sdk's client, which decodes a result into its own types: that drops unknown members, rounds
// large numbers and refuses unknown kinds of content, while a script must get what the server said.
//
// [Dial], make requests one after the other, and Close. A Client is for one goroutine, and has no lock.
package oneshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"

	"mcptray/app/system/ipc"
	"mcptray/app/transport/hello"
	"mcptray/app/transport/wire"
)

var errGone = errors.New("the gateway stopped before it answered; a call may or may not have run")

// Client is one connection.
type Client struct {
	conn    net.Conn
	replies chan *wire.Message // is closed when the gateway has gone
	serial  uint64
}

// Dial connects and shakes hands. It declares no capabilities, so the gateway passes on no server's questions.
func Dial(ctx context.Context, socket string, who hello.Hello) (*Client, error) {
	conn, err := ipc.Dial(ctx, socket)
	if err != nil {
		return nil, fmt.Errorf("the gateway cannot be reached (try `mcptray doctor`): %w", err)
	}
	c := &Client{conn: conn, replies: make(chan *wire.Message, 1)}
	go c.read()
	_, _ = conn.Write(who.Line()) // the handshake sees a broken connection
	info := wire.With("name", wire.Quote(who.Client)).And("version", wire.Quote("1"))
	params := wire.With("protocolVersion", wire.Quote(wire.Legacy)).And("capabilities", []byte("{}")).And("clientInfo", info.JSON())
	if _, err := c.request(ctx, wire.Initialize, params); err != nil {
		c.Close()
		return nil, err
	}
	c.write(wire.NewNotification("notifications/initialized", nil))
	return c, nil
}

// Close also cancels a call that has not been answered.
func (c *Client) Close() { _ = c.conn.Close() }

func (c *Client) read() {
	defer close(c.replies)
	_ = wire.NewReader(c.conn).Messages(func(m *wire.Message) { // however it ends, the gateway is gone
		switch {
		case m.IsReply() && m.Fault != nil:
			c.replies <- wire.NewFailure(nil, m.Fault)
		case m.IsReply():
			c.replies <- m.Clone()
		case m.Kind == wire.Request:
			c.write(wire.NewFailure(m.ID, wire.Unsupported(m.Method)))
		}
	})
}

func (c *Client) write(m *wire.Message) {
	_, _ = c.conn.Write(append(m.JSON(), '\n')) // read sees a broken connection
}

func (c *Client) request(ctx context.Context, method string, params wire.Object) (wire.Object, error) {
	c.serial++
	c.write(wire.NewRequest(wire.Number(c.serial), method, params))
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case reply, open := <-c.replies:
		if !open {
			return nil, errGone
		} else if reply.Kind == wire.Failure {
			return nil, reply.Err()
		}
		return reply.Body, nil
	}
}

// Tool is a tool under its server's own name for it. Its text is untrusted.
type Tool struct {
	Server      string `json:"server"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	ReadOnly    bool   `json:"read_only"`
	// Destructive is set if the tool says that it is. One that says nothing may be, too.
	Destructive bool            `json:"destructive"`
	InputSchema json.RawMessage `json:"input_schema"`
}

// Tools lists what the client may call of the server that it has dialled.
func (c *Client) Tools(ctx context.Context, server string) (tools []Tool, err error) {
	result, err := c.request(ctx, wire.ListTools, nil)
	if wire.HasCode(err, wire.CodeNoMethod) {
		return nil, nil // it has only prompts or resources
	} else if err != nil {
		return nil, err
	}
	entries, err := wire.ParseArray(result.Get("tools")) // the gateway lists all on one page
	for _, entry := range entries {
		fields := wire.Fields(entry)
		readOnly, destructive := wire.ToolHints(fields)
		tools = append(tools, Tool{
			Server: server, Name: fields.Text("name"), Description: fields.Text("description"), InputSchema: fields.Get("inputSchema"),
			ReadOnly: readOnly, Destructive: destructive,
		})
	}
	return tools, err
}

// Call returns a tool's result, which may be an error of the tool's.
func (c *Client) Call(ctx context.Context, tool string, arguments wire.Object) (Result, error) {
	result, err := c.request(ctx, wire.CallTool, wire.With("name", wire.Quote(tool)).And("arguments", wire.Flatten(arguments.JSON())))
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		err = errors.New(refusal.Message) // its code means nothing to a user
	}
	return Result{result}, err
}
