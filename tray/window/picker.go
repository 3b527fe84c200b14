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

// filePicker asks the user for files and folders.
type filePicker struct{ w *Window }

// withPicker puts a button beside a field that takes a folder or a file.
func (p filePicker) withPicker(entry *ui.Entry, kind control.PathKind) ui.Object {
	switch kind {
	case control.FolderPath:
		return ui.Row(ui.Grow(entry), ui.NewButton("Choose a folder…", func() { p.pickFolder(entry.SetText) }))
	case control.FilePath:
		return ui.Row(ui.Grow(entry), ui.NewButton("Choose a file…", func() { p.pickFile(entry.SetText) }))
	}
	return entry
}

// withFolderAdder puts a field of several lines under its name, beside a button that adds a folder as one more line.
func (p filePicker) withFolderAdder(entry *ui.Entry) ui.Object {
	add := ui.NewButton("Add a folder…", func() {
		p.pickFolder(func(path string) {
			entry.SetText(strings.TrimPrefix(strings.TrimSuffix(entry.Text, "\n")+"\n"+path, "\n"))
		})
	})
	return ui.Column(ui.Tight, ui.Text(entry.Name()), ui.TopRow(ui.Grow(entry), add))
}

func (p filePicker) pickFolder(picked func(path string)) {
	chooser := dialog.NewFolderOpen(func(folder fyne.ListableURI, err error) {
		if p.w.strip.fail(err); folder != nil {
			picked(filepath.Clean(folder.Path()))
		}
	}, p.w.frame)
	chooser.SetTitleText("Open the folder that you want")
	chooser.SetConfirmText("Choose this folder")
	p.showPicker(chooser)
}

func (p filePicker) pickFile(picked func(path string)) {
	p.showPicker(dialog.NewFileOpen(func(file fyne.URIReadCloser, err error) {
		if p.w.strip.fail(err); file != nil {
			_ = file.Close()
			picked(filepath.Clean(file.URI().Path()))
		}
	}, p.w.frame))
}

func (p filePicker) showPicker(chooser *dialog.FileDialog) {
	chooser.SetView(dialog.ListView)
	if r, ok := p.w.screens[control.ReviewScreen].(*review); ok {
		chooser.SetOnClosed(r.rearm) // its button lies over Approve, which a double click would reach
	}
	chooser.Show()
	chooser.Resize(p.w.frame.Canvas().Size().SubtractWidthHeight(80, 60))
}

// underHome shortens a path in the user's home folder, for reading.
func underHome(path string) string {
	user, err := home.UserDir()
	if rest, inside := strings.CutPrefix(path, user+string(filepath.Separator)); err == nil && inside {
		return filepath.Join("~", rest)
	}
	return path
}
