package pattern

import (
	"cmp"
	"log/slog"
	"slices"
	"sync"
	"time"
)

const (
	// maxQueued bounds the distinct findings that wait for one server. Repeats always fit.
	maxQueued = 50_000
	// Writing waits many times as long as it last took, so that it takes little time from calls.
	shortestWait, longestWait = 200 * time.Millisecond, 5 * time.Second
	waitFactor                = 50
)

// anyFinding stands for all findings where one is asked for.
var anyFinding URI

// occurrence is one sighting or event.
type occurrence struct {
	description
	severity   Severity
	toolError  bool
	breadcrumb Breadcrumb
}

type sightingKey struct {
	uri URI
	day int64
}

// sightings is the occurrences of a finding at one server on one day.
type sightings struct {
	server string
	sightingKey
	tally
	description
	toolError   bool
	breadcrumbs []Breadcrumb
}

// queue adds occurrences up until they are written. Its timer runs only while some wait.
type queue struct {
	flush func() error

	mu      sync.Mutex
	waiting map[string]map[sightingKey]*sightings
	// unwritten counts each finding's sightings that wait or are being written.
	unwritten map[URI]int
	timer     *time.Timer
	wait      time.Duration
	dropped   int
	closed    bool
}

func (q *queue) add(server string, key sightingKey, at instant, o occurrence) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if s := q.entry(server, key); s != nil {
		s.absorb(&sightings{
			tally:       tally{Count: 1, First: at, Last: at, Severity: o.severity},
			description: o.description, toolError: o.toolError, breadcrumbs: []Breadcrumb{o.breadcrumb},
		})
	}
}

func (s *sightings) absorb(other *sightings) {
	if other.Last >= s.Last {
		s.Message, s.PatternID = cmp.Or(other.Message, s.Message), cmp.Or(other.PatternID, s.PatternID)
	}
	s.fill(other.description)
	s.add(other.Count, other.First, other.Last)
	s.Severity, s.toolError = higher(s.Severity, other.Severity), s.toolError || other.toolError
	s.breadcrumbs = append(s.breadcrumbs, other.breadcrumbs...)
	if len(s.breadcrumbs) >= 2*maxSightingCrumbs { // Sorting them at each sighting would cost too much.
		s.breadcrumbs = latestBreadcrumbs(s.breadcrumbs, maxSightingCrumbs)
	}
}

// entry returns where to count an occurrence, or nil if there is no room.
func (q *queue) entry(server string, key sightingKey) *sightings {
	if s := q.waiting[server][key]; s != nil || q.closed {
		return s
	}
	if q.waiting == nil {
		q.waiting = map[string]map[sightingKey]*sightings{}
	}
	if q.waiting[server] == nil {
		q.waiting[server] = map[sightingKey]*sightings{}
	}
	waiting := q.waiting[server]
	if len(waiting) == maxQueued {
		q.dropped++
		return nil
	}
	waiting[key] = &sightings{server: server, sightingKey: key}
	if q.unwritten == nil {
		q.unwritten = map[URI]int{}
	}
	q.unwritten[key.uri]++
	if q.timer == nil {
		q.timer = time.AfterFunc(max(q.wait, shortestWait), q.expire)
	} else if len(waiting) == maxQueued/4 {
		q.timer.Reset(0)
	}
	return waiting[key]
}

func (q *queue) expire() {
	err := q.flush()
	if err == nil {
		return
	}
	slog.Error("cannot store sightings of findings; will try again", "error", err)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.timer != nil {
		q.timer.Reset(longestWait)
	}
}

// take empties the queue. The sightings stay unwritten until finish.
func (q *queue) take() []*sightings {
	q.mu.Lock()
	waiting, dropped := q.waiting, q.dropped
	q.waiting, q.dropped = nil, 0
	q.stopTimer()
	q.mu.Unlock()
	if dropped > 0 {
		slog.Warn("a server named new findings faster than they can be stored", "dropped", dropped)
	}
	var taken []*sightings
	for _, ofServer := range waiting {
		for _, s := range ofServer {
			taken = append(taken, s)
		}
	}
	slices.SortFunc(taken, func(a, b *sightings) int {
		return cmp.Or(cmp.Compare(a.uri.Fingerprint, b.uri.Fingerprint), cmp.Compare(a.day, b.day))
	})
	return taken
}

// finish ends a write, and puts its sightings back if it failed.
func (q *queue) finish(taken []*sightings, err error, took time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.wait = min(took*waitFactor, longestWait)
	for _, s := range taken {
		q.release(s.uri)
		if err == nil {
			continue
		}
		if again := q.entry(s.server, s.sightingKey); again != nil {
			again.absorb(s)
		}
	}
}

func (q *queue) release(uri URI) {
	q.unwritten[uri]--
	if q.unwritten[uri] == 0 {
		delete(q.unwritten, uri)
	}
	if len(q.unwritten) == 0 {
		q.unwritten = nil // An emptied map keeps its memory.
	}
}

// holds reports whether sightings of a finding are unwritten, or of any for anyFinding.
func (q *queue) holds(uri URI) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.unwritten[uri] > 0 || uri == anyFinding && len(q.unwritten) > 0
}

func (q *queue) drop(server string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for key := range q.waiting[server] {
		q.release(key.uri)
	}
	delete(q.waiting, server)
	if len(q.waiting) == 0 {
		q.stopTimer()
	}
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.stopTimer()
}

func (q *queue) stopTimer() {
	if q.timer != nil {
		q.timer.Stop()
		q.timer = nil
	}
}
