package window

import (
	"slices"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

// mostOpenTools is how many changed tools are spelled out one under another. More become a list.
const mostOpenTools = 20

// leadFacts says what a server can do, with which credentials, and who gets it.
func leadFacts(shown control.Review) ui.Object {
	// An ability begins with a word of ours, where a credential begins with its own name.
	shown.Abilities = each(shown.Abilities, func(f control.Fact) control.Fact { return control.Fact{Label: f.Label, Value: capital(f.Value)} })
	return ui.Card(ui.Column(ui.Tight, each(shown.Lead(), func(f control.Fact) ui.Object {
		return ui.Fact(f.Label, ui.Text(f.Value))
	})...))
}

func launchFacts(shown control.Review) ui.Object {
	return ui.Card(each(shown.Facts, func(f control.Fact) ui.Object { return ui.Fact(f.Label, ui.Code(f.Value)) })...)
}

// warning is a caution with its remedy. The button may be nil.
func warning(caution control.Caution, button ui.Object) ui.Object {
	return ui.Advice(ui.Warn, caution.Text, caution.Remedy, button)
}

func heldTools(tools []control.ToolChange) ui.Object {
	if len(tools) <= mostOpenTools {
		return ui.Column(ui.Wide, each(tools, toolChange)...)
	}
	list := ui.NewList("Changed tools")
	list.SetItems(each(tools, func(tool control.ToolChange) ui.Item {
		return ui.Item{Key: tool.Title(), Title: tool.Title(), Detail: dotted(each(tool.Parts, partLabel)...)}
	}))
	list.OnOpen = func(key string) {
		i := slices.IndexFunc(tools, func(tool control.ToolChange) bool { return tool.Title() == key })
		ui.NewDialog("What changed", toolChange(tools[i]))
	}
	return ui.Section(count(len(tools), "tool")+" changed",
		ui.Hint("Open one to read its change. Accepting takes them all."), ui.Sized(0, 300, list))
}

func partLabel(part control.ChangedPart) string { return part.Label }

func toolChange(tool control.ToolChange) ui.Object {
	return ui.Section(tool.Title(), ui.Card(each(tool.Parts, func(part control.ChangedPart) ui.Object {
		if tool.New {
			return ui.Fact(part.Label, marked(ui.Good, part.Now))
		}
		return ui.Column(2, ui.Hint(part.Label+phrase(part.Was == nil, " (added)")+phrase(part.Now == nil, " (removed)")),
			markedRow("Was", ui.Bad, part.Was), markedRow("Now", ui.Good, part.Now))
	})...))
}

func markedRow(name string, tone ui.Tone, text control.Marked) ui.Object {
	return ui.When(text != nil, ui.TopRow(ui.Sized(36, 0, ui.Text(name).In(tone)), ui.Grow(marked(tone, text))))
}

func marked(tone ui.Tone, text control.Marked) *ui.Label {
	return ui.Highlighted(tone, each(text, func(words control.Words) ui.Stretch {
		return ui.Stretch{Text: words.Text, Marked: words.Changed}
	}))
}
