package window

import (
	"cmp"
	"fmt"
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/tray/window/ui"
)

func (s *servers) renderTrace(id string) {
	if s.trace.ask(id); s.trace.pending(s.inTab) {
		return
	}
	on, messages := s.trace.value.On, s.trace.value.Messages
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
		copyAll := ui.NewButton("Copy all", func() { s.w.copy(strings.Join(each(s.trace.value.Messages, traceLine), "\n")) })
		shown := ui.Object(s.messages)
		if len(messages) == 0 {
			shown = ui.Empty("No message yet", "They appear here when a client uses the server.")
		}
		return ui.Pad(10, 10, ui.Column(ui.Gap, ui.Grow(shown),
			ui.Row(ui.Grow(ui.Hint("Recording in memory; the newest is first.")), copyAll, ui.NewButton("Stop and forget", turn))))
	}, traceTab, id, on, served, len(messages) == 0)
	s.messages.SetSource(len(messages), func(i int) ui.Item { return messageItem(messages[len(messages)-1-i]) })
}

func traceLine(m control.TraceMessage) string { return messageTitle(m) + " " + plain.Text(m.Text) }

func messageTitle(m control.TraceMessage) string {
	return dotted(m.Time.Local().Format("15:04:05.000"), cmp.Or(phrase(m.Sent, "To the server"), "From the server"))
}

func messageKey(m control.TraceMessage) string {
	return fmt.Sprint(m.Time.UnixNano(), m.Sent, len(m.Text))
}

func messageItem(m control.TraceMessage) ui.Item {
	const alwaysThere = `{"jsonrpc":"2.0",`
	return ui.Item{Key: messageKey(m), Title: messageTitle(m), Detail: plain.Short(strings.TrimPrefix(m.Text, alwaysThere), 200)}
}

func (s *servers) openMessage(key string) {
	for _, m := range s.trace.value.Messages {
		if messageKey(m) == key {
			ui.NewDialog(messageTitle(m), ui.Column(ui.Gap, ui.Card(codeView(plain.JSON([]byte(m.Text)))), ui.Flow(s.w.copyButton("Copy", m.Text))))
			return
		}
	}
}
