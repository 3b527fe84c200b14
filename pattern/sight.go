package pattern

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
)

// Sight counts the findings that a tool result's _meta names. It does not wait for the database.
func (c *Cache) Sight(server string, meta []byte, tool string, at time.Time) {
	for _, tag := range parseMeta(meta) {
		message := "Reported by " + clean(tool, maxName)
		c.enqueue(server, tag.uri, at, occurrence{
			description: description{PatternID: tag.patternID},
			breadcrumb:  Breadcrumb{Type: "info", Category: "tool.result", Message: message},
		})
	}
}

// Observe counts trouble with a server as one of mcptray's own findings. It does not wait for the database.
func (c *Cache) Observe(event Event) {
	title, severity, category := "Tool error", Low, "quality"
	switch event.Kind {
	case CrashLoop:
		title, severity, category = "Server keeps crashing", High, "infra"
	case SignInFailed:
		title, severity, category = "Sign-in failed", Medium, "infra"
	case HealthFailed:
		title, severity, category = "Health check failed", Medium, "infra"
	}
	text := clean(event.Message, maxShortText)
	message, place := title, event.Server
	if text != "" {
		message += ": " + text
	}
	if event.Tool != "" {
		place += " " + clean(event.Tool, maxName)
	}
	uri := URI{eventFingerprint(event.Kind, withoutID(text, event.Server)), OwnNamespace}
	c.enqueue(event.Server, uri, event.At, occurrence{
		description: description{Message: message, Category: category, PatternID: string(event.Kind)},
		severity:    severity,
		toolError:   event.Kind == ToolError,
		breadcrumb: Breadcrumb{
			Type: "error", Category: string(event.Kind), Message: clean(place+": "+cmp.Or(text, title), maxShortText),
		},
	})
}

// withoutID takes a server's id out of a message of mcptray's own, so that the same trouble of two servers is
// one finding. Such a message suggests a command. In a server's own words the id may be an ordinary word, and stays.
func withoutID(text, server string) string {
	if !strings.Contains(text, "`mcptray ") {
		return text
	}
	isID := func(word string) bool { return strings.Trim(word, "`().,:;") == server }
	return strings.Join(slices.DeleteFunc(strings.Fields(text), isID), " ")
}

func (c *Cache) enqueue(server string, uri URI, at time.Time, o occurrence) {
	when := instantOf(at)
	if when == 0 {
		when = c.now()
	}
	o.breadcrumb.Timestamp = when.time()
	c.queue.add(server, sightingKey{uri, when.day()}, when, o)
}

// flush returns once all earlier sightings are in the database.
func (c *Cache) flush(ctx context.Context) error {
	if !c.queue.holds(anyFinding) {
		return nil
	}
	return c.write(context.WithoutCancel(ctx), func(b *batch) error {
		taken, start := c.queue.take(), time.Now()
		b.done = func(err error) { c.queue.finish(taken, err, time.Since(start)) }
		for chunk := range slices.Chunk(taken, batchSize) {
			for _, s := range chunk {
				o, err := b.observation(s.server, s.uri)
				if err != nil {
					return err
				}
				o.sight(s)
			}
			if err := b.save(); err != nil {
				return err
			}
		}
		return nil
	})
}

// catchUp lets a read see a finding's earlier sightings. If they cannot be written, as
// on a full disk, they stay queued, and what is stored is still worth reading.
func (c *Cache) catchUp(ctx context.Context, uri URI) {
	if c.queue.holds(uri) {
		_ = c.flush(ctx)
	}
}
