package app

import (
	"os"
	"time"

	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/control/notices"
	"mcptray/app/pool"
	"mcptray/app/store/activity"
	"mcptray/pattern"
)

// crashLoop is how many failures in a row make a finding.
const crashLoop = 3

// observer passes what happens in one part on to the watchers, the notices and the findings.
type observer struct{ *parts }

func (o observer) Changed(string) {
	o.hub.Changed(control.ServersChanged)
	o.notices.Consider()
}

func (o observer) AccountChanged(server string) { o.Changed(server) }

func (o observer) Logged(string) { o.hub.Changed(control.LogsChanged) }

func (o observer) Failed(server string, err error, failures int) {
	o.findings.NoteCause(pattern.Event{Server: server, Kind: pattern.CrashLoop, Message: err.Error()})
	if failures >= crashLoop {
		o.see(server, pattern.CrashLoop, err.Error())
	}
}

func (o observer) Worked(server string) {
	over := []pattern.EventKind{pattern.CrashLoop, pattern.NoAnswer}
	if want, _ := o.keeper.Account(server).State(); want == "" { // more scopes may be wanted while other calls succeed
		over = append(over, pattern.SignInFailed)
	}
	o.findings.Recovered(server, over...)
}

func (o observer) FoundWell(server string) { o.findings.Recovered(server, pattern.HealthFailed) }

func (o observer) FellIll(server, detail string) { o.see(server, pattern.HealthFailed, detail) }

func (o observer) Refused(server string, want approval.Want, message string) {
	if want != approval.WantSignIn || o.catalog.Summary(server).Lists != nil { // not having signed in yet is no failure
		o.findings.NoteCause(pattern.Event{Server: server, Kind: pattern.SignInFailed, Message: message})
		o.see(server, pattern.SignInFailed, message)
	}
}

func (o observer) see(server string, kind pattern.EventKind, message string) {
	s, _ := o.book.Get(server) // of one that is gone nothing is kept
	remote := s.Approval != nil && s.Approval.Launch.Command == ""
	o.findings.Observe(pattern.Event{Server: server, Kind: kind, Message: message, At: time.Now(), Remote: remote})
}

func (o observer) Published(server string, findings []pool.Finding) {
	o.findings.Publish(server, findings)
}

func (o observer) called(call activity.Call) {
	o.calls.Record(call)
	o.findings.Called(call)
}

func (o observer) catalogChanged() {
	o.gateway.CatalogChanged()
	o.Changed("")
}

func (o observer) findingChanged(uri pattern.URI, servers []string) {
	o.gateway.FindingChanged(uri.String(), servers)
	o.hub.Changed(control.FindingsChanged)
}

// matters lists what waits for the user, and the servers of which that cannot be told just now.
func (o observer) matters() (waiting []notices.Matter, unsettled []string) {
	for _, s := range o.book.All() {
		observed := o.observe(s)
		_, importing := o.importing.Load(s.ID)
		switch row := s.Row(observed); {
		case importing:
		case row.Attention != "" && !row.Off:
			waiting = append(waiting, notices.Matter{Server: row, Question: s.Question(observed.Held)})
		case s.Offer != nil && row.State == control.Unreadable:
			if unsettled = append(unsettled, s.ID); o.isAtRest(s.Offer.Path) {
				waiting = append(waiting, notices.Matter{Server: row})
			}
		case s.Offer != nil && (row.State == control.Disabled || row.State == control.Failing):
			unsettled = append(unsettled, s.ID)
		}
	}
	return waiting, unsettled
}

// isAtRest reports whether a file has been left alone for a moment, since one that is still being written is
// unreadable too. If not, the notices are considered again once it may be.
func (o observer) isAtRest(path string) bool {
	const rest = time.Second
	if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()).Abs() < rest {
		time.AfterFunc(rest, o.notices.Consider)
		return false
	}
	return true
}
