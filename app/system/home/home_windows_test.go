package home

import (
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"
)

func TestStateIsForTheOwnerOnly(t *testing.T) {
	scratchUser(t)
	h := resolve(t, "")
	must(t, h.Ensure())
	me, err := windows.GetCurrentProcessToken().GetTokenUser()
	must(t, err)
	descriptor, err := windows.GetNamedSecurityInfo(h.State, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	must(t, err)
	rules, _, err := descriptor.DACL()
	must(t, err)
	if rules == nil || rules.AceCount == 0 {
		t.Fatalf("no access rules: %s", descriptor)
	}
	for i := range uint32(rules.AceCount) {
		var rule *windows.ACCESS_ALLOWED_ACE
		must(t, windows.GetAce(rules, i, &rule))
		if who := (*windows.SID)(unsafe.Pointer(&rule.SidStart)); !who.Equals(me.User.Sid) && !who.IsWellKnown(windows.WinLocalSystemSid) {
			t.Errorf("%s has access: %s", who, descriptor)
		}
	}
}

func TestPipeNameIgnoresCase(t *testing.T) {
	scratchUser(t)
	if a, b := resolve(t, `~\State`).Socket(), resolve(t, "~/state").Socket(); a != b {
		t.Errorf("the same home has the pipes %s and %s", a, b)
	}
}
