// Package findings joins the pattern:// cache to the gateway: it feeds the cache what servers publish
// and what mcptray sees, and serves each client the findings of the servers that it may use.
//
// The cache has a database of its own, which is opened at first use: damage to it then costs no approval, and a user
// without findings no memory. Findings.opening is held while it is opened or closed, and Findings.mu guards the backlog.
package findings

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/credentials/mask"
	"mcptray/app/pool"
	"mcptray/app/store"
	"mcptray/pattern"
)

const (
	findingsPerPage = 200
	maxBacklog      = 10_000
)

// Findings is the cache of one home. Set the exported fields before use.
type Findings struct {
	Path    string
	Options pattern.Options
	// Served names the servers that have a say, which are those that are served.
	Served func() []string
	// Masker returns what hides a server's secrets, or nil if the server is not served.
	Masker func(server string) *mask.Masker
	Log    func(server, line string)
	// Background runs work that must have ended before Close.
	Background func(work func())

	notes notes
	tools failingTools

	opening sync.Mutex
	db      *sql.DB
	closed  bool
	opened  atomic.Pointer[pattern.Cache]

	mu sync.Mutex
	// backlog holds what calls have brought while the cache was not open yet.
	backlog []func(*pattern.Cache)
}

// Cache opens the cache if need be. All that has been observed so far is in it.
func (f *Findings) Cache() (*pattern.Cache, error) {
	if cache := f.opened.Load(); cache != nil {
		return cache, nil
	}
	f.opening.Lock()
	defer f.opening.Unlock()
	var err error
	switch {
	case f.closed:
		err = control.ErrNotRunning
	case f.db != nil:
		return f.opened.Load(), nil
	default:
		f.db, err = store.OpenDB(f.Path, store.Schema{Migrations: pattern.Migrations, Connections: 3, CacheKiB: 1024})
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	backlog := f.backlog
	if f.backlog = nil; err != nil {
		return nil, err
	}
	cache := pattern.New(f.db, f.Options)
	for _, add := range backlog {
		add(cache)
	}
	f.opened.Store(cache)
	return cache, nil
}

// later adds something to the cache without making a call wait for it to open.
func (f *Findings) later(add func(*pattern.Cache)) {
	f.mu.Lock()
	cache := f.opened.Load()
	if cache == nil && len(f.backlog) < maxBacklog {
		if f.backlog = append(f.backlog, add); len(f.backlog) == 1 {
			go func() { _, _ = f.Cache() }() // `doctor` and `findings` report a failure
		}
	}
	f.mu.Unlock()
	if cache != nil {
		add(cache)
	}
}

// none reports whether there has never been a finding.
func (f *Findings) none() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.opened.Load() != nil || f.backlog != nil {
		return false
	}
	_, err := os.Stat(f.Path)
	return errors.Is(err, os.ErrNotExist)
}

// Close saves what is waiting.
func (f *Findings) Close() error {
	f.mu.Lock()
	waiting := f.backlog != nil
	f.mu.Unlock()
	if waiting {
		_, _ = f.Cache() // as in later
	}
	f.opening.Lock()
	defer f.opening.Unlock()
	if f.closed = true; f.db == nil {
		return nil
	}
	return errors.Join(f.opened.Load().Close(), f.db.Close())
}

// Observe notes something that mcptray has seen of a server.
func (f *Findings) Observe(event pattern.Event) {
	if masker := f.Masker(event.Server); masker != nil {
		event.Message = masker.Text(event.Message)
		if event.IsOrdinaryMistake() {
			return
		} else if event.Kind == pattern.ToolError {
			f.tools.failed(toolKey{event.Server, event.Tool}, event.URI())
		}
		f.later(func(cache *pattern.Cache) { cache.Observe(event) })
	}
}

// masked hides every secret, since findings are stored.
func masked(masker *mask.Masker, text []byte) []byte {
	if !json.Valid(text) {
		return []byte(masker.Text(string(text)))
	} else if hidden := masker.Error(text); hidden != nil {
		return hidden
	}
	return text
}

// Forget deletes what a server has reported.
func (f *Findings) Forget(ctx context.Context, server string) error {
	if f.none() {
		return nil
	}
	cache, err := f.Cache()
	if err != nil {
		return err
	}
	return store.Explain(f.Path, cache.Forget(ctx, server))
}

// Count returns how many findings are unresolved and fresh.
func (f *Findings) Count(ctx context.Context) (int, error) {
	if f.none() {
		return 0, nil
	}
	cache, err := f.Cache()
	if err != nil {
		return 0, err
	}
	return cache.Count(ctx)
}

// usable narrows a client's scope to the servers that are served, so that one that is switched off has no say.
func (f *Findings) usable(scope []string) pattern.Scope {
	usable := pattern.Scope{}
	if scope == nil {
		usable = append(usable, pattern.Reports)
	}
	for _, id := range f.Served() {
		if scope == nil || slices.Contains(scope, id) {
			usable = append(usable, id)
		}
	}
	return usable
}

// Search is for a client.
func (f *Findings) Search(ctx context.Context, scope []string, query pattern.Query) (pattern.Page, error) {
	cache, err := f.Cache()
	if err != nil {
		return pattern.Page{}, err
	}
	return cache.Search(ctx, f.usable(scope), query)
}

// Publish takes what a server publishes.
func (f *Findings) Publish(server string, published []pool.Finding) {
	masker := f.Masker(server)
	cache, err := f.Cache()
	if masker == nil || err != nil {
		return
	}
	resources := make([]pattern.Resource, len(published))
	for i, finding := range published {
		resources[i] = pattern.Resource{URI: finding.URI, Label: masker.Text(finding.Label), Text: masked(masker, finding.Text)}
	}
	skipped, err := cache.Publish(server, resources)
	for _, reason := range skipped {
		f.Log(server, "mcptray: "+masker.Text(reason.Error()))
	}
	if err != nil {
		slog.Warn("findings were not saved", "server", server, "error", err)
	}
}

// List returns a page of findings as MCP resources. A damaged cache lists none, so that other resources still are.
func (f *Findings) List(ctx context.Context, scope []string, cursor string) ([]json.RawMessage, string, error) {
	if f.none() {
		return nil, "", nil
	}
	page, err := f.Search(ctx, scope, pattern.Query{Cursor: cursor, Limit: findingsPerPage, Brief: true})
	type annotations struct {
		LastModified time.Time `json:"lastModified"`
	}
	resources := make([]json.RawMessage, len(page.Findings))
	for i, finding := range page.Findings {
		resources[i], _ = json.Marshal(struct {
			URI         pattern.URI `json:"uri"`
			Name        string      `json:"name"`
			Description string      `json:"description,omitempty"`
			MIMEType    string      `json:"mimeType"`
			Annotations annotations `json:"annotations"`
		}{finding.URI, "finding-" + finding.Fingerprint[:12], string(finding.Severity) + ": " + plain.Short(finding.Message, 200),
			"application/json", annotations{finding.LastSeen.Truncate(time.Second)}})
	}
	if cursor == "" {
		err = nil // `doctor` and `findings` report it
	}
	return resources, page.Next, err
}

// Read returns a finding as JSON, or nil if the scope has none at that URI.
func (f *Findings) Read(ctx context.Context, scope []string, address string) ([]byte, error) {
	uri, err := pattern.ParseURI(address)
	if err != nil || f.none() {
		return nil, err
	}
	cache, err := f.Cache()
	if err != nil {
		return nil, err
	}
	finding, err := cache.Get(ctx, f.usable(scope), uri)
	if errors.Is(err, pattern.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return json.Marshal(finding)
}

// Canonical returns the one spelling of a URI.
func (*Findings) Canonical(address string) (string, error) {
	uri, err := pattern.ParseURI(address)
	return uri.String(), err
}
