package pool

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"mcptray/app/system/retry"
	"mcptray/app/transport/upstream"
	"mcptray/app/transport/wire"
	"mcptray/pattern"
)

const (
	// MaxFinding is the size of the largest finding that is taken.
	MaxFinding    = 256 << 10
	maxFindingURI = 1024
	// maxFindings is the cache's share for one server.
	maxFindings = 200_000
	// maxWatchedFindings bounds the subscriptions to one server's findings. The others wait for a refresh.
	maxWatchedFindings = 64

	collectBatch, collectReaders = 200, 4
	collectTimeout               = 30 * time.Second // for one batch
	collectPause                 = 200 * time.Millisecond
	subscribeTimeout             = 2 * time.Second
)

// Finding is one pattern:// resource that a server served.
type Finding struct {
	URI string
	// Label is what the server's list says of it.
	Label string
	Text  []byte
}

// IsFinding reports whether a URI has the scheme of findings.
func IsFinding(uri string) bool {
	return len(uri) >= len(pattern.Scheme) && strings.EqualFold(uri[:len(pattern.Scheme)], pattern.Scheme)
}

// A collector reads the findings that an instance publishes, apart from any call.
type collector struct {
	in   *Instance
	work sync.WaitGroup
	// watched belongs to the collecting goroutine.
	watched map[string]bool

	mu          sync.Mutex
	labels      map[string]string
	uncollected map[string]bool
	// caughtUp is set while the goroutine runs, and closed when it has read all that was waiting.
	caughtUp chan struct{}
}

// collect has findings read, given as the label of each URI. An empty label keeps the one that was listed.
func (c *collector) collect(findings map[string]string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(findings) == 0 || c.in.ctx.Err() != nil {
		return
	}
	if c.labels == nil {
		c.labels, c.uncollected, c.watched = map[string]string{}, map[string]bool{}, map[string]bool{}
	}
	for uri, label := range findings {
		if _, known := c.labels[uri]; len(uri) < maxFindingURI && (known || len(c.labels) < maxFindings) {
			c.labels[uri], c.uncollected[uri] = cmp.Or(label, c.labels[uri]), true
		}
	}
	if c.caughtUp == nil {
		c.caughtUp = make(chan struct{})
		c.work.Go(c.keepCollecting)
	}
}

// finish returns once nothing is being collected, or will be. The instance must have stopped.
func (c *collector) finish() {
	c.mu.Lock()
	c.uncollected = nil
	c.mu.Unlock()
	c.work.Wait()
}

func (c *collector) await(ctx context.Context) {
	c.mu.Lock()
	caughtUp := c.caughtUp
	c.mu.Unlock()
	if caughtUp != nil {
		select {
		case <-caughtUp:
		case <-ctx.Done():
		}
	}
}

func (c *collector) keepCollecting() {
	for more := true; more; {
		for batch := range slices.Chunk(c.takeUncollected(), collectBatch) {
			if !c.read(batch) {
				break
			}
		}
		c.mu.Lock()
		close(c.caughtUp)
		if c.caughtUp, more = nil, len(c.uncollected) > 0; more {
			c.caughtUp = make(chan struct{})
		}
		c.mu.Unlock()
		if more {
			retry.Sleep(c.in.ctx, collectPause)
		}
	}
}

func (c *collector) takeUncollected() (findings []Finding) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, uri := range slices.Sorted(maps.Keys(c.uncollected)) {
		findings = append(findings, Finding{URI: uri, Label: c.labels[uri]})
	}
	clear(c.uncollected)
	return findings
}

// read fetches the text of findings and passes them on. It reports false if the server is too slow to go on.
func (c *collector) read(findings []Finding) bool {
	in := c.in
	ctx, cancel := context.WithTimeout(in.ctx, collectTimeout)
	defer cancel()
	var readers errgroup.Group
	readers.SetLimit(collectReaders)
	for i, finding := range findings {
		watch := !c.watched[finding.URI] && len(c.watched) < maxWatchedFindings && in.greeting.Can("resources", "subscribe")
		if watch {
			c.watched[finding.URI] = true
		}
		readers.Go(func() error {
			if watch {
				ctx, cancel := context.WithTimeout(ctx, subscribeTimeout)
				defer cancel()
				// It lasts as long as the instance, and a refresh makes up for a refusal.
				_, _ = in.conn.Subscribe(ctx, upstream.Topic{Filter: upstream.ResourceFilter, Key: finding.URI})
			}
			result, err := in.conn.Request(ctx, wire.ReadResource, wire.With("uri", wire.Quote(finding.URI)))
			findings[i].Text = resourceText(result)
			return err
		})
	}
	err := readers.Wait()
	if in.ctx.Err() != nil {
		return false
	} else if err != nil {
		in.Log("a finding could not be read: " + err.Error())
	}
	unusable := func(f Finding) bool { return len(f.Text) == 0 || len(f.Text) > MaxFinding }
	if i := slices.IndexFunc(findings, unusable); i >= 0 {
		in.Log(fmt.Sprintf("findings without text, or larger than %d KiB, were skipped, such as %q", MaxFinding>>10, findings[i].URI))
	}
	if usable := slices.DeleteFunc(findings, unusable); len(usable) > 0 {
		in.server.pool.Observer.Published(in.server.id, usable)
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
