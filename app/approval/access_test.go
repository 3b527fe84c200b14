package approval

import (
	"errors"
	"strings"
	"testing"

	"mcptray/app/control"
	"mcptray/app/launch/sandbox"
)

var withoutSandbox = Machine{NoSandbox: func() error { return errors.New("the kernel is too old") }}

func TestWithNoSandboxAnApprovalSaysFullAccessAndCannotBeConfined(t *testing.T) {
	s := reads(Server{ID: "notes", Machine: withoutSandbox}, "first", today, npx)
	s = apply(t, s, Approve(grantOf(t, s, nil)))
	summary := sandbox.Describe(s.Approval.Sandbox, npx, "", nil).Summary
	if summary != "full access: this system has no sandbox" || s.Confinement() != control.FullAccess {
		t.Errorf("it is %s, and described as %q", s.Confinement(), summary)
	}
	for _, change := range []sandbox.Change{{Confined: new(true)}, {Network: &sandbox.Network{Limited: true}}} {
		if _, err := ChangeAccess(change)(s); err == nil || !strings.Contains(err.Error(), "the kernel is too old") {
			t.Errorf("%+v: got %v", change, err)
		}
	}
	s.Machine = Machine{}
	if s.Confinement() != control.Confinable {
		t.Errorf("once there is a sandbox it is %s", s.Confinement())
	}
}

func TestLosingTheSandboxGivesNoServerFullAccess(t *testing.T) {
	s := approved(t)
	s.Machine = withoutSandbox
	if s = reads(s, "second", today, docker); !grantOf(t, s, nil).Approval.Sandbox.Confined {
		t.Error("a changed launch would be approved with full access")
	}
}
