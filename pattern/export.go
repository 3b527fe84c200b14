package pattern

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type exportFile struct {
	Version string `json:"arp_version"`
	Agent   string `json:"agent"`
	Site    string `json:"site_id"`
	Report  struct {
		Summary  string        `json:"summary"`
		Severity string        `json:"severity"`
		Warnings []exportEntry `json:"warnings"`
	} `json:"report"`
	Memory struct {
		Patterns []exportEntry `json:"learned_patterns,omitempty"`
	} `json:"memory,omitzero"`
}

// exportEntry is a warning or a learned pattern. The profile lets each have the other's fields.
type exportEntry struct {
	Fingerprint string `json:"fingerprint"`
	Pattern     string `json:"pattern,omitempty"`
	description
	Severity    Severity             `json:"severity"`
	Impact      Severity             `json:"impact,omitempty"`
	Status      string               `json:"status"`
	Count       int64                `json:"count"`
	FirstSeen   time.Time            `json:"first_seen"`
	LastSeen    time.Time            `json:"last_seen"`
	Breadcrumbs []Breadcrumb         `json:"breadcrumbs,omitempty"`
	Meta        exportMeta[[]Source] `json:"_meta"`
}

// exportMeta carries what the profile has no field for.
type exportMeta[Sources any] struct {
	Ours struct {
		Namespace string  `json:"namespace,omitempty"`
		Sources   Sources `json:"sources"`
	} `json:"dev.mcptray"`
}

// Export returns an ARP report of all the findings that a query selects, whatever its paging.
func (c *Cache) Export(ctx context.Context, query Query) ([]byte, error) {
	file := exportFile{Version: "1.3.0", Agent: "mcptray", Site: c.home}
	worst := Low
	err := c.read(ctx, nil, query, func(s snapshot, selected *selection) error {
		ordered := "SELECT finding FROM (" + selected.latestSQL("") + ") ORDER BY seen DESC, tie_break DESC"
		ids, err := column[int64](ctx, s.tx, ordered, selected.args...)
		if err != nil {
			return err
		}
		file.Report.Summary = fmt.Sprintf("Findings exported from mcptray: %d", len(ids))
		return s.load(nil, ids, func(f Finding) {
			if e := newExportEntry(f); e.Pattern != "" {
				file.Memory.Patterns = append(file.Memory.Patterns, e)
			} else {
				file.Report.Warnings, worst = append(file.Report.Warnings, e), higher(worst, f.Severity)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	file.Report.Severity = levels[rank(severities, worst)]
	text, err := json.Marshal(&file, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(text, '\n'), err
}

func newExportEntry(f Finding) exportEntry {
	e := exportEntry{
		Fingerprint: f.Fingerprint, Severity: f.Severity, Status: string(f.Status), Count: f.Count,
		FirstSeen: f.FirstSeen, LastSeen: f.LastSeen, Breadcrumbs: f.Breadcrumbs,
		description: description{
			Message: f.Message, PatternID: f.PatternID, Level: f.Level, Category: f.Category, Detail: f.Detail,
			Action: f.Action, Reversibility: f.Reversibility, Tags: f.Tags, Evidence: f.Evidence,
		},
	}
	e.Meta.Ours.Namespace, e.Meta.Ours.Sources = f.Namespace, f.Sources
	if f.Reversibility == "" { // Every learned pattern is given one, and a warning has none.
		return e
	}
	e.Pattern, e.Impact, e.Status = cmp.Or(f.PatternID, f.Message), higher(f.Severity, Low), "active"
	switch f.Status {
	case Resolved:
		e.Status = "solved"
	case Ignored:
		e.Status = "obsolete"
	}
	return e
}
