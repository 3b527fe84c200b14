package clients

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"mcptray/app/clients/configfile"
)

// PlanAdd returns what Add would do, and writes nothing.
func (m *Manager) PlanAdd(id string) (Change, error) {
	d, _, err := m.draftAdd(id)
	if err != nil {
		return Change{}, err
	}
	return d.change(m.addNote(d)), nil
}

// Add puts our entry into a client's file, or repairs the one that is there.
func (m *Manager) Add(id string) (change Change, err error) {
	err = m.files.locked(func(_ context.Context, book *ledger) error {
		change, err = retry(func() (Change, error) { return m.add(id, book) })
		return err
	})
	return change, err
}

func (m *Manager) add(id string, book *ledger) (Change, error) {
	d, record, err := m.draftAdd(id)
	if err != nil {
		return Change{}, err
	}
	next := *book
	if _, repair := d.start.Get(d.entryPath("", entryKey)); !repair || !slices.ContainsFunc(book.Connections, d.recorded) {
		next.Connections = append(slices.DeleteFunc(slices.Clone(book.Connections), d.recorded), record)
	}
	change := d.change(m.addNote(d))
	if !d.changed() {
		return change, m.files.writeLedger(&next)
	}
	change.Backup, err = m.files.saveRecorded(d, book, next)
	return change, err
}

func (m *Manager) addNote(d *draft) string {
	if !m.locator.installed(d.client) {
		return "It was not found on this machine."
	}
	switch blockage := m.locator.blockage(d); {
	case blockage != "":
		return blockage + "."
	case strings.HasPrefix(d.dir, flatpak):
		return "As a Flatpak, it may need permission to run programs outside its sandbox."
	}
	return ""
}

func (m *Manager) draftAdd(id string) (*draft, connection, error) {
	s, err := m.locator.site(id)
	if err != nil {
		return nil, connection{}, err
	}
	record := connection{Client: id, Path: s.path}
	b, err := m.bridges.bridge(id)
	if err = cmp.Or(err, m.locator.checkUnexpanded(s.client, b.words())); err != nil {
		return nil, record, err
	}
	d, err := openSettled(s)
	if err == nil {
		err = d.checkReadable()
	}
	if err != nil {
		return nil, record, err
	}
	for _, bridge := range m.bridges.inPlaceIn(d) {
		e, _ := d.entryAt(bridge.Origin)
		if err := d.fix(e, m.bridges.launchFixes(d, e.fields, b)); err != nil {
			return nil, record, err
		}
	}
	if own, found := d.own(); found {
		return d, record, m.bridges.repair(d, own, b)
	}
	edit, err := d.apply(d.file.Set(d.entryPath("", entryKey), d.entryShape().entry(b.words())))
	// Several clients refuse an empty JSON file, so one is never restored.
	if d.read == nil || d.format != configfile.JSON || !d.start.Blank() {
		record.Edit = &edit
	}
	for path := d.path; missing(path); path = filepath.Dir(path) {
		record.Made = append(record.Made, path)
	}
	return d, record, err
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist) && path != filepath.Dir(path)
}

// repair sets only the fields that are wrong, and keeps what the user or the client added to the entry.
func (bs *bridges) repair(d *draft, own fields, want bridge) error {
	if len(own.words()) == 0 {
		return d.refuse(fmt.Errorf("its entry %q runs no command, and must be renamed or removed", entryKey))
	}
	fixes := bs.launchFixes(d, own, want)
	if name := own.offSwitch(); name != "" {
		fixes = append(fixes, field(name, name != "disabled"))
	}
	return d.fix(entry{Origin: Origin{Key: entryKey}, fields: own}, fixes)
}

func (bs *bridges) launchFixes(d *draft, f fields, want bridge) configfile.Object {
	if bs.staleness(d.client, f) == "" {
		return nil
	}
	have, _ := parseBridge(f.words())
	want.server, want.extra = have.server, have.extra
	return bridgeFields(d.entryShape(), f, want.words())
}

func (d *draft) fix(e entry, fixes configfile.Object) error {
	for _, fix := range fixes {
		if reflect.DeepEqual(e.fields[fix.Name], fix.Value) {
			continue
		}
		path := d.entryPath(e.Project, e.Key).Then(configfile.Step{Key: fix.Name})
		if _, err := d.apply(d.file.Set(path, fix.Value)); err != nil {
			return err
		}
	}
	return nil
}

// PlanRemove returns what Remove would do, and writes nothing.
func (m *Manager) PlanRemove(id string) (Change, error) {
	book, err := m.files.readLedger()
	if err != nil {
		return Change{}, err
	}
	return m.remove(id, book, func(*draft, connection) (string, error) { return "", nil })
}

// Remove takes our entry out of each file that the client uses, or used when it was added.
// To get back a file's exact bytes, restore its originals first.
func (m *Manager) Remove(id string) (change Change, err error) {
	err = m.files.locked(func(_ context.Context, book *ledger) error {
		change, err = m.remove(id, book, func(d *draft, record connection) (backup string, err error) {
			if d.changed() {
				if backup, err = m.files.save(d); err != nil {
					return "", err
				}
			}
			if d.unlink {
				for _, dir := range record.Made[1:] {
					_ = os.Remove(dir) // fails, as it should, if the client has put something there
				}
			}
			if record.Path == "" {
				return backup, nil
			}
			book.Connections = slices.DeleteFunc(book.Connections, d.recorded)
			return backup, m.files.writeLedger(book)
		})
		return err
	})
	return change, err
}

// RemoveAll is Remove for each client that has our entry or was given it, also in a file that List does not look at.
// A client that fails holds up no other, so there may be both changes and an error.
func (m *Manager) RemoveAll() ([]Change, error) {
	book, err := m.files.readLedger()
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, record := range book.Connections {
		ids = append(ids, record.Client)
	}
	for _, status := range m.List() {
		if status.HasEntry() || status.State == Stale {
			ids = append(ids, status.ID)
		}
	}
	return perFile(ids, func(id string) string { return id }, func(same []string) (Change, error) { return m.Remove(same[0]) })
}

func (m *Manager) remove(id string, book *ledger, save func(*draft, connection) (backup string, err error)) (Change, error) {
	current, err := m.locator.site(id)
	if err != nil {
		return Change{}, err
	}
	total := Change{Client: id, Path: current.path}
	var failures []error
	for _, s := range m.locator.everSites(current.client, book) {
		var record connection
		if i := slices.IndexFunc(book.Connections, s.recorded); i >= 0 {
			record = book.Connections[i]
		}
		change, err := retry(func() (Change, error) {
			d, err := draftRemove(s, record)
			if err != nil {
				return Change{}, err
			}
			note := m.originalsNote(book, d)
			change := d.change(note)
			change.CanRestore = note != ""
			change.Backup, err = save(d, record)
			return change, err
		})
		switch {
		case err != nil:
			if s.path == current.path || record.Path != "" {
				failures = append(failures, err)
			}
		case total.Diff == "" && change.Diff != "":
			total = change
		default:
			total.Diff += change.Diff
		}
	}
	return total, errors.Join(failures...)
}

// siteAt is the site of a recorded file, which a variable that is no longer set may have named.
func (lc *locator) siteAt(c *client, path string) site {
	for _, s := range lc.sites(c) {
		if s.path == path {
			return s
		}
	}
	return site{client: c, path: path}
}

func draftRemove(s site, record connection) (*draft, error) {
	d, err := openSettled(s)
	if err != nil {
		return nil, err
	}
	if _, found := d.own(); !found {
		return d, nil
	}
	if record.Edit != nil {
		undone, edit, err := d.file.Undo(*record.Edit)
		// If the client has since written to a file that we made, the key stays: some clients need it.
		if err == nil && (len(record.Made) == 0 || string(undone.Bytes()) == s.header && !isLink(s.path)) {
			d.unlink = len(record.Made) > 0
			_, err = d.apply(undone, edit, nil)
			return d, err
		}
	}
	_, err = d.apply(d.file.Delete(d.entryPath("", entryKey)))
	return d, err
}

func (m *Manager) originalsNote(book *ledger, d *draft) string {
	switch {
	case len(book.removedFrom(d.site)) > 0:
		return "The servers that an import took out of it are still out, until you restore the originals."
	case len(m.bridges.inPlaceIn(d)) > 0:
		return "Its own servers still run through mcptray, until you restore the originals."
	}
	return ""
}
