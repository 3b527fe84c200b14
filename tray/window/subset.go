package window

import (
	"slices"
	"strings"

	"mcptray/app/catalog/wildcard"
	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

// subset picks some of a list, by name or by pattern, or all that it will ever hold, which is nil.
type subset struct {
	all      *ui.Check
	list     *ui.List
	patterns *ui.Entry
	items    func() []ui.Item
	picked   []string
}

func newSubset(allCaption string, picked []string, items func() []ui.Item) *subset {
	s := &subset{list: ui.NewList("Allowed"), items: items, picked: slices.Clone(picked)}
	s.patterns = ui.NewEntry("Patterns", "Or by pattern, such as get_*, !get_secret")
	s.all = ui.NewCheck(allCaption, picked == nil, func(all bool) {
		s.pick(nil)
		if !all {
			s.pick(each(items(), func(item ui.Item) string { return item.Key }))
		}
	})
	s.list.OnSwitch = func(key string, on bool) {
		s.all.SetChecked(false)
		s.pick(switched(s.picked, key, on))
	}
	s.pick(s.picked)
	return s
}

// pick shows a new choice, also in the field of patterns.
func (s *subset) pick(picked []string) {
	s.picked, s.patterns.OnChanged = picked, nil
	s.patterns.SetText(strings.Join(only(picked, wildcard.IsPattern), ", "))
	s.patterns.OnChanged = func(typed string) {
		names := only(s.picked, func(entry string) bool { return !wildcard.IsPattern(entry) })
		patterns := only(each(strings.Split(typed, ","), strings.TrimSpace), wildcard.IsPattern)
		s.picked, s.all.Checked = append(append([]string{}, names...), patterns...), false
		s.all.Refresh()
		s.render()
	}
	s.render()
}

// entries is the choice, for a list in which none is nil.
func (s *subset) entries() []string {
	if s.picked == nil {
		return []string{"*"}
	}
	return s.picked
}

func picks(entry string) bool { return !strings.HasPrefix(entry, "!") }

// switched changes a list of names and patterns for one name, and for no other.
func switched(list []string, name string, on bool) []string {
	if len(list) > 0 && !slices.ContainsFunc(list, picks) { // such a list picks all the rest
		list = append([]string{"*"}, list...)
	}
	list = *without(*without(list, name), "!"+name)
	if !slices.ContainsFunc(list, picks) {
		list = []string{}
	}
	switch picked := wildcard.Parse(list).Picks(name); {
	case on && !picked:
		return append(list, name)
	case !on && picked:
		return append(list, "!"+name)
	}
	return list
}

func (s *subset) render() {
	picked := wildcard.Parse(s.entries())
	s.list.SetItems(each(s.items(), func(item ui.Item) ui.Item {
		item.Switch, item.On = true, picked.Picks(item.Key)
		return item
	}))
}

func (s *subset) view(listHeight float32) ui.Object {
	return ui.Column(ui.Tight, ui.Row(s.all, ui.Grow(s.patterns)), ui.Sized(0, listHeight, s.list))
}

func toolItems(server control.Detail) func() []ui.Item {
	return func() []ui.Item { return each(server.ToolList, toolItem) }
}

func toolItem(t control.Tool) ui.Item {
	item := ui.Item{Key: t.Name, Title: t.Name, Detail: t.Description}
	if t.ReadOnly {
		item.Badge, item.Tone = "Read-only", ui.Muted
	} else if t.Destructive {
		item.Badge, item.Tone = "Destructive", ui.Bad
	}
	return item
}
