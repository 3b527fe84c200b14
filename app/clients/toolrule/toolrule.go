// Package toolrule says which of a server's tools a client's own settings keep from its model.
// Build a Rule with Deny and Allow in the order of the client's rules, join rules with And, and ask Withholds.
// A Rule is a value, so the package has no locks.
package toolrule

import (
	"slices"
	"strings"
)

// Rule holds patterns of tool names, in which * stands for any text. The zero Rule withholds nothing.
type Rule struct {
	Denied []string `json:"denied,omitempty"`
	// Only, unless it is nil, withholds every tool that it does not match.
	Only []string `json:"only,omitzero"`
}

// IsZero reports whether the rule withholds nothing.
func (r Rule) IsZero() bool { return len(r.Denied) == 0 && r.Only == nil }

// WithholdsAll reports whether no tool can pass.
func (r Rule) WithholdsAll() bool { return r.Only != nil && len(r.Only) == 0 }

// Withholds reports whether the rule keeps a tool from the model.
func (r Rule) Withholds(tool string) bool {
	return matchesAny(r.Denied, tool) || r.Only != nil && !matchesAny(r.Only, tool)
}

// Deny adds a rule that overrides the earlier ones.
func (r Rule) Deny(patterns ...string) Rule {
	if slices.Contains(patterns, "*") {
		return Rule{Only: []string{}}
	}
	r.Denied = union(r.Denied, patterns)
	return r
}

// Allow adds an exception to the earlier rules. A denial that it covers only in part stays whole.
func (r Rule) Allow(patterns ...string) Rule {
	if slices.Contains(patterns, "*") {
		return Rule{}
	}
	r.Denied = slices.DeleteFunc(slices.Clone(r.Denied), func(denied string) bool { return matchesAny(patterns, denied) })
	if r.Only != nil {
		r.Only = union(r.Only, patterns)
	}
	return r
}

// And withholds all that either rule does.
func (r Rule) And(other Rule) Rule {
	both := Rule{Denied: union(r.Denied, other.Denied), Only: r.Only}
	switch {
	case r.Only == nil:
		both.Only = other.Only
	case other.Only != nil:
		both.Only = slices.DeleteFunc(union(r.Only, other.Only), func(pattern string) bool {
			return !matchesAny(r.Only, pattern) || !matchesAny(other.Only, pattern)
		})
	}
	return both
}

// String names the withheld tools, as in "all but query; drop_*".
func (r Rule) String() string {
	denied := strings.Join(r.Denied, ", ")
	switch {
	case r.Only == nil:
		return denied
	case r.WithholdsAll():
		return "every tool"
	}
	return strings.TrimSuffix("all but "+strings.Join(r.Only, ", ")+"; "+denied, "; ")
}

// After turns a pattern for whole names into the patterns for what may follow prefix in them.
func After(prefix, pattern string) []string {
	return slices.DeleteFunc(remainders(pattern, prefix), func(rest string) bool { return rest == "" })
}

// remainders gives each part of a pattern that can be left once text has been matched.
func remainders(pattern, text string) []string {
	rests := []string{pattern}
	for i := range len(text) {
		var next []string
		for _, rest := range rests {
			if strings.HasPrefix(rest, "*") {
				next = append(next, rest)
			}
			if rest = strings.TrimLeft(rest, "*"); rest != "" && rest[0] == text[i] {
				next = append(next, rest[1:])
			}
		}
		slices.Sort(next)
		rests = slices.Compact(next)
	}
	return rests
}

func matchesAny(patterns []string, tool string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if !strings.Contains(pattern, "*") {
			return pattern == tool || pattern == Plain(tool)
		}
		rests := append(remainders(pattern, tool), remainders(pattern, Plain(tool))...)
		return slices.ContainsFunc(rests, func(rest string) bool { return strings.Trim(rest, "*") == "" })
	})
}

// Plain spells a name as clients do in their rules, with _ for each character that a model's API refuses.
func Plain(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

// union is never nil if a is not.
func union(a, b []string) []string {
	all := append(slices.Clone(a), b...)
	slices.Sort(all)
	return slices.Compact(all)
}
