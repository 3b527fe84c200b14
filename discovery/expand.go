package discovery

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"mcptray/discovery/variable"
)

// MissingError lists the required values that Expand could not get.
type MissingError struct {
	References []Reference
}

func (e *MissingError) Error() string {
	names := make([]string, len(e.References))
	for i, reference := range e.References {
		names[i] = cmp.Or(reference.Name, reference.String())
		if reference.Kind == EnvReference {
			names[i] = "the environment variable " + reference.Name
		}
	}
	return "no value for " + strings.Join(names, ", ")
}

// Expand returns the launch with each reference replaced by its value, and no
// Inputs. Values come from lookup alone, never from Input.Value, and are not
// expanded again. A variable, header, query parameter or flag whose optional
// input is empty is left out. Missing required values give a *MissingError.
func (l Launch) Expand(lookup func(Reference) (value string, ok bool)) (Launch, error) {
	e := expander{lookup: lookup, optional: map[string]bool{}, known: map[Reference]answer{}}
	for _, input := range l.Inputs {
		e.optional[input.Name] = input.Optional
	}
	e.takeBundleSettings(l)
	dropped := map[slot]bool{}
	out := l.rewrite(func(at slot, template string) string {
		if at.kind == urlSlot {
			template = e.withoutEmptyParameters(template)
		}
		value, empty := e.expand(at, at.withHome(template))
		// A variable that is only passed on stays unset, as some programs tell that from an empty one.
		unset := at.kind == envSlot && template == "${env:"+at.name+":-}" && !e.known[Reference{EnvReference, at.name}].ok
		dropped[at] = empty || unset
		return value
	})
	if len(e.missing) > 0 {
		return Launch{}, &MissingError{e.missing}
	}
	if e.err != nil {
		return Launch{}, e.err
	}
	maps.DeleteFunc(out.Env, func(name, _ string) bool { return dropped[slot{kind: envSlot, name: name}] })
	maps.DeleteFunc(out.Headers, func(name, _ string) bool { return dropped[slot{kind: headerSlot, name: name}] })
	var kept []string
	for i, argument := range out.Args {
		flagOfDropped := dropped[slot{kind: argumentSlot, index: i + 1}] && flagBefore(l.Args, i+1) != ""
		if !dropped[slot{kind: argumentSlot, index: i}] && !flagOfDropped {
			kept = append(kept, e.arguments(l.Args[i], argument)...)
		}
	}
	out.Args, out.Inputs = kept, nil
	return out, out.Validate()
}

// flagBefore gives the flag whose value args[i] seems to be, or "".
func flagBefore(args []string, i int) string {
	if i == 0 || strings.HasPrefix(args[i], "-") {
		return ""
	}
	if flag := args[i-1]; strings.HasPrefix(flag, "-") && flag != "--" && flag != "-y" && !strings.Contains(flag, "=") {
		return flag
	}
	return ""
}

type expander struct {
	lookup   func(Reference) (string, bool)
	optional map[string]bool
	known    map[Reference]answer
	// lists has the items of each of a bundle's settings, by the text of its reference.
	lists   map[string][]string
	missing []Reference
	err     error
}

type answer struct {
	value string
	ok    bool
}

// resolve asks once for each reference, since a keyring is slow.
func (e *expander) resolve(v variable.Variable) (value string, leftEmpty bool) {
	reference := referenceOf(v)
	got, asked := e.known[reference]
	if !asked {
		got.value, got.ok = e.lookup(reference)
		e.known[reference] = got
	}
	switch {
	case got.ok && got.value != "":
		return got.value, false
	case v.HasDefault:
		return v.Default, false
	case reference.isInput() && e.optional[v.Name]:
		return "", true
	case got.ok && reference.Kind == EnvReference: // It is set, to nothing.
	case !slices.Contains(e.missing, reference):
		e.missing = append(e.missing, reference)
	}
	return "", false
}

func (e *expander) expand(at slot, template string) (expanded string, leftEmpty bool) {
	found := findReferences(template)
	blanked := blank(template, found)
	expanded = variable.Replace(template, found, func(v variable.Variable) string {
		value, empty := e.resolve(v)
		leftEmpty = leftEmpty || empty
		value, fault := escapeFor(at, urlPartAt(blanked, v.Start, at.kind == urlSlot), referenceOf(v).Kind, value)
		if fault != "" && e.err == nil {
			e.err = fmt.Errorf("the value of %s cannot go into the %s: %s", referenceOf(v), at, fault)
		}
		return value
	})
	return expanded, leftEmpty
}

func (e *expander) withoutEmptyParameters(template string) string {
	start := strings.IndexByte(blankReferences(template), '?')
	if start < 0 {
		return template
	}
	parameters := slices.DeleteFunc(strings.Split(template[start+1:], "&"), func(parameter string) bool {
		return slices.ContainsFunc(findReferences(parameter), func(found variable.Variable) bool {
			_, empty := e.resolve(found)
			return empty
		})
	})
	if len(parameters) == 0 {
		return template[:start]
	}
	return template[:start+1] + strings.Join(parameters, "&")
}

const secretInOrigin = "a secret may not choose the host; write the host out, or use ${input:NAME} for it"

// escapeFor escapes a value for its place, or says why it cannot stand there.
func escapeFor(at slot, part urlPart, kind ReferenceKind, value string) (escaped, fault string) {
	switch {
	case at.kind == headerSlot && strings.ContainsAny(value, "\r\n"):
		return "", "it holds a line break; set it again as one line"
	case part == inUser || part == inQuery:
		return strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), ""
	case at.kind != urlSlot:
		return value, ""
	case part == inPath && kind == KeyringReference:
		return url.PathEscape(value), ""
	case part == inPath:
		return (&url.URL{Path: value}).EscapedPath(), ""
	case kind == KeyringReference:
		return "", secretInOrigin
	case part == inHost && strings.ContainsAny(value, "/\\?#@ \t\r\n"):
		return "", "it must be only a host name or port"
	}
	return value, ""
}

type urlPart int

const (
	outsideURL urlPart = iota
	inUser
	inHost
	inPath
	inQuery
)

// urlPartAt says which part of a URL in s the offset falls into. If all of s
// is an address, it needs no scheme, which may come from a reference.
func urlPartAt(s string, offset int, isAddress bool) urlPart {
	const furthest = 1024
	before, after := s[max(0, offset-furthest):offset], s[offset:min(len(s), offset+furthest)]
	if !isAddress {
		before = before[strings.LastIndexAny(before, " \t\n\"'")+1:]
	}
	_, address, hasScheme := strings.Cut(before, "://")
	if !hasScheme {
		if !isAddress {
			return outsideURL
		}
		address = before
	}
	switch end := strings.IndexAny(after, "@/?# "); {
	case strings.ContainsAny(address, "?#"):
		return inQuery
	case strings.Contains(address, "/"):
		return inPath
	case !hasScheme:
		return outsideURL
	case end >= 0 && after[end] == '@':
		return inUser
	}
	return inHost
}
