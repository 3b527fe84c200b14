package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcptray/app/catalog/toolsearch"
	"mcptray/app/control/plain"
	"mcptray/app/transport/wire"
)

const (
	findTools        = ownPrefix + "find_tools"
	describeTool     = ownPrefix + "describe_tool"
	callReadOnlyTool = ownPrefix + "call_read_only"
	callTool         = ownPrefix + "call"

	defaultMatches, maxMatches = 8, 50
	maxQuery                   = 1000

	searchInstructions = "To save room in this client, the servers' tools are not listed. Search them with " + findTools +
		", read one's parameters with " + describeTool + ", and run it with " + callReadOnlyTool + " or " + callTool + ".\n"

	callSchema = `{"type":"object","properties":{"name":{"type":"string","description":"The tool's name, as found"},` +
		`"arguments":{"type":"object","description":"The tool's own arguments","additionalProperties":true}},"required":["name"]}`

	searchTools = `{"name":"` + findTools + `","description":"Search the tools of all the user's MCP servers, which are too many to list. ` +
		`Use it first whenever a task may need a tool that you do not have.","inputSchema":{"type":"object","properties":{` +
		`"query":{"type":"string","description":"A few words for what the tool should do"},` +
		`"server":{"type":"string","description":"Only this server's tools; with an empty query, lists them"},` +
		`"limit":{"type":"integer","minimum":1,"maximum":50}},"required":["query"]},"annotations":{"readOnlyHint":true,"openWorldHint":false}},` +
		`{"name":"` + describeTool + `","description":"Get the full definition of a found tool, with the schema of its arguments.",` +
		`"inputSchema":{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]},` +
		`"annotations":{"readOnlyHint":true,"openWorldHint":false}},` +
		`{"name":"` + callReadOnlyTool + `","description":"Run a found tool that is marked read_only. Any other is refused.",` +
		`"inputSchema":` + callSchema + `,"annotations":{"readOnlyHint":true}},` +
		`{"name":"` + callTool + `","description":"Run a found tool that may change or delete things.",` +
		`"inputSchema":` + callSchema + `,"annotations":{"readOnlyHint":false,"destructiveHint":true}}`
)

// callOwnTool runs a tool of the gateway's. The search tools work in any mode, since a client may keep an old list.
func (c *call) callOwnTool(m *wire.Message, v *view) {
	g, name := c.session.g, m.Body.Text("name")
	if name == callTool || name == callReadOnlyTool {
		c.callThrough(m, name == callReadOnlyTool)
		return
	}
	own := []Builtin{
		{Name: findTools, Call: func(_ context.Context, _ Scope, arguments json.RawMessage) (string, error) {
			return g.findTools(v, arguments)
		}},
		{Name: describeTool, Call: func(_ context.Context, _ Scope, arguments json.RawMessage) (string, error) {
			return v.describeTool(wire.Fields(arguments).Text("name"))
		}},
	}
	own = append(own, v.builtins...)
	i := slices.IndexFunc(own, func(b Builtin) bool { return b.Name == name })
	if i < 0 {
		c.refuse(unknownTool(m))
		return
	}
	arguments := []byte("{}")
	if given := m.Body.Get("arguments"); wire.IsObject(given) {
		arguments = slices.Clone(given)
	}
	c.work(func(ctx context.Context) {
		c.succeed(toolResult(own[i].Call(ctx, v.scope, arguments)))
	})
}

func toolResult(text string, err error) wire.Object {
	if err != nil {
		failed := toolResult(err.Error(), nil)
		return failed.And("isError", []byte("true"))
	}
	return wire.With("content", wire.Array(wire.With("type", []byte(`"text"`)).And("text", wire.Quote(text)).JSON()))
}

// callThrough unwraps a call, which then takes the same way as any other.
func (c *call) callThrough(m *wire.Message, readOnly bool) {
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
	c.readOnly, c.header = readOnly, nil
	m.Body.Set("name", wrapped.Get("name"))
	m.Body.Set("arguments", arguments)
	c.relay(wire.Parse(m.JSON()), nil)
}

func (v *view) describeTool(name string) (string, error) {
	to := v.named(tools, []byte(name))
	if to.entry == nil || !v.showsTool(to.listing, to.entry) {
		return "", fmt.Errorf("there is no tool named %.200q; search with %s", name, findTools)
	}
	return string(to.entry.definition(tools, name, true).JSON()), nil
}

// A toolIndex ranks the tools of all servers. It is built by the first search after a change.
type toolIndex struct {
	*toolsearch.Index
	listings []*listing
	tools    []destination
}

func (g *Gateway) toolIndex() *toolIndex {
	g.mu.Lock()
	listings := g.listings
	g.mu.Unlock()
	if index := g.index.Load(); index != nil && slices.Equal(index.listings, listings) {
		return index
	}
	index := &toolIndex{listings: listings}
	var docs []toolsearch.Doc
	for _, l := range listings {
		for i := range l.lists[tools].entries {
			e := &l.lists[tools].entries[i]
			fields := wire.Fields(e.JSON)
			index.tools = append(index.tools, destination{l, e.Key, e})
			docs = append(docs, toolsearch.Doc{
				Server: l.id, Name: e.Key, Title: fields.Text("title"), Description: fields.Text("description"),
				ServerProse: l.name + " " + l.description, Schema: fields.Get("inputSchema"),
			})
		}
	}
	index.Index = toolsearch.New(docs)
	g.index.Store(index)
	return index
}

type match struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	ReadOnly    bool   `json:"read_only"`
}

func (g *Gateway) findTools(v *view, arguments []byte) (string, error) {
	search := struct {
		Query, Server string
		Limit         int
	}{Limit: defaultMatches}
	if err := json.Unmarshal(arguments, &search); err != nil || len(search.Query) > maxQuery || search.Query+search.Server == "" {
		return "", errors.New("give a query of a few words, and any limit as a whole number")
	}
	index, limit := g.toolIndex(), min(max(search.Limit, 1), maxMatches)
	allowed := func(i int) bool {
		t := index.tools[i]
		return (search.Server == "" || search.Server == t.listing.id) && v.sees(t.listing.id) && v.showsTool(t.listing, t.entry)
	}
	found := index.Search(search.Query, limit, allowed)
	for i := 0; search.Query == "" && i < len(index.tools) && len(found) < maxMatches; i++ {
		if allowed(i) {
			found = append(found, i)
		}
	}
	matches := []match{}
	for _, i := range found {
		e := index.tools[i].entry
		description := strings.Join(strings.Fields(wire.Fields(e.JSON).Text("description")), " ")
		matches = append(matches, match{e.exposed, plain.Short(description, 240), e.details().readOnly})
	}
	return string(wire.With("tools", wire.Marshal(matches)).JSON()), nil
}
