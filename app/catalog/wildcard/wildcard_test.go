package wildcard_test

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcptray/app/catalog/wildcard"
)

func TestAListPicks(t *testing.T) {
	for list, want := range map[string]string{
		"":                  "",
		"get":               "get",
		"get*":              "get get_key",
		"!*key get*":        "get",
		"!get*":             "repo/delete a?",
		"*delete":           "repo/delete",
		"a? [g]et":          "a?",
		"* !get !repo/* !x": "get_key a?",
	} {
		var picked []string
		for name := range strings.FieldsSeq("get get_key repo/delete a?") {
			if wildcard.Parse(strings.Fields(list)).Picks(name) {
				picked = append(picked, name)
			}
		}
		if got := strings.Join(picked, " "); got != want {
			t.Errorf("%q picks %q, want %q", list, got, want)
		}
	}
}

func TestAStarIsAnyText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, name := rapid.StringMatching(`[ab/*]{0,6}`).Draw(t, "pattern"), rapid.StringMatching(`[ab/]{0,6}`).Draw(t, "name")
		want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(name)
		if got := wildcard.Matches(pattern, name); got != want {
			t.Fatalf("got %t", got)
		}
	})
}
