package window

import (
	"slices"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

const removalConsequence = "A removed server stops, and its approval, secrets and sign-ins are deleted. " +
	"Its file moves to ~/.mcp-removed, so that you can have it back."

func (a serverActions) openFileButton(id string) ui.Object {
	return ui.NewButton("Open the file", func() {
		servers := a.w.overview.value.Servers
		if i := slices.IndexFunc(servers, func(s control.Server) bool { return s.ID == id }); i >= 0 {
			a.openFile(servers[i].File)
		}
	})
}

func (a serverActions) openFile(path string) {
	background(a.w, func() (control.None, error) { return control.None{}, a.w.OpenFile(path) }, func(_ control.None, err error) {
		if err != nil {
			a.w.strip.set("No program could open "+underHome(path)+": "+err.Error(), ui.Bad)
			a.w.strip.offer("Copy path", func() { a.w.copy(path) })
		}
	})
}

func (a serverActions) remove(id string) {
	confirm("Remove the server “"+id+"”?", removalConsequence, "Remove", func() {
		work(a.w, "Removing "+id, control.RemoveServer, id, func(removal control.Removal) {
			a.w.strip.set("Removed "+id+"."+phrase(removal.KeptAt != "", " Its file is kept as "+underHome(removal.KeptAt)), ui.Good)
			if removal.KeptAt != "" && removal.Others == 0 {
				a.w.strip.offer("Put it back", func() { act(a.w, control.PutBack, removal.KeptAt, a.w.reviewAdded) })
			}
		})
	})
}

// describe asks how to start a server whose file does not say. The answer is reviewed like any other.
func (a serverActions) describe(id string) {
	text := ui.NewEntry("Its command line, its URL or a JSON snippet", "npx -y some-server").Lines(3)
	var d *ui.Dialog
	d = ui.NewDialog("How does "+id+" start?", ui.Field(text, "Its file is not changed, and you review this before anything runs."),
		ui.NewButton("Review this", func() {
			submit(a.w, d, control.Describe, control.Description{ID: id, Text: text.Text}, func(shown control.Review) { a.w.reviewChoice(shown.Choice) })
		}).Primary())
}
