package clients

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"mcptray/app/clients/configfile"
	"mcptray/discovery"
)

// InPlace is an entry that leads to one server of the gateway.
type InPlace struct {
	Origin
	Server string `json:"server"`
}

// Replacement is the outcome of replacing entries, planned or made.
type Replacement struct {
	Changes  []Change
	Replaced []InPlace
	// LeftAlone says why each of the other entries stays.
	LeftAlone []string
}

// replacing is an entry that is to become a bridge.
type replacing struct {
	entry
	server *Candidate
}

// PlanReplace returns what Replace would do, and writes nothing.
func (m *Manager) PlanReplace(servers []Candidate) (Replacement, error) {
	book, err := m.files.readLedger()
	if err != nil {
		return Replacement{}, err
	}
	return m.replace(context.Background(), book, servers, func(*draft, []keptEntry) (string, error) { return "", nil })
}

// Replace turns the servers' origins into bridges to them, under the same keys, and keeps what is taken out for
// RestoreOriginals. A client that fails holds up no other, so there may be both changes and an error.
func (m *Manager) Replace(servers []Candidate) (done Replacement, err error) {
	err = m.files.locked(func(ctx context.Context, book *ledger) error {
		done, err = m.replace(ctx, book, servers, func(d *draft, kept []keptEntry) (string, error) {
			return m.originals.saveKeeping(ctx, book, d, kept)
		})
		return err
	})
	return done, err
}

func (m *Manager) replace(
	ctx context.Context, book *ledger, servers []Candidate, save func(*draft, []keptEntry) (backup string, err error),
) (done Replacement, err error) {
	var all []replacing
	for i, server := range servers {
		for _, e := range server.entries {
			if slices.Contains(server.Origins, e.Origin) {
				all = append(all, replacing{e, &servers[i]})
			}
		}
	}
	file := func(r replacing) string { return r.Client + " " + r.File }
	done.Changes, err = perFile(all, file, func(group []replacing) (Change, error) {
		s, err := m.locator.site(group[0].Client)
		if err != nil {
			return Change{}, err
		}
		if path := group[0].File; path != "" {
			if !slices.ContainsFunc(m.locator.sites(s.client), func(s site) bool { return s.path == path }) {
				note := "This file is only read; remove its servers in the settings of " + s.name + "."
				return Change{Client: s.id, Path: path, Note: note}, nil
			}
			s = m.locator.siteAt(s.client, path)
		}
		d, kept, refusals, err := m.draftReplace(ctx, book, s, group)
		if err != nil {
			return Change{}, err
		}
		change := d.change("")
		if d.changed() {
			if change.Backup, err = save(d, kept); err != nil {
				return Change{}, err
			}
		}
		for _, k := range kept {
			done.Replaced = append(done.Replaced, InPlace{k.origin, k.Server})
		}
		done.LeftAlone = append(done.LeftAlone, refusals...)
		return change, nil
	})
	return done, err
}

func (m *Manager) draftReplace(
	ctx context.Context, book *ledger, s site, group []replacing,
) (d *draft, kept []keptEntry, refusals []string, err error) {
	if d, err = openSettled(s); err != nil {
		return nil, nil, nil, err
	}
	if err := m.originals.putBackRemoved(ctx, book, d, group); err != nil {
		return nil, nil, nil, err
	}
	// In YAML one entry may borrow from another, which can then only change after it.
	for pending := group; len(pending) > 0; {
		var blocked []replacing
		refusals = nil
		for _, r := range pending {
			if k, err := m.replaceEntry(d, r); err != nil {
				blocked, refusals = append(blocked, r), append(refusals, leftAlone(s.path, r.Key, err))
			} else {
				k.Order = time.Now().UnixNano() + int64(len(kept))
				kept = append(kept, k)
			}
		}
		if len(blocked) < len(pending) {
			pending = blocked
			continue
		}
		// What was put back for nothing must stay out, so the draft starts over without it.
		if slices.ContainsFunc(blocked, func(r replacing) bool { return r.Removed }) {
			others := slices.DeleteFunc(slices.Clone(group), func(r replacing) bool {
				return slices.ContainsFunc(blocked, func(b replacing) bool { return b.Origin == r.Origin })
			})
			d, kept, _, err = m.draftReplace(ctx, book, s, others)
		}
		break
	}
	return d, kept, refusals, err
}

// replaceEntry changes the draft only if it succeeds.
func (m *Manager) replaceEntry(d *draft, r replacing) (keptEntry, error) {
	if now, _ := d.entryAt(r.Origin); !reflect.DeepEqual(now.fields, r.fields) {
		return keptEntry{}, errors.New("it changed after it was shown; import again")
	}
	b, err := m.bridges.bridge(d.id)
	b.server = r.server.ID
	if err = cmp.Or(err, m.locator.checkUnexpanded(d.client, b.words())); err != nil {
		return keptEntry{}, err
	}
	passOn, err := m.locator.passingOn(d, r.entry)
	if err != nil {
		return keptEntry{}, err
	}
	launch := bridgeFields(d.entryShape(), r.fields, b.words())
	steps := slices.Clone(launch)
	for _, name := range names(r.fields) {
		if moves(name) && !slices.ContainsFunc(launch, func(f configfile.Field) bool { return f.Name == name }) {
			steps = append(steps, field(name, nil))
		}
	}
	if passOn.Name != "" {
		steps = append(steps, passOn)
	}
	kept := keptEntry{
		origin: r.Origin, Server: b.server, Home: m.originals.homeID, PassedOn: names(object(passOn.Value)),
		Launch: *cmp.Or(r.server.approvedLaunch, &r.server.Launch), audience: r.server.Audience,
	}
	rewrite, err := d.changeEntry(r.Origin, func(part *configfile.File, entry configfile.Path) (*configfile.File, error) {
		for _, step := range steps {
			var edit configfile.Edit
			if at := entry.Then(configfile.Step{Key: step.Name}); step.Value == nil {
				part, edit, err = part.Delete(at)
			} else {
				part, edit, err = part.Set(at, step.Value)
			}
			if err != nil {
				return nil, err
			}
			edit.Path = edit.Path[len(entry):]
			kept.Edits = append(kept.Edits, edit)
		}
		return part, nil
	})
	d.secrets = append(d.secrets, secretsOf(r.server.Launch)...)
	kept.plain = len(secretsOf(r.server.Launch)) == 0 && !holdsSecret(r.fields, rewrite.Before)
	return kept, err
}

// bridgeFields gives the fields to set so that an entry of any kind runs a command line.
func bridgeFields(s shape, entry fields, words []string) configfile.Object {
	set := s.launch(words)
	if object(entry["command"]) != nil {
		set = configfile.Object{field("command", configfile.Object{field("path", words[0]), set[1]})} // as Zed had it
	}
	local := "stdio"
	if s == openCode {
		local = "local"
	}
	for _, name := range []string{"type", "transport", "transportType"} {
		if kind := entry[name]; kind != nil && kind != "stdio" && kind != "local" {
			set = append(set, field(name, local))
		}
	}
	return set
}

// passingOn gives the field that hands the bridge the variables which the entry took from the client's environment.
// Several clients give a server only the variables that its entry names.
func (lc *locator) passingOn(d *draft, e entry) (configfile.Field, error) {
	read, err := readLaunch(e, lc.variablesOf(d.client))
	if err != nil {
		return configfile.Field{}, err
	}
	listed := texts(e.fields["env_vars"])
	var byName []any
	for _, use := range read.written.References() {
		if use.Kind == discovery.EnvReference && read.inherited[use.Name] == nil && !slices.Contains(listed, use.Name) {
			byName, listed = append(byName, use.Name), append(listed, use.Name)
		}
	}
	switch {
	case len(byName) > 0 && d.id == "codex":
		given, _ := e.fields["env_vars"].([]any)
		return field("env_vars", slices.Concat(given, byName)), nil
	case len(byName) > 0:
		return configfile.Field{}, fmt.Errorf("%s may not pass the variable %s on to mcptray", d.name, byName[0])
	case len(read.inherited) > 0:
		return field(d.entryShape().environment(), read.inherited), nil
	}
	return configfile.Field{}, nil
}

// perFile edits each group of items that share a file, and gathers the results.
func perFile[T any](items []T, file func(T) string, edit func([]T) (Change, error)) ([]Change, error) {
	var changes []Change
	var failures []error
	for len(items) > 0 {
		var group, rest []T
		for _, item := range items {
			if file(item) == file(items[0]) {
				group = append(group, item)
			} else {
				rest = append(rest, item)
			}
		}
		items = rest
		change, err := retry(func() (Change, error) { return edit(group) })
		if failures = append(failures, err); change.Diff+change.Note != "" {
			changes = append(changes, change)
		}
	}
	return changes, errors.Join(failures...)
}
