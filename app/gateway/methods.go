package gateway

import (
	"slices"
	"strings"

	"mcptray/app/catalog"
	"mcptray/app/transport/wire"
)

// A method says how one kind of request is served. It has either answer or find.
type method struct {
	// only is the one era that has the method, or zero for both.
	only era
	// answer replies in the gateway's own name, now or later.
	answer func(c *call, m *wire.Message)
	// find says which server a request is relayed to, and rewrites its params in the names of that server.
	// It runs with the session's lock held. With an error it may still name the server.
	find func(c *call, params *wire.Object, v *catalog.View) (catalog.Destination, error)
	// intercept may answer a relayed method itself, and reports whether it does.
	intercept func(c *call, m *wire.Message) bool
	// cacheable says that a modern result must tell how long it holds.
	cacheable bool
	// takesInput says that a modern result may be a wish for input.
	takesInput bool
}

func methods() map[string]method {
	return map[string]method{
		wire.Initialize:  {only: legacyEra, answer: initialize},
		wire.Ping:        {only: legacyEra, answer: func(c *call, _ *wire.Message) { c.succeed(nil) }},
		wire.SetLogLevel: {only: legacyEra, answer: setLogLevel},
		wire.Subscribe:   {only: legacyEra, answer: subscribe},
		wire.Unsubscribe: {only: legacyEra, answer: unsubscribe},
		wire.Discover:    {only: modernEra, answer: discover, cacheable: true},
		wire.Listen:      {only: modernEra, answer: listen},

		wire.ListTools:     {answer: list(catalog.Tools), cacheable: true},
		wire.ListPrompts:   {answer: list(catalog.Prompts), cacheable: true},
		wire.ListResources: {answer: list(catalog.Resources), cacheable: true},
		wire.ListTemplates: {answer: list(catalog.Templates), cacheable: true},

		wire.CallTool:     {find: findTool, intercept: callOwnTool, takesInput: true},
		wire.GetPrompt:    {find: findPrompt, takesInput: true},
		wire.ReadResource: {find: findResource, intercept: readFinding, takesInput: true, cacheable: true},
		wire.Complete:     {find: findCompletion},

		wire.ListTasks:  {find: findOnlyServer},
		wire.GetTask:    {find: findTask},
		wire.TaskResult: {find: findTask},
		wire.UpdateTask: {find: findTask},
		wire.CancelTask: {find: findTask},
	}
}

// methodNamed returns how a request is served. One that is not in the table may be an extension of one server's.
func (g *Gateway) methodNamed(name string) method {
	if known, ok := g.methods[name]; ok {
		return known
	}
	return method{find: findExtension}
}

func findOnlyServer(c *call, _ *wire.Object, v *catalog.View) (catalog.Destination, error) {
	if v.Only() == nil {
		return catalog.Destination{}, noMethod(c.name)
	}
	return catalog.Destination{Listing: v.Only()}, nil
}

// findExtension passes a method on, unless it could be a way to a tool that is kept from the client.
func findExtension(c *call, params *wire.Object, v *catalog.View) (catalog.Destination, error) {
	group, _, _ := strings.Cut(strings.TrimSpace(c.name), "/")
	mistakable := slices.ContainsFunc([]string{"tools", "tasks", wire.Initialize}, func(checked string) bool {
		return strings.EqualFold(group, checked) // a lenient server could take it for one that the gateway checks
	})
	if l := v.Only(); mistakable || l != nil && v.KeepsTools(l) {
		return catalog.Destination{}, noMethod(c.name)
	}
	return findOnlyServer(c, params, v)
}

func noMethod(name string) error {
	return wire.Errorf(wire.CodeNoMethod, "Method not found: %.100s", name)
}

func invalidParams(format string, args ...any) error {
	return wire.Errorf(wire.CodeInvalidParams, format, args...)
}
