package gateway

import (
	"cmp"
	"errors"
	"net/http"

	"mcptray/app/catalog"
	"mcptray/app/transport/wire"
)

// These find the server that a request is for, among those that the client may use. Each writes the
// server's own name into the request, in the very spelling that the policy was checked on.

// errUnlisted is the refusal of a tool that the lists lack, and that a list under way may bring.
var errUnlisted = errors.New("the tool is not listed")

func findTool(c *call, params *wire.Object, v *catalog.View) (to catalog.Destination, err error) {
	name := params.Text("name")
	to = v.Named(catalog.Tools, name)
	if to.Entry == nil && v.Merged() && c.through == "" {
		if app, err := v.AppTool(name, c.session.used); err != nil {
			return app, err
		} else if app.Listing != nil {
			to = app
		}
	}
	if to.Entry != nil {
		c.subject = to.Key
	}
	switch {
	case to.Listing == nil && !v.Merged():
		return to, cmp.Or(c.session.g.deadEnd(v), NotServed(v.Server))
	case to.Listing == nil || !v.Allows(to.Listing, to.Key):
		return to, unknownTool(name)
	case to.Entry == nil:
		return to, errUnlisted
	case to.Entry.Withheld != 0:
		return to, withheld("tool", "called", to)
	case c.through != "" && to.Entry.ForAppsOnly():
		return to, unknownTool(name)
	case c.through == callReadOnlyTool && !to.Entry.ReadOnly():
		return to, invalidParams("%s is not marked read-only; call it with %s", to.Entry.Exposed, callTool)
	case c.header != nil:
		err = checkMirrors(c.header, to.Entry.Mirrors(), params.Get("arguments"))
	}
	params.Set("name", wire.Quote(to.Key))
	return to, err
}

func unknownTool(name string) error { return invalidParams("Unknown tool: %.200s", name) }

func withheld(kind, verb string, to catalog.Destination) error {
	reason := "the user switched it off"
	if to.Entry.Withheld == catalog.Held {
		reason = "it is new or its definition changed, so it is held until the user runs `mcptray approve " + to.Listing.ID + "`"
	}
	return invalidParams("The %s %s of %s cannot be %s: %s", kind, to.Key, to.Listing.ID, verb, reason)
}

// NotServed is the error for a per-server endpoint whose server the client cannot have.
func NotServed(server string) error {
	return invalidParams("The server %.100q is not served to this client at present. It may be switched off, "+
		"or kept to other clients or projects; `mcptray show` says which.", server)
}

func checkMirrors(header http.Header, mirrors []wire.Mirror, arguments []byte) error {
	for _, mirror := range mirrors {
		lines := header.Values(mirror.Header)
		if value, ok := mirror.Value(arguments); ok && !wire.HeaderMatches(lines, value) || !ok && lines != nil {
			return HeaderMismatch(mirror.Header)
		}
	}
	return nil
}

// HeaderMismatch is the error for an HTTP header that does not repeat its part of the request.
func HeaderMismatch(name string) error {
	return wire.Errorf(wire.CodeHeaderMismatch, "Header mismatch: %s is missing, or differs from the body", name)
}

func findPrompt(c *call, params *wire.Object, v *catalog.View) (catalog.Destination, error) {
	name := params.Text("name")
	to := v.Named(catalog.Prompts, name)
	if to.Listing == nil {
		return to, invalidParams("Unknown prompt: %.200s", name)
	}
	if to.Entry != nil {
		if c.subject = to.Key; to.Entry.Withheld != 0 {
			return to, withheld("prompt", "used", to)
		}
	}
	params.Set("name", wire.Quote(to.Key))
	return to, nil
}

func findResource(c *call, params *wire.Object, v *catalog.View) (catalog.Destination, error) {
	uri := params.Text("uri")
	to, err := v.Locate(uri, c.session.used)
	if err == nil {
		c.qualified = to.Key != uri
		params.Set("uri", wire.Quote(to.Key))
	}
	return to, err
}

func findCompletion(c *call, params *wire.Object, v *catalog.View) (catalog.Destination, error) {
	ref := wire.Fields(params.Get("ref"))
	if err := ref.Unambiguous("type", "name", "uri"); err != nil {
		return catalog.Destination{}, invalidParams("%v", err)
	}
	find := findResource
	if ref.Text("type") == "ref/prompt" {
		find = findPrompt
	}
	to, err := find(c, &ref, v)
	params.Set("ref", ref.JSON())
	return to, err
}

// qualifyContents gives the contents of a read the form of URI that was asked for.
func qualifyContents(result *wire.Object, server string) {
	contents, err := wire.ParseArray(result.Get("contents"))
	if err != nil {
		return
	}
	for i, content := range contents {
		if fields := wire.Fields(content); fields.Get("uri") != nil {
			fields.Set("uri", wire.Quote(catalog.Qualify(server, fields.Text("uri"))))
			contents[i] = fields.JSON()
		}
	}
	result.Set("contents", wire.Array(contents...))
}
