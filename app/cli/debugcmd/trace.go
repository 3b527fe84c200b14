package debugcmd

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/control"
)

func Trace(run *command.Run) *cobra.Command {
	cmd := run.ServerCommand("trace ID [on|off]", "Record or print the messages to and from a server", func(args []string) error {
		if len(args) > 1 {
			return switchTrace(run, args[0], args[1])
		}
		trace, err := command.Call(run, control.GetTrace, args[0])
		if err != nil {
			return err
		}
		trace.Messages = terminal.OrEmpty(trace.Messages)
		return run.Out.Report(trace, func() { sayTrace(run.Out, args[0], trace) })
	})
	cmd.Long = `Record or print the messages to and from a server. They hold the arguments and results of calls,
with secrets masked. The latest are kept in memory only, until the trace is switched off or mcptray quits.`
	return cmd
}

func switchTrace(run *command.Run, id, word string) error {
	if err := command.CheckOneOf(word, []string{"on", "off"}); err != nil {
		return err
	}
	if _, err := command.Call(run, control.SwitchTrace, control.TraceSwitch{ID: id, On: word == "on"}); err != nil {
		return err
	}
	return run.Out.Done(words.Either(word == "on", "Tracing %s; `mcptray trace %[1]s` prints its messages.", "The trace of %s is off, and forgotten."), id)
}

func sayTrace(out *terminal.Printer, id string, trace control.Trace) {
	if !trace.On {
		terminal.Note("%s is not traced; `mcptray trace %[1]s on` starts that.", id)
	} else if len(trace.Messages) == 0 {
		terminal.Note("No message has gone to or come from %s since its trace began.", id)
	}
	for _, m := range trace.Messages {
		out.Say("%s %s %s", m.Time.Local().Format("15:04:05.000"), words.Either(m.Sent, "->", "<-"), m.Text)
	}
}

func sayInFlight(out *terminal.Printer, open []control.OpenCall) {
	if len(open) == 0 {
		return
	}
	t := terminal.Table{{"IN FLIGHT SINCE", "CLIENT", "SERVER", "STAGE", "SO FAR", "CALL"}}
	for _, c := range open {
		t.Row(words.When(c.Since), cmp.Or(c.Client, "-"), c.Server, c.Stage, time.Since(c.Since).Round(time.Second/10), cmp.Or(c.Tool, c.Method))
	}
	out.Table(t)
	out.Say("")
}
