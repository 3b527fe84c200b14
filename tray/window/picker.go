package window

import (
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/dialog"

	"mcptray/app/control"
	"mcptray/app/system/home"
	"mcptray/tray/window/ui"
)

// withPicker puts a button beside a field that takes a folder or a file.
func (w *Window) withPicker(entry *ui.Entry, kind control.PathKind) ui.Object {
	switch kind {
	case control.FolderPath:
		return ui.Row(ui.Grow(entry), ui.NewButton("Choose a folder…", func() { w.pickFolder(entry.SetText) }))
	case control.FilePath:
		return ui.Row(ui.Grow(entry), ui.NewButton("Choose a file…", func() { w.pickFile(entry.SetText) }))
	}
	return entry
}

// withFolderAdder puts a field of several lines under its name, beside a button that adds a folder as one more line.
func (w *Window) withFolderAdder(entry *ui.Entry) ui.Object {
	add := ui.NewButton("Add a folder…", func() {
		w.pickFolder(func(path string) {
			entry.SetText(strings.TrimPrefix(strings.TrimSuffix(entry.Text, "\n")+"\n"+path, "\n"))
		})
	})
	return ui.Column(ui.Tight, ui.Text(entry.Name()), ui.TopRow(ui.Grow(entry), add))
}

func (w *Window) pickFolder(picked func(path string)) {
	chooser := dialog.NewFolderOpen(func(folder fyne.ListableURI, err error) {
		if w.strip.fail(err); folder != nil {
			picked(filepath.Clean(folder.Path()))
		}
	}, w.frame)
	chooser.SetTitleText("Open the folder that you want")
	chooser.SetConfirmText("Choose this folder")
	w.showPicker(chooser)
}

func (w *Window) pickFile(picked func(path string)) {
	w.showPicker(dialog.NewFileOpen(func(file fyne.URIReadCloser, err error) {
		if w.strip.fail(err); file != nil {
			_ = file.Close()
			picked(filepath.Clean(file.URI().Path()))
		}
	}, w.frame))
}

func (w *Window) showPicker(chooser *dialog.FileDialog) {
	chooser.SetView(dialog.ListView)
	if r, ok := w.screens[control.ReviewScreen].(*review); ok {
		chooser.SetOnClosed(r.rearm) // its button lies over Approve, which a double click would reach
	}
	chooser.Show()
	chooser.Resize(w.frame.Canvas().Size().SubtractWidthHeight(80, 60))
}

// underHome shortens a path in the user's home folder, for reading.
func underHome(path string) string {
	user, err := home.UserDir()
	if rest, inside := strings.CutPrefix(path, user+string(filepath.Separator)); err == nil && inside {
		return filepath.Join("~", rest)
	}
	return path
}
