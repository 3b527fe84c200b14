package discovery

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// BundleSetting is what a bundle says about one of its inputs.
type BundleSetting struct {
	// Type is "string", "number", "boolean", "directory" or "file".
	Type string `json:"type,omitempty"`
	// Multiple is set if it takes several paths, each of which becomes an argument.
	Multiple bool `json:"multiple,omitempty"`
	// Default is used for an optional input that is left empty. It may hold references.
	Default []string `json:"default,omitempty"`
	Min     *float64 `json:"min,omitempty"`
	Max     *float64 `json:"max,omitempty"`
}

// IsPath reports whether the setting names files or folders.
func (s BundleSetting) IsPath() bool { return s.Type == "directory" || s.Type == "file" }

// pathStartPattern finds where a list of paths goes on. A comma or colon inside a name is not such a place.
func pathStartPattern() *regexp.Regexp {
	if runtime.GOOS == "windows" {
		return windowsPathStartPattern()
	}
	return unixPathStartPattern()
}

var (
	unixPathStartPattern    = pattern(`\s*(?:\n\s*|[,:]\s*([~/]))`)
	windowsPathStartPattern = pattern(`\s*(?:\n\s*|[,;]\s*([~/\\]|[A-Za-z]:))`)
)

// Items splits a value at its line breaks, and at each comma or list separator before a full path.
func (s BundleSetting) Items(value string) []string {
	if !s.Multiple {
		return []string{value}
	}
	var items []string
	start := 0
	for _, found := range pathStartPattern().FindAllStringSubmatchIndex(value, -1) {
		items = append(items, value[start:found[0]])
		if start = found[2]; start < 0 {
			start = found[1]
		}
	}
	return slices.DeleteFunc(append(items, value[start:]), func(item string) bool { return item == "" })
}

// checked gives a value in the form that the server expects, or says what is wrong with it.
func (s BundleSetting) checked(value string) (_, fault string) {
	switch s.Type {
	case "number":
		number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
		switch {
		case err != nil || math.IsNaN(number):
			return "", "a number"
		case s.Min != nil && number < *s.Min:
			return "", fmt.Sprintf("at least %v", *s.Min)
		case s.Max != nil && number > *s.Max:
			return "", fmt.Sprintf("at most %v", *s.Max)
		}
		return strings.TrimSpace(value), ""
	case "boolean":
		word := strings.ToLower(strings.TrimSpace(value))
		yes := slices.Contains([]string{"true", "yes", "on", "1"}, word)
		if !yes && !slices.Contains([]string{"false", "no", "off", "0"}, word) {
			return "", "true or false"
		}
		return strconv.FormatBool(yes), ""
	}
	return value, ""
}

// takeBundleSettings gives each of a bundle's inputs its default, or checks the user's value.
func (e *expander) takeBundleSettings(l Launch) {
	if l.Bundle == nil {
		return
	}
	e.lists = map[string][]string{}
	at, home := slot{kind: argumentSlot}, Reference{Kind: UserHomeReference}.String()
	for _, input := range l.Inputs {
		setting, reference := l.Bundle.Settings[input.Name], input.reference()
		value, leftEmpty := e.expand(at, reference.String())
		items := setting.Items(value)
		if leftEmpty {
			items = slices.Clone(setting.Default)
		} else if value == "" {
			continue
		}
		for i, item := range items {
			if leftEmpty {
				item, _ = e.expand(at, item)
			}
			if rest, ok := strings.CutPrefix(at.withHome(item), home); ok && setting.IsPath() {
				item, _ = e.expand(at, home)
				item += rest
			}
			var fault string
			if items[i], fault = setting.checked(item); fault != "" && !leftEmpty {
				e.err = cmp.Or(e.err, fmt.Errorf("the value of %s must be %s; set it again", input.Name, fault))
			} else if fault != "" {
				items[i] = item
			}
		}
		e.known[reference] = answer{value: strings.Join(items, string(filepath.ListSeparator)), ok: true}
		e.lists[reference.String()] = items
	}
}

// arguments gives the one argument that a template became, or one for each path of a setting that takes several.
func (e *expander) arguments(template, expanded string) []string {
	if items := e.lists[template]; len(items) > 1 {
		return items
	}
	return []string{expanded}
}
