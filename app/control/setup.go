package control

import (
	"strconv"
	"strings"
)

// Calls that move a whole set-up between computers. A path is whole, and a folder stands for the file mcptray.json in it.
const (
	// ExportSetup writes the set-up to a path, where it replaces only an earlier one. With no path it returns the text.
	ExportSetup Route[string, ExportedSetup] = "setup.export"
	// ReviewSetup says what applying would do, and changes nothing.
	ReviewSetup Route[SetupPlan, SetupReview] = "setup.review"
	// ApplySetup fails with ErrStale unless the token is that of the review as it stands now. It reports progress.
	ApplySetup Route[ApplyRequest, AppliedSetup] = "setup.apply"
)

// ExportedSetup says what an export holds.
type ExportedSetup struct {
	Path     string `json:"path,omitempty"`
	Text     string `json:"text,omitempty"`
	Servers  int    `json:"servers"`
	Profiles int    `json:"profiles"`
	// Notes says what stays behind.
	Notes []string `json:"notes,omitempty"`
}

// SetupPlan says what to apply.
type SetupPlan struct {
	Path string `json:"path"`
	// Replace takes the set-up's word where this computer has its own. Otherwise that only gains the set-up's limits.
	Replace bool `json:"replace,omitempty"`
}

// SetupReview is all that applying would do. Its strings are plain text.
type SetupReview struct {
	Token string `json:"token"`
	// Approvals has the launches that would be approved, each with its switches, guards and lock among the facts.
	Approvals []Review `json:"approvals,omitempty"`
	// Changes are to servers that are approved already, and to profiles.
	Changes []SetupDifference `json:"changes,omitempty"`
	// Kept has what stays as it is on this computer, and would change under Replace.
	Kept []SetupDifference `json:"kept,omitempty"`
	// Same counts the servers and profiles that are as the set-up says.
	Same int `json:"same,omitempty"`
	// Problems says which servers cannot be applied, and why.
	Problems []string `json:"problems,omitempty"`
}

// Idle reports whether there is nothing to approve.
func (r SetupReview) Idle() bool { return len(r.Approvals)+len(r.Changes) == 0 }

// Summary says in a line how much there is to approve, and how much of it needs care.
func (r SetupReview) Summary() string {
	var unconfined, warnings int
	for _, shown := range r.Approvals {
		if warnings += len(shown.Warnings); shown.Access != nil && !shown.Access.Policy.Confined {
			unconfined++
		}
	}
	for _, change := range r.Changes {
		warnings += len(change.Warnings)
	}
	var parts []string
	add := func(n int, one, several string) {
		if n == 1 {
			parts = append(parts, "1 "+one)
		} else if n > 1 {
			parts = append(parts, strconv.Itoa(n)+" "+several)
		}
	}
	add(len(r.Approvals), "server to approve", "servers to approve")
	add(unconfined, "with full access", "with full access")
	add(len(r.Changes), "change", "changes")
	add(warnings, "warning", "warnings")
	return strings.Join(parts, ", ")
}

// SetupDifference compares this computer ("-") with a set-up ("+").
type SetupDifference struct {
	// Subject is a server's id, or names a client's profile.
	Subject  string    `json:"subject"`
	Diff     []string  `json:"diff"`
	Warnings []Caution `json:"warnings,omitempty"`
}

// ApplyRequest approves what a SetupReview showed.
type ApplyRequest struct {
	SetupPlan
	Token string `json:"token"`
	// Values supplies inputs, by the server's id and then by name.
	Values map[string]map[string]string `json:"values,omitempty"`
}

// AppliedSetup has the servers that were approved or changed, and the clients whose profiles were.
type AppliedSetup struct {
	Servers  []Server `json:"servers"`
	Profiles []string `json:"profiles,omitempty"`
	// Problems says what failed. All else was applied.
	Problems []string `json:"problems,omitempty"`
}
