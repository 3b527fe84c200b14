package catalog

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type fataler interface{ Fatalf(string, ...any) }

// checkNames also lists, for each server, the names that the other is given, to provoke a collision.
func checkNames(t fataler, servers [2]string, names []string) {
	valid := regexp.MustCompile(`^[A-Za-z0-9_-]{1,46}$`)
	for _, server := range servers {
		for _, exposed := range exposedNames(server, names) {
			names = append(names, strings.TrimPrefix(exposed, servers[0]+separator), strings.TrimPrefix(exposed, servers[1]+separator))
		}
		names = slices.Compact(slices.Sorted(slices.Values(names)))
	}
	seen := map[string]bool{}
	for _, server := range slices.Compact(servers[:]) {
		for i, exposed := range exposedNames(server, names) {
			if seen[exposed] || !valid.MatchString(exposed) || strings.HasPrefix(exposed, OwnPrefix) {
				t.Fatalf("%q of %q is named %q, which is taken or invalid", names[i], server, exposed)
			}
			seen[exposed] = true
		}
	}
}

func TestNamesAreValidAndNeverCollide(t *testing.T) {
	part := rapid.OneOf(rapid.StringMatching(`[ab_-]{1,5}`), rapid.StringMatching(`a{20,50}[b_.]`), rapid.Just("mcptray"), rapid.StringN(1, 60, -1))
	rapid.Check(t, func(t *rapid.T) {
		checkNames(t, [2]string{part.Draw(t, "one"), part.Draw(t, "other")}, rapid.SliceOfDistinct(part, rapid.ID).Draw(t, "names"))
	})
}

func FuzzNames(f *testing.F) {
	f.Add("a", "a__b", "b__c", "c")
	f.Add("mcptray", "a_", "servers", "_x")
	f.Fuzz(func(t *testing.T, one, other, first, second string) {
		checkNames(t, [2]string{one, other}, slices.Compact([]string{first, second}))
	})
}

// Clients keep permissions by name, so these may never change.
func TestNamesStayTheSame(t *testing.T) {
	got := exposedNames("github", []string{"get_issue", "repos.list", strings.Repeat("long_", 10)})
	want := []string{"github__get_issue", "github__repos_list-fmw3vadmbv", "github__long_long_long_long_long_lo-mpwch2u7y7"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
