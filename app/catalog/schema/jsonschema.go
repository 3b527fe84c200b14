package schema

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A schemaMender makes one JSON Schema valid.
type schemaMender struct {
	*mender
	root *value
	// checked is set for an output schema. Clients compile it, and refuse a result that does not match it.
	checked bool
	// mended holds each schema that has been visited, and referrers those of them that have a $ref.
	mended    map[*value]bool
	referrers []*value
}

func (m *mender) mendInput(schema *value) error {
	if schema.is(typeArray) && schema.isEmpty() {
		*schema = *newObject() // PHP and Lua write an empty object so
	}
	if !schema.is(typeObject) {
		return errors.New("it is missing, or is not an object")
	}
	if err := (&schemaMender{mender: m, root: schema}).run(); err != nil {
		return err
	}
	switch types := schema.get("type"); {
	case types.isText("object"):
	case types == nil && !namesArgumentsDirectly(schema) || hasType(schema, "object"):
		schema.set("type", newString("object"))
		m.note(`the type of its inputSchema was set to "object"`)
	default:
		return errors.New(`its type must be "object"`)
	}
	return nil
}

// namesArgumentsDirectly recognises {"city": {…}}. Calling that an object would hide its arguments from the model.
func namesArgumentsDirectly(schema *value) bool {
	return schema.get("properties") == nil && slices.ContainsFunc(schema.members, func(m member) bool {
		return shapeOf(m.name) == unknownShape && m.value.is(typeObject)
	})
}

func (m *mender) mendOutput(schema *value) error {
	if err := (&schemaMender{mender: m, root: schema, checked: true}).run(); err != nil {
		return err
	}
	if schema.contains(isHugeNumber) {
		return errors.New("it holds a number that is too large")
	}
	return nil
}

func (s *schemaMender) run() error {
	s.mended = map[*value]bool{}
	if err := s.mendSchema(s.root); err != nil {
		return err
	}
	// The TypeScript client wants objects here, though true and false are schemas too.
	for _, property := range s.root.get("properties").fields() {
		if property.value.is(typeBoolean) {
			*property.value = *spelledOut(property.value)
			s.note("the schema of %.60q was written as an object", property.name)
		}
	}
	return s.mendReferences()
}

// spelledOut returns the object that means the same as the schema true or false.
func spelledOut(schema *value) *value {
	if schema.isTrue() {
		return newObject()
	}
	return newObject(member{"not", newObject()})
}

// giveUpOn removes a constraint that no client can evaluate. The server still checks its arguments, but a client
// that checks results could be misled by what is left, so in an output schema it is an error.
func (s *schemaMender) giveUpOn(schema *value, keyword, problem string) error {
	if s.checked {
		return errors.New(problem)
	}
	schema.remove(keyword)
	s.note("%s, so it was removed", problem)
	return nil
}

func (s *schemaMender) mendSchema(schema *value) error {
	s.mended[schema] = true
	switch {
	case schema.is(typeBoolean):
		return nil
	case schema.is(typeObject):
	case schema.isEmpty():
		*schema = *newObject()
		s.note("an empty schema was written as {}")
	case schema.is(typeString) && asBoolean(schema) != nil:
		*schema = *asBoolean(schema)
		s.note("a schema was a truth value in quotes")
		return nil
	case schema.is(typeString) && typeNamed(schema.text) != "":
		*schema = *newObject(member{"type", newString(schema.text)})
		s.note("a schema was only the name of a type")
	default:
		return fmt.Errorf("%.60s is no schema", schema.json())
	}
	s.removeNulls(schema)
	s.updateDraft(schema)
	for _, keyword := range slices.Clone(schema.members) {
		if err := s.mendKeyword(schema, keyword.name, keyword.value); err != nil {
			return err
		}
	}
	if s.checked {
		return s.fitForCompiler(schema)
	}
	return nil
}

// removeNulls takes out the keywords that a serialiser wrote though they were not set.
func (s *schemaMender) removeNulls(schema *value) {
	schema.members = slices.DeleteFunc(schema.members, func(m member) bool {
		shape := shapeOf(m.name)
		unset := m.value.is(typeNull) && shape != data && shape != unknownShape
		if unset {
			s.note("%q was null, so it was removed", m.name)
		}
		return unset
	})
}

// updateDraft rewrites what drafts 3 and 4 said with a truth value.
func (s *schemaMender) updateDraft(schema *value) {
	for _, pair := range [...][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} {
		exclusive, limit := schema.get(pair[0]), schema.get(pair[1])
		if !exclusive.is(typeBoolean) {
			continue
		}
		if exclusive.isTrue() && limit != nil {
			schema.set(pair[0], limit)
			schema.remove(pair[1])
		} else {
			schema.remove(pair[0])
		}
		s.note("%q was a truth value", pair[0])
	}
	var marked []*value
	for _, property := range schema.get("properties").fields() {
		if property.value.get("required").isTrue() {
			marked = append(marked, newString(property.name))
		}
	}
	if required := schema.get("required"); len(marked) > 0 && (required.isEmpty() || !required.is(typeString)) {
		schema.set("required", newArray(append(marked, required.elements()...)...))
		s.note(`"required" was moved from a property to its object`)
	}
}

func (s *schemaMender) mendKeyword(schema *value, keyword string, given *value) error {
	switch shapeOf(keyword) {
	case oneSchema:
		if keyword == "items" && len(given.items) > 0 { // a tuple, before draft 2020-12
			return s.mendSchemas(given.items)
		}
		return s.mendSchema(given)
	case schemaList:
		return s.mendSchemaList(schema, keyword, given)
	case schemaMap:
		return s.mendSchemaMap(keyword, given)
	case count, bound:
		return s.mendLimit(schema, keyword, given)
	case flag:
		s.apply(schema, asBoolean, keyword)
	case prose:
		s.apply(schema, only(typeString), keyword)
	case special:
		return s.mendSpecial(schema, keyword, given)
	}
	return nil
}

func (s *schemaMender) mendSchemas(schemas []*value) error {
	for _, schema := range schemas {
		if err := s.mendSchema(schema); err != nil {
			return err
		}
	}
	return nil
}

func (s *schemaMender) mendSchemaList(schema *value, keyword string, list *value) error {
	switch {
	case list.isEmpty():
		return s.giveUpOn(schema, keyword, fmt.Sprintf("%q is empty", keyword))
	case list.is(typeObject):
		lone := *list
		*list = *newArray(&lone)
		s.note("%q was made a list", keyword)
	case !list.is(typeArray):
		return fmt.Errorf("%s must be a list of schemas", keyword)
	}
	return s.mendSchemas(list.items)
}

func (s *schemaMender) mendSchemaMap(keyword string, schemas *value) error {
	if !schemas.is(typeObject) {
		if !schemas.isEmpty() {
			return fmt.Errorf("%s must be an object", keyword)
		}
		*schemas = *newObject()
		s.note("an empty %q was written as {}", keyword)
	}
	for _, entry := range schemas.members {
		if keyword == "dependencies" && isListOfNames(entry.value) {
			continue
		}
		if keyword == "patternProperties" && mendPattern(entry.name) != entry.name {
			return fmt.Errorf("%.60q is no JavaScript pattern", entry.name)
		}
		if err := s.mendSchema(entry.value); err != nil {
			return fmt.Errorf("in %.60q, %w", entry.name, err)
		}
	}
	return nil
}

func (s *schemaMender) mendLimit(schema *value, keyword string, limit *value) error {
	number, amount := asNumber(limit)
	switch {
	case number == nil && !isHugeNumber(limit) && !limit.isEmpty():
		return fmt.Errorf("%s must be a number", keyword)
	case number == nil,
		keyword == "multipleOf" && amount <= 0,
		shapeOf(keyword) == count && (amount < 0 || amount != math.Trunc(amount)):
		return s.giveUpOn(schema, keyword, fmt.Sprintf("%q is out of range", keyword))
	}
	s.apply(schema, func(*value) *value { return number }, keyword)
	return nil
}

func (s *schemaMender) mendSpecial(schema *value, keyword string, given *value) error {
	switch keyword {
	case "type":
		return s.mendType(schema, given)
	case "required":
		return s.mendRequired(schema, given)
	case "dependentRequired":
		if !given.is(typeObject) || slices.ContainsFunc(given.members, func(m member) bool { return !isListOfNames(m.value) }) {
			return errors.New("dependentRequired must hold lists of names")
		}
	case "examples":
		s.apply(schema, only(typeArray), keyword)
	case "enum":
		if given.isEmpty() {
			return s.giveUpOn(schema, keyword, `"enum" is empty`)
		} else if !given.is(typeArray) {
			return errors.New("enum must be a list")
		}
	case "pattern":
		mended := mendPattern(given.text)
		if !given.is(typeString) || mended == "" && given.text != "" {
			return s.giveUpOn(schema, keyword, fmt.Sprintf("the pattern %.60s is not one of JavaScript's", given.json()))
		}
		s.apply(schema, func(*value) *value { return newString(mended) }, keyword)
	case "$id", "$anchor", "$dynamicAnchor":
		hasFragment := strings.Contains(strings.TrimSuffix(given.text, "#"), "#")
		if !given.is(typeString) || hasFragment || keyword != "$id" && !isIdentifier(given.text, "-.") {
			s.apply(schema, unusable, keyword)
		}
	case "$ref":
		s.referrers = append(s.referrers, schema)
	}
	return nil
}

func (s *schemaMender) mendType(schema, given *value) error {
	written := given.items
	if !given.is(typeArray) {
		written = []*value{given}
	}
	var names []string
	for _, name := range written {
		standard := typeNamed(name.text)
		if standard == "" || name.is(typeObject) || name.is(typeArray) {
			return fmt.Errorf("%.60s is no type", name.json())
		}
		if !slices.Contains(names, standard) {
			names = append(names, standard)
		}
	}
	if slices.EqualFunc(written, names, (*value).isText) && len(names) > 0 && !slices.Contains(names, anyType) {
		return nil
	}
	s.note("the type %.60s was corrected", given.json())
	switch {
	case len(names) == 0 || slices.Contains(names, anyType):
		schema.remove("type")
	case len(names) == 1:
		schema.set("type", newString(names[0]))
	default:
		*given = *newArray()
		for _, name := range names {
			given.items = append(given.items, newString(name))
		}
	}
	return nil
}

func (s *schemaMender) mendRequired(schema, required *value) error {
	if !isListOfNames(required) && !required.is(typeBoolean) && !required.isEmpty() {
		return errors.New("required must be a list of names")
	}
	s.apply(schema, func(list *value) *value {
		if !list.is(typeArray) {
			return nil
		}
		return distinct(list.items)
	}, "required")
	return nil
}

// distinct returns a list of strings without its repetitions.
func distinct(names []*value) *value {
	list, seen := newArray(), map[string]bool{}
	for _, name := range names {
		if !seen[name.text] {
			seen[name.text] = true
			list.items = append(list.items, name)
		}
	}
	return list
}

func isListOfNames(list *value) bool {
	return list.is(typeArray) && !slices.ContainsFunc(list.items, func(name *value) bool { return !name.is(typeString) })
}

// fitForCompiler deals with what is valid JSON Schema, yet makes Ajv throw, which the TypeScript client compiles with.
func (s *schemaMender) fitForCompiler(schema *value) error {
	// One compiler has every tool's schema, and takes two with the same $id for one.
	if schema != s.root && schema.get("$id") != nil && schema.contains(func(v *value) bool { return v.get("$ref") != nil }) {
		return errors.New("it refers to a schema under an $id of its own")
	}
	s.apply(schema, unusable, "$id", "id", "$async")
	if dialect := schema.get("$schema"); dialect != nil && !isKnownDialect(dialect.text) {
		s.apply(schema, unusable, "$schema")
	}
	if schema.get("type") == nil || hasType(schema, "null") && !schema.get("nullable").isTrue() {
		s.apply(schema, unusable, "nullable")
	}
	for _, keyword := range schema.members {
		switch keyword.name {
		case "formatMinimum", "formatMaximum", "formatExclusiveMinimum", "formatExclusiveMaximum",
			"$dynamicAnchor", "$dynamicRef":
			return fmt.Errorf("not every client can compile %q", keyword.name)
		}
		takenForID := shapeOf(keyword.name) == schemaMap && keyword.name != "properties" && keyword.value.get("$id") != nil
		if takenForID || shapeOf(keyword.name) == unknownShape && keyword.value.contains(namesItself) {
			return fmt.Errorf("%.60q holds a named schema", keyword.name)
		}
	}
	return nil
}

func namesItself(v *value) bool {
	return v.get("$id") != nil || v.get("$anchor") != nil || v.get("$dynamicAnchor") != nil
}
