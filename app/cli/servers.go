package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"mcptray/app/control"
	"mcptray/app/control/plain"
)

// serverCommand makes a command whose first argument is a server's id.
func (p *program) serverCommand(use, short string, run func(args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: asInUse, ValidArgsFunction: firstArg(p.completeServers), RunE: p.action(run)}
}

// tell makes a call that takes an id and returns nothing. The outcome has a %s for the id.
func (p *program) tell(route control.Route[string, control.None], outcome string) func([]string) error {
	return func(args []string) error {
		if _, err := call(p, route, args[0]); err != nil {
			return err
		}
		return p.done(outcome, args[0])
	}
}

func (p *program) listCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the servers and their state",
		Args:    asInUse,
		RunE: p.action(func([]string) error {
			list, err := call(p, control.ListServers, control.None{})
			if err != nil {
				return err
			}
			list.Servers = orEmpty(list.Servers)
			return p.report(list, func() { p.sayServers(list.Servers) })
		}),
	}
}

func (p *program) sayServers(servers []control.Server) {
	if len(servers) == 0 {
		p.say("No servers yet. Put a server's README into %s, or run `mcptray add`.", p.home.Descriptors)
		return
	}
	t := table{{"ID", "STATE", "TOOLS", "NOTE"}}
	for _, s := range servers {
		tools := only(s.Tools > 0 || s.State == control.Ready, strconv.Itoa(s.Tools)) + only(s.Held > 0, fmt.Sprintf(" (+%d held)", s.Held))
		access := only(s.Sandbox != "" && s.Sandbox != control.Confined, "full access")
		note := cmp.Or(s.Reason, only(s.Newer != "", "version "+s.Newer+" is out"), only(s.Name != s.ID, s.Name))
		t.row(s.ID, s.State, tools, joined(access, plain.Short(note, 100)))
	}
	p.sayTable(t)
	if i := slices.IndexFunc(servers, func(s control.Server) bool { return s.Attention != "" }); i >= 0 {
		p.say("\nNext: %s", nextStep(servers[i]))
	}
}

// nextStep says what the user can do about a server, if anything.
func nextStep(s control.Server) string {
	switch {
	case s.Attention == control.ReviewLaunch:
		return fmt.Sprintf("review it with `mcptray approve %s`", s.ID)
	case s.Attention == control.ReviewTools:
		return fmt.Sprintf("review its held tools with `mcptray approve %s`", s.ID)
	case s.Attention == control.SignIn:
		return fmt.Sprintf("sign in with `mcptray login %s`", s.ID)
	case s.Attention == control.SupplyValue && len(s.Needs) > 0:
		return fmt.Sprintf("supply the value with `mcptray secret set %s %s`", s.ID, s.Needs[0])
	case s.Attention == control.Unlock:
		return fmt.Sprintf("unlock the keyring, then run `mcptray restart %s`", s.ID)
	case s.State == control.Failing:
		return fmt.Sprintf("read `mcptray logs %s`, mend the cause, then run `mcptray restart %[1]s`", s.ID)
	case s.Off:
		return fmt.Sprintf("switch it on with `mcptray enable %s`", s.ID)
	}
	return ""
}

// standing is a server's state in a sentence.
func standing(s control.Server) string {
	if s.State == control.Ready {
		dropped := control.Reason{Cause: control.ToolsDropped, Count: s.Dropped}.Text(s.ID)
		return fmt.Sprintf("%s is ready, with %s%s.", s.ID, count(s.Tools, "tool"), only(s.Dropped > 0, ". "+dropped))
	}
	return fmt.Sprintf("%s is not served (%s)%s", s.ID, s.State, only(s.Reason != "", ": ")+cmp.Or(s.Reason, "."))
}

// reportServer reports what was done, and where that leaves the server.
func (p *program) reportServer(s control.Server, format string, args ...any) error {
	return p.report(s, func() {
		p.say(format, args...)
		p.sayBlock("", standing(s))
		p.sayNextStep(s)
	})
}

func (p *program) sayNextStep(s control.Server) {
	if step := nextStep(s); step != "" {
		p.say("Next: %s", step)
	}
}

func (p *program) rejectCommand() *cobra.Command {
	return p.serverCommand("reject ID", "Stop asking about a new server, a change or held tools", func(args []string) error {
		before, err := call(p, control.ShowServer, args[0])
		if err != nil {
			return err
		}
		outcome := either(before.Held > 0, "The changed tools of %s stay blocked, and the rest of it works.", "Rejected %s.")
		return p.tell(control.Reject, outcome+" To change your mind, run `mcptray approve %[1]s`.")(args)
	})
}

func (p *program) revokeCommand() *cobra.Command {
	cmd := p.serverCommand("revoke ID", "Withdraw an approval, stop the server and delete its credentials", func(args []string) error {
		if err := p.confirmLoss(args[0]); err != nil {
			return err
		}
		return p.tell(control.Revoke, "Revoked %s: it is stopped, and its credentials are deleted.")(args)
	})
	cmd.Long = `Withdraw an approval, stop the server and delete its credentials. At a terminal it asks before
it deletes any. To stop a server and keep them, use "mcptray disable".`
	p.yesFlag(cmd)
	return cmd
}

// confirmLoss asks before a server's credentials are deleted. A script is not asked: it must always be able to revoke.
func (p *program) confirmLoss(id string) error {
	if !p.interactive() {
		return nil
	}
	list, err := call(p, control.ListSecrets, control.None{})
	var stored []string
	for _, s := range list.Secrets {
		if s.Server == id && !s.Missing && s.Kind != control.PlainValue {
			stored = append(stored, either(s.Kind == control.SignInToken, "its sign-in", s.Name))
		}
	}
	if err != nil || len(stored) == 0 {
		return err
	}
	return p.confirm("This deletes %s from the keyring; `mcptray disable %s` only stops it. Revoke %[2]s?", joined(stored...), id)
}

func (p *program) switchCommand(on bool) *cobra.Command {
	use, word := "disable ID [TOOL]", "off"
	if on {
		use, word = "enable ID [TOOL]", "on"
	}
	cmd := p.serverCommand(use, "Switch a server, or one of its tools, "+word, func(args []string) error {
		request, subject := control.SwitchRequest{ID: args[0], On: on}, args[0]
		if len(args) > 1 {
			if args[1] == "" {
				return misusef("TOOL is empty; leave it out to switch the whole server")
			}
			request.Tool, subject = args[1], "the tool "+args[1]+" of "+args[0]
		}
		if _, err := call(p, control.Switch, request); err != nil {
			return err
		}
		if !on {
			return p.done("Switched off %s.", subject)
		}
		detail, err := call(p, control.ShowServer, request.ID) // being on is not yet being served
		if err != nil {
			return err
		}
		return p.reportServer(detail.Server, "Switched on %s.", subject)
	})
	cmd.ValidArgsFunction = p.serverThen(p.completeTools)
	return cmd
}

func (p *program) restartCommand() *cobra.Command {
	return p.serverCommand("restart ID", "Stop a server and connect to it again", func(args []string) error {
		server, err := call(p, control.Restart, args[0])
		if err != nil {
			return err
		}
		if err := p.reportServer(server, "Restarted %s.", server.ID); err != nil || server.State == control.Ready {
			return err
		}
		return fmt.Errorf("%s did not come back; see `mcptray show %[1]s`", server.ID)
	})
}

func (p *program) cancelCommand() *cobra.Command {
	return p.serverCommand("cancel ID", "Give up a start that takes too long", p.tell(control.CancelStart, "Cancelled the start of %s."))
}
