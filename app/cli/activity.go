package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"mcptray/app/control"
	"mcptray/app/control/plain"
)

func (p *program) logsCommand() *cobra.Command {
	var keepOn bool
	cmd := p.serverCommand("logs ID", "Print a server's stderr, log messages and exits, with secrets masked", func(args []string) error {
		log, err := call(p, control.GetLog, args[0])
		switch {
		case err != nil:
			return err
		case keepOn:
			return p.followLog(args[0])
		}
		log.Lines = orEmpty(log.Lines)
		return p.report(log, func() {
			if len(log.Lines) == 0 {
				note("%s has written nothing since mcptray started.", args[0])
			}
			for _, line := range log.Lines {
				p.sayLogLine(line)
			}
		})
	})
	cmd.Flags().BoolVarP(&keepOn, "follow", "f", false, "keep printing new lines; with --json, one object a line")
	return cmd
}

func (p *program) sayLogLine(line control.LogLine) {
	if !p.asJSON {
		p.sayBlock(when(line.Time)+"  ", line.Text+"\n")
	} else if encoded, err := json.Marshal(line); err == nil {
		p.writeJSON(encoded)
	}
}

// followLog ends well at Ctrl-C, and when the gateway quits.
func (p *program) followLog(id string) error {
	ctx, stop := context.WithCancel(p.ctx)
	defer stop()
	var next uint64
	err := p.control.Watch(ctx, control.WatchRequest{Topics: []control.Topic{control.LogsChanged}}, func(control.Event) {
		// The watch itself tells of a lost gateway, and a descriptor that is gone may come back.
		log, _ := control.GetLog.Call(ctx, p.control, id)
		for _, line := range log.Lines {
			if line.Number >= next {
				p.sayLogLine(line)
				next = line.Number + 1
			}
		}
		if p.stdout.err != nil {
			stop()
		}
	})
	if ctx.Err() == nil {
		return err
	}
	return p.stdout.err
}

func (p *program) activityCommand() *cobra.Command {
	var query control.ActivityQuery
	var limit uint16
	cmd := &cobra.Command{
		Use:   "activity",
		Short: "List the calls in flight and the latest that ended, without their arguments or results",
		Args:  asInUse,
		RunE: p.action(func([]string) error {
			query.Limit = int(limit)
			activity, err := call(p, control.GetActivity, query)
			if err != nil {
				return err
			}
			activity.Calls = orEmpty(activity.Calls)
			return p.report(activity, func() { p.sayActivity(activity) })
		}),
	}
	p.serverFlag(cmd, &query.Server, "only the calls to the server with this `id`")
	p.clientFlag(cmd, &query.Client, "only the calls from the client with this `id`")
	cmd.Flags().Uint16VarP(&limit, "limit", "n", 50, "list this `many` calls; 0 for all that are kept")
	return cmd
}

func (p *program) sayActivity(activity control.Activity) {
	p.sayInFlight(activity.InFlight)
	if len(activity.Calls) == 0 {
		p.say(either(len(activity.InFlight) == 0, "No calls yet.", "No call has ended yet."))
		return
	}
	t := table{{"TIME", "CLIENT", "SERVER", "OUTCOME", "TOOK", "CALL", "MESSAGE"}}
	for _, c := range activity.Calls {
		t.row(when(c.Time), cmp.Or(c.Client, "-"), c.Server, c.Outcome, fmt.Sprintf("%.1f ms", c.Millis), cmp.Or(c.Tool, c.Method),
			plain.Short(c.Message, 100))
	}
	p.sayTable(t)
	if len(activity.Totals) > 0 {
		p.say("\nIn all:")
	}
	t = nil
	for _, total := range activity.Totals {
		t.field(total.Server, joined(count(total.Calls, "call"), count(total.Errors, "error")))
	}
	p.sayTable(t)
}
