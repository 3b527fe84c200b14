package menu

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
)

const (
	tooLong      = "This is too long for a menu. Read it in the window."
	moreCautions = "Read these too: more cautions or changes"
)

// A rank says how much a line of a review matters. Those that find no room go into a submenu, the last ranks first.
type rank int

const (
	essential rank = iota // without it there is no approving in the menu
	warning
	change
	credential
	ability
	setting
	background // always in the submenu
)

// line is one statement of a review. Its text starts with words of ours.
type line struct {
	rank         rank
	text, remedy string
}

func reviewLabel(server control.Server) string {
	switch {
	case server.Attention == control.ReviewTools:
		return "Review the tools of " + title(server)
	case server.State == control.Changed:
		return "Review the change to " + title(server)
	}
	return "Review " + title(server)
}

// reviewItem is keyed by the token, so another review is another submenu with another Approve.
func reviewItem(server control.Server, review control.Review) Item {
	shown, yes, no := Shown{review.Choice, review.Token}, "Approve", "Reject"
	if review.ToolsOnly {
		yes, no = "Accept change", "Keep blocked"
	}
	verdicts := []Item{
		separator(), {Label: yes, Action: Approve(shown)}, {Label: no, Action: Reject(shown)},
		link("Open in the window…", control.ReviewScreen, server.ID),
	}
	if required := review.Required(); len(required) > 0 && !review.ToolsOnly {
		label := "Enter " + plain.Short(strings.Join(required, ", "), nameLimit) + " and approve…"
		verdicts[1] = link(label, control.ReviewScreen, server.ID)
	}
	rows, fits := layOut(reviewLines(review), mostRows-len(verdicts))
	if !fits {
		rows, verdicts = []Item{note(tooLong)}, slices.Delete(verdicts, 1, 2)
	}
	// The panel can only append rows, so other rows under the same token also make another submenu.
	key := fmt.Sprint("review ", server.ID, " ", review.Token, " ", review.Audience, review.Cautions)
	return Item{Label: reviewLabel(server), Key: key, Children: append(rows, verdicts...)}
}

func reviewLines(review control.Review) (lines []line) {
	add := func(rank rank, label, value string) {
		if value != "" {
			lines = append(lines, line{rank: rank, text: label + value})
		}
	}
	for _, tool := range review.Tools {
		for _, text := range append([]string{tool.Title()}, tool.Lines()...) {
			add(essential, "", text)
		}
	}
	if review.ToolsOnly {
		return lines
	}
	add(essential, "", review.Kind)
	for _, fact := range review.Abilities {
		add(ability, fact.Label+": ", fact.Value)
	}
	for _, value := range review.Values {
		add(credential, "", valueText(value))
	}
	add(ability, "Offered to: ", review.Audience)
	for _, fact := range review.Facts {
		switch {
		case fact.Label == "Command" || fact.Label == "URL":
			add(essential, fact.Label+": ", fact.Value)
		case !onlyPassesOn(fact, review.Values):
			add(setting, fact.Label+": ", fact.Value)
		}
	}
	for _, difference := range review.Diff {
		add(change, "", strings.NewReplacer("-", "Was:", "+", "Now:").Replace(difference[:1])+difference[1:])
	}
	add(warning, "Deleted on approval, as it would now go elsewhere: ", strings.Join(review.Moved, ", "))
	for _, caution := range review.Warnings {
		lines = append(lines, line{warning, "Caution: " + caution.Text, caution.Remedy})
	}
	add(background, "Description: ", strings.Join(strings.Fields(review.Description), " "))
	if !strings.EqualFold(review.Name, review.Choice.ID) {
		add(background, "Calls itself: ", review.Name)
	}
	if review.File != "" {
		add(background, "File: ", strings.TrimSuffix(fmt.Sprintf("%s, line %d", filepath.Base(review.File), review.Line), ", line 0"))
	}
	return lines
}

// onlyPassesOn reports whether a fact gives a value to the variable of its own name, which the value's line says too.
func onlyPassesOn(fact control.Fact, values []control.Value) bool {
	return fact.Label == "Environment" && slices.ContainsFunc(values, func(value control.Value) bool {
		source, named := strings.CutPrefix(fact.Value, value.Name+"=${")
		source, closed := strings.CutSuffix(source, ":"+value.Name+"}")
		return named && closed && slices.Contains([]string{"keyring", "input", "env"}, source)
	})
}

func valueText(value control.Value) string {
	kind, name := "Value ", value.Name
	if value.Secret {
		kind = "Credential "
	}
	if value.Current != "" {
		name += "=" + value.Current
	} else if value.Source == control.FromUser && value.Optional {
		name += " (optional)"
	}
	return kind + name + ": " + value.Summary
}

// layOut shows the lines that matter most, in their order, and all the others in a submenu. It cuts none.
func layOut(lines []line, room int) (rows []Item, fits bool) {
	drawn, total := make([][]Item, len(lines)), 0
	for i, l := range lines {
		if len(l.text) > longestText {
			return nil, false
		}
		drawn[i] = textRows(l.text)
		if total += len(drawn[i]); total > mostText {
			return nil, false
		} else if l.remedy != "" {
			drawn[i][0].Children = textRows(l.remedy)
		}
	}
	if slices.ContainsFunc(lines, func(l line) bool { return l.rank != essential }) {
		room-- // for the submenu
	}
	inView := make([]bool, len(lines))
	for r := range background {
		for i, l := range lines {
			if l.rank == r && len(drawn[i]) <= room {
				inView[i], room = true, room-len(drawn[i])
			}
		}
	}
	rest := Item{Label: "More details", Key: "details"}
	for i, l := range lines {
		switch {
		case inView[i]:
			rows = append(rows, drawn[i]...)
			continue
		case l.rank == essential:
			return nil, false
		case l.rank <= change:
			rest.Label = moreCautions
		case l.rank <= ability && rest.Label != moreCautions:
			rest.Label = "Read this too: more that it is given"
		}
		rest.Children = append(rest.Children, drawn[i]...)
	}
	if rest.Children != nil {
		rows = append(rows, rest)
	}
	return rows, true
}
