package servercmd

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/control"
	"mcptray/app/launch/sandbox"
	"mcptray/app/system/home"
)

// accessFlags say what a local server may reach.
type accessFlags struct {
	sandbox               string
	read, write, withdraw []string
	network               *sandbox.Network
}

var accessFlagNames = []string{"sandbox", "read", "write", "withdraw", "network"}

func (a *accessFlags) addTo(cmd *cobra.Command) {
	command.ChoiceFlag(cmd, &a.sandbox, "sandbox", "confine a local server, or give it full access", "on", "off")
	cmd.Flags().StringArrayVar(&a.read, "read", nil, "let it read this `path`")
	cmd.Flags().StringArrayVar(&a.write, "write", nil, "let it read and write this `path`, or use this socket")
	cmd.Flags().StringArrayVar(&a.withdraw, "withdraw", nil, "take back the grant of this `path`")
	cmd.Flags().Func("network", "let it connect to these `hosts`: any, off, or HOST[:PORT],...", func(text string) error {
		network, err := sandbox.ParseNetwork(text)
		a.network = &network
		return err
	})
}

// change takes a relative path from the folder that the command runs in.
func (a accessFlags) change(userHome string) (change sandbox.Change, err error) {
	absolute := func(paths []string) (full []string) {
		for _, path := range paths {
			if path == "" {
				err = terminal.Misusef("a path is empty; name a file or a folder")
			} else if !strings.HasPrefix(path, sandbox.ProjectFolder) && err == nil {
				path, err = filepath.Abs(home.Expand(path, userHome))
			}
			full = append(full, path)
		}
		return full
	}
	change = sandbox.Change{Read: absolute(a.read), Write: absolute(a.write), Withdraw: absolute(a.withdraw), Network: a.network}
	if a.sandbox != "" {
		change.Confined = new(a.sandbox == "on")
	}
	if _, conflict := (sandbox.Policy{}).With(sandbox.Change{
		Confined: change.Confined, Read: change.Read, Write: change.Write, Network: change.Network,
	}); conflict != nil && a.sandbox == "off" {
		return change, terminal.Misuse{Cause: conflict}
	}
	return change, err
}

func changeAccess(run *command.Run, id string, flags accessFlags) error {
	change, err := flags.change(run.Home.User)
	if err == nil && !change.IsZero() {
		_, err = command.Call(run, control.ChangeAccess, control.AccessChange{ID: id, Change: change})
	}
	return err
}

// sayAccess names what the sandbox refused, and the commands that would widen or narrow it.
func sayAccess(out *terminal.Printer, d control.Detail) {
	if d.Access == nil {
		return
	}
	network := d.Access.Policy.Network
	var refusals []string
	for _, denial := range d.Denials {
		advice := "no grant allows that"
		if flags := control.GrantFlags(denial, network.Hosts); flags != "" {
			advice = "allow it with `mcptray configure " + d.ID + " " + flags + "`"
		}
		refusals = append(refusals, denial.String()+": "+advice)
	}
	out.List("The sandbox denied", refusals)
	switch {
	case d.Sandbox == control.Confinable:
		out.Say("\nConfine it with `mcptray configure %s --sandbox on`.", d.ID)
	case d.Sandbox == control.Confined && !network.Limited && len(d.Access.UsedHosts) > 0:
		out.Say("\nLimit it to the hosts that it has used with `mcptray configure %s --network %s`.",
			d.ID, strings.Join(d.Access.UsedHosts, ","))
	}
}
