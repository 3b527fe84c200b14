// Package settings owns the user's preferences. Get is quick and takes no lock; changes come one at a time.
package settings

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mcptray/app/control"
	"mcptray/app/store"
	"mcptray/app/system/autostart"
	"mcptray/auth"
	"mcptray/auth/origin"
	"mcptray/auth/redact"
)

// The language model's key is kept under an id that no server can have.
const ownID, modelKeyName = "mcptray", "model-key"

// Settings holds the preferences of one home.
type Settings struct {
	store *store.Store
	vault *auth.Vault
	login func() (autostart.Entry, error)

	changing sync.Mutex
	current  atomic.Pointer[control.Settings]
}

// Open reads what is stored. Login gives the entry that starts at login; with an error, the entry still has its id.
func Open(db *store.Store, vault *auth.Vault, login func() (autostart.Entry, error)) (*Settings, error) {
	stored, err := store.Settings.Load(db)
	s := &Settings{store: db, vault: vault, login: login}
	s.current.Store(new(control.Settings(stored)))
	return s, err
}

// Get returns what mcptray keeps itself.
func (s *Settings) Get() control.Settings { return *s.current.Load() }

// ModelKey reads the language model's key from the keyring.
func (s *Settings) ModelKey(ctx context.Context) (string, error) {
	return s.vault.Get(ctx, ownID, modelKeyName)
}

// All adds what the system keeps for us, which the user can also change there.
func (s *Settings) All() control.Settings {
	all := s.Get()
	entry, _ := s.login()
	all.Autostart, _ = autostart.Enabled(entry)
	return all
}

// Change sets the fields that are given. Pausing takes effect even if it cannot be saved; see store.Unsaved.
func (s *Settings) Change(ctx context.Context, change control.SettingsChange) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	before := s.Get()
	after := before
	assign(&after.Paused, change.Paused)
	assign(&after.Quiet, change.Quiet)
	assign(&after.NoUpdateCheck, change.NoUpdateCheck)
	assign(&after.Welcomed, change.Welcomed)
	assign(&after.Theme, change.Theme)
	assign(&after.RegistryURL, change.RegistryURL)
	assign(&after.ClientMetadataURL, change.ClientMetadataURL)
	assign(&after.ModelURL, change.ModelURL)
	assign(&after.Model, change.Model)
	if err := validate(after); err != nil {
		return err
	}
	// The old key goes before the new address is saved, and the new key comes after, so neither meets the other's address.
	var key string
	assign(&key, change.ModelKey)
	moved := before.ModelURL != "" && origin.Origin(before.ModelURL) != origin.Origin(after.ModelURL)
	var err error
	if before.HasModelKey && (moved || change.ModelKey != nil && key == "") {
		after.HasModelKey, err = false, s.vault.Delete(ctx, ownID, modelKeyName)
	}
	if key != "" && err == nil {
		after.HasModelKey, err = true, s.vault.Check(ctx)
	}
	if err != nil {
		return fmt.Errorf("the model's key was not changed: %w", err)
	}
	if change.Autostart != nil {
		entry, err := s.login()
		if err == nil || !*change.Autostart {
			err = autostart.Set(entry, *change.Autostart)
		}
		if err != nil {
			return err
		}
	}
	if err := s.store.Apply(store.Settings.Put(store.Preferences(after))); err != nil {
		if change.Paused != nil && *change.Paused {
			before.Paused = true
			s.current.Store(&before)
			return store.Unsaved{Cause: err}
		}
		return err
	}
	s.current.Store(&after)
	if key != "" {
		return s.vault.Set(ctx, ownID, modelKeyName, key)
	}
	return nil
}

func assign[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func validate(s control.Settings) error {
	if !slices.Contains([]string{"", "light", "dark"}, s.Theme) {
		return fmt.Errorf("there is no theme called %q; choose light or dark, or clear it to follow the system", s.Theme)
	}
	for name, address := range map[string]string{"registry": s.RegistryURL, "client metadata": s.ClientMetadataURL, "model": s.ModelURL} {
		u, err := url.Parse(address)
		switch {
		case address == "":
		case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
			return fmt.Errorf("the %s URL is not a web address; write it as https://HOST/PATH", name)
		case u.User != nil || redact.Text(address) != address:
			return fmt.Errorf("the %s URL holds a secret, which does not belong in the settings; leave it out", name)
		}
	}
	if s.ClientMetadataURL != "" && !strings.HasPrefix(s.ClientMetadataURL, "https://") {
		return errors.New("a client metadata document must have an https URL")
	}
	return nil
}
