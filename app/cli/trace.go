package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"mcptray/app/control"
)

func (p *program) traceCommand() *cobra.Command {
	cmd := p.serverCommand("trace ID [on|off]", "Record or print the messages to and from a server", func(args []string) error {
		if len(args) > 1 {
			return p.switchTrace(args[0], args[1])
		}
		trace, err := call(p, control.GetTrace, args[0])
		if err != nil {
			return err
		}
		trace.Messages = orEmpty(trace.Messages)
		return p.report(trace, func() { p.sayTrace(args[0], trace) })
	})
	cmd.Long = `Record or print the messages to and from a server. They hold the arguments and results of calls,
with secrets masked. The latest are kept in memory only, until the trace is switched off or mcptray quits.`
	return cmd
}

func (p *program) switchTrace(id, word string) error {
	if err := checkOneOf(word, []string{"on", "off"}); err != nil {
		return err
	}
	if _, err := call(p, control.SwitchTrace, control.TraceSwitch{ID: id, On: word == "on"}); err != nil {
		return err
	}
	return p.done(either(word == "on", "Tracing %s; `mcptray trace %[1]s` prints its messages.", "The trace of %s is off, and forgotten."), id)
}

func (p *program) sayTrace(id string, trace control.Trace) {
	if !trace.On {
		note("%s is not traced; `mcptray trace %[1]s on` starts that.", id)
	} else if len(trace.Messages) == 0 {
		note("No message has gone to or come from %s since its trace began.", id)
	}
	for _, m := range trace.Messages {
		p.say("%s %s %s", m.Time.Local().Format("15:04:05.000"), either(m.Sent, "->", "<-"), m.Text)
	}
}

func (p *program) sayInFlight(open []control.OpenCall) {
	if len(open) == 0 {
		return
	}
	t := table{{"IN FLIGHT SINCE", "CLIENT", "SERVER", "STAGE", "SO FAR", "CALL"}}
	for _, c := range open {
		t.row(when(c.Since), cmp.Or(c.Client, "-"), c.Server, c.Stage, time.Since(c.Since).Round(time.Second/10), cmp.Or(c.Tool, c.Method))
	}
	p.sayTable(t)
	p.say("")
}
