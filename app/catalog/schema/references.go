package schema

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

// A resolver finds what the references within one schema point to.
type resolver struct {
	root *value
	// members spares a schema with many definitions a search for each reference.
	members map[*value]map[string]*value
}

func newResolver(root *value) *resolver {
	return &resolver{root: root, members: map[*value]map[string]*value{}}
}

func (r *resolver) child(parent *value, name string) *value {
	if index, err := strconv.Atoi(name); err == nil && strconv.Itoa(index) == name && uint(index) < uint(len(parent.items)) {
		return parent.items[index]
	}
	if r.members[parent] == nil {
		r.members[parent] = map[string]*value{}
		for _, m := range parent.members {
			r.members[parent][m.name] = m.value
		}
	}
	return r.members[parent][name]
}

// follow returns the target of a JSON pointer such as "#/$defs/Item", or nil.
func (r *resolver) follow(reference string) *value {
	steps := strings.Split(reference, "/")
	if steps[0] != "#" {
		return nil
	}
	at := r.root
	for _, step := range steps[1:] {
		name, err := url.PathUnescape(step)
		if err != nil || name == "" || strings.Contains(step, "#") {
			return nil
		}
		if at = r.child(at, strings.ReplaceAll(strings.ReplaceAll(name, "~1", "/"), "~0", "~")); at == nil {
			return nil
		}
	}
	return at
}

// maxPointer keeps a schema with long names from growing many times over as its references are corrected.
const maxPointer = 256

// extend adds a step to a JSON pointer. It returns "" for one that is too long, and for any that follows from that.
func extend(pointer, name string) string {
	if pointer == "" || len(pointer)+len(name) > maxPointer {
		return ""
	}
	escaped := url.PathEscape(strings.ReplaceAll(strings.ReplaceAll(name, "~", "~0"), "/", "~1"))
	return pointer + "/" + strings.ReplaceAll(escaped, "%24", "$")
}

// A directory lists the names that a schema gives to its parts.
type directory struct {
	anchors map[string]*value
	// definitions has a pointer for each name under a $defs or definitions at any depth, or "" if there are several.
	definitions map[string]string
	// faulty is a name that is no valid anchor, or is given twice.
	faulty string
}

func (d *directory) add(v *value, path []string) {
	if anchor := v.get("$anchor"); anchor.is(typeString) {
		if d.anchors["#"+anchor.text] != nil || !isIdentifier(anchor.text, "-.") {
			d.faulty = "#" + anchor.text
		}
		d.anchors["#"+anchor.text] = v
	}
	if last := len(path) - 1; last > 0 && (path[last-1] == "$defs" || path[last-1] == "definitions") {
		pointer := "#"
		for _, step := range path {
			pointer = extend(pointer, step)
		}
		if _, taken := d.definitions[path[last]]; taken {
			pointer = ""
		}
		d.definitions[path[last]] = pointer
	}
	for _, m := range v.members {
		d.add(m.value, append(path, m.name))
	}
	for i, item := range v.items {
		d.add(item, append(path, strconv.Itoa(i)))
	}
}

// mendReferences leaves only references that lead to a schema within this one.
func (s *schemaMender) mendReferences() error {
	if len(s.referrers) == 0 && (!s.checked || !s.root.contains(namesItself)) {
		return nil
	}
	names := directory{anchors: map[string]*value{}, definitions: map[string]string{}}
	names.add(s.root, nil)
	if s.checked && (names.faulty != "" || s.root.get("$anchor") != nil) {
		return fmt.Errorf("not every client can compile its $anchor %.60q", names.faulty)
	}
	finder, targets := newResolver(s.root), map[*value]*value{}
	for i := 0; i < len(s.referrers); i++ { // a target may bring more
		referrer := s.referrers[i]
		target, err := s.mendReference(referrer, finder, &names)
		if err != nil {
			return err
		}
		targets[referrer] = target
	}
	return s.breakCircles(targets)
}

func (s *schemaMender) mendReference(referrer *value, finder *resolver, names *directory) (target *value, err error) {
	reference := referrer.get("$ref")
	if target = names.anchors[reference.text]; s.mended[target] {
		return target, nil
	}
	target = finder.follow(reference.text)
	if steps := strings.Split(reference.text, "/"); target.is(typeObject) && len(steps) > 1 && shapeOf(steps[1]) == unknownShape {
		// It lies under a keyword that JSON Schema does not know, such as OpenAPI's "components".
		if !s.mended[target] {
			err = s.mendSchema(target)
		}
		return target, err
	}
	if s.mended[target] {
		return target, nil
	}
	// Generators that nest one model in another leave its definitions behind, or call them by another draft's name.
	name, _ := url.PathUnescape(reference.text[strings.LastIndexByte(reference.text, '/')+1:])
	if target = finder.follow(names.definitions[name]); s.mended[target] && strings.HasPrefix(reference.text, "#/") {
		s.note("the reference %.60q was corrected", reference.text)
		referrer.set("$ref", newString(names.definitions[name]))
		return target, nil
	}
	return nil, s.giveUpOn(referrer, "$ref", fmt.Sprintf("the reference %.60s leads nowhere", reference.json()))
}

// breakCircles ends the chains of references that never reach a schema, which a compiler would follow for ever.
func (s *schemaMender) breakCircles(targets map[*value]*value) error {
	reachedFrom := map[*value]*value{}
	for _, start := range s.referrers {
		at := start
		for targets[at] != nil && reachedFrom[at] == nil {
			reachedFrom[at], at = start, targets[at]
		}
		if reachedFrom[at] == start {
			if err := s.giveUpOn(at, "$ref", "a reference leads only to itself"); err != nil {
				return err
			}
		}
	}
	return nil
}
