package autostart

import (
	"encoding/json"
	"os/exec"
	"slices"
	"testing"
)

func TestPlutilReadsTheCommandBack(t *testing.T) {
	e := scratchEntry(t)
	e.Args = []string{"--home", "", `<a & 'b' "c">`, "日本"}
	must(t, Set(e, true))
	path, err := entryPath(e.ID)
	must(t, err)
	converted, err := exec.Command("plutil", "-convert", "json", "-o", "-", path).Output()
	must(t, err)
	var agent struct{ ProgramArguments []string }
	must(t, json.Unmarshal(converted, &agent))
	if !slices.Equal(agent.ProgramArguments, e.command()) {
		t.Errorf("got %q, want %q", agent.ProgramArguments, e.command())
	}
}
