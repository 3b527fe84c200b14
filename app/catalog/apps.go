package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"mcptray/app/transport/wire"
)

// An MCP App is a page that a server offers as a ui:// resource, and that a tool names in its _meta.
// The page was written for its server alone, so it knows nothing of the merged endpoint's names.

const (
	appScheme = "ui://"
	// olderPageKey is how a tool named its page before _meta.ui. Servers still write both.
	olderPageKey = "ui/resourceUri"
)

// appMeta is what a tool says about apps.
type appMeta struct {
	page                   string
	notForModel, notForApp bool
}

func appMetaOf(tool []byte) (app appMeta) {
	if !bytes.Contains(tool, []byte(`"_meta"`)) {
		return app
	}
	meta := wire.Fields(wire.Fields(tool).Get("_meta"))
	ui := wire.Fields(meta.Get("ui"))
	app.page = cmp.Or(ui.Text("resourceUri"), meta.Text(olderPageKey))
	var visibility []string
	if json.Unmarshal(ui.Get("visibility"), &visibility) == nil && visibility != nil {
		app.notForModel, app.notForApp = !slices.Contains(visibility, "model"), !slices.Contains(visibility, "app")
	}
	return app
}

// ForAppsOnly reports whether a tool must be kept from the model.
func (e *Entry) ForAppsOnly() bool { return e.app.notForModel }

func (l *Listing) namesPage(uri string) bool {
	return l.hasApps && l.tables[Tools].any(func(e *Entry) bool { return e.app.page == uri })
}

// findSharedApps returns the pages that tools of more than one server name.
func (v *View) findSharedApps() map[string]bool {
	shared, owners := map[string]bool{}, map[string]*Listing{}
	for _, l := range v.Listings {
		for i := range l.tables[Tools].entries {
			if page := l.tables[Tools].entries[i].app.page; page != "" {
				shared[page] = shared[page] || owners[page] != nil && owners[page] != l
				owners[page] = l
			}
		}
	}
	return shared
}

// withOwnApp makes a tool name its own server's page, where another server has a page at the same URI.
func (v *View) withOwnApp(l *Listing, e *Entry, definition wire.Object) wire.Object {
	if e.app.page == "" || !v.sharedApps()[e.app.page] {
		return definition
	}
	page := wire.Quote(Qualify(l.ID, e.app.page))
	definition.EditMeta(func(meta *wire.Object) {
		if ui := wire.Fields(meta.Get("ui")); ui.Get("resourceUri") != nil {
			ui.Set("resourceUri", page)
			meta.Set("ui", ui.JSON())
		}
		if meta.Get(olderPageKey) != nil {
			meta.Set(olderPageKey, page)
		}
	})
	return definition
}

// AppTool finds the tool that an app calls by its server's own name for it. Used holds the servers that the client
// has called, the latest last. An app is open only for one of those.
func (v *View) AppTool(name string, used []string) (Destination, error) {
	var owners []*Listing
	for _, l := range v.Listings {
		if e := l.tables[Tools].byKey[name]; l.hasApps && e != nil && !e.app.notForApp && v.Allows(l, name) {
			owners = append(owners, l)
		}
	}
	if len(owners) > 1 || !v.Abilities.Has(Apps) {
		owners = slices.DeleteFunc(owners, func(l *Listing) bool { return !slices.Contains(used, l.ID) })
	}
	switch len(owners) {
	case 0:
		return Destination{}, nil
	case 1:
		return Destination{owners[0], name, owners[0].tables[Tools].byKey[name]}, nil
	}
	var choices []string
	for _, l := range owners {
		choices = append(choices, l.tables[Tools].byKey[name].Exposed)
	}
	// Running a tool of the wrong server could do harm, so none is picked.
	return Destination{}, wire.Errorf(wire.CodeInvalidParams,
		"the apps of several servers have this tool; call one of: %s", strings.Join(choices, ", "))
}
