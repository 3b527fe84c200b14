package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"mcptray/app/control"
	"mcptray/app/setup"
	"mcptray/app/system/atomicfile"
)

// setups answers the calls that move a whole set-up between computers.
type setups struct{ *parts }

func (u setups) route(mux *control.Mux) {
	control.Handle(mux, control.ExportSetup, u.export)
	control.Handle(mux, control.ReviewSetup, u.review)
	control.Handle(mux, control.ApplySetup, u.apply)
}

// setupFileAt takes a folder for the file of the usual name in it.
func setupFileAt(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() || path != "" && os.IsPathSeparator(path[len(path)-1]) {
		return filepath.Join(path, "mcptray.json")
	}
	return path
}

func loadSetup(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > setup.MaxSize:
		return nil, fmt.Errorf("%s is not an ordinary file of at most %d MiB; give another", path, setup.MaxSize>>20)
	}
	return os.ReadFile(path)
}

func (u setups) export(_ context.Context, path string) (exported control.ExportedSetup, err error) {
	u.watcher.Rescan()
	file, home := setup.New(), setup.NewHome(u.home.User)
	for _, s := range u.book.All() {
		switch {
		case s.Approval != nil && s.Offer != nil:
			exported.Notes = append(exported.Notes, file.Add(s, home)...)
			if s.Changed() {
				exported.Notes = append(exported.Notes, s.ID+": it is exported as you approved it, without the change that waits.")
			}
		case s.Offer.Usable() && s.Refusal == "":
			exported.Notes = append(exported.Notes, s.ID+": it is not approved, so it is left out.")
		}
	}
	for _, profile := range u.profiles.All() {
		file.AddProfile(profile)
	}
	exported.Servers, exported.Profiles = len(file.Servers), len(file.Profiles)
	text, err := file.Encode()
	if err != nil || path == "" {
		exported.Text = string(text)
		return exported, err
	}
	exported.Path = setupFileAt(path)
	return exported, u.save(exported.Path, text)
}

// save replaces only an earlier set-up, or an empty file.
func (u setups) save(path string, text []byte) error {
	folder, _ := os.Stat(filepath.Dir(path)) // one that is not there yet is no other
	if descriptors, err := os.Stat(u.home.Descriptors); err == nil && os.SameFile(folder, descriptors) {
		return fmt.Errorf("in %s a set-up would be taken for a server's file; choose another folder", u.home.Descriptors)
	}
	earlier, err := loadSetup(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := setup.Decode(earlier); len(earlier) > 0 && errors.Is(err, setup.ErrNoSetup) {
		return fmt.Errorf("%s is there already and is no set-up, so it was left alone; choose another name", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, text, 0o600)
}
