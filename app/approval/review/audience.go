package review

import (
	"slices"
	"strings"

	"mcptray/app/approval"
	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/app/control/plain"
)

// Reach says where an imported server comes from, and who gets it under these choices.
func Reach(server clients.Candidate, choices approval.Choices) []control.Fact {
	var origins []string
	for _, origin := range server.Origins {
		origins = append(origins, origin.Client)
		if origin.Removed {
			choices.OwnEntries = approval.With(choices.OwnEntries, origin.Client) // as it will be once it is in place
		}
	}
	from := strings.Join(slices.Compact(origins), ", ")
	if server.Disabled && !server.Imported {
		from += "; disabled there, and it stays so"
	}
	return append([]control.Fact{{Label: "From", Value: from}}, Audience(choices)...)
}

// Audience says which clients get a server, in which projects, and which of its tools they do not get.
func Audience(c approval.Choices) []control.Fact {
	who, where := "every client", "every project"
	if owners := strings.Join(c.OwnEntries, ", "); len(c.OwnEntries) == 1 {
		who = "every other client; " + owners + " keeps its own entry"
	} else if len(c.OwnEntries) > 1 {
		who = "every other client; " + owners + " keep their own entries"
	}
	switch only, except := strings.Join(c.Projects, ", "), strings.Join(c.NotIn, ", "); {
	case only != "" && only == except:
		who, where = "no other client, as the home folder is no project", "only in "+only
	case only != "" && except != "":
		where = "only in " + only + ", but not in " + except
	case only != "":
		where = "only in " + only
	case except != "":
		where = "every project, but not in " + except
	}
	facts := []control.Fact{{Label: "Offered to", Value: who}, {Label: "Projects", Value: plain.Line(where)}}
	if !c.Withheld.IsZero() {
		facts = append(facts, control.Fact{Label: "Withheld", Value: plain.Line(c.Withheld.String()) + " (from other clients)"})
	}
	return facts
}
