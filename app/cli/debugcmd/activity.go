// Package debugcmd has the commands that show what happens, and why.
package debugcmd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/control"
	"mcptray/app/control/plain"
)

func Logs(run *command.Run) *cobra.Command {
	var keepOn bool
	cmd := run.ServerCommand("logs ID", "Print a server's stderr, log messages and exits, with secrets masked", func(args []string) error {
		log, err := command.Call(run, control.GetLog, args[0])
		switch {
		case err != nil:
			return err
		case keepOn:
			return followLog(run, args[0])
		}
		log.Lines = terminal.OrEmpty(log.Lines)
		return run.Out.Report(log, func() {
			if len(log.Lines) == 0 {
				terminal.Note("%s has written nothing since mcptray started.", args[0])
			}
			for _, line := range log.Lines {
				sayLogLine(run.Out, line)
			}
		})
	})
	cmd.Flags().BoolVarP(&keepOn, "follow", "f", false, "keep printing new lines; with --json, one object a line")
	return cmd
}

func sayLogLine(out *terminal.Printer, line control.LogLine) {
	if !out.AsJSON {
		out.Block(words.When(line.Time)+"  ", line.Text+"\n")
	} else if encoded, err := json.Marshal(line); err == nil {
		out.JSON(encoded)
	}
}

// followLog ends well at Ctrl-C, and when the gateway quits.
func followLog(run *command.Run, id string) error {
	ctx, stop := context.WithCancel(run.Ctx)
	defer stop()
	var next uint64
	err := run.Gateway.Control.Watch(ctx, control.WatchRequest{Topics: []control.Topic{control.LogsChanged}}, func(control.Event) {
		// The watch itself tells of a lost gateway, and a descriptor that is gone may come back.
		log, _ := control.GetLog.Call(ctx, run.Gateway.Control, id)
		for _, line := range log.Lines {
			if line.Number >= next {
				sayLogLine(run.Out, line)
				next = line.Number + 1
			}
		}
		if run.Out.Err() != nil {
			stop()
		}
	})
	if ctx.Err() == nil {
		return err
	}
	return run.Out.Err()
}

func Activity(run *command.Run) *cobra.Command {
	var query control.ActivityQuery
	var limit uint16
	cmd := &cobra.Command{
		Use:   "activity",
		Short: "List the calls in flight and the latest that ended, without their arguments or results",
		Args:  command.AsInUse,
		RunE: run.Action(func([]string) error {
			query.Limit = int(limit)
			activity, err := command.Call(run, control.GetActivity, query)
			if err != nil {
				return err
			}
			activity.Calls = terminal.OrEmpty(activity.Calls)
			return run.Out.Report(activity, func() { sayActivity(run.Out, activity) })
		}),
	}
	run.ServerFlag(cmd, &query.Server, "only the calls to the server with this `id`")
	run.ClientFlag(cmd, &query.Client, "only the calls from the client with this `id`")
	cmd.Flags().Uint16VarP(&limit, "limit", "n", 50, "list this `many` calls; 0 for all that are kept")
	return cmd
}

func sayActivity(out *terminal.Printer, activity control.Activity) {
	sayInFlight(out, activity.InFlight)
	if len(activity.Calls) == 0 {
		out.Say(words.Either(len(activity.InFlight) == 0, "No calls yet.", "No call has ended yet."))
		return
	}
	t := terminal.Table{{"TIME", "CLIENT", "SERVER", "OUTCOME", "TOOK", "CALL", "MESSAGE"}}
	for _, c := range activity.Calls {
		t.Row(words.When(c.Time), cmp.Or(c.Client, "-"), c.Server, c.Outcome, fmt.Sprintf("%.1f ms", c.Millis), cmp.Or(c.Tool, c.Method),
			plain.Short(c.Message, 100))
	}
	out.Table(t)
	if len(activity.Totals) > 0 {
		out.Say("\nIn all:")
	}
	t = nil
	for _, total := range activity.Totals {
		t.Field(total.Server, words.Joined(words.Count(total.Calls, "call"), words.Count(total.Errors, "error")))
	}
	out.Table(t)
}
