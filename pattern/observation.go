package pattern

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"
)

const (
	// maxSkew is how far ahead a source's clock may be. A later time counts as not given.
	maxSkew = day
	// maxSightingCrumbs keeps a busy tool from pushing out the breadcrumbs that servers publish.
	maxSightingCrumbs = 10
	timelineDays      = 30
)

// observation is all that one server or report has told of one finding. It is stored as JSON.
type observation struct {
	description
	// A source gives its own figures or, if it is an mcptray, those of its sources.
	Published tally   `json:"published,omitzero"`
	Relayed   []relay `json:"relayed,omitempty"`
	// Via lists the homes that an imported finding came through.
	Via     []string `json:"via,omitempty"`
	Sighted tally    `json:"sighted,omitzero"`
	// ToolError marks what is no finding until it recurs.
	ToolError   bool         `json:"tool_error,omitzero"`
	Breadcrumbs []Breadcrumb `json:"breadcrumbs,omitempty"`
	Sightings   []Breadcrumb `json:"sightings,omitempty"`
	// Days holds the rise of the count on each of its latest days.
	Days map[int64]int64 `json:"days,omitempty"`
}

// description is a finding's text. Label is what a server's list of resources calls it.
type description struct {
	Message       string            `json:"message,omitempty"`
	Label         string            `json:"label,omitempty"`
	PatternID     string            `json:"pattern_id,omitempty"`
	Level         string            `json:"level,omitempty"`
	Category      string            `json:"category,omitempty"`
	Detail        string            `json:"detail,omitempty"`
	Action        string            `json:"action,omitempty"`
	Reversibility string            `json:"reversibility,omitempty"`
	Tags          map[string]string `json:"tags,omitempty"`
	Evidence      json.RawMessage   `json:"evidence,omitempty"`
}

// tally is what is known of a finding's occurrences at one source.
type tally struct {
	Count    int64    `json:"count"`
	First    instant  `json:"first"`
	Last     instant  `json:"last"`
	Severity Severity `json:"severity,omitempty"`
	Status   Status   `json:"status,omitempty"`
	// Seen is Last by our clock, and StatusAt is when we learned the status.
	// Comparing them with the time of a decision tells what happened after it.
	Seen     instant `json:"seen"`
	StatusAt instant `json:"status_at,omitzero"`
	// Claimed and ClaimedCount are those of the claim that the status comes from.
	Claimed      instant `json:"claimed,omitzero"`
	ClaimedCount int64   `json:"claimed_count,omitzero"`
}

// relay is one source of another mcptray.
type relay struct {
	Name string   `json:"name"`
	Via  []string `json:"via"`
	tally
}

// believable drops times that lie in the future, which would keep a finding fresh for ever.
func (f figures) believable(now instant) figures {
	if f.last > now.add(maxSkew) {
		f.last = 0
	}
	return f
}

// raise takes the count and the times of a claim, which only ever grow.
func (t *tally) raise(f figures, now instant) {
	count := max(f.count, 1)
	switch {
	case f.last == 0 && count > t.Count:
		t.Last, t.Seen = max(t.Last, now), max(t.Seen, now)
	case t.Count > 0 && count > t.Count && f.last.time().Nanosecond() == 0:
		// A time in whole seconds hides that the occurrence came just after a decision.
		t.Seen = max(t.Seen, min(now, f.last.add(time.Second)))
	case f.last > t.Last:
		t.Seen = max(t.Seen, min(now, f.last))
	}
	t.Count, t.Last = max(t.Count, count), max(t.Last, f.last)
	t.First = earliest(earliest(t.First, f.first), cmp.Or(f.last, t.Last))
}

// adopt takes the status and the severity of a claim, which replace those of earlier ones.
func (t *tally) adopt(f figures, now instant) {
	if f.status != t.Status || f.last > t.Claimed || f.count > t.ClaimedCount {
		t.StatusAt = now
	}
	t.Severity, t.Status, t.Claimed, t.ClaimedCount = f.severity, f.status, f.last, f.count
}

// fill gives each empty field the other's value.
func (d *description) fill(other description) {
	d.Message = cmp.Or(d.Message, other.Message)
	d.Label = cmp.Or(d.Label, other.Label)
	d.PatternID = cmp.Or(d.PatternID, other.PatternID)
	d.Category = cmp.Or(d.Category, other.Category)
	d.Detail = cmp.Or(d.Detail, other.Detail)
	if d.Action == "" { // How safe an action is says nothing about another source's action.
		d.Action, d.Reversibility = other.Action, cmp.Or(other.Reversibility, d.Reversibility)
	}
	if len(d.Tags) == 0 {
		d.Tags = other.Tags
	}
	if len(d.Evidence) == 0 {
		d.Evidence = other.Evidence
	}
}

// publish takes what a server serves now. Only a claim with an earlier last_seen is out of date.
func (o *observation) publish(c claim, now instant) {
	defer o.plotRise(o.total().Count)
	f := c.believable(now)
	o.Breadcrumbs = latestBreadcrumbs(append(o.Breadcrumbs, c.breadcrumbs...), maxBreadcrumbs)
	switch {
	case c.relayed == nil:
		o.Relayed = nil
		outdated := f.last != 0 && f.last < o.Published.Claimed
		o.Published.raise(f, now)
		if outdated {
			return
		}
		o.Published.adopt(f, now)
	case len(c.relayed) == 0: // It has nothing but what it had from us.
		o.Published, o.Relayed, o.Breadcrumbs = tally{}, nil, nil
		return
	default:
		o.Published, o.Relayed = tally{}, o.relays(c, now)
	}
	o.description = c.description
}

// relays mirrors another mcptray's sources, so that what is revoked there goes here too.
func (o *observation) relays(c claim, now instant) []relay {
	relays := make([]relay, len(c.relayed))
	for i, source := range c.relayed {
		f := source.believable(now)
		if f.status == Unresolved {
			f.status = c.status // What the other home's user decided.
		}
		relays[i] = relay{Name: source.name, Via: source.via}
		for _, old := range o.Relayed {
			if old.Name == source.name && old.Count <= max(f.count, 1) && old.Claimed <= f.last {
				relays[i].tally = old.tally
			}
		}
		relays[i].raise(f, now)
		relays[i].adopt(f, now)
	}
	return relays
}

// report takes an imported claim. Reports come in any order, so the claims themselves decide which is
// the latest. newOccurrence is set for a claim with no count and no time, in a report not seen before.
func (o *observation) report(c claim, via []string, newOccurrence bool, now instant) {
	defer o.plotRise(o.total().Count)
	f, t := c.believable(now), &o.Published
	if newOccurrence {
		o.Sighted.add(1, now, now)
	}
	order := cmp.Or(
		cmp.Compare(f.last, t.Claimed), cmp.Compare(f.count, t.ClaimedCount),
		cmp.Compare(rank(statuses, f.status), rank(statuses, t.Status)),
		cmp.Compare(rank(severities, f.severity), rank(severities, t.Severity)),
	)
	if t.Count == 0 || order > 0 || order == 0 && bytes.Compare(encode(c.description), encode(o.description)) > 0 {
		t.adopt(f, now)
		o.description, o.Via = c.description, via
	}
	t.raise(f, now)
	o.Breadcrumbs = latestBreadcrumbs(append(o.Breadcrumbs, c.breadcrumbs...), maxBreadcrumbs)
}

// add counts occurrences from first to last.
func (t *tally) add(count int64, first, last instant) {
	t.Count = min(t.Count+count, maxCount)
	t.First, t.Last, t.Seen = earliest(t.First, first), max(t.Last, last), max(t.Seen, last)
}

// sight takes occurrences that mcptray saw itself.
func (o *observation) sight(s *sightings) {
	defer o.plotRise(o.total().Count)
	told := s.description
	if o.Published.Count > 0 || len(o.Relayed) > 0 || s.Last < o.Sighted.Last {
		o.fill(told)
	} else {
		told.fill(o.description)
		o.description = told
	}
	o.Sighted.add(s.Count, s.First, s.Last)
	if s.Last > o.Sighted.StatusAt { // The trouble is back.
		o.Sighted.Status, o.Sighted.StatusAt = "", 0
	}
	o.Sighted.Severity = higher(o.Sighted.Severity, s.Severity)
	o.ToolError = o.ToolError || s.toolError
	o.Sightings = latestBreadcrumbs(append(o.Sightings, s.breadcrumbs...), maxSightingCrumbs)
}

// total sums up the observation's own figures and those that it relays.
func (o *observation) total() tally {
	sum := o.Published
	for _, r := range o.Relayed {
		sum.add(r.Count, r.First, r.Last)
	}
	if o.Sighted.Count > 0 {
		sum.add(max(0, o.Sighted.Count-sum.Count), o.Sighted.First, o.Sighted.Last)
	}
	return sum
}

// established is false while all that is known is a single tool error.
func (o *observation) established() bool {
	return !o.ToolError || o.Sighted.Count != 1 || o.Published.Count > 0 || len(o.Relayed) > 0
}

// plotRise adds what the count has risen by, since it had that value, to the day on which it was last seen.
func (o *observation) plotRise(countBefore int64) {
	after := o.total()
	rise := after.Count - countBefore
	if rise <= 0 {
		return
	}
	if o.Days == nil {
		o.Days = map[int64]int64{}
	}
	if countBefore == 0 && rise > 1 { // One of them was when it was first seen.
		o.Days[after.First.day()]++
		rise--
	}
	o.Days[after.Last.day()] = min(o.Days[after.Last.day()]+rise, maxCount)
	maps.DeleteFunc(o.Days, func(day, _ int64) bool { return day < after.Last.day()-timelineDays })
}

// latestBreadcrumbs sorts breadcrumbs in place, and returns the latest without repeats.
func latestBreadcrumbs(crumbs []Breadcrumb, limit int) []Breadcrumb {
	compare := func(a, b Breadcrumb) int {
		if order := a.Timestamp.Compare(b.Timestamp); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Message, b.Message), cmp.Compare(a.Type, b.Type),
			cmp.Compare(a.Category, b.Category), cmp.Compare(a.Level, b.Level), bytes.Compare(a.Data, b.Data))
	}
	slices.SortFunc(crumbs, compare)
	crumbs = slices.CompactFunc(crumbs, func(a, b Breadcrumb) bool { return compare(a, b) == 0 })
	return slices.Delete(crumbs, 0, max(0, len(crumbs)-limit))
}
