package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"mcptray/app/transport/wire"
)

const (
	findingScheme   = "pattern://"
	findingTemplate = `{"uriTemplate":"pattern://{fingerprint}{?namespace}","name":"finding",` +
		`"description":"A recurring observation, joined across servers by its SHA-256 fingerprint.","mimeType":"application/json"}`

	maxFinding    = 256 << 10
	maxFindingURI = 1024
	maxLabel      = 1024
	// maxFindings is the cache's share for one server.
	maxFindings = 200_000
	// maxWatchedFindings bounds the subscriptions to one server's findings. The others wait for a refresh.
	maxWatchedFindings = 64

	collectBatch, collectReaders = 200, 4
	collectTimeout               = 30 * time.Second // for one batch
	collectPause                 = 200 * time.Millisecond
)

func (g *Gateway) isFinding(uri string) bool { return g.Findings != nil && hasFindingScheme(uri) }

func hasFindingScheme(uri string) bool {
	return len(uri) >= len(findingScheme) && strings.EqualFold(uri[:len(findingScheme)], findingScheme)
}

// fingerprinted returns a reply's _meta if that may name a finding, and otherwise nil.
func fingerprinted(reply *wire.Message) []byte {
	if meta := reply.Body.Get("_meta"); len(meta) <= maxFinding && bytes.Contains(meta, []byte("fingerprint")) {
		return meta
	}
	return nil
}

// hasFindings reports whether the view lists findings. One server's does so only if the server itself would.
func (v *view) hasFindings(g *Gateway) bool {
	l := v.only()
	return g.Findings != nil && (v.merged() || l != nil && l.catalogue != nil && l.catalogue.Publishes)
}

// resourcePage puts all other resources on the first page, so that no number of findings can crowd them out.
func (g *Gateway) resourcePage(ctx context.Context, v *view, cursor string) (runs [][]byte, rest wire.Object, err error) {
	findings, next, err := g.Findings.List(ctx, v.scope, cursor)
	if cursor == "" {
		runs = v.list(resources, false) // served even if the cache cannot be read
	} else if err != nil {
		return nil, nil, wire.Errorf(wire.CodeInvalidParams, "the findings cannot be listed from this cursor: %v", err)
	}
	for _, finding := range findings {
		runs = append(runs, wire.Flatten(bytes.Clone(finding)))
	}
	if next != "" {
		rest = wire.With("nextCursor", wire.Quote(next))
	}
	return runs, rest, nil
}

func (g *Gateway) canonical(uri string) (string, error) {
	canonical, err := g.Findings.Canonical(uri)
	if err != nil {
		return "", wire.Errorf(wire.CodeInvalidParams, "%v", err)
	}
	return canonical, nil
}

func (c *call) readFinding(uri string, v *view) {
	g := c.session.g
	c.work(func(ctx context.Context) {
		var finding []byte
		canonical, err := g.canonical(uri)
		if err == nil {
			finding, err = g.Findings.Read(ctx, v.scope, canonical)
		}
		switch {
		case err != nil:
			c.fail(err)
		case finding == nil:
			c.fail(noResource(uri))
		default:
			content := wire.With("uri", wire.Quote(canonical)).And("mimeType", wire.Quote("application/json"))
			c.succeed(wire.With("contents", wire.Array(content.And("text", wire.Quote(string(finding))).JSON())))
		}
	})
}

// FindingChanged tells the subscribers of a finding who may use one of the servers.
// An empty URI tells such clients that the list of findings has changed.
func (g *Gateway) FindingChanged(uri string, servers []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for s := range g.sessions {
		if s.view.scope != nil && !slices.ContainsFunc(servers, s.view.sees) {
			continue
		}
		if uri == "" {
			if s.view.hasFindings(g) {
				s.announce(resources)
			}
			continue
		}
		for sub := range s.subscriptions {
			if sub.server == "" && sub.key == uri {
				sub.notify(wire.With("uri", wire.Quote(sub.uri)))
			}
		}
	}
}

// addFinding notes a listed finding with its label.
func (f *fetch) addFinding(uri string, fields wire.Object) {
	if _, known := f.findings[uri]; known || len(f.findings) == maxFindings {
		return
	}
	if f.findings == nil {
		f.findings = map[string]string{}
	}
	label := cmp.Or(fields.Text("description"), fields.Text("title"), fields.Text("name"))
	if len(label) > maxLabel {
		label = "" // a cut could halve a secret, which no mask would then match
	}
	if f.findings[uri] = label; len(f.findings) == maxFindings {
		f.note("%s has %d findings; any more are left out", f.kind.method(), maxFindings)
	}
}

// A collector reads the findings that an instance publishes, apart from any call.
type collector struct {
	uncollected map[string]bool
	// collected is set while the goroutine runs, and closed when it has caught up.
	collected chan struct{}
	watched   map[string]bool // used by that goroutine alone
}

func (in *instance) collect(uris ...string) {
	if in.g.Findings == nil || len(uris) == 0 || in.ctx.Err() != nil {
		return
	}
	if in.uncollected == nil {
		in.uncollected, in.watched = map[string]bool{}, map[string]bool{}
	}
	for _, uri := range uris[:min(len(uris), maxFindings-len(in.uncollected))] {
		in.uncollected[uri] = true
	}
	if in.collected == nil {
		in.collected = make(chan struct{})
		in.g.tasks.Go(in.keepCollecting)
	}
}

func (in *instance) keepCollecting() {
	in.g.mu.Lock()
	defer in.g.mu.Unlock()
	for len(in.uncollected) > 0 && in.ctx.Err() == nil {
		uris := slices.Sorted(maps.Keys(in.uncollected))
		clear(in.uncollected)
		var labels map[string]string
		if in.lists != nil {
			labels = in.lists.findings
		}
		in.g.mu.Unlock()
		for batch := range slices.Chunk(uris, collectBatch) {
			if !in.collectBatch(batch, labels) {
				break
			}
		}
		in.g.mu.Lock()
		close(in.collected)
		in.collected = make(chan struct{})
		if len(in.uncollected) > 0 {
			in.g.mu.Unlock()
			pause(in.ctx, collectPause)
			in.g.mu.Lock()
		}
	}
	close(in.collected)
	in.collected = nil
}

// collectBatch reports false if the server is too slow to go on.
func (in *instance) collectBatch(uris []string, labels map[string]string) bool {
	ctx, cancel := context.WithTimeout(in.ctx, collectTimeout)
	defer cancel()
	found := make([]Published, len(uris))
	var readers errgroup.Group
	readers.SetLimit(collectReaders)
	for i, uri := range uris {
		watch := !in.watched[uri] && len(in.watched) < maxWatchedFindings && in.greeting.Can("resources", "subscribe")
		if watch {
			in.watched[uri] = true
		}
		readers.Go(func() error {
			if watch {
				ctx, cancel := context.WithTimeout(ctx, levelTimeout)
				defer cancel()
				_, _ = in.conn.Subscribe(ctx, uri) // it lasts as long as the instance; a refresh makes up for a refusal
			}
			result, err := in.conn.Request(ctx, "resources/read", wire.With("uri", wire.Quote(uri)))
			found[i] = Published{URI: uri, Label: labels[uri], Text: resourceText(result)}
			return err
		})
	}
	if err := readers.Wait(); err != nil && in.ctx.Err() == nil {
		in.Log("a finding could not be read: " + err.Error())
	}
	unusable := func(p Published) bool { return len(p.Text) == 0 || len(p.Text) > maxFinding }
	if i := slices.IndexFunc(found, unusable); i >= 0 && in.ctx.Err() == nil {
		in.Log(fmt.Sprintf("findings without text, or larger than %d KiB, were skipped, such as %q", maxFinding>>10, found[i].URI))
	}
	usable := slices.DeleteFunc(found, unusable)
	if len(usable) > 0 && in.ctx.Err() == nil {
		in.g.Findings.Collect(in.id, usable)
	}
	return ctx.Err() == nil
}

func resourceText(result wire.Object) []byte {
	contents, _ := wire.ParseArray(result.Get("contents")) // anything else has no text
	if len(contents) == 0 {
		return nil
	}
	content := wire.Fields(contents[0])
	if text := wire.Unquote(content.Get("text")); text != nil {
		return text
	}
	blob, _ := base64.StdEncoding.DecodeString(content.Text("blob")) // what does not decode does not parse either
	return blob
}

func (in *instance) awaitFindings(ctx context.Context) error {
	in.g.mu.Lock()
	collected := in.collected
	in.g.mu.Unlock()
	if collected != nil {
		select {
		case <-collected:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
