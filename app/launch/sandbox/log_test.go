package sandbox

import "testing"

func TestADenialThatComesAfterItsGrantIsNotShown(t *testing.T) {
	log := NewLog(t.TempDir(), func(Denial) {})
	denial := Denial{Kind: Reading, What: "/notes", Grant: "/notes"}
	before, after := Policy{Confined: true}, Policy{Confined: true, Read: []string{"/notes"}}
	log.Settle(after)
	log.DenyUnder(before, denial)
	if open := log.Open(); len(open) != 0 {
		t.Errorf("a process from before the grant left %v", open)
	}
	// A grant can be without effect, as when a link leads it elsewhere, and the user must hear of that.
	log.DenyUnder(after, denial)
	if open := log.Open(); len(open) != 1 {
		t.Errorf("a process that has the grant left %v", open)
	}
}
