package pattern

import (
	"cmp"
	"math"
	"slices"
)

// noMessage stands for the message of a finding that is known by its fingerprint alone.
const noMessage = "(no message)"

// forever is the end of a mute that has none, as it is stored.
const forever = math.MaxUint32 * second

// decision is the status that the user gave a finding.
type decision struct {
	status         Status
	at, mutedUntil instant
}

// statusOf gives a source's status under the decision. A mute is left to summarize, since it ends with time.
func (d decision) statusOf(t tally) Status {
	switch {
	case d.status == Ignored:
		return Ignored
	case d.status == Unresolved && t.StatusAt <= d.at:
		return Unresolved
	case d.status == Resolved && t.Seen <= d.at:
		return Resolved
	}
	return t.Status
}

// A contribution is one source's figures for a finding, as they reached us by one route.
// A source has several if we have it ourselves and also read another mcptray that has it.
type contribution struct {
	tally
	// source is the id that it has in the home that observes it first-hand, and name what we call it.
	source, name string
	via          []string
	from         *storedObservation

	// sourceNumber tells the distinct sources of one finding apart.
	sourceNumber int
	// mostDirect is set on one contribution of each source.
	mostDirect bool
	// echo is set if a more direct one of the same source is as new. An echo has no say in the status,
	// or two gateways that read each other would keep an outdated one alive.
	echo bool
}

// contributions joins what a server published with what was sighted in its results. A result that came
// through another mcptray was sighted there too, so it adds only to what that one has not yet reported.
func (o *storedObservation) contributions() []contribution {
	var list []contribution
	if len(o.Relayed) == 0 {
		list = append(list, contribution{tally: o.Published, source: o.server, name: o.server, via: o.Via, from: o})
	}
	latest, published := 0, o.Published.Count
	for i, r := range o.Relayed {
		name := o.server + "/" + r.Name
		list = append(list, contribution{tally: r.tally, source: r.Name, name: name, via: r.Via, from: o})
		published += r.Count
		if r.Last > list[latest].Last {
			latest = i
		}
	}
	if t, sighted := &list[latest].tally, o.Sighted; sighted.Count > 0 {
		t.add(max(0, sighted.Count-published), sighted.First, sighted.Last)
		t.Severity = cmp.Or(t.Severity, sighted.Severity)
		if t.Status == "" || t.Status == Resolved && sighted.Last > t.StatusAt {
			t.Status, t.StatusAt = cmp.Or(sighted.Status, Unresolved), max(t.StatusAt, sighted.StatusAt)
		}
	}
	return list
}

// contributions returns those of all observations, grouped by source with the most direct first.
func (r *record) contributions() []contribution {
	var list []contribution
	for _, o := range r.observations {
		list = append(list, o.contributions()...)
	}
	slices.SortFunc(list, func(a, b contribution) int {
		return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(len(a.via), len(b.via)), cmp.Compare(a.name, b.name))
	})
	first := 0 // of the source at hand
	for i := range list {
		c := &list[i]
		if c.source != list[first].source {
			first = i
		}
		c.sourceNumber, c.mostDirect = first, i == first
		c.echo = slices.ContainsFunc(list[first:i], func(other contribution) bool {
			return len(other.via) < len(c.via) && other.Last >= c.Last
		})
	}
	return list
}

// summary is what the contributions to one finding add up to.
type summary struct {
	// exists is false while nothing is known but a single tool error.
	exists, stale             bool
	count                     int64
	last, staleAt, mutedUntil instant
	severity                  Severity
	status                    Status
	category                  string
}

// summarize merges contributions. A selection does the same in SQL, so the two must change together.
func summarize(contributions []contribution, decided decision, now instant) summary {
	s := summary{status: Resolved}
	sources := mergeSources(contributions, "")
	for _, source := range sources {
		s.count = min(s.count+source.Count, maxCount)
	}
	for _, c := range contributions {
		if c.echo {
			continue
		}
		s.exists = s.exists || c.from.established() || len(sources) > 1
		s.last = max(s.last, c.Last)
		s.severity = higher(s.severity, c.Severity)
		s.status = firstIn(statuses, s.status, decided.statusOf(c.tally))
		s.category = firstIn(categories, s.category, c.from.Category)
	}
	s.severity = cmp.Or(s.severity, Medium)
	if decided.mutedUntil > now {
		s.status, s.mutedUntil = Muted, decided.mutedUntil
	}
	s.staleAt = s.last.add(freshFor(rank(categories, s.category)))
	s.stale = now > s.staleAt
	return s
}

// open reports whether the finding is in the default view.
func (s summary) open() bool { return s.exists && !s.stale && s.status == Unresolved }

// finding merges the record's observations. Home is this home's mark.
func (r *record) finding(home string, now instant) (Finding, bool) {
	contributions := r.contributions()
	s := summarize(contributions, r.decision, now)
	if !s.exists {
		return Finding{}, false
	}
	f := Finding{
		URI: r.uri, Fingerprint: r.uri.Fingerprint, Namespace: r.uri.Namespace,
		Severity: s.severity, Status: s.status, Category: s.category, Count: s.count,
		LastSeen: s.last.time(), AgeSeconds: int64(max(0, now-s.last) / second), Stale: s.stale,
		Watched: r.watched, Note: r.note, Sources: mergeSources(contributions, home),
	}
	if s.mutedUntil != forever {
		f.MutedUntil = s.mutedUntil.time()
	}
	var first instant
	for _, c := range contributions {
		first = earliest(first, c.First)
	}
	f.FirstSeen = first.time()
	f.describe(contributions)
	for _, o := range r.observations {
		f.Breadcrumbs = slices.Concat(f.Breadcrumbs, o.Breadcrumbs, o.Sightings)
	}
	f.Breadcrumbs = latestBreadcrumbs(f.Breadcrumbs, maxBreadcrumbs)
	return f, true
}

// mergeSources makes one Source of all the contributions that come from it, so that it counts once.
func mergeSources(contributions []contribution, home string) []Source {
	var sources []Source
	for _, c := range contributions {
		if c.mostDirect {
			sources = append(sources, Source{Server: c.name, Status: c.Status})
		}
		s := &sources[len(sources)-1]
		s.Count = max(s.Count, c.Count)
		s.FirstSeen = earliest(instantOf(s.FirstSeen), c.First).time()
		if c.echo {
			continue
		}
		s.Severity, s.Status = higher(s.Severity, c.Severity), firstIn(statuses, s.Status, c.Status)
		if c.Last > instantOf(s.LastSeen) {
			s.LastSeen, s.Via = c.Last.time(), append(slices.Clip(c.via), home)
		}
	}
	return sources
}

// describe takes each text from the most direct source that has it, and among those from the latest.
func (f *Finding) describe(contributions []contribution) {
	slices.SortStableFunc(contributions, func(a, b contribution) int {
		return cmp.Or(cmp.Compare(len(a.via), len(b.via)), cmp.Compare(b.Last, a.Last))
	})
	var d description
	for _, c := range contributions {
		d.fill(c.from.description)
		if c.Severity == f.Severity {
			f.Level = cmp.Or(f.Level, c.from.Level)
		}
	}
	f.Level = cmp.Or(f.Level, levels[rank(severities, f.Severity)])
	f.Message, f.PatternID = cmp.Or(d.Message, d.Label, d.PatternID, noMessage), d.PatternID
	f.Detail, f.Action, f.Reversibility = d.Detail, d.Action, d.Reversibility
	f.Tags, f.Evidence = d.Tags, d.Evidence
}
