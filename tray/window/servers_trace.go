package window

import (
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/tray/window/ui"
)

func (s *servers) renderTrace(id string) {
	if s.trace.ask(id); s.trace.pending(s.inTab) {
		return
	}
	on := s.trace.value.On
	turn := func() { act(s.w, control.SwitchTrace, control.TraceSwitch{ID: id, On: !on}, nil) }
	server := s.detail.value
	served := server.Approved && !server.Off && server.State != control.Changed && server.State != control.Unreadable
	s.inTab.Show(func() ui.Object {
		if !served {
			return ui.Empty("No messages", "They can be recorded once the server is approved and switched on.")
		} else if !on {
			return ui.Empty("Not recording", "Record every message to and from this server, arguments and results too. "+
				"Secrets are masked, and nothing is written to disk.", ui.NewButton("Start recording", turn).Primary())
		}
		copyAll := ui.NewButton("Copy", func() { s.w.copy(plain.Text(strings.Join(s.messages.Lines(), "\n"))) })
		return ui.Pad(margin, 12, ui.Column(ui.Gap, ui.Grow(s.messages),
			ui.Row(ui.Grow(ui.Hint("Recording, in memory only.")), copyAll, ui.NewButton("Stop and forget", turn))))
	}, traceTab, id, on, served)
	s.messages.SetLines(each(s.trace.value.Messages, func(m control.TraceMessage) string {
		return m.Time.Local().Format("15:04:05.000") + phrase(m.Sent, " sent ") + phrase(!m.Sent, " got  ") + m.Text
	}))
}
