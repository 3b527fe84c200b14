package setup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcptray/app/approval"
	"mcptray/app/approval/review"
	"mcptray/app/control"
	"mcptray/app/control/plain"
)

type facts []control.Fact

func (f *facts) add(label, value string) { f.addIf(value != "", label, value) }

func (f *facts) addIf(holds bool, label, value string) {
	if holds {
		*f = append(*f, control.Fact{Label: plain.Line(label), Value: plain.Line(value)})
	}
}

// list is whole, since all of it is approved.
func list(names []string) string {
	return strings.Join(each(names, func(name string) string { return plain.Command(name) }), ", ")
}

// Choices words the switches, guards and lock of an approved server, which its review does not have.
func Choices(s approval.Server) []control.Fact {
	var all facts
	if _, lock := s.Approval.Pinned(); lock != nil {
		all.add("Lock", fmt.Sprintf("%s %s and %d more, by hash (%.12s)", lock.Name, lock.Version, lock.Dependencies, lock.Digest))
		all.add("Install scripts", list(lock.Scripts))
	}
	all.addIf(s.Off, "Switched", "off")
	all.add("Tools off", list(s.ToolsOff))
	all.add("Asks before", list(s.Ask))
	all.addIf(s.FollowTools, "Changed tools", "accepted without asking you")
	all.add("Sharing", review.Sharing(s.EffectiveSharing()))
	all.add("Only in", list(s.Projects))
	all.add("Not in", list(s.NotIn))
	all.add("Not for", list(s.NotFor))
	all.addIf(!s.Withheld.IsZero(), "Withheld", s.Withheld.String())
	return all
}

// Facts words all that Take and Tighten can change.
func Facts(s approval.Server) []control.Fact {
	a := s.Approval
	all := facts(Choices(s))
	for _, name := range slices.Sorted(maps.Keys(a.Values)) {
		all.add("Value "+name, a.Values[name])
	}
	if access := review.Access(a.Sandbox, a.Launch, a.Values, s.Machine); access != nil {
		all = append(all, access.Facts()...)
	}
	return all
}
