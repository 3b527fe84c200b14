package approval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcptray/app/approval/pins"
	"mcptray/app/control"
	"mcptray/app/launch/sandbox"
	"mcptray/auth"
	"mcptray/discovery"
)

// noticeableStart is how long a start must take to be worth a word.
const noticeableStart = time.Second

// Want is what a server asked for when it last refused us.
type Want string

// The wants. They are stored.
const (
	WantSignIn       Want = "sign-in"
	WantClientSecret Want = "client-secret"
	WantCredential   Want = "credential"
)

// Observed is how a server is doing, as far as that bears on its state.
type Observed struct {
	Paused bool
	// Listed is set once its lists are known. Tools then names them, held ones too.
	Listed       bool
	Tools        []string
	DroppedTools int
	Held         []pins.Change

	Running bool
	// StartingFor is how long a start has been under way, and Progress what it is busy with.
	StartingFor time.Duration
	Progress    string
	Slow        bool
	Failure     error
	Cancelled   bool
	Health      *control.Health
	Want        Want
	Denials     []sandbox.Denial
}

// Row derives a server's state. No state is stored, so none can be out of step.
func (s Server) Row(o Observed) control.Server {
	row := control.Server{ID: s.ID, Name: s.ID, File: s.File, Approved: s.Approval != nil, Off: s.Off, Running: o.Running}
	if s.Offer != nil {
		row.File, row.Name = s.Offer.Path, cmp.Or(s.Offer.Name, s.ID)
	}
	if s.InForce() {
		row.Host = Host(s.Approval.Launch)
	} else if s.Offer.Usable() {
		row.Host = Host(s.Offer.Proposals[0].Launch)
	}
	if s.Served() {
		unusable := map[string]bool{}
		for _, change := range o.Held {
			unusable[change.Name] = unusable[change.Name] || change.Kind == pins.Tool
		}
		row.Held, row.Dropped = len(o.Held), o.DroppedTools
		for _, tool := range o.Tools {
			if !unusable[tool] && !slices.Contains(s.ToolsOff, tool) {
				row.Tools++
			}
		}
	}
	row.Newer = s.Approval.NewerVersion()
	row.Sandbox, row.Denials = s.Confinement(), o.Denials
	st, decided := s.byDecision(o)
	if !decided {
		st = s.byCondition(o)
	}
	row.State, row.Attention, row.Needs, row.Connecting = st.state, st.attention, st.needs, st.connecting
	row.Why, row.Reason = st.why, st.why.Text(s.ID)
	return row
}

type standing struct {
	state      control.State
	attention  control.Attention
	why        control.Reason
	needs      []string
	connecting bool
}

func because(state control.State, cause control.Cause, detail string) standing {
	return standing{state: state, why: control.Reason{Cause: cause, Detail: detail}}
}

// byDecision gives the states that follow from the file and the user alone.
func (s Server) byDecision(o Observed) (st standing, decided bool) {
	switch {
	case s.Offer == nil:
		st = because(control.Unreadable, control.FileGone, "")
	case !s.Offer.Usable():
		problems := cmp.Or(strings.Join(s.Offer.Problems, "; "), "the file names no server")
		st = because(control.Unreadable, control.FileUnusable, problems)
	case s.Approval == nil && s.Refusal == Revoked:
		st = because(control.Rejected, control.UserRevoked, "")
	case s.Approval == nil && s.Refusal != "":
		st = because(control.Rejected, control.UserRejected, "")
	case s.Approval == nil && s.Offer.Disabled:
		st = because(control.Pending, control.DisabledInFile, "")
	case s.Approval == nil:
		st = standing{state: control.Pending, attention: control.ReviewLaunch}
		st.needs = s.withCarried(s.Offer.Proposals[0].Launch).Needs()
	case s.changeRejected():
		st = because(control.Rejected, control.ChangeRejected, "")
	case s.Changed():
		st = because(control.Changed, control.LaunchChanged, "")
		st.attention = control.ReviewLaunch
	case s.Off:
		st = because(control.Disabled, control.SwitchedOff, "")
	case o.Paused:
		st = because(control.Disabled, control.AllPaused, "")
	}
	return st, st.state != ""
}

// byCondition gives the state of a server that is served.
func (s Server) byCondition(o Observed) (st standing) {
	if why, attention := s.wanted(o); why.Cause != "" {
		return standing{state: control.NeedsAuth, attention: attention, why: why, needs: why.Names}
	}
	switch {
	case o.Cancelled:
		st = because(control.Failing, control.StartCancelled, "")
	case o.Slow:
		st = because(control.Pending, control.SlowToStart, o.Progress)
		st.why.Count, st.connecting = int(o.StartingFor.Seconds()), true
	case o.Failure != nil:
		st = standing{state: control.Failing, why: control.Because(control.ServerFailed, o.Failure)}
	case !o.Listed:
		st = because(control.Pending, control.FirstConnection, o.Progress)
		st.connecting = true
	case o.Health != nil && !o.Health.Healthy:
		st = because(control.Failing, control.Unhealthy, o.Health.Detail)
	case len(o.Held) > 0:
		st = because(control.Ready, control.ChangesHeld, "")
		if st.why.Count = len(o.Held); slices.ContainsFunc(o.Held, func(c pins.Change) bool { return c.Kind != pins.Tool }) {
			st.why.Detail = "definition"
		}
	case o.StartingFor > noticeableStart:
		st = because(control.Ready, control.Starting, o.Progress)
	case o.DroppedTools > 0:
		st = because(control.Ready, control.ToolsDropped, "")
		st.why.Count = o.DroppedTools
	default:
		st.state = control.Ready
	}
	if len(o.Held) > 0 && s.Dismissed != s.Question(o.Held) {
		st.attention = control.ReviewTools
	}
	return st
}

// wanted says what an approved server is waiting for the user to supply, if anything.
func (s Server) wanted(o Observed) (control.Reason, control.Attention) {
	missing := func(names ...string) (control.Reason, control.Attention) {
		return control.Reason{Cause: control.ValuesMissing, Names: names}, control.SupplyValue
	}
	refused := func(by string, names ...string) (control.Reason, control.Attention) {
		return control.Reason{Cause: control.ValuesRefused, Names: names, Detail: by}, control.SupplyValue
	}
	a := s.Approval
	unexpanded, _ := errors.AsType[*discovery.MissingError](o.Failure)
	switch names := a.Unsupplied(); {
	case len(names) > 0:
		return missing(names...)
	case o.Want == WantClientSecret && slices.Contains(a.Secrets, ClientSecretName(a.Launch)):
		return refused("issuer", ClientSecretName(a.Launch))
	case o.Want == WantClientSecret:
		return missing(ClientSecretName(a.Launch))
	case o.Want == WantSignIn:
		return control.Reason{Cause: control.SignInNeeded}, control.SignIn
	case errors.Is(o.Failure, auth.ErrLocked), errors.Is(o.Failure, auth.ErrNoKeyring):
		return control.Because(control.KeyringAway, o.Failure), control.Unlock
	case o.Want == WantCredential:
		if names = Without(a.Secrets, ClientIDName); len(names) > 0 {
			return refused("server", names...)
		}
		return control.Reason{Cause: control.KeyNeeded}, ""
	case unexpanded != nil:
		for _, reference := range unexpanded.References {
			if reference.Kind != discovery.EnvReference {
				names = append(names, reference.Name)
			}
		}
		if len(names) > 0 {
			return missing(names...)
		}
		return control.Reason{Cause: control.VariableMissing, Detail: unexpanded.Error()}, ""
	}
	return control.Reason{}, ""
}

// changeRejected reports whether the user has rejected the very change that the file now has.
func (s Server) changeRejected() bool { return s.Changed() && s.Dismissed == s.Question(nil) }

// Question identifies the change that the user is being asked about, so that it is asked once. It is empty for none.
func (s Server) Question(held []pins.Change) string {
	o := s.Offer
	switch {
	case s.Changed():
		return o.key.Sign(append(slices.Clone(o.fingerprints), fmt.Sprint(o.key.marks(o.Proposals[0].Launch)))...)[:16]
	case o != nil && len(held) > 0:
		return o.key.Sign(definitionsOf(held)...)[:16]
	}
	return ""
}
