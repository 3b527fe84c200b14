package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/catalog"
	"mcptray/app/control/plain"
	"mcptray/app/transport/wire"
)

// The tools that stand in for all others in search mode.
const (
	findTools        = catalog.OwnPrefix + "find_tools"
	describeTool     = catalog.OwnPrefix + "describe_tool"
	callReadOnlyTool = catalog.OwnPrefix + "call_read_only"
	callTool         = catalog.OwnPrefix + "call"

	defaultMatches, maxMatches = 8, 50
	maxQuery                   = 1000

	searchInstructions = "To save room in this client, the servers' tools are not listed. Search them with " + findTools +
		", read one's parameters with " + describeTool + ", and run it with " + callReadOnlyTool + " or " + callTool + ".\n"
)

// OwnTool is a tool of the gateway's, on the merged endpoint.
type OwnTool struct {
	mcp.Tool
	// Call returns the text of the result. It is nil for the tools that wrap a call to a server.
	Call func(ctx context.Context, v *catalog.View, arguments json.RawMessage) (string, error)
}

func (t OwnTool) allowedIn(v *catalog.View) bool {
	return !v.ReadOnly || t.Annotations != nil && t.Annotations.ReadOnlyHint
}

// LooksUp marks a tool that only reads what the gateway knows.
func LooksUp() *mcp.ToolAnnotations {
	return &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
}

func searchTools() []OwnTool {
	callSchema := json.RawMessage(`{"type":"object","properties":{"name":{"type":"string","description":"The tool's name, as found"},
		"arguments":{"type":"object","description":"The tool's own arguments","additionalProperties":true}},"required":["name"]}`)
	return []OwnTool{
		{Call: searchForTools, Tool: mcp.Tool{
			Name: findTools, Annotations: LooksUp(),
			Description: "Search the tools of all the user's MCP servers, which are too many to list. " +
				"Use it first whenever a task may need a tool that you do not have.",
			InputSchema: json.RawMessage(`{"type":"object","properties":{
				"query":{"type":"string","description":"A few words for what the tool should do"},
				"server":{"type":"string","description":"Only this server's tools; with an empty query, lists them"},
				"limit":{"type":"integer","minimum":1,"maximum":50}},"required":["query"]}`),
		}},
		{Call: describeFoundTool, Tool: mcp.Tool{
			Name: describeTool, Annotations: LooksUp(),
			Description: "Get the full definition of a found tool, with the schema of its arguments.",
			InputSchema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`),
		}},
		{Tool: mcp.Tool{
			Name: callReadOnlyTool, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}, InputSchema: callSchema,
			Description: "Run a found tool that is marked read_only. Any other is refused.",
		}},
		{Tool: mcp.Tool{
			Name: callTool, Annotations: &mcp.ToolAnnotations{DestructiveHint: new(true)}, InputSchema: callSchema,
			Description: "Run a found tool that may change or delete things.",
		}},
	}
}

func (g *Gateway) ownToolList(v *catalog.View) []byte {
	tools := g.OwnTools
	if v.Search {
		tools = append(searchTools(), tools...)
	}
	var definitions [][]byte
	for _, tool := range tools {
		if tool.allowedIn(v) {
			definitions = append(definitions, wire.Marshal(tool.Tool))
		}
	}
	return bytes.Join(definitions, []byte(","))
}

// callOwnTool runs a tool of the gateway's. The search tools work in any mode, since a client may keep an old list.
func callOwnTool(c *call, m *wire.Message) bool {
	if c.session.Server != "" || !bytes.HasPrefix(wire.Unquote(m.Body.Get("name")), []byte(catalog.OwnPrefix)) {
		return false
	}
	name, tools := m.Body.Text("name"), append(searchTools(), c.session.g.OwnTools...)
	switch i := slices.IndexFunc(tools, func(tool OwnTool) bool { return tool.Name == name }); {
	case i < 0 || !tools[i].allowedIn(c.session.currentView()):
		c.refuse(unknownTool(name))
	case tools[i].Call == nil:
		unwrap(c, m)
	default:
		arguments := wire.Fields(m.Body.Get("arguments")).JSON()
		c.work(func(ctx context.Context) {
			c.succeed(toolResult(tools[i].Call(ctx, c.session.currentView(), arguments)))
		})
	}
	return true
}

func toolResult(text string, err error) wire.Object {
	if err != nil {
		text = err.Error()
	}
	result := mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: err != nil}
	return wire.Fields(wire.Marshal(&result))
}

// unwrap takes a call out of one of ours. It then goes the same way as any other.
func unwrap(c *call, m *wire.Message) {
	wrapped := wire.Fields(m.Body.Get("arguments"))
	arguments := wrapped.Get("arguments")
	if text := wire.Unquote(arguments); text != nil && json.Valid(text) {
		arguments = wire.Flatten(slices.Clone(text)) // models often send an object as a string
	}
	if arguments == nil || string(arguments) == "null" {
		arguments = []byte("{}")
	}
	if wrapped.Unambiguous("name", "arguments") != nil || wrapped.Text("name") == "" || !wire.IsObject(arguments) {
		c.succeed(toolResult("", errors.New("give the tool's name, and its arguments as an object")))
		return
	}
	if c.arguments != nil {
		c.arguments = slices.Clone(arguments)
	}
	c.through, c.header = m.Body.Text("name"), nil
	m.Body.Set("name", wrapped.Get("name"))
	m.Body.Set("arguments", arguments)
	c.relay(wire.Parse(m.JSON()), false)
}

func describeFoundTool(_ context.Context, v *catalog.View, arguments json.RawMessage) (string, error) {
	name := wire.Fields(arguments).Text("name")
	if definition := v.DescribeTool(name); definition != nil {
		return string(definition), nil
	}
	return "", fmt.Errorf("there is no tool named %.200q; search with %s", name, findTools)
}

func searchForTools(_ context.Context, v *catalog.View, arguments json.RawMessage) (string, error) {
	search := struct {
		Query, Server string
		Limit         int
	}{Limit: defaultMatches}
	if err := json.Unmarshal(arguments, &search); err != nil || len(search.Query) > maxQuery || search.Query+search.Server == "" {
		return "", errors.New("give a query of a few words, and any limit as a whole number")
	}
	limit := min(max(search.Limit, 1), maxMatches)
	if search.Query == "" {
		limit = maxMatches
	}
	type match struct {
		Name        string `json:"name"`
		Description string `json:"description,omitempty"`
		ReadOnly    bool   `json:"read_only"`
	}
	matches := []match{}
	for _, tool := range v.FindTools(search.Query, search.Server, limit) {
		description := strings.Join(strings.Fields(wire.Fields(tool.JSON).Text("description")), " ")
		matches = append(matches, match{tool.Exposed, plain.Short(description, 240), tool.ReadOnly()})
	}
	return string(wire.With("tools", wire.Marshal(matches)).JSON()), nil
}
