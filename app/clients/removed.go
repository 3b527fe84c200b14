package clients

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"mcptray/app/clients/configfile"
)

// original is an entry that release 0.1.0 took out of a client's file, leaving its server on the merged entry.
type original struct {
	Origin
	Path string `json:"path"`
	// Edit is here if it holds no secret, and otherwise in the keyring of Home under SecretName.
	Edit       *configfile.Edit `json:"edit,omitempty"`
	SecretName string           `json:"secret_name,omitempty"`
	Home       string           `json:"home,omitempty"`
}

func (book *ledger) removedFrom(s site) []original {
	elsewhere := func(o original) bool { return o.Client != s.id || o.Path != s.path }
	return slices.DeleteFunc(slices.Clone(book.Originals), elsewhere)
}

// NoteHome writes down which keyring has the entries that release 0.1.0 removed. That release kept its name only in
// the database, so they were lost with it.
func (m *Manager) NoteHome() error {
	unnoted := func(o original) bool { return o.SecretName != "" && o.Home == "" }
	if book, err := m.files.readLedger(); err != nil || !slices.ContainsFunc(book.Originals, unnoted) {
		return err
	}
	return m.files.locked(func(_ context.Context, book *ledger) error {
		for i, o := range book.Originals {
			if unnoted(o) {
				book.Originals[i].Home = m.originals.homeID
			}
		}
		return m.files.writeLedger(book)
	})
}

func (og *originalsKeeper) unseal(ctx context.Context, o original) (edit configfile.Edit, err error) {
	if o.Edit != nil {
		return *o.Edit, nil
	}
	data, err := og.keyring(cmp.Or(o.Home, og.homeID)).Get(ctx, keyringOwner, o.SecretName)
	if err == nil {
		err = json.Unmarshal([]byte(data), &edit)
	}
	if err != nil {
		err = fmt.Errorf("cannot read the copy of %q, which was taken out of %s: %w", o.Key, o.Path, err)
	}
	return edit, err
}

// removedEntries reads a client's removed entries as if they were still in its files.
func (og *originalsKeeper) removedEntries(ctx context.Context, main *draft) (entries []entry, err error) {
	book, err := og.files.readLedger()
	drafts, _ := og.locator.drafts(main) // the search reports a file that cannot be read
	for _, d := range drafts {
		for _, o := range book.removedFrom(d.site) {
			e, taken := d.entryAt(o.Origin)
			if taken {
				continue
			}
			edit, unsealErr := og.unseal(ctx, o)
			if err = errors.Join(err, unsealErr); unsealErr == nil {
				e.fields, e.Removed = object(edit.Earlier()), true
				entries = append(entries, e)
			}
		}
	}
	return entries, err
}

// putBackRemoved gives a draft those of the entries that were removed, so that they can be replaced in place.
func (og *originalsKeeper) putBackRemoved(ctx context.Context, book *ledger, d *draft, group []replacing) error {
	for _, o := range slices.Backward(book.removedFrom(d.site)) {
		removed := o.Origin
		if removed.Removed = true; !slices.ContainsFunc(group, func(r replacing) bool { return r.Origin == removed }) {
			continue
		}
		file, err := og.withRemoved(ctx, d, o)
		if err != nil {
			return err
		}
		d.file, d.putBack = file, append(d.putBack, o)
	}
	return nil
}

func (og *originalsKeeper) withRemoved(ctx context.Context, d *draft, o original) (*configfile.File, error) {
	edit, err := og.unseal(ctx, o)
	if err != nil {
		return nil, err
	}
	now, found := d.file.Get(edit.Path)
	switch {
	case found && reflect.DeepEqual(now, edit.Earlier()):
		return d.file, nil
	case found:
		return nil, fmt.Errorf("%s has another entry named %q now; rename that one to get the original back", o.Path, o.Key)
	}
	file, _, err := d.file.Undo(edit)
	if err != nil {
		return nil, d.refuse(err)
	}
	return file, nil
}

func (og *originalsKeeper) restoreRemoved(ctx context.Context, d *draft, removed []original) (failures []error) {
	for _, o := range slices.Backward(removed) {
		file, err := og.withRemoved(ctx, d, o)
		if err == nil && file != d.file {
			if file, err = og.withKeysOfTwin(ctx, d, file, o.Origin); err == nil {
				path := d.entryPath(o.Project, o.Key)
				d.file, d.hunks = file, append(d.hunks, hunk{line: file.Line(file.Offset(path)), added: file.Text(path)})
			}
		}
		if failures = append(failures, err); err == nil {
			d.putBack = append(d.putBack, o)
		}
	}
	return failures
}

// withKeysOfTwin finds a removed entry's server by its name and launch, since no id was recorded.
func (og *originalsKeeper) withKeysOfTwin(
	ctx context.Context, d *draft, file *configfile.File, origin Origin,
) (*configfile.File, error) {
	path := d.entryPath(origin.Project, origin.Key)
	value, _ := file.Get(path)
	origin.Removed = true
	// An entry that could not be imported today has no twin, and comes back as it was.
	c, _ := og.locator.readCandidate(d.client, entry{Origin: origin, fields: object(value), inputs: d.inputs()}, nil)
	twins, err := og.findTwins(ctx, []Candidate{c}, nil)
	if err != nil || len(twins) == 0 || !twins[0].Imported {
		return file, err
	}
	launch, keys, err := og.presentKeys(ctx, keptEntry{Server: twins[0].ID, Launch: c.Launch})
	if err != nil {
		return nil, err
	}
	return og.withKeys(d, file, path, launch, keys)
}

// forgetRemoved drops the records of entries that are back in their files.
func (og *originalsKeeper) forgetRemoved(ctx context.Context, book *ledger, back []original) error {
	if len(back) == 0 {
		return nil
	}
	book.Originals = slices.DeleteFunc(book.Originals, func(o original) bool { return slices.Contains(back, o) })
	if err := og.files.writeLedger(book); err != nil {
		return err
	}
	for _, o := range back {
		if o.SecretName != "" {
			// A copy that stays behind is still safe in the keyring.
			_ = og.keyring(cmp.Or(o.Home, og.homeID)).Delete(ctx, keyringOwner, o.SecretName)
		}
	}
	return nil
}
