package gateway

import (
	"bytes"
	"context"
	"slices"

	"mcptray/app/catalog"
	"mcptray/app/pool"
	"mcptray/app/transport/wire"
)

const findingTemplate = `{"uriTemplate":"pattern://{fingerprint}{?namespace}","name":"finding",` +
	`"description":"A recurring observation, joined across servers by its SHA-256 fingerprint.","mimeType":"application/json"}`

// fingerprinted returns a reply's _meta if that may name a finding, and otherwise nil.
func fingerprinted(reply *wire.Message) []byte {
	if meta := reply.Body.Get("_meta"); len(meta) <= pool.MaxFinding && bytes.Contains(meta, []byte("fingerprint")) {
		return meta
	}
	return nil
}

// listsFindings reports whether a view has findings. One server's has them only if the server itself would.
func listsFindings(v *catalog.View) bool {
	l := v.Only()
	return v.Merged() || l != nil && l.Lists != nil && l.Lists.Publishes
}

// withFindings returns a page of resources. All others are on the first, so that no number of findings can crowd them out.
func (g *Gateway) withFindings(ctx context.Context, others [][]byte, v *catalog.View, cursor string) ([][]byte, wire.Object, error) {
	findings, next, err := g.Findings.List(ctx, v.Scope, cursor)
	var runs [][]byte
	if cursor == "" {
		runs = others // served even if the cache cannot be read
	} else if err != nil {
		return nil, nil, invalidParams("the findings cannot be listed from this cursor: %v", err)
	}
	for _, finding := range findings {
		runs = append(runs, wire.Flatten(bytes.Clone(finding)))
	}
	if next == "" {
		return runs, nil, nil
	}
	return runs, wire.With("nextCursor", wire.Quote(next)), nil
}

func (g *Gateway) canonical(uri string) (string, error) {
	canonical, err := g.Findings.Canonical(uri)
	if err != nil {
		return "", invalidParams("%v", err)
	}
	return canonical, nil
}

func readFinding(c *call, m *wire.Message) bool {
	g, uri := c.session.g, m.Body.Text("uri")
	if !pool.IsFinding(uri) {
		return false
	}
	c.work(func(ctx context.Context) {
		var finding []byte
		canonical, err := g.canonical(uri)
		if err == nil {
			finding, err = g.Findings.Read(ctx, c.session.currentView().Scope, canonical)
		}
		switch {
		case err != nil:
			c.fail(err)
		case finding == nil:
			c.fail(catalog.NoResource(uri))
		default:
			content := wire.With("uri", wire.Quote(canonical)).And("mimeType", wire.Quote("application/json"))
			c.succeed(wire.With("contents", wire.Array(content.And("text", wire.Quote(string(finding))).JSON())))
		}
	})
	return true
}

// FindingChanged tells the subscribers of a finding who may use one of the servers.
// An empty URI tells such clients that the list of findings has changed.
func (g *Gateway) FindingChanged(uri string, servers []string) {
	g.eachSession(func(s *Session) {
		v := s.viewLocked()
		switch {
		case v.Scope != nil && !slices.ContainsFunc(servers, func(id string) bool { return slices.Contains(v.Scope, id) }):
		case uri != "":
			s.subscriptions.findingChangedLocked(uri)
		case listsFindings(v):
			s.subscriptions.announceLocked(catalog.Resources)
		}
	})
}
