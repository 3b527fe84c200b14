package findings

import (
	"slices"
	"time"

	"mcptray/app/control"
	"mcptray/app/store/activity"
	"mcptray/app/transport/wire"
	"mcptray/pattern"
)

// causeMargin is how long before a crash loop was noticed, or after it was last seen, a call may have suffered from it.
const causeMargin = 2 * time.Minute

// Called notes a call that failed, that shows an error to be over, or whose result names a finding. It does not block.
func (f *Findings) Called(call activity.Call) {
	if call.Meta != nil {
		if masker := f.Masker(call.Server); masker != nil {
			meta := masked(masker, call.Meta)
			f.later(func(cache *pattern.Cache) { cache.Sight(call.Server, meta, call.Name, call.Start) })
		}
	}
	if event, failed := eventOf(call); failed {
		f.Observe(event)
	} else if call.Outcome == activity.OK && call.Method == wire.CallTool {
		f.toolWorked(call)
	}
}

// eventOf returns the trouble that a call stands for, if any.
func eventOf(call activity.Call) (event pattern.Event, failed bool) {
	if call.Error == "" || call.Method != wire.CallTool || call.Outcome != activity.ToolError && call.Outcome != activity.Failed {
		return event, false
	}
	event = pattern.Event{Server: call.Server, Kind: pattern.ToolError, Tool: call.Name, Message: call.Error, At: call.Start.Add(call.Duration)}
	if call.Unanswered {
		event.Kind = pattern.NoAnswer
	}
	return event, true
}

func eventOfLogged(c control.Call) (event pattern.Event, failed bool) {
	return eventOf(activity.Call{
		Server: c.Server, Method: c.Method, Outcome: activity.Outcome(c.Outcome), Error: c.Message, Unanswered: c.Unanswered,
	})
}

// CallsOf picks, from the activity log, the calls that met with one of mcptray's own findings.
func (f *Findings) CallsOf(finding pattern.Finding, calls []control.Call) []control.Call {
	kind := pattern.EventKind(finding.PatternID)
	isCause := kind == pattern.CrashLoop || kind == pattern.SignInFailed
	return slices.DeleteFunc(calls, func(c control.Call) bool {
		source := slices.IndexFunc(finding.Sources, func(s pattern.Source) bool { return s.Server == c.Server })
		event, failed := eventOfLogged(c)
		switch {
		case finding.Namespace != pattern.OwnNamespace || source < 0 || !failed:
			return true
		case isCause:
			over := finding.Sources[source].Status == pattern.Resolved && c.Time.After(finding.LastSeen.Add(causeMargin))
			return !c.Unanswered || over || c.Time.Before(finding.FirstSeen.Add(-causeMargin))
		}
		if masker := f.Masker(c.Server); masker != nil {
			event.Message = masker.Text(event.Message)
		}
		return event.URI() != finding.URI
	})
}
