package schema

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxArgumentName is the limit of Anthropic's API, which also allows only letters, digits and "_.-".
const maxArgumentName = 64

// ForModels rewrites what model APIs refuse in the input schema of a tool that [Mend] has passed. They refuse the
// whole request for it. The tool takes the same arguments under the same names as before.
func ForModels(tool []byte) []byte {
	entry, err := newParser(tool).parse()
	input := entry.get("inputSchema")
	if err != nil || !input.is(typeObject) {
		return tool
	}
	before := input.json()
	targets := referenceTargets(input)
	flattenRoot(input)
	eachSchema(input, func(schema *value) {
		updateTuple(input, schema)
		if hasType(schema, "array") { // OpenAI and Gemini want to be told of an array's items
			schema.ensure("items", newObject())
		}
	})
	describeRequired(input)
	moveOddNames(input)
	keepReferences(input, targets)
	if bytes.Equal(before, input.json()) {
		return tool
	}
	return entry.json()
}

// flattenRoot takes the combinators out of the top level, where Anthropic and OpenAI allow none. The arguments of
// every branch become the tool's own. What the branches require is told in words, and the server still enforces it.
func flattenRoot(input *value) {
	input.remove("not", "enum")
	combinators := []string{"allOf", "anyOf", "oneOf", "$ref"}
	if !slices.ContainsFunc(combinators, func(name string) bool { return input.get(name) != nil }) {
		return
	}
	f := flattening{
		finder: newResolver(input), seen: map[*value]bool{},
		choices: map[string][]*value{}, listed: map[[2]string]bool{},
	}
	required := f.gather(input, 0)
	properties := newObject()
	for _, name := range f.names {
		schema := f.choices[name][0]
		if len(f.choices[name]) > 1 {
			schema = newObject(member{"anyOf", newArray(f.choices[name]...)})
		}
		properties.members = append(properties.members, member{name, schema})
	}
	input.remove(combinators...)
	input.set("properties", properties)
	if len(required) > 0 {
		input.set("required", distinct(required))
	}
	if len(f.advice) > 0 {
		description := input.ensure("description", newString(""))
		description.text = strings.TrimSpace(description.text + " " + strings.Join(f.advice, " "))
	}
}

// A flattening collects the arguments from all the branches of a schema.
type flattening struct {
	finder *resolver
	seen   map[*value]bool

	names   []string
	choices map[string][]*value
	// listed holds each name with the text of a schema that is among its choices.
	listed map[[2]string]bool
	advice []string
}

// gather returns the names that a schema requires, whichever of its branches applies.
func (f *flattening) gather(schema *value, depth int) (required []*value) {
	if !schema.is(typeObject) || f.seen[schema] || depth > maxDepth {
		return nil
	}
	f.seen[schema] = true
	for _, property := range schema.get("properties").fields() {
		f.offer(property)
	}
	required = slices.Clone(schema.get("required").elements())
	if reference := schema.get("$ref"); reference != nil {
		required = append(required, f.gather(f.finder.follow(reference.text), depth+1)...)
	}
	for _, part := range schema.get("allOf").elements() {
		required = append(required, f.gather(part, depth+1)...)
	}
	required = append(required, f.gatherAlternatives(schema.get("anyOf").elements(), "at least one", depth)...)
	return append(required, f.gatherAlternatives(schema.get("oneOf").elements(), "exactly one", depth)...)
}

func (f *flattening) gatherAlternatives(branches []*value, howMany string, depth int) (common []*value) {
	var sets []string
	for i, branch := range branches {
		required := distinct(f.gather(branch, depth+1))
		sets = append(sets, string(required.json()))
		if i == 0 {
			common = required.items
		}
		names := required.names()
		common = slices.DeleteFunc(common, func(name *value) bool { return !names[name.text] })
	}
	if sets = slices.Compact(sets); len(sets) > 1 && !slices.Contains(sets, "[]") {
		f.advice = append(f.advice, "Give "+howMany+" of these sets of arguments: "+strings.Join(sets, ", ")+".")
	}
	return common
}

func (f *flattening) offer(property member) {
	schema := property.value
	if schema.is(typeBoolean) {
		schema = spelledOut(schema)
	}
	key := [2]string{property.name, string(schema.json())}
	if f.listed[key] {
		return
	}
	if f.choices[property.name] == nil {
		f.names = append(f.names, property.name)
	}
	f.listed[key] = true
	f.choices[property.name] = append(f.choices[property.name], schema)
}

// updateTuple writes a tuple as draft 2020-12 does, the only draft that Anthropic accepts.
func updateTuple(input, schema *value) {
	tuple := schema.get("items")
	if !tuple.is(typeArray) {
		return
	}
	schema.set("prefixItems", tuple)
	schema.set("items", newObject())
	if rest := schema.get("additionalItems"); rest.is(typeObject) {
		schema.set("items", rest)
	} else if rest != nil && !rest.isTrue() {
		schema.ensure("maxItems", &value{kind: typeNumber, text: strconv.Itoa(len(tuple.items))})
	}
	schema.remove("additionalItems")
	if dialect := input.get("$schema"); dialect != nil {
		dialect.text = "https://json-schema.org/draft/2020-12/schema"
	}
}

// describeRequired lists each required argument among the properties, as Gemini demands.
func describeRequired(input *value) {
	described := input.get("properties").names()
	for _, name := range input.get("required").elements() {
		if !described[name.text] && isPlainName(name.text) {
			properties := input.ensure("properties", newObject())
			properties.members = append(properties.members, member{name.text, newObject()})
		}
	}
}

func isPlainName(name string) bool {
	return name != "" && len(name) <= maxArgumentName && isIdentifier("_"+name, ".-")
}

// moveOddNames describes an argument such as "$filter" or "ids[]" by a pattern that matches only its name.
func moveOddNames(input *value) {
	properties := input.get("properties")
	if properties == nil {
		return
	}
	properties.members = slices.DeleteFunc(properties.members, func(property member) bool {
		if isPlainName(property.name) {
			return false
		}
		patterns := input.ensure("patternProperties", newObject())
		patterns.members = append(patterns.members, member{"^(?:" + regexp.QuoteMeta(property.name) + ")$", property.value})
		return true
	})
}

// referenceTargets maps each schema that has a JSON pointer to its target.
func referenceTargets(input *value) map[*value]*value {
	finder, targets := newResolver(input), map[*value]*value{}
	eachSchema(input, func(schema *value) {
		if reference := schema.get("$ref"); reference != nil {
			targets[schema] = finder.follow(reference.text)
		}
	})
	return targets
}

// keepReferences points each reference to where its target has moved, and removes it if that is gone.
func keepReferences(input *value, targets map[*value]*value) {
	finder := newResolver(input)
	var pointers map[*value]string
	eachSchema(input, func(schema *value) {
		reference, target := schema.get("$ref"), targets[schema]
		if reference == nil || target == nil || finder.follow(reference.text) == target {
			return
		}
		if pointers == nil {
			pointers = map[*value]string{}
			locate(input, "#", pointers)
		}
		if reference.text = pointers[target]; reference.text == "" {
			schema.remove("$ref")
		}
	})
}

func locate(v *value, pointer string, pointers map[*value]string) {
	pointers[v] = pointer
	for _, m := range v.members {
		locate(m.value, extend(pointer, m.name), pointers)
	}
	for i, item := range v.items {
		locate(item, extend(pointer, strconv.Itoa(i)), pointers)
	}
}
