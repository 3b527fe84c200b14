// Package oddlists generates the entries of MCP lists for property tests: mostly sound, with the slips that real
// servers make and with values of any type in any place.
package oddlists

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"pgregory.net/rapid"
)

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

// sometimes is true once in so many draws. Rapid favours the ends of a range, so its draws are only a seed.
func sometimes(t *rapid.T, oneIn uint64) bool {
	seed := rapid.Uint64Range(0, 1<<32).Draw(t, "chance")<<32 | rapid.Uint64Range(0, 1<<32).Draw(t, "more chance")
	return rand.New(rand.NewPCG(seed, 0)).Uint64N(oneIn) == 0
}

// anything is a value that is wrong nearly everywhere.
func anything(t *rapid.T) string {
	return pick(t, `null`, `true`, `false`, `0`, `1`, `-1`, `2.5`, `1e999`, `""`, `"true"`, `"7"`, `"text"`, `"\ud800"`,
		`[]`, `{}`, `[1]`, `["a"]`, `[null]`, `[[]]`, `{"a":1}`, `{"$id":"x"}`, `{"$anchor":"1"}`)
}

// object has each of the members now and then, and anything in the place of a few. A member is a name and its choices.
func object(t *rapid.T, oneIn uint64, members ...[]string) []string {
	var written []string
	for _, member := range members {
		if !sometimes(t, oneIn) {
			continue
		}
		value := pick(t, member[1:]...)
		if sometimes(t, 12) {
			value = anything(t)
		}
		written = append(written, fmt.Sprintf("%q:%s", member[0], value))
	}
	return written
}

func braces(members []string) string { return "{" + strings.Join(members, ",") + "}" }

// Pattern joins pieces of regular expressions from several dialects.
func Pattern(t *rapid.T) string {
	pieces := rapid.SampledFrom(strings.Fields(`a z 0 9 - _ . ^ $ | * + ? ( ) [ ] [^ { } , é 😀 (?: (?= (?<! (?<n> (?P<m> (?i)
		{2} {2,} {3,1} {,2} \ \d \w \s \b \B \- \: \_ \/ \. \A \Z \1 \2 \0 \k<n> \p{L} \p{Han} \p{Script=Greek} \pL \cA \c1
		\x41 \x4 \x{41} \u0041 \ud83d \ude00 \u{1F600} \u{110000} \n \e \Q [:alpha:] [a-z] [\w-.] [z-a] (a) (?:a|b)`))
	return strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "pattern"), "")
}

func schema(t *rapid.T, depth int) string {
	if sometimes(t, 10) {
		return pick(t, `true`, `false`, `"string"`, `"int"`, `[]`, `null`, `{}`, anything(t))
	}
	types := []string{"type", `"string"`, `"integer"`, `"array"`, `"object"`, `["string","null"]`, `"int"`, `["Float","number"]`, `"any"`}
	return braces(append(object(t, 2, types), keywords(t, depth)...))
}

func keywords(t *rapid.T, depth int) []string {
	members := object(t, 30,
		[]string{"required", `["a"]`, `["b","a","b"]`, `["$filter"]`, `true`},
		[]string{"enum", `["a",1]`, `[]`}, []string{"const", `1`}, []string{"default", `null`}, []string{"examples", `[1]`},
		[]string{"minimum", `0`, `"1"`}, []string{"exclusiveMinimum", `true`, `1`}, []string{"multipleOf", `2`, `0`},
		[]string{"maxLength", `5`, `"5"`}, []string{"uniqueItems", `true`}, []string{"nullable", `true`, `false`},
		[]string{"format", `"date"`, `"uint8"`}, []string{"formatMinimum", `"2020-01-01"`},
		[]string{"description", `"Some words"`}, []string{"$comment", `"A remark"`}, []string{"x-vendor", `{"a":1}`},
		[]string{"id", `"old"`}, []string{"$id", `"https://example.test/one"`, `"#one"`}, []string{"$anchor", `"one"`, `"1"`},
		[]string{"$async", `true`}, []string{"dependencies", `{"a":["b"]}`}, []string{"dependentRequired", `{"a":["b"]}`},
		[]string{"$schema", `"http://json-schema.org/draft-07/schema#"`, `"http://json-schema.org/draft-04/schema#"`},
	)
	members = append(members, object(t, 8,
		[]string{"pattern", fmt.Sprintf("%q", Pattern(t))},
		[]string{
			"$ref", `"#"`, `"#/$defs/a"`, `"#/$defs/b"`, `"#/definitions/a"`, `"#/properties/a"`, `"#/properties"`, `"#/anyOf/0"`,
			`"#/properties/$filter"`, `"#/$defs/a%20b"`, `"#/$defs/%"`, `"#/x-vendor"`, `"#one"`, `"https://example.test/one"`,
		})...)
	if depth == 0 {
		return members
	}
	inner := func() string { return schema(t, depth-1) }
	named := func() string {
		return fmt.Sprintf(`{"a":%s,%q:%s}`, inner(), pick(t, "b", "a b", "c", "d", "$filter", "type", "$id", "(", "a"), inner())
	}
	for _, keyword := range []string{"properties", "$defs", "definitions", "patternProperties"} {
		if keyword == "properties" && !sometimes(t, 3) || sometimes(t, 8) {
			members = append(members, object(t, 1, []string{keyword, named()})...)
		}
	}
	for _, keyword := range []string{"items", "additionalProperties", "not", "if", "then", "anyOf", "oneOf", "allOf"} {
		if !sometimes(t, 12) {
			continue
		}
		value := inner()
		if strings.HasSuffix(keyword, "Of") || keyword == "items" && sometimes(t, 2) {
			value = "[" + value + "," + inner() + "]"
		}
		members = append(members, object(t, 1, []string{keyword, value})...)
	}
	return members
}

func rootSchema(t *rapid.T) string {
	if sometimes(t, 12) {
		return schema(t, 1)
	}
	return braces(append([]string{`"type":"object"`}, keywords(t, rapid.IntRange(0, 2).Draw(t, "depth"))...))
}

func entry(t *rapid.T, identity string, more ...[]string) string {
	icon := braces(append(object(t, 2, []string{"sizes", `["48x48"]`, `"any"`}, []string{"theme", `"dark"`, `"blue"`},
		[]string{"mimeType", `"image/png"`}), object(t, 1, []string{"src", `"data:,"`})...))
	common := [][]string{{"title", `"A title"`}, {"description", `"Some words"`}, {"_meta", `{"a":1}`}, {"icons", "[" + icon + "]", icon}}
	return braces(append([]string{identity}, object(t, 2, append(common, more...)...)...))
}

// Tool returns a tool of that name.
func Tool(t *rapid.T, name string) string {
	hints := braces(object(t, 2, []string{"title", `"A title"`}, []string{"readOnlyHint", `true`, `"true"`},
		[]string{"destructiveHint", `false`}, []string{"idempotentHint", `true`}, []string{"openWorldHint", `0`}))
	execution := braces(object(t, 1, []string{"taskSupport", `"optional"`, `"never"`}))
	return entry(t, fmt.Sprintf(`"name":%q,"inputSchema":%s`, name, rootSchema(t)),
		[]string{"outputSchema", rootSchema(t)}, []string{"annotations", hints}, []string{"execution", execution})
}

// Prompt returns a prompt of that name.
func Prompt(t *rapid.T, name string) string {
	argument := braces(append(object(t, 1, []string{"name", `"a"`}),
		object(t, 2, []string{"required", `true`, `"false"`}, []string{"description", `"Words"`}, []string{"title", `"A"`})...))
	return entry(t, fmt.Sprintf(`"name":%q`, name), []string{"arguments", "[" + argument + "]", `["a"]`})
}

// Resource returns a resource, or a template, whose member key has that address.
func Resource(t *rapid.T, key, address string) string {
	annotations := braces(object(t, 2,
		[]string{"audience", `["user"]`, `"user"`, `["robot","assistant"]`}, []string{"priority", `0.5`, `5`},
		[]string{
			"lastModified", `"2026-01-02T03:04:05Z"`, `"2026-01-02T03:04:05.5+02:00"`, `"2026-01-02 03:04:05"`,
			`"2026-01-02T3:04:05Z"`, `"2026-02-30T03:04:05Z"`,
		}))
	return entry(t, fmt.Sprintf("%q:%q", key, address), []string{"name", `"A name"`},
		[]string{"mimeType", `"text/plain"`}, []string{"size", `12`, `12.0`, `"12"`, `1e30`}, []string{"annotations", annotations})
}
