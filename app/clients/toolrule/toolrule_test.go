package toolrule

import (
	"encoding/json"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAfter(t *testing.T) {
	for pattern, want := range map[string][]string{
		"db_drop": {"drop"}, "db_*": {"*"}, "d*": {"*"}, "*_drop": {"*_drop", "drop"}, "db_": nil, "dbx_*": nil,
	} {
		if got := After("db_", pattern); !slices.Equal(got, want) {
			t.Errorf("%s leaves %q, want %q", pattern, got, want)
		}
	}
}

func drawRule(t *rapid.T) (rule Rule) {
	for _, pattern := range rapid.SliceOfN(rapid.StringMatching(`[+-][ab*]{1,3}`), 0, 4).Draw(t, "rules") {
		if pattern[0] == '-' {
			rule = rule.Deny(pattern[1:])
		} else {
			rule = rule.Allow(pattern[1:])
		}
	}
	return rule
}

func TestJoiningOrStoringRulesLetsNothingMoreThrough(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, tool := drawRule(t), drawRule(t), rapid.StringMatching(`[ab]{1,3}`).Draw(t, "tool")
		var stored Rule
		data, _ := json.Marshal(a.And(b))
		if err := json.Unmarshal(data, &stored); err != nil {
			t.Fatal(err)
		}
		if (a.Withholds(tool) || b.Withholds(tool)) && !stored.Withholds(tool) {
			t.Fatalf("%s lets %s through", data, tool)
		}
	})
}
