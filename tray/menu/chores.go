package menu

import (
	"fmt"
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
)

// chores lists what waits for the user, the most pressing first.
func chores(state State) []Item {
	var calls, launches, tools, signIns, values, failures, unreadable []Item
	for _, call := range state.Waiting {
		calls = append(calls, waitingItem(call))
	}
	for _, s := range state.Servers {
		switch {
		case s.Attention == control.SignIn:
			signIns = append(signIns, Item{Label: "Sign in to " + title(s) + "…", Action: SignIn{s.ID}, Key: "sign-in " + s.ID})
		case s.Attention == control.SupplyValue:
			label := "Enter " + plain.Short(strings.Join(s.Needs, ", "), nameLimit) + " for " + title(s) + "…"
			values = append(values, keyed("value "+s.ID, link(label, control.ServersScreen, s.ID)))
		case isBroken(s) && !NeedsReview(s):
			failures = append(failures, troubleItem(s, Item{Label: "Try again", Action: Restart{s.ID}}))
		case s.State == control.Unreadable:
			unreadable = append(unreadable, troubleItem(s, Item{Label: "Open the file", Action: OpenFile{s.File}}))
		}
	}
	for _, s := range inReviewOrder(state) {
		item := keyed("waiting "+s.ID, link(reviewLabel(s)+"…", control.ReviewScreen, s.ID))
		if at := slices.IndexFunc(state.Reviews, func(r control.Review) bool { return r.Choice.ID == s.ID }); at >= 0 {
			item = reviewItem(s, state.Reviews[at])
		}
		if s.Attention == control.ReviewTools {
			tools = append(tools, item)
		} else {
			launches = append(launches, item)
		}
	}
	return slices.Concat(calls, launches, signIns, values, tools, denialItems(state.Servers), failures, unreadable)
}

// inReviewOrder lists the servers that wait for a review: first those whose reviews were read, in that order.
func inReviewOrder(state State) []control.Server {
	place := map[string]int{}
	for i, review := range state.Reviews {
		place[review.Choice.ID] = i - len(state.Reviews)
	}
	waiting := slices.DeleteFunc(slices.Clone(state.Servers), func(s control.Server) bool { return !NeedsReview(s) })
	slices.SortStableFunc(waiting, func(a, b control.Server) int { return place[a.ID] - place[b.ID] })
	return waiting
}

// within puts the items that have no room into a submenu, and leaves those that have none there to the window.
func within(room int, items []Item) []Item {
	if len(items) <= room {
		return items
	}
	rest := items[room-1:]
	label := fmt.Sprintf("%d more need you", len(rest))
	if len(rest) > mostRows {
		inWindow := link(fmt.Sprintf("%d more, in the window…", len(rest)-mostRows+1), "", "")
		rest = append(rest[:mostRows-1:mostRows-1], keyed("in the window", inWindow))
	}
	return append(items[:room-1:room-1], Item{Label: label, Key: "more chores", Children: rest})
}

// troubleItem says what is wrong with a server, under the step that would mend it.
func troubleItem(s control.Server, mend Item) Item {
	rows := []Item{mend, link("Open in the window…", control.ServersScreen, s.ID), separator()}
	rows = append(rows, textRows("Reason: "+plain.Short(s.Why.Sentence(), 5*rowWidth))...)
	return Item{Label: title(s) + ": " + standing(s), Key: "trouble " + s.ID + " " + mend.Label, Children: rows}
}
