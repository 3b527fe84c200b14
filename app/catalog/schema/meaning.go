package schema

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// Meaning returns one text for all the ways of writing a definition that mean the same. It ignores the order of
// members and of sets such as "required", the spelling of strings and numbers, defaults that are spelled out, and
// whatever [Mend] corrects. It is for comparing, not for showing. Text that is not JSON is returned as it is.
func Meaning(kind Kind, definition []byte) []byte {
	if mended, _, err := Mend(kind, definition); err == nil {
		definition = mended
	}
	entry, err := newParser(definition).parse()
	if err != nil {
		return definition
	}
	normalizeSpelling(entry)
	eachSchema(entry.get("inputSchema"), normalizeSchema)
	eachSchema(entry.get("outputSchema"), normalizeSchema)
	for _, argument := range entry.get("arguments").elements() {
		removeDefaults(argument, `"required":false`, `"title":""`, `"description":""`)
	}
	removeDefaults(entry.get("execution"), `"taskSupport":"forbidden"`)
	removeDefaults(entry.get("annotations"), `"title":""`,
		`"readOnlyHint":false`, `"destructiveHint":true`, `"idempotentHint":false`, `"openWorldHint":true`)
	removeDefaults(entry, `"title":""`, `"description":""`,
		`"annotations":{}`, `"execution":{}`, `"_meta":{}`, `"icons":[]`, `"arguments":[]`)
	return entry.json()
}

func normalizeSpelling(v *value) {
	if v.is(typeNumber) {
		v.text = exactNumber(v.text)
	}
	for _, item := range v.items {
		normalizeSpelling(item)
	}
	for _, m := range v.members {
		normalizeSpelling(m.value)
	}
	slices.SortFunc(v.members, func(a, b member) int { return strings.Compare(a.name, b.name) })
}

// exactNumber spells 10, 10.0 and 1e1 alike. It does not round, which would let two numbers pass for one.
func exactNumber(written string) string {
	mantissa, power, hasPower := strings.Cut(strings.ToLower(written), "e")
	exponent, err := strconv.ParseInt(power, 10, 32)
	if hasPower && err != nil {
		return written
	}
	unsigned := strings.TrimPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0"
	}
	exponent += int64(len(digits) - len(significant) - len(fraction))
	return mantissa[:len(mantissa)-len(unsigned)] + significant + "e" + strconv.FormatInt(exponent, 10)
}

func normalizeSchema(schema *value) {
	for _, keyword := range [...]string{"required", "type", "enum", "allOf", "anyOf", "oneOf"} {
		sortSet(schema.get(keyword).elements())
	}
	for _, dependent := range schema.get("dependentRequired").fields() {
		sortSet(dependent.value.items)
	}
	if types := schema.get("type").elements(); len(types) == 1 {
		schema.set("type", types[0])
	}
	if dialect := schema.get("$schema"); dialect != nil && isKnownDialect(dialect.text) {
		schema.remove("$schema")
	}
	removeDefaults(schema, `"required":[]`, `"properties":{}`, `"$defs":{}`, `"definitions":{}`, `"items":{}`,
		`"additionalProperties":true`, `"additionalProperties":{}`, `"title":""`, `"description":""`)
}

func sortSet(items []*value) {
	texts := make(map[*value][]byte, len(items))
	for _, item := range items {
		texts[item] = item.json()
	}
	slices.SortFunc(items, func(a, b *value) int { return bytes.Compare(texts[a], texts[b]) })
}

// removeDefaults takes out the members that are written exactly as one of the defaults.
func removeDefaults(object *value, defaults ...string) {
	if object == nil {
		return
	}
	object.members = slices.DeleteFunc(object.members, func(m member) bool {
		hasContent := len(m.value.items)+len(m.value.members) > 0
		return !hasContent && slices.Contains(defaults, strconv.Quote(m.name)+":"+string(m.value.json()))
	})
}
