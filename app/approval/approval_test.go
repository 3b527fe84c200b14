package approval

import (
	"slices"
	"testing"
	"time"

	"mcptray/app/control"
	"mcptray/discovery"
)

var (
	npx    = discovery.Launch{Command: "npx", Args: []string{"notes"}}
	docker = discovery.Launch{Command: "docker", Args: []string{"run", "notes"}}
	today  = time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)
)

// reads gives a server a file with these bytes, in which the reader finds these launches.
func reads(s Server, digest string, saved time.Time, launches ...discovery.Launch) Server {
	return readsWith(s, digest, FileHistory{Saved: saved}, launches...)
}

func readsWith(s Server, digest string, history FileHistory, launches ...discovery.Launch) Server {
	described := discovery.Server{ID: "notes"}
	for _, launch := range launches {
		described.Proposals = append(described.Proposals, discovery.Proposal{Launch: launch})
	}
	return s.WithOffer(NewOffer("key", discovery.File{Path: "notes.md", Digest: digest}, described), func() FileHistory { return history })
}

func apply(t *testing.T, s Server, transition Transition) Server {
	t.Helper()
	s, err := transition(s)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func grantOf(t *testing.T, s Server, values map[string]string) Grant {
	t.Helper()
	draft, err := s.Draft(control.Choice{ID: s.ID}, nil)
	if err != nil {
		t.Fatal(err)
	}
	grant, err := draft.Grant(control.ApproveRequest{Values: values}, today)
	if err != nil {
		t.Fatal(err)
	}
	return grant
}

func approved(t *testing.T) Server {
	s := reads(Server{ID: "notes"}, "first", today, npx, docker)
	return apply(t, s, Approve(grantOf(t, s, nil)))
}

func expect(t *testing.T, what string, s Server, state control.State, cause control.Cause) {
	t.Helper()
	if row := s.Row(Observed{Listed: true}); row.State != state || row.Why.Cause != cause {
		t.Errorf("%s: %s (%s), want %s (%s)", what, row.State, row.Why.Cause, state, cause)
	}
}

func TestAnApprovalRestsOnTheFilesBytes(t *testing.T) {
	later := today.Add(time.Hour)
	for what, launches := range map[string][]discovery.Launch{"ranked anew": {docker, npx}, "read otherwise": {docker}, "not read at all": nil} {
		s := reads(approved(t), "first", later, launches...)
		expect(t, what, s, control.Ready, "")
		if got := grantOf(t, s, nil); !got.Same || !got.SameChoice() || s.Approval.Launch.Command != "npx" {
			t.Errorf("%s: the review would be of %v", what, got.Launch)
		}
	}
	reworded := reads(approved(t), "second", later, npx, docker)
	expect(t, "new prose, then ranked anew", reads(reworded, "second", later, docker, npx), control.Ready, "")
	expect(t, "edited", reads(approved(t), "second", later, docker, npx), control.Changed, control.LaunchChanged)
}

func TestAnApprovalWithNoMarkHoldsForAFileThatIsOlder(t *testing.T) {
	s := approved(t)
	s.Approval.FileMark = ""
	expect(t, "untouched", reads(s, "first", today.Add(-time.Hour), docker), control.Ready, "")
	expect(t, "saved since", reads(s, "second", today.Add(time.Hour), docker), control.Changed, control.LaunchChanged)
}

func TestAnApprovalWithNoMarkGoesByContentWithinItsOwnSecond(t *testing.T) {
	s := approved(t)
	s.Approval.FileMark = ""
	sameSecond := today.Add(600 * time.Millisecond)
	withEnvFile := discovery.Launch{Command: npx.Command, Args: npx.Args, EnvFile: ".env"}
	longer := discovery.Launch{Command: npx.Command, Args: []string{"notes", "--write"}}
	expect(t, "ranked anew", reads(s, "first", sameSecond, docker, npx), control.Ready, "")
	expect(t, "read more fully", reads(s, "first", sameSecond, withEnvFile), control.Ready, "")
	expect(t, "edited", reads(s, "second", sameSecond, longer), control.Changed, control.LaunchChanged)
}

func TestAKnownChangeOutweighsAnOldDate(t *testing.T) {
	s := approved(t)
	s.Approval.FileMark = ""
	old := today.Add(-time.Hour)
	reported := FileHistory{Saved: old, ChangeReported: true}
	expect(t, "reported", readsWith(s, "second", reported, docker), control.Changed, control.LaunchChanged)
	expect(t, "reported, then undone", readsWith(s, "first", reported, npx, docker), control.Ready, "")
	rejected := apply(t, readsWith(s, "second", reported, docker), Reject(nil))
	expect(t, "rejected", reads(rejected, "second", old, docker), control.Rejected, control.ChangeRejected)
}

func TestRefusals(t *testing.T) {
	changed := reads(approved(t), "second", today, docker)
	rejected := apply(t, changed, Reject(nil))
	expect(t, "a rejected change", rejected, control.Rejected, control.ChangeRejected)
	expect(t, "another change", reads(rejected, "third", today, docker, npx), control.Changed, control.LaunchChanged)
	expect(t, "the change undone", reads(rejected, "first", today, npx, docker), control.Ready, "")

	revoked := apply(t, apply(t, approved(t), Switch("", false)), Revoke)
	expect(t, "revoked", revoked, control.Rejected, control.UserRevoked)
	if revoked.Served() || revoked.Off || !revoked.Reserved() || apply(t, revoked, Cleared).Reserved() {
		t.Errorf("revoked: %+v", revoked.Record)
	}
	for name, transition := range map[string]Transition{"switch": Switch("", true), "restart": Restart} {
		if _, err := transition(revoked); err == nil {
			t.Errorf("%s works without an approval", name)
		}
	}
}

func TestAFormerLaunchNeverGetsANewSecret(t *testing.T) {
	at := func(url string) discovery.Launch {
		return discovery.Launch{URL: url, Headers: map[string]string{"X-Key": "${keyring:KEY}"}, Inputs: []discovery.Input{{Name: "KEY", Secret: true}}}
	}
	s := reads(Server{ID: "notes"}, "first", today, at("https://one.test"))
	s = apply(t, s, Approve(grantOf(t, s, map[string]string{"KEY": "for one"})))
	s = reads(s, "second", today, at("https://two.test"))
	if kept := grantOf(t, s, nil).Approval.Secrets; len(kept) > 0 {
		t.Errorf("another origin inherits %v", kept)
	}
	halfway := apply(t, s, WithholdSecrets(grantOf(t, s, map[string]string{"KEY": "for two"})))
	if slices.Contains(halfway.Approval.Secrets, "KEY") || !slices.Contains(s.Approval.Secrets, "KEY") {
		t.Errorf("before %v, halfway %v", s.Approval.Secrets, halfway.Approval.Secrets)
	}
}

func TestASlowStartAndDroppedToolsAreSaid(t *testing.T) {
	for cause, observed := range map[control.Cause]Observed{
		control.FirstConnection: {},
		control.Starting:        {Listed: true, StartingFor: 2 * time.Second},
		control.SlowToStart:     {Listed: true, StartingFor: time.Minute, Slow: true},
		control.ToolsDropped:    {Listed: true, DroppedTools: 11},
	} {
		if row := approved(t).Row(observed); row.Why.Cause != cause || row.Reason == "" {
			t.Errorf("got %+v, want %s", row, cause)
		}
	}
}
