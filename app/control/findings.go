package control

import (
	"slices"
	"time"

	"mcptray/pattern"
)

// Calls about findings. A finding is named by its URI, its fingerprint or a unique prefix of one.
const (
	SearchFindings Route[pattern.Query, pattern.Page] = "findings.search"
	GetFinding     Route[string, pattern.Finding]     = "findings.get"
	// FindingsTimeline counts occurrences by day, of one finding or of all that a query selects.
	FindingsTimeline Route[TimelineRequest, []pattern.Day] = "findings.timeline"
	MarkFinding      Route[MarkRequest, pattern.Finding]   = "findings.mark"
	// FindingCalls returns the calls in the activity log that met with one of mcptray's own findings, latest first.
	FindingCalls Route[string, []Call] = "findings.calls"
	// NoteFinding keeps words that go back to the model whenever the error recurs.
	NoteFinding Route[NoteRequest, pattern.URI] = "findings.note"
	// WatchFinding also takes the whole URI of a finding that was not seen yet.
	WatchFinding Route[WatchFindingRequest, pattern.URI] = "findings.watch"
	// ImportFindings and ExportFindings carry an ARP report.
	ImportFindings Route[[]byte, pattern.ImportResult] = "findings.import"
	ExportFindings Route[pattern.Query, []byte]        = "findings.export"
)

// TimelineRequest names a finding or, if Finding is empty, gives a query.
type TimelineRequest struct {
	Finding string        `json:"finding,omitempty"`
	Query   pattern.Query `json:"query,omitzero"`
}

// MarkRequest sets a finding's status.
type MarkRequest struct {
	Finding string         `json:"finding"`
	Status  pattern.Status `json:"status"`
	// Until ends a mute.
	Until time.Time `json:"until,omitzero"`
}

// WatchFindingRequest turns the notifications for a finding on or off.
type WatchFindingRequest struct {
	Finding string `json:"finding"`
	On      bool   `json:"on"`
}

// NoteRequest sets the user's note on a finding. An empty one removes it.
type NoteRequest struct {
	Finding string `json:"finding"`
	Note    string `json:"note"`
}

// TroubledServers names the servers that still have one of mcptray's own findings, whose remedy is theirs.
func TroubledServers(finding pattern.Finding, servers []Server) (troubled []Server) {
	for _, s := range servers {
		if finding.Namespace == pattern.OwnNamespace && slices.ContainsFunc(finding.Sources, func(source pattern.Source) bool {
			return source.Server == s.ID && source.Status != pattern.Resolved
		}) {
			troubled = append(troubled, s)
		}
	}
	return troubled
}
