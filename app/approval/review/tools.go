package review

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"mcptray/app/approval/pins"
	"mcptray/app/control"
	"mcptray/app/control/plain"
)

// longestPath is where a definition stops being taken apart, since every part repeats the path to it.
const longestPath = 120

// Changes shows how each held definition differs from the accepted one.
func Changes(held []pins.Change) []control.ToolChange {
	var changes []control.ToolChange
	for _, change := range held {
		name := plain.Line(change.Name)
		if change.Kind != pins.Tool {
			name = strings.TrimSpace(name + " (" + string(change.Kind) + ")")
		}
		changes = append(changes, control.ToolChange{
			Name: name, New: change.New, Parts: changedParts(change.Before, change.JSON),
			Diff: lineDiff(indented(change.Before), indented(change.JSON), 2),
		})
	}
	return changes
}

func indented(definition []byte) string {
	if definition == nil {
		return ""
	}
	var instructions string
	if json.Unmarshal(definition, &instructions) == nil {
		return instructions + "\n"
	}
	return string(pins.Canonical(definition, jsontext.WithIndent("  "))) + "\n"
}

// A part is one value of a definition, with the keys that lead to it.
type part struct {
	keys  []string
	value jsontext.Value
}

// changedParts leaves out no difference: what has no words of its own is shown under its keys.
func changedParts(before, after []byte) (changed []control.ChangedPart) {
	was, now := map[jsontext.Pointer]part{}, map[jsontext.Pointer]part{}
	takeApart(was, "", pins.Canonical(before))
	takeApart(now, "", pins.Canonical(after))
	all := maps.Clone(was)
	maps.Copy(all, now)
	for _, at := range slices.SortedFunc(maps.Keys(all), readingOrder) {
		old, current := was[at].value, now[at].value
		goesWithoutSaying := at == "/name" || at == "/inputSchema/type" && string(current) == `"object"`
		if bytes.Equal(old, current) || before == nil && goesWithoutSaying {
			continue
		}
		oldText, newText := inWords(old), inWords(current)
		if oldText == newText { // such as "1" and 1
			oldText, newText = string(old), string(current)
		}
		shown := control.ChangedPart{Label: plain.Line(label(all[at].keys))}
		if shown.Was, shown.Now = markWords(plain.Text(oldText), plain.Text(newText)); before == nil {
			shown.Now = control.Marked{{Text: plain.Text(newText)}}
		}
		changed = append(changed, shown)
	}
	return changed
}

func takeApart(into map[jsontext.Pointer]part, at jsontext.Pointer, value jsontext.Value) {
	var members map[string]jsontext.Value
	switch {
	case len(value) == 0:
	case len(at) < longestPath && json.Unmarshal(value, &members) == nil && len(members) > 0:
		for key, member := range members {
			takeApart(into, at.AppendToken(key), member)
		}
	default:
		into[at] = part{slices.Collect(at.Tokens()), value}
	}
}

// readingOrder puts the description first, as that is what steers a model most.
func readingOrder(a, b jsontext.Pointer) int {
	rank := func(at jsontext.Pointer) int {
		if at == "/description" {
			return 0
		}
		return 1
	}
	return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b))
}

func inWords(value jsontext.Value) string {
	var text string
	var texts []string
	switch {
	case string(value) == "true":
		return "yes"
	case string(value) == "false":
		return "no"
	case json.Unmarshal(value, &text) == nil && text != "":
		return text
	case json.Unmarshal(value, &texts) == nil && len(texts) > 0:
		return strings.Join(texts, ", ")
	}
	return string(value)
}

// label starts with words of ours, whatever the keys are.
func label(keys []string) string {
	if len(keys) == 0 {
		return "Text"
	}
	if len(keys) <= 2 {
		if words := knownLabel(keys[0], keys[1:]); words != "" {
			return words
		}
	}
	side := map[string]string{"inputSchema": "Input", "outputSchema": "Result"}[keys[0]]
	if side == "" || len(keys) < 3 || keys[1] != "properties" {
		return "Field " + plain.Command(keys...)
	}
	name, rest := side+" "+plain.Command(keys[2]), keys[3:]
	if len(rest) == 0 || slices.Equal(rest, []string{"description"}) {
		return name
	}
	return name + " (" + plain.Command(rest...) + ")"
}

func knownLabel(key string, below []string) string {
	switch [2]string{key, strings.Join(below, "")} {
	case [2]string{"description"}:
		return "Description"
	case [2]string{"title"}, [2]string{"annotations", "title"}:
		return "Title"
	case [2]string{"arguments"}:
		return "Inputs"
	case [2]string{"inputSchema", "required"}:
		return "Required inputs"
	case [2]string{"inputSchema", "additionalProperties"}:
		return "Takes other inputs"
	case [2]string{"annotations", "readOnlyHint"}:
		return "Says it only reads"
	case [2]string{"annotations", "destructiveHint"}:
		return "Says it may destroy data"
	case [2]string{"annotations", "idempotentHint"}:
		return "Says it is safe to repeat"
	case [2]string{"annotations", "openWorldHint"}:
		return "Says it reaches outside"
	}
	return ""
}
