package window

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"fyne.io/fyne/v2"

	"mcptray/app/control"
	"mcptray/app/system/home"
	"mcptray/discovery"
	"mcptray/tray/window/ui"
)

const largestReport = 64 << 20

// dropped takes files as reports on the Findings screen, and as descriptors anywhere else.
func (w *Window) dropped(files []fyne.URI) {
	for _, file := range files {
		if discovery.IsBundleName(file.Path()) {
			w.addBundle(file.Path())
			continue
		}
		if w.current == control.FindingsScreen {
			w.importReport(file.Path())
			continue
		}
		w.files.read(file.Path(), discovery.Load, func(content []byte) {
			act(w, control.AddServer, control.AddRequest{Text: discovery.Text(content)}, w.reviewAdded)
		})
	}
}

func (p filePicker) read(path string, load func(string) ([]byte, error), done func([]byte)) {
	background(p.w, func() ([]byte, error) { return load(path) }, func(content []byte, err error) {
		if err != nil {
			err = fmt.Errorf("cannot use %s: %w", filepath.Base(path), err)
		}
		settle(p.w, content, err, done)
	})
}

func loadReport(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > largestReport:
		return nil, fmt.Errorf("a report is an ordinary file of at most %d MiB; choose another", largestReport>>20)
	}
	return os.ReadFile(path)
}

// askPath asks for a path, which is typed or browsed for. Done gets it whole, and closes the dialog.
func (p filePicker) askPath(title, verb, suggestion string, browse func(set func(path string)), done func(d *ui.Dialog, path string)) {
	entry := ui.NewEntry("File", "")
	entry.SetText(suggestion)
	var d *ui.Dialog
	accept := func() {
		user, err := home.UserDir()
		if d.Fail(err); err == nil {
			path := home.Expand(entry.Value(), user)
			if !filepath.IsAbs(path) {
				path = filepath.Join(user, path)
			}
			done(d, path)
		}
	}
	entry.OnSubmitted = func(string) { accept() }
	d = ui.NewDialog(title, ui.Row(ui.Grow(entry), ui.NewButton("Browse…", func() { browse(entry.SetText) })),
		ui.NewButton(verb, accept).Primary())
}

func (p filePicker) chooseFile(title, verb string, chosen func(path string)) {
	p.askPath(title, verb, "", p.pickFile, func(d *ui.Dialog, path string) {
		d.Close()
		chosen(path)
	})
}

// askWhereToSave is askPath for a new file, which keeps its name in whichever folder is browsed to.
func (p filePicker) askWhereToSave(title, name string, done func(d *ui.Dialog, path string)) {
	p.askPath(title, "Save", filepath.Join("~", name), func(set func(string)) {
		p.pickFolder(func(folder string) { set(filepath.Join(folder, name)) })
	}, done)
}

// saveFile writes a new file that only the user can read. It never replaces one.
func (p filePicker) saveFile(title, name string, content []byte) {
	p.askWhereToSave(title, name, func(d *ui.Dialog, path string) {
		background(p.w, func() (string, error) { return path, writeNew(path, content) }, func(path string, err error) {
			if d.Fail(err); err == nil {
				d.Close()
				p.w.strip.say("Saved " + path)
			}
		})
	})
}

func writeNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; choose another name", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
