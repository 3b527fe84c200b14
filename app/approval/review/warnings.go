package review

import (
	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/control/plain"
)

// warnings lists what the user should know of a draft, each with its remedy.
func warnings(d approval.Draft) (all []control.Caution) {
	for _, warning := range LaunchWarnings(d.Launch, d.Obstacle) {
		all = append(all, control.Caution{Text: warning.Text, Remedy: warning.Remedy, Button: control.EditLaunch})
	}
	if offer := d.Offer; plain.Text(offer.Description) != offer.Description || plain.HasHidden(offer.Name) {
		all = append(all, control.Caution{
			Text:   "The name or description holds hidden characters, which a model would read.",
			Remedy: "Delete them from the file, or reject the server.", Button: control.OpenFile,
		})
	}
	for _, part := range d.Offer.Proposals[d.Basis].Unstated {
		all = append(all, control.Caution{
			Text:   "The language model supplied this, and the file does not say it: " + part,
			Remedy: "Check it against the server's own instructions, and edit it if it is wrong.", Button: control.EditLaunch,
		})
	}
	if shared := Sharing(d.Sharing); shared != "" {
		all = append(all, control.Caution{
			Text: shared, Remedy: "To keep clients apart, set its sharing to one for each client.", Button: control.ShowSettings,
		})
	}
	return all
}

func warn(shown *control.Review, cautions ...control.Caution) {
	for _, caution := range cautions {
		caution.Text, caution.Remedy = plain.Line(caution.Text), plain.Line(caution.Remedy)
		shown.Warnings, shown.Cautions = append(shown.Warnings, caution), append(shown.Cautions, caution.Text)
	}
}
