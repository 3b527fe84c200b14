package discovery

import (
	"strings"

	"mcptray/discovery/internal/markdown"
)

const mostFields = 32 // on one line

var (
	// nextLabelPattern finds a label inside a line. Its groups are a divider, a comma, a bold label and a plain one.
	nextLabelPattern = pattern(`(?:(\s[|·•]\s+|<br\s*/?>\s*)|([,;]\s+)|\s)` +
		`(?:(\*\*[\pL ]+(?::\*\*|\*\*:)|__[\pL ]+(?::__|__:))|(\pL[\pL ]*):(?:\s|$))`)
	quotedPattern = pattern("``.*?``|`[^`]*`|\"[^\"]*\"|\\B'[^']*'")
)

// oneFieldEach splits the lines that hold several labelled values, as "**Command**: uvx | **Args**: tides" does.
func oneFieldEach(elements []markdown.Element) []markdown.Element {
	split := make([]markdown.Element, 0, len(elements))
	for _, e := range elements {
		if (e.Kind == markdown.Text || e.Kind == markdown.Item) && strings.Count(e.Text, ":") > 1 {
			split = appendFields(split, e)
		} else {
			split = append(split, e)
		}
	}
	return split
}

func appendFields(fields []markdown.Element, e markdown.Element) []markdown.Element {
	_, _, labelled := e.Label()
	key := keyOfLine(e)
	if !labelled || key == "" && !strings.ContainsAny(e.Text, "|·•<") {
		return append(fields, e)
	}
	line, start := e.Text, 0
	unquoted := quotedPattern().ReplaceAllStringFunc(line, func(q string) string { return strings.Repeat("?", len(q)) })
	for _, at := range nextLabelPattern().FindAllStringSubmatchIndex(unquoted, mostFields) {
		divider, comma, bold := at[2] >= 0, at[4] >= 0, at[6] >= 0
		next := max(at[6], at[8])
		_, nextKey := keyOf(line[next:at[1]], "")
		// Prose has commas and bold words of its own, and pairs have commas and plain labels.
		inProse, inPairs := key == "" || key == "description", key == "env" || key == "headers"
		parted := divider || !inProse && (bold || comma && !inPairs)
		if parted && (bold || nextKey != "") && strings.Contains(line[start:at[0]], ":") {
			e.Text = strings.TrimSpace(line[start:at[0]])
			fields = append(fields, e)
			start, key, e.Continues = next, nextKey, true
		}
	}
	e.Text = line[start:]
	return append(fields, e)
}
