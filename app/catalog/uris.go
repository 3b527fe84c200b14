package catalog

import (
	"slices"
	"strings"

	"mcptray/app/transport/wire"
)

// A qualified URI names its server: one of these, the id, a slash, and then the server's own URI.
// Only URIs that two servers share are listed so, which keeps links in results valid.
const (
	qualifier = "mcptray://"
	// appQualifier keeps the scheme that hosts of apps insist on.
	appQualifier = appScheme + "mcptray/"
)

// Qualify returns the URI by which a server's resource can be told from any other's.
func Qualify(server, uri string) string {
	if page, isApp := strings.CutPrefix(uri, appScheme); isApp {
		return appQualifier + server + "/" + page
	}
	return qualifier + server + "/" + uri
}

// Unqualify is the opposite of Qualify. The server is empty if the URI names none.
func Unqualify(uri string) (server, own string) {
	if rest, ok := strings.CutPrefix(uri, appQualifier); ok {
		server, own, _ = strings.Cut(rest, "/")
		return server, appScheme + own
	}
	if rest, ok := strings.CutPrefix(uri, qualifier); ok {
		server, own, _ = strings.Cut(rest, "/")
	}
	return server, own
}

func (v *View) mergedResources(k Kind) (runs [][]byte) {
	findContested := v.contestedURIs
	if k == Templates {
		findContested = v.contestedTemplates
	}
	contested := findContested()
	needsServer := func(e *Entry) bool {
		claimed, _ := Unqualify(e.Key)
		return contested[e.Key] || v.sharedApps()[e.Key] || claimed != ""
	}
	for _, l := range v.Listings {
		if !l.tables[k].any(needsServer) {
			runs = append(runs, l.writeAll(k, style{}).text)
			continue
		}
		runs = append(runs, l.tables[k].write(func(e *Entry) wire.Object {
			fields := e.definition(k, style{})
			if needsServer(e) {
				fields.Set(k.KeyMember(), wire.Quote(Qualify(l.ID, e.Key)))
			}
			return fields
		}).text)
	}
	return runs
}

func (v *View) contestedURIs() map[string]bool {
	contested := map[string]bool{}
	for _, l := range v.Listings {
		for uri := range l.tables[Resources].byKey {
			_, contested[uri] = contested[uri]
		}
	}
	return contested
}

// contestedTemplates finds the templates that may give the same URI as one of another server.
func (v *View) contestedTemplates() map[string]bool {
	type claim struct{ stem, template, server string }
	var claims []claim
	for _, l := range v.Listings {
		for _, e := range l.tables[Templates].byKey {
			claims = append(claims, claim{e.stem(), e.Key, l.ID})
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

// Locate finds the server of a URI or template. Used holds the servers that the client has called, the
// latest last. One of them may have handed out a link to a resource that it does not list.
func (v *View) Locate(uri string, used []string) (Destination, error) {
	if l := v.Only(); l != nil {
		return Destination{Listing: l, Key: uri}, nil
	}
	if server, own := Unqualify(uri); server != "" {
		if l := v.Listing(server); l != nil {
			return Destination{Listing: l, Key: own}, nil
		}
		return Destination{}, NoResource(uri)
	}
	owners := v.likeliestOwners(uri, used)
	if len(owners) > 1 && strings.HasPrefix(uri, appScheme) {
		// A host fetches an app's page as it calls the app's tool.
		byUse := func(a, b *Listing) int { return slices.Index(used, a.ID) - slices.Index(used, b.ID) }
		if latest := slices.MaxFunc(owners, byUse); slices.Contains(used, latest.ID) {
			owners = []*Listing{latest}
		}
	}
	switch len(owners) {
	case 0:
		return Destination{}, NoResource(uri)
	case 1:
		return Destination{Listing: owners[0], Key: uri}, nil
	}
	var choices []string
	for _, l := range owners[:min(len(owners), 10)] {
		choices = append(choices, Qualify(l.ID, uri))
	}
	return Destination{}, wire.Errorf(wire.CodeInvalidParams,
		"several servers may have this resource; ask for one of: %s", strings.Join(choices, ", "))
}

// likeliestOwners returns the servers with the strongest claim to a URI that any has.
func (v *View) likeliestOwners(uri string, used []string) (owners []*Listing) {
	scheme, _, _ := strings.Cut(uri, ":")
	for _, claims := range []func(*Listing) bool{
		func(l *Listing) bool { return l.tables[Resources].byKey[uri] != nil || l.namesPage(uri) },
		func(l *Listing) bool {
			return l.tables[Templates].any(func(e *Entry) bool { return strings.HasPrefix(uri, e.stem()) })
		},
		func(l *Listing) bool { return slices.Contains(used, l.ID) && l.usesScheme(scheme) },
		func(l *Listing) bool { return l.usesScheme(scheme) },
		func(l *Listing) bool { return slices.Contains(used, l.ID) && l.Offers("resources") },
	} {
		for _, l := range v.Listings {
			if claims(l) {
				owners = append(owners, l)
			}
		}
		if owners != nil {
			break
		}
	}
	return owners
}

func (l *Listing) usesScheme(scheme string) bool {
	matches := func(e *Entry) bool { return strings.HasPrefix(e.Key, scheme+":") }
	return l.hasApps && scheme+"://" == appScheme || l.tables[Resources].any(matches) || l.tables[Templates].any(matches)
}

// NoResource is the error for a URI that leads nowhere.
func NoResource(uri string) error {
	data := wire.With("uri", wire.Quote(uri)).JSON()
	return &wire.Error{Code: wire.CodeLegacyNoResource, Message: "Resource not found", Data: data}
}
