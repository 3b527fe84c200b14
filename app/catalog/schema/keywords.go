package schema

import (
	"iter"
	"slices"
	"strings"
)

// A shape is what a keyword of JSON Schema takes, in any draft.
type shape int

const (
	unknownShape shape = iota
	oneSchema
	schemaList
	schemaMap
	count
	bound
	flag
	prose
	data
	// special keywords each have a rule of their own.
	special
)

func shapeOf(keyword string) shape {
	switch keyword {
	case "items", "additionalItems", "unevaluatedItems", "contains", "additionalProperties", "unevaluatedProperties",
		"propertyNames", "not", "if", "then", "else", "contentSchema":
		return oneSchema
	case "allOf", "anyOf", "oneOf", "prefixItems":
		return schemaList
	case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
		return schemaMap
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains":
		return count
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return bound
	case "uniqueItems", "readOnly", "writeOnly", "deprecated", "nullable":
		return flag
	case "title", "description", "format", "$comment", "contentMediaType", "contentEncoding", "$schema", "$dynamicRef":
		return prose
	case "default", "const":
		return data
	case "type", "required", "dependentRequired", "enum", "examples", "pattern", "$ref",
		"$id", "$anchor", "$dynamicAnchor":
		return special
	}
	return unknownShape
}

// subschemas yields the objects that stand directly under a schema where a schema belongs.
func subschemas(schema *value) iter.Seq[*value] {
	return func(yield func(*value) bool) {
		for _, keyword := range schema.fields() {
			var found []*value
			switch shapeOf(keyword.name) {
			case oneSchema, schemaList:
				found = append(slices.Clone(keyword.value.items), keyword.value)
			case schemaMap:
				for _, entry := range keyword.value.members {
					found = append(found, entry.value)
				}
			}
			for _, subschema := range found {
				if subschema.is(typeObject) && !yield(subschema) {
					return
				}
			}
		}
	}
}

// eachSchema visits the schemas within a schema, and then that one.
func eachSchema(schema *value, visit func(*value)) {
	for subschema := range subschemas(schema) {
		eachSchema(subschema, visit)
	}
	if schema.is(typeObject) {
		visit(schema)
	}
}

const anyType = "any"

// typeNamed gives JSON Schema's word for a type as programming languages name it, or "" if it knows none.
func typeNamed(name string) string {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "string", "str", "text", "char", "date", "datetime", "date-time", "uuid":
		return "string"
	case "integer", "int", "long", "short", "bigint", "uint", "int32", "int64", "uint32", "uint64", "i32", "i64", "u32", "u64":
		return "integer"
	case "number", "float", "double", "decimal", "numeric", "float32", "float64", "f32", "f64":
		return "number"
	case "boolean", "bool":
		return "boolean"
	case "array", "list", "tuple", "set":
		return "array"
	case "object", "dict", "map", "hash", "record":
		return "object"
	case "null", "none", "nil", "nonetype":
		return "null"
	case "any", "mixed", "unknown", "":
		return anyType
	}
	return ""
}

// isKnownDialect reports whether the TypeScript client can check values against a schema that has this $schema.
func isKnownDialect(uri string) bool {
	scheme, path, _ := strings.Cut(strings.TrimSuffix(uri, "#"), "://json-schema.org/")
	known := []string{"draft/2020-12/schema", "draft/2019-09/schema", "draft-07/schema", "draft-06/schema"}
	return (scheme == "http" || scheme == "https") && slices.Contains(known, path)
}

// hasType reports whether a schema names a type, alone or among others.
func hasType(schema *value, name string) bool {
	types := schema.get("type")
	return types.isText(name) || slices.ContainsFunc(types.elements(), func(t *value) bool { return t.isText(name) })
}
