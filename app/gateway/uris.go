package gateway

import (
	"slices"
	"strings"

	"mcptray/app/transport/wire"
)

// qualifier starts a URI that names its server: mcptray://ID/ and then the server's own URI.
// Only URIs that two servers share are listed so, which keeps links in results valid.
const qualifier = "mcptray://"

func qualify(server, uri string) string { return qualifier + server + "/" + uri }

// resourceRuns writes out the merged resources or templates.
func (v *view) resourceRuns(k kind) (runs [][]byte) {
	findContested := v.contestedURIs
	if k == templates {
		findContested = v.contestedTemplates
	}
	contested := findContested()
	needsServer := func(e *entry) bool { return contested[e.Key] || strings.HasPrefix(e.Key, qualifier) }
	for _, l := range v.listings {
		if !l.lists[k].any(needsServer) {
			runs = append(runs, l.run(k, style{})) // one copy for all views
			continue
		}
		runs = append(runs, l.lists[k].join(k, false, func(e *entry) string {
			if needsServer(e) {
				return qualify(l.id, e.Key)
			}
			return e.Key
		}))
	}
	return runs
}

func (v *view) contestedURIs() map[string]bool {
	contested := map[string]bool{}
	for _, l := range v.listings {
		for uri := range l.lists[resources].byKey {
			_, contested[uri] = contested[uri]
		}
	}
	return contested
}

// contestedTemplates finds the templates that may give the same URI as one of another server.
func (v *view) contestedTemplates() map[string]bool {
	type claim struct{ stem, template, server string }
	var claims []claim
	for _, l := range v.listings {
		for _, e := range l.lists[templates].byKey {
			claims = append(claims, claim{e.stem(), e.Key, l.id})
		}
	}
	slices.SortFunc(claims, func(a, b claim) int { return strings.Compare(a.stem, b.stem) })
	contested := map[string]bool{}
	for len(claims) > 0 {
		end, mixed := 0, false // of the claims that begin with the first one's stem
		for ; end < len(claims) && strings.HasPrefix(claims[end].stem, claims[0].stem); end++ {
			mixed = mixed || claims[end].server != claims[0].server
		}
		for _, c := range claims[:end] {
			contested[c.template] = mixed
		}
		claims = claims[end:]
	}
	return contested
}

// locate finds the server of a URI or template. Used holds the servers that the client has called,
// one of which may have handed out a link to a resource that it does not list.
func (v *view) locate(uri string, used map[string]*instance) (destination, error) {
	if !v.merged() && v.only() != nil {
		return destination{listing: v.only(), key: uri}, nil
	}
	if rest, ok := strings.CutPrefix(uri, qualifier); ok {
		server, own, _ := strings.Cut(rest, "/")
		if l := findListing(v.listings, server); l != nil {
			return destination{listing: l, key: own}, nil
		}
		return destination{}, noResource(uri)
	}
	scheme, _, _ := strings.Cut(uri, ":")
	for _, claims := range []func(*listing) bool{
		func(l *listing) bool { return l.lists[resources].byKey[uri] != nil },
		func(l *listing) bool {
			return l.lists[templates].any(func(e *entry) bool { return strings.HasPrefix(uri, e.stem()) })
		},
		func(l *listing) bool { return used[l.id] != nil && l.usesScheme(scheme) },
		func(l *listing) bool { return l.usesScheme(scheme) },
		func(l *listing) bool { return used[l.id] != nil && l.offers("resources") },
	} {
		var owners []*listing
		for _, l := range v.listings {
			if claims(l) {
				owners = append(owners, l)
			}
		}
		if len(owners) == 1 {
			return destination{listing: owners[0], key: uri}, nil
		} else if len(owners) > 1 {
			return destination{}, ambiguousResource(uri, owners)
		}
	}
	return destination{}, noResource(uri)
}

func (l *listing) usesScheme(scheme string) bool {
	matches := func(e *entry) bool {
		rest, ok := strings.CutPrefix(e.Key, scheme)
		return ok && strings.HasPrefix(rest, ":")
	}
	return l.lists[resources].any(matches) || l.lists[templates].any(matches)
}

func (l *list) any(matches func(*entry) bool) bool {
	for i := range l.entries {
		if matches(&l.entries[i]) {
			return true
		}
	}
	return false
}

func noResource(uri string) *wire.Error {
	return &wire.Error{Code: wire.CodeLegacyNoResource, Message: "Resource not found", Data: wire.With("uri", wire.Quote(uri)).JSON()}
}

func ambiguousResource(uri string, owners []*listing) error {
	var choices []string
	for _, l := range owners[:min(len(owners), 10)] {
		choices = append(choices, qualify(l.id, uri))
	}
	return wire.Errorf(wire.CodeInvalidParams, "several servers may have this resource; ask for one of: %s", strings.Join(choices, ", "))
}

// qualifyContents gives the contents of a read the form of URI that was asked for.
func qualifyContents(result *wire.Object, server string) {
	contents, err := wire.ParseArray(result.Get("contents"))
	if err != nil {
		return
	}
	text := append(make([]byte, 0, len(result.Get("contents"))+len(contents)*(len(qualifier)+len(server)+1)), '[')
	for i, content := range contents {
		if i > 0 {
			text = append(text, ',')
		}
		if fields := wire.Fields(content); fields.Get("uri") == nil {
			text = append(text, content...)
		} else {
			fields.Set("uri", wire.Quote(qualify(server, fields.Text("uri"))))
			text = fields.Append(text)
		}
	}
	result.Set("contents", append(text, ']'))
}
