package schema

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Kind says which list an entry is from.
type Kind int

const (
	Tool Kind = iota
	Prompt
	Resource
	Template
)

// maxChanges bounds what is told of one entry.
const maxChanges = 5

// Mend returns an entry that the official TypeScript and Go clients accept, and what it changed to get there.
// An error gives the reason why the entry must be left out.
func Mend(kind Kind, entry []byte) (mended []byte, changes []string, err error) {
	p := newParser(entry)
	root, err := p.parse()
	if err != nil {
		return nil, nil, err
	}
	var m mender
	if p.brokenText {
		m.note("text that is not valid Unicode was replaced")
	}
	if p.repeatedName {
		m.note("of two members with one name, the last was kept")
	}
	if err := m.mendEntry(kind, root); err != nil {
		return nil, nil, err
	}
	if len(m.changes) == 0 {
		return entry, nil, nil
	}
	return root.json(), m.changes, nil
}

// A mender changes an entry in place. Whatever changes it must leave a note, or the change is lost.
type mender struct {
	changes []string
}

func (m *mender) note(format string, args ...any) {
	if len(m.changes) == maxChanges {
		return
	}
	if change := fmt.Sprintf(format, args...); !slices.Contains(m.changes, change) {
		m.changes = append(m.changes, change)
	}
}

// A rule returns what an optional member should be, or nil if it is of no use.
type rule func(*value) *value

// apply holds the named members of an object to a rule.
func (m *mender) apply(object *value, mend rule, names ...string) {
	for _, name := range names {
		given := object.get(name)
		if given == nil {
			continue
		}
		switch mended := mend(given); {
		case mended == nil:
			object.remove(name)
			m.note("an unusable %q was removed", name)
		case mended.kind != given.kind || mended.text != given.text || len(mended.items) != len(given.items):
			object.set(name, mended)
			m.note("%q was corrected", name)
		}
	}
}

func unusable(*value) *value { return nil }

func only(kind jsonType) rule {
	return func(v *value) *value {
		if v.is(kind) {
			return v
		}
		return nil
	}
}

func oneOf(words ...string) rule {
	return func(v *value) *value {
		if word := strings.ToLower(v.text); v.is(typeString) && slices.Contains(words, word) {
			return newString(word)
		}
		return nil
	}
}

// listOf keeps the items that a rule accepts as they are, and takes a lone item for a list of one.
func listOf(mend rule) rule {
	return func(v *value) *value {
		given, kept := v.items, newArray()
		if !v.is(typeArray) {
			given = []*value{v}
		}
		for _, item := range given {
			if mended := mend(item); mended != nil && mended.text == item.text {
				kept.items = append(kept.items, mended)
			}
		}
		if len(kept.items) == 0 && len(given) > 0 {
			return nil
		}
		return kept
	}
}

func (m *mender) mendEntry(kind Kind, entry *value) error {
	key := [...]string{Tool: "name", Prompt: "name", Resource: "uri", Template: "uriTemplate"}[kind]
	if name := entry.get(key); !name.is(typeString) || name.text == "" {
		return fmt.Errorf("it lacks a %s", key)
	}
	if !entry.get("name").is(typeString) {
		entry.set("name", entry.get(key))
		m.note("it lacks a name, so its %s stands for one", key)
	}
	m.apply(entry, only(typeString), "title", "description", "mimeType")
	m.apply(entry, only(typeObject), "annotations", "execution", "_meta")
	m.apply(entry, listOf(m.mendIcon), "icons")
	var err error
	switch kind {
	case Tool:
		err = m.mendTool(entry)
	case Prompt:
		err = m.mendPrompt(entry)
	default:
		m.mendResource(entry)
	}
	if err == nil && entry.contains(isHugeNumber) {
		return errors.New("it holds a number that is too large for clients to read")
	}
	return err
}

func (m *mender) mendIcon(icon *value) *value {
	if !icon.get("src").is(typeString) {
		return nil
	}
	m.apply(icon, only(typeString), "mimeType")
	m.apply(icon, listOf(only(typeString)), "sizes")
	m.apply(icon, oneOf("light", "dark"), "theme")
	return icon
}

func (m *mender) mendTool(tool *value) error {
	annotations := tool.get("annotations")
	m.apply(annotations, only(typeString), "title")
	m.apply(annotations, asBoolean, "readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
	m.apply(tool.get("execution"), oneOf("required", "optional", "forbidden"), "taskSupport")
	if err := m.mendInput(tool.get("inputSchema")); err != nil {
		return fmt.Errorf("its inputSchema is invalid: %w", err)
	}
	m.apply(tool, only(typeObject), "outputSchema")
	if output := tool.get("outputSchema"); output != nil {
		// A tool works without this schema, while a guess at it could make clients refuse good results.
		var trial mender
		if err := trial.mendOutput(output); err != nil {
			tool.remove("outputSchema")
			trial.changes = []string{"its outputSchema was removed: " + err.Error()}
		}
		for _, change := range trial.changes {
			m.note("%s", change)
		}
	}
	return nil
}

func (m *mender) mendPrompt(prompt *value) error {
	arguments := prompt.get("arguments")
	if !arguments.is(typeArray) && !arguments.isEmpty() {
		return errors.New("its arguments are not a list")
	}
	m.apply(prompt, only(typeArray), "arguments")
	for _, argument := range arguments.elements() {
		if argument.is(typeString) {
			*argument = *newObject(member{"name", newString(argument.text)})
			m.note("an argument was only a name")
		}
		if !argument.get("name").is(typeString) {
			return errors.New("one of its arguments lacks a name")
		}
		m.apply(argument, only(typeString), "title", "description")
		m.apply(argument, asBoolean, "required")
	}
	return nil
}

func (m *mender) mendResource(resource *value) {
	m.apply(resource, asSize, "size")
	annotations := resource.get("annotations")
	m.apply(annotations, listOf(oneOf("user", "assistant")), "audience")
	m.apply(annotations, asPriority, "priority")
	m.apply(annotations, asTimestamp, "lastModified")
}

// asSize spells a whole number with digits alone, as Go's client wants it.
func asSize(v *value) *value {
	number, amount := asNumber(v)
	if number == nil || amount != math.Trunc(amount) || amount < 0 || amount > 1<<53 {
		return nil
	}
	number.text = strconv.FormatInt(int64(amount), 10)
	return number
}

func asPriority(v *value) *value {
	if number, amount := asNumber(v); amount >= 0 && amount <= 1 {
		return number
	}
	return nil
}

// timestampShape refuses the forms that Go reads as RFC 3339 and the TypeScript client does not.
var timestampShape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^.{10}T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`)
})

func asTimestamp(v *value) *value {
	if _, err := time.Parse(time.RFC3339, v.text); err != nil || !timestampShape().MatchString(v.text) {
		return nil
	}
	return v
}
