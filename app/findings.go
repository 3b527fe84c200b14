package app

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
	"mcptray/app/gateway"
	"mcptray/app/store"
	"mcptray/pattern"
)

const findingsPerPage = 200

// findings joins the cache to the gateway. The cache has a database of its own, which is opened
// at first use: damage to it then costs no approval, and a user without findings no memory.
type findings struct {
	path    string
	options pattern.Options
	log     func(server, line string)
	// sources maps each served server to its *access, for masking on the path of a call.
	sources sync.Map

	opening sync.Mutex
	db      *sql.DB
	closed  bool
	opened  atomic.Pointer[pattern.Cache]
}

func (f *findings) cache() (*pattern.Cache, error) {
	if cache := f.opened.Load(); cache != nil {
		return cache, nil
	}
	f.opening.Lock()
	defer f.opening.Unlock()
	if f.closed {
		return nil, control.ErrNotRunning
	}
	if f.db == nil {
		db, err := store.OpenDB(f.path, store.Schema{Migrations: pattern.Migrations, Connections: 3})
		if err != nil {
			return nil, err
		}
		f.db = db
		f.opened.Store(pattern.New(db, f.options))
	}
	return f.opened.Load(), nil
}

// none reports whether there has never been a finding.
func (f *findings) none() bool {
	if f.opened.Load() != nil {
		return false
	}
	_, err := os.Stat(f.path)
	return errors.Is(err, os.ErrNotExist)
}

func (f *findings) close() error {
	f.opening.Lock()
	defer f.opening.Unlock()
	if f.closed = true; f.db == nil {
		return nil
	}
	return errors.Join(f.opened.Load().Close(), f.db.Close())
}

// from returns the cache for what a server reports, and what hides its secrets, if it is still served.
func (f *findings) from(server string) (*pattern.Cache, *veil) {
	source, _ := f.sources.Load(server)
	if a, served := source.(*access); served {
		if cache, err := f.cache(); err == nil {
			return cache, a.currentVeil()
		}
	}
	return nil, nil
}

func (f *findings) observe(server string, kind pattern.EventKind, message string) {
	if cache, veil := f.from(server); cache != nil {
		cache.Observe(pattern.Event{Server: server, Kind: kind, Message: veil.text(message), At: time.Now()})
	}
}

func (f *findings) called(call gateway.Call) {
	failed := call.Error != "" && call.Method == "tools/call" && (call.Outcome == gateway.ToolError || call.Outcome == gateway.Failed)
	if call.Meta == nil && !failed {
		return
	}
	cache, veil := f.from(call.Server)
	if cache != nil && call.Meta != nil {
		cache.Sight(call.Server, veil.json(call.Meta), call.Name, call.Start)
	}
	if cache != nil && failed {
		cache.Observe(pattern.Event{Server: call.Server, Kind: pattern.ToolError, Tool: call.Name, Message: veil.text(call.Error), At: call.Start})
	}
}

func (f *findings) forget(ctx context.Context, server string) error {
	if f.none() {
		return nil
	}
	cache, err := f.cache()
	if err != nil {
		return err
	}
	return store.Explain(f.path, cache.Forget(ctx, server))
}

func (f *findings) count(ctx context.Context) (int, error) {
	if f.none() {
		return 0, nil
	}
	cache, err := f.cache()
	if err != nil {
		return 0, err
	}
	return cache.Count(ctx)
}

// usable narrows a client's scope to the servers that are served, so that one that is switched off has no say.
func (f *findings) usable(scope gateway.Scope) pattern.Scope {
	usable := pattern.Scope{}
	if scope == nil {
		usable = append(usable, pattern.Reports)
	}
	for source := range f.sources.Range {
		if id, _ := source.(string); scope == nil || slices.Contains(scope, id) {
			usable = append(usable, id)
		}
	}
	return usable
}

// Collect takes what a server publishes.
func (f *findings) Collect(server string, published []gateway.Published) {
	if len(published) == 0 {
		return
	}
	cache, veil := f.from(server)
	if cache == nil {
		return
	}
	resources := make([]pattern.Resource, len(published))
	for i, resource := range published {
		resources[i] = pattern.Resource{URI: resource.URI, Label: veil.text(resource.Label), Text: veil.json(resource.Text)}
	}
	skipped, err := cache.Publish(server, resources)
	for _, reason := range skipped {
		f.log(server, "mcptray: "+veil.text(reason.Error()))
	}
	if err != nil {
		slog.Warn("findings were not saved", "server", server, "error", err)
	}
}

// List returns a page of findings as MCP resources. A damaged cache lists none, so that other resources still are.
func (f *findings) List(ctx context.Context, scope gateway.Scope, cursor string) ([]json.RawMessage, string, error) {
	if f.none() {
		return nil, "", nil
	}
	cache, err := f.cache()
	if err != nil {
		return nil, "", nil // `doctor` and `findings` report it
	}
	page, err := cache.Search(ctx, f.usable(scope), pattern.Query{Cursor: cursor, Limit: findingsPerPage, Brief: true})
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
		err = nil // as above
	}
	return resources, page.Next, err
}

// Read returns a finding as JSON, or nil if the scope has none at that URI.
func (f *findings) Read(ctx context.Context, scope gateway.Scope, address string) ([]byte, error) {
	uri, err := pattern.ParseURI(address)
	if err != nil || f.none() {
		return nil, err
	}
	cache, err := f.cache()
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
func (*findings) Canonical(address string) (string, error) {
	uri, err := pattern.ParseURI(address)
	return uri.String(), err
}
