package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"mcptray/app/catalog"
	"mcptray/app/transport/upstream"
	"mcptray/app/transport/wire"
)

// The limits of one list of one server.
const (
	maxEntries   = 20_000
	maxListBytes = 32 << 20
	maxNotes     = 20
	maxLabel     = 1024

	toolsTimeout = 2 * time.Minute
	otherTimeout = 10 * time.Second
)

var errSlowList = errors.New("the server took too long")

// A fetch reads all the pages of one list.
type fetch struct {
	kind     catalog.Kind
	conn     *upstream.Conn
	greeting *upstream.Greeting

	items    []catalog.Item
	findings map[string]string // the label of each URI
	notes    []string
	// mended tells of entries that were kept in another form, which only the log need show.
	mended  []string
	dropped int
	err     error

	seen map[string]bool
	size int
}

func (f *fetch) run(ctx context.Context) {
	timeout := otherTimeout
	if f.kind == catalog.Tools {
		timeout = toolsTimeout
	}
	declaresNothing := len(wire.Fields(f.greeting.Capabilities)) == 0 // some such servers have tools
	if !f.greeting.Can(f.kind.Capability()) && (f.kind != catalog.Tools || !declaresNothing) {
		return
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errSlowList)
	defer cancel()
	f.seen, f.findings = map[string]bool{}, map[string]string{}
	cursors := map[string]bool{}
	for params := wire.Object(nil); ; {
		page, err := f.conn.Request(ctx, f.kind.Method(), params)
		// An empty cursor leads on at some servers. Others mean the end by it, and then refuse it or start again.
		if cursors[""] && params.Text("cursor") == "" && (err != nil || f.repeats(page)) {
			return
		}
		if err != nil {
			if !wire.HasCode(err, wire.CodeNoMethod) {
				f.err = err
			}
			return
		}
		cursor := page.Text("nextCursor")
		isLast := cursor == "" && (cursors[""] || wire.Unquote(page.Get("nextCursor")) == nil)
		if f.size += len(cursor); !f.add(page.Get(f.kind.Member())) || isLast {
			return
		}
		if cursors[cursor] || len(cursors) == maxEntries {
			f.note("the pages of %s never end, so some may be missing", f.kind.Method())
			return
		}
		cursors[cursor], params = true, wire.With("cursor", wire.Quote(cursor))
	}
}

// repeats reports whether a page begins with an entry that an earlier one had.
func (f *fetch) repeats(page wire.Object) bool {
	entries, _ := wire.ParseArray(page.Get(f.kind.Member())) // add tells of an unusable page
	if len(entries) == 0 {
		return false
	}
	key := wire.Fields(entries[0]).Text(f.kind.KeyMember())
	_, isFinding := f.findings[key]
	return f.seen[key] || isFinding
}

// add takes one page, and reports whether there is room for more.
func (f *fetch) add(page []byte) bool {
	if page == nil || string(page) == "null" {
		return true
	}
	entries, err := wire.ParseArray(page)
	if err != nil {
		f.note("a page of %s is unusable: %v", f.kind.Method(), err)
	}
	for _, text := range entries {
		fields := wire.Fields(text)
		key := fields.Text(f.kind.KeyMember())
		if f.kind >= catalog.Resources && IsFinding(key) {
			f.addFinding(key, fields)
			continue
		}
		if f.size += len(text); len(f.items) == maxEntries || f.size > maxListBytes {
			f.note("%s is past %d entries or %d MiB; the rest is left out", f.kind.Method(), maxEntries, maxListBytes>>20)
			return false
		}
		item, err := f.check(key, text)
		f.seen[key] = true
		if err != nil {
			f.dropped++
			f.note("%s", catalog.DropNote(f.kind, key, err))
			continue
		}
		f.items = append(f.items, item)
	}
	return f.size <= maxListBytes
}

func (f *fetch) check(key string, text []byte) (catalog.Item, error) {
	if f.seen[key] && key != "" {
		return catalog.Item{}, errors.New("it is listed twice")
	}
	item, changes, err := catalog.NewItem(f.kind, text)
	if len(changes) > 0 && len(f.mended) < maxNotes {
		f.mended = append(f.mended, f.conn.Mask(fmt.Sprintf("%.100q was mended: %s", key, strings.Join(changes, "; "))))
	}
	if err == nil && f.kind == catalog.Tools && f.conn.Remote() && f.greeting.Modern() {
		_, err = wire.Mirrors(wire.Fields(item.JSON).Get("inputSchema"))
	}
	return item, err
}

func (f *fetch) addFinding(uri string, fields wire.Object) {
	if _, known := f.findings[uri]; known || f.kind != catalog.Resources || len(f.findings) == maxFindings {
		return
	}
	label := cmp.Or(fields.Text("description"), fields.Text("title"), fields.Text("name"))
	if len(label) > maxLabel {
		label = "" // a cut could halve a secret, which no mask would then match
	}
	if f.findings[uri] = label; len(f.findings) == maxFindings {
		f.note("%s has %d findings; any more are left out", f.kind.Method(), maxFindings)
	}
}

func (f *fetch) note(format string, args ...any) {
	switch {
	case len(f.notes) < maxNotes:
		f.notes = append(f.notes, f.conn.Mask(fmt.Sprintf(format, args...)))
	case len(f.notes) == maxNotes:
		f.notes = append(f.notes, "and more from "+f.kind.Method())
	}
}
