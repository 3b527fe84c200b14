package clients

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"mcptray/app/clients/configfile"
	"mcptray/auth"
	"mcptray/auth/redact"
	"mcptray/discovery"
)

const (
	// keptNamespace belongs to no home, so that what is kept there can be found after a home is lost.
	keptNamespace = "originals"
	// keyringOwner stands where a server's id would. No id begins with an underscore.
	keyringOwner = "_clients"
)

// keptEntry is all that is needed to turn a bridge back into the entry that it replaced.
type keptEntry struct {
	// Edits have paths that start inside the entry, whose key may change.
	Edits []configfile.Edit `json:"edits"`
	// Order grows with each replacement.
	Order int64 `json:"order"`
	// PassedOn names the variables that were put into the bridge's environment.
	PassedOn []string `json:"passed_on,omitempty"`

	// Home, Server and Launch say where the entry's secrets went, to find those that were replaced since.
	Home   string           `json:"home"`
	Server string           `json:"server"`
	Launch discovery.Launch `json:"launch"`
	// LastKeys has the server's secrets as they were when it was revoked.
	LastKeys map[string]string `json:"last_keys,omitempty"`

	origin   Origin
	audience Audience
	// plain is set if none of this is secret.
	plain bool
}

// replaced locates a bridge that stands for an entry. The first four fields can be read from the client's file.
type replaced struct {
	Client  string `json:"client"`
	Path    string `json:"path"`
	Project string `json:"project,omitempty"`
	Server  string `json:"server"`
	// Audience outlasts the approval, so that approving the server again does not offer it more widely.
	Audience Audience `json:"audience,omitzero"`
	// Kept is here only if it holds no secret and there was no keyring.
	Kept *keptEntry `json:"kept,omitempty"`
}

func (r replaced) keyringName() string {
	return fmt.Sprintf("%s-%.12x", r.Server, sha256.Sum256(fmt.Appendf(nil, "%q", []string{r.Client, r.Path, r.Project})))
}

func (r replaced) is(other replaced) bool {
	return r.Client == other.Client && r.Path == other.Path && r.Project == other.Project && r.Server == other.Server
}

// AudiencesOf gives the limits of each replaced entry that leads to a server.
func (m *Manager) AudiencesOf(server string) (audiences []Audience) {
	book, _ := m.files.readLedger() // the next edit reports a damaged one
	for _, record := range book.Replaced {
		if record.Server == server {
			record.Audience.Owners = append(record.Audience.Owners, record.Client)
			audiences = append(audiences, record.Audience)
		}
	}
	return audiences
}

// holdsSecret looks at the text as well as the value, since a comment may hold one.
func holdsSecret(entry fields, text string) bool {
	return len(secretsIn(map[string]any(entry), "")) > 0 || len(redact.Find(text)) > 0
}

// originalsKeeper keeps in the keyring the entries that bridges have replaced, and rebuilds them with today's keys.
type originalsKeeper struct {
	keyring  func(namespace string) Secrets
	homeID   string
	approved func() []Approved

	locator *locator
	bridges *bridges
	files   *fileKeeper
}

// saveKeeping saves a draft after the way back is stored.
func (og *originalsKeeper) saveKeeping(ctx context.Context, book *ledger, d *draft, kept []keptEntry) (backup string, err error) {
	next := *book
	var records []replaced
	for _, k := range kept {
		record := replaced{Client: d.id, Path: d.path, Project: k.origin.Project, Server: k.Server, Audience: k.audience}
		if err = og.storeKept(ctx, record, k); errors.Is(err, auth.ErrNoKeyring) && k.plain {
			record.Kept, err = &k, nil
		}
		if err != nil {
			og.forgetKept(ctx, records)
			return "", fmt.Errorf("%s is unchanged, because the copy of %q belongs in the keyring: %w", d.path, k.origin.Key, err)
		}
		records = append(records, record)
		next.Replaced = append(slices.DeleteFunc(slices.Clone(next.Replaced), record.is), record)
	}
	if backup, err = og.files.saveRecorded(d, book, next); err != nil {
		og.forgetKept(ctx, slices.DeleteFunc(records, func(r replaced) bool { return slices.ContainsFunc(book.Replaced, r.is) }))
		return "", err
	}
	og.files.maskBackups(d)
	return backup, og.forgetRemoved(ctx, book, d.putBack)
}

func (og *originalsKeeper) storeKept(ctx context.Context, record replaced, kept keptEntry) error {
	data, err := json.Marshal(kept)
	if err != nil {
		return err
	}
	return og.keyring(keptNamespace).Set(ctx, keyringOwner, record.keyringName(), string(data))
}

func (og *originalsKeeper) loadKept(ctx context.Context, record replaced) (kept keptEntry, err error) {
	if record.Kept != nil {
		return *record.Kept, nil
	}
	data, err := og.keyring(keptNamespace).Get(ctx, keyringOwner, record.keyringName())
	if err == nil {
		err = json.Unmarshal([]byte(data), &kept)
	}
	return kept, err
}

// forgetKept deletes the keyring's copies. One that stays behind is still safe there.
func (og *originalsKeeper) forgetKept(ctx context.Context, records []replaced) {
	for _, record := range records {
		if record.Kept == nil {
			_ = og.keyring(keptNamespace).Delete(ctx, keyringOwner, record.keyringName())
		}
	}
}

// KeepLastKeys copies a server's secrets beside the entries that it replaced. Call it before they are deleted, so
// that those entries can still come back with the keys that were last in use.
func (m *Manager) KeepLastKeys(server string) error {
	return m.files.locked(func(ctx context.Context, book *ledger) error {
		for _, record := range book.Replaced {
			if record.Server != server || record.Kept != nil {
				continue
			}
			kept, err := m.originals.loadKept(ctx, record)
			if err == nil {
				kept.Launch, kept.LastKeys, err = m.originals.presentKeys(ctx, kept)
			}
			if err == nil {
				err = m.originals.storeKept(ctx, record, kept)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
