// Package pattern is the cache of pattern:// findings. It keeps what each source observed,
// and joins the observations of one URI into a finding.
//
// Run Migrations on a SQLite database, and give it to New. Findings come in through Publish (a server's
// resources), Import (a report), Sight (a tool result) and Observe (trouble that mcptray noticed). The last two
// only queue them, so they may be called while a client waits. Get and Search read them, from the servers of
// a Scope, and SetStatus and Watch record what the user decides.
//
// Inside, input is checked and masked into a claim, which updates one server's observation. A record holds the
// observations of one URI with the user's decision, and is merged into a Finding each time that it is read.
package pattern

import (
	"encoding/json"
	"errors"
	"time"
)

// ErrNotFound means that the caller's scope has no such finding.
var ErrNotFound = errors.New("no such finding")

// Severity is how much a finding matters.
type Severity string

// The severities, from least to most.
const (
	Info     Severity = "info"
	Low      Severity = "low"
	Medium   Severity = "medium"
	High     Severity = "high"
	Critical Severity = "critical"
)

// Status is where a finding is in its lifecycle.
type Status string

// The statuses.
const (
	Unresolved Status = "unresolved"
	Resolved   Status = "resolved"
	Ignored    Status = "ignored"
	Muted      Status = "muted"
)

// Finding is the merged view of one URI. All its text but the Note is untrusted.
type Finding struct {
	URI         URI       `json:"uri"`
	Fingerprint string    `json:"fingerprint"`
	Namespace   string    `json:"namespace,omitempty"`
	Message     string    `json:"message"`
	Severity    Severity  `json:"severity"`
	Level       string    `json:"level,omitempty"`
	Status      Status    `json:"status"`
	Category    string    `json:"category,omitempty"`
	Count       int64     `json:"count"`
	FirstSeen   time.Time `json:"first_seen"`
	LastSeen    time.Time `json:"last_seen"`
	// AgeSeconds is the time since LastSeen. Stale means that it is past the category's window.
	AgeSeconds int64     `json:"age_seconds"`
	Stale      bool      `json:"stale,omitempty"`
	MutedUntil time.Time `json:"muted_until,omitzero"`
	Watched    bool      `json:"watched,omitempty"`
	// Note is what the user wrote about it. No source can set it, and an export leaves it out.
	Note string `json:"note,omitempty"`
	// PatternID is the label that a tool result or a learned pattern gave.
	PatternID string `json:"pattern_id,omitempty"`
	// Detail, Action and Reversibility describe a learned pattern.
	Detail        string            `json:"detail,omitempty"`
	Action        string            `json:"action,omitempty"`
	Reversibility string            `json:"reversibility,omitempty"`
	Tags          map[string]string `json:"tags,omitempty"`
	Evidence      json.RawMessage   `json:"evidence,omitempty"`
	// Breadcrumbs are oldest first.
	Breadcrumbs []Breadcrumb `json:"breadcrumbs,omitempty"`
	Sources     []Source     `json:"sources"`
}

// Source is one observer of a finding.
type Source struct {
	// Server is an approved server's id, "import:AGENT@SITE" for a report, or "SERVER/ID" for
	// what another mcptray, served as SERVER, had from its own source ID.
	Server    string    `json:"server"`
	Count     int64     `json:"count"`
	FirstSeen time.Time `json:"first_seen,omitzero"`
	LastSeen  time.Time `json:"last_seen"`
	// Status and Severity are what the source says, whatever the user decided.
	Status   Status   `json:"status"`
	Severity Severity `json:"severity,omitempty"`
	// Via marks the homes that the observation has passed through, so that none takes it back.
	Via []string `json:"via,omitempty"`
}

// Breadcrumb is an event that led up to a finding.
type Breadcrumb struct {
	Timestamp time.Time       `json:"timestamp"`
	Type      string          `json:"type"`
	Category  string          `json:"category,omitempty"`
	Message   string          `json:"message,omitempty"`
	Level     string          `json:"level,omitempty"`
	Data      json.RawMessage `json:"data,omitempty"`
}

// Scope is the servers that a caller may learn of. Nil is all of them, and imported reports.
type Scope []string

// Reports stands in a Scope for all imported reports, and starts the source name of each. No server's id has a colon.
const Reports = "import:"

// Query selects findings. The zero value selects those that are unresolved and fresh.
type Query struct {
	// Text is words that must all occur. The last may be the start of a word.
	Text      string `json:"text,omitempty"`
	Server    string `json:"server,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Severity is the least that is wanted.
	Severity Severity `json:"severity,omitempty"`
	// Status selects one status. Any but Unresolved includes stale findings.
	Status Status `json:"status,omitempty"`
	// Shared selects findings with more than one source.
	Shared bool `json:"shared,omitempty"`
	// All adds stale findings and, unless Status is set, every status.
	All bool `json:"all,omitempty"`
	// Cursor is the Next of the page before. Offset skips findings after it.
	Cursor string `json:"cursor,omitempty"`
	Offset int    `json:"offset,omitempty"`
	// Limit is the size of a page: 50 if zero, and 1,000 at most.
	Limit int `json:"limit,omitempty"`
	// Brief leaves breadcrumbs and evidence out of a page.
	Brief bool `json:"brief,omitempty"`
}

// Page is part of a query's result, latest first.
type Page struct {
	Findings []Finding `json:"findings"`
	// Next is the cursor of the next page, or empty on the last.
	Next string `json:"next,omitempty"`
	// Total counts the findings on all pages, as they were when the first was read.
	Total int `json:"total"`
}

// Day is one bar of a timeline.
type Day struct {
	// Date is the day's start in UTC.
	Date  time.Time `json:"date"`
	Count int64     `json:"count"`
}

// Resource is one pattern:// resource as a server served it.
type Resource struct {
	URI string
	// Label is its text in the server's list. The draft gives a resource no message, so this may be all there is.
	Label string
	Text  []byte
}

// ImportResult says what became of a report.
type ImportResult struct {
	Source   string `json:"source"`
	Findings int    `json:"findings"`
	// Own counts those of Findings that this home had exported, and so left as they are.
	Own int `json:"own,omitempty"`
	// Hidden counts the source's findings that are stale or closed, which only a Query with All selects.
	Hidden int `json:"hidden,omitempty"`
	// Skipped gives the place and the fault of each finding that was left out.
	Skipped []string `json:"skipped,omitempty"`
}

// EventKind is a kind of trouble that mcptray notices by itself.
type EventKind string

// The kinds of event.
const (
	CrashLoop    EventKind = "crash-loop"
	SignInFailed EventKind = "sign-in-failed"
	HealthFailed EventKind = "health-failed"
	ToolError    EventKind = "tool-error"
	// NoAnswer is a call that failed because its server was down, lost or not signed in.
	NoAnswer EventKind = "no-answer"
)

// Event is one occurrence of trouble with a server. Message must hold no call arguments.
type Event struct {
	Server        string
	Kind          EventKind
	Tool, Message string
	At            time.Time
	// Remote is set for a server of which nothing runs here, and which so is not seen to crash.
	Remote bool
}

// AlertKind is why the user should hear of a finding.
type AlertKind string

// The kinds of alert.
const (
	// Watched is a new occurrence of a watched finding.
	Watched AlertKind = "watched"
	// Regression is a resolved finding that was seen again.
	Regression AlertKind = "regression"
	// NewCritical is a finding that is critical for the first time.
	NewCritical AlertKind = "critical"
)

// Alert is one notification to show.
type Alert struct {
	Kind    AlertKind `json:"kind"`
	Finding Finding   `json:"finding"`
	// More counts the other findings that this alert stands for.
	More int `json:"more,omitempty"`
}
