// Package wildcard picks servers and tools by lists such as "get_*, search, !get_secret".
//
// A * stands for any text, and no other character is special. An entry that starts with ! leaves out what it matches,
// wherever it stands. A list of nothing but such entries picks everything else, and an empty list picks nothing.
package wildcard

import (
	"slices"
	"strings"
)

// List is a list made ready for matching. It never changes.
type List struct {
	picked, leftOut entries
	picksRest       bool
}

type entries struct {
	names map[string]bool
	// patterns are split at their stars.
	patterns [][]string
}

// Parse takes any list.
func Parse(list []string) *List {
	l := &List{picksRest: len(list) > 0}
	for _, entry := range list {
		if pattern, leavesOut := strings.CutPrefix(entry, "!"); leavesOut {
			l.leftOut.add(pattern)
		} else {
			l.picked.add(entry)
			l.picksRest = false
		}
	}
	return l
}

// IsPattern reports whether an entry is more than a name.
func IsPattern(entry string) bool {
	return strings.HasPrefix(entry, "!") || strings.Contains(entry, "*")
}

// Matches reports whether one entry is about a name, be it to pick it or to leave it out.
func Matches(entry, name string) bool {
	var one entries
	one.add(strings.TrimPrefix(entry, "!"))
	return one.match(name)
}

// TrimPrefix takes a prefix off an entry, behind any !.
func TrimPrefix(entry, prefix string) string {
	if rest, leavesOut := strings.CutPrefix(entry, "!"); leavesOut {
		return "!" + strings.TrimPrefix(rest, prefix)
	}
	return strings.TrimPrefix(entry, prefix)
}

// PicksAll reports whether the list has a bare * and leaves nothing out.
func (l *List) PicksAll() bool {
	return l.leftOut.names == nil && l.leftOut.patterns == nil &&
		slices.ContainsFunc(l.picked.patterns, func(parts []string) bool { return strings.Join(parts, "") == "" })
}

// Picks reports whether the list takes in a name.
func (l *List) Picks(name string) bool {
	return (l.picksRest || l.picked.match(name)) && !l.LeavesOut(name)
}

// LeavesOut reports whether an entry with ! matches a name.
func (l *List) LeavesOut(name string) bool { return l.leftOut.match(name) }

func (e *entries) add(entry string) {
	if strings.Contains(entry, "*") {
		e.patterns = append(e.patterns, strings.Split(entry, "*"))
		return
	}
	if e.names == nil {
		e.names = map[string]bool{}
	}
	e.names[entry] = true
}

func (e *entries) match(name string) bool {
	return e.names[name] || slices.ContainsFunc(e.patterns, func(parts []string) bool { return matches(parts, name) })
}

// matches is not path.Match, whose star stops at a slash: a tool's name may hold one, and would slip past a guard.
func matches(parts []string, name string) bool {
	rest, found := strings.CutPrefix(name, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if !found {
			return false
		}
		_, rest, found = strings.Cut(rest, part)
	}
	return found && strings.HasSuffix(rest, parts[len(parts)-1])
}
