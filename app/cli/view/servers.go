package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/control"
	"mcptray/app/control/plain"
)

func Servers(run *command.Run, servers []control.Server) {
	if len(servers) == 0 {
		run.Out.Say("No servers yet. Put a server's README into %s, or run `mcptray add`.", run.Home.Descriptors)
		return
	}
	t := terminal.Table{{"ID", "STATE", "TOOLS", "NOTE"}}
	for _, s := range servers {
		tools := words.Only(s.Tools > 0 || s.State == control.Ready, strconv.Itoa(s.Tools)) + words.Only(s.Held > 0, fmt.Sprintf(" (+%d held)", s.Held))
		access := words.Only(s.Sandbox != "" && s.Sandbox != control.Confined, "full access")
		note := cmp.Or(s.Reason, words.Only(s.Newer != "", "version "+s.Newer+" is out"), words.Only(s.Name != s.ID, s.Name))
		t.Row(s.ID, s.State, tools, words.Joined(access, plain.Short(note, 100)))
	}
	run.Out.Table(t)
	if i := slices.IndexFunc(servers, func(s control.Server) bool { return s.Attention != "" }); i >= 0 {
		run.Out.Say("\nNext: %s", NextStep(servers[i]))
	}
}

// NextStep says what the user can do about a server, if anything.
func NextStep(s control.Server) string {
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
		return fmt.Sprintf("%s is ready, with %s%s.", s.ID, words.Count(s.Tools, "tool"), words.Only(s.Dropped > 0, ". "+dropped))
	}
	return fmt.Sprintf("%s is not served (%s)%s", s.ID, s.State, words.Only(s.Reason != "", ": ")+cmp.Or(s.Reason, "."))
}

// ReportServer reports what was done, and where that leaves the server.
func ReportServer(out *terminal.Printer, s control.Server, format string, args ...any) error {
	return out.Report(s, func() {
		out.Say(format, args...)
		out.Block("", standing(s))
		SayNextStep(out, s)
	})
}

func SayNextStep(out *terminal.Printer, s control.Server) {
	if step := NextStep(s); step != "" {
		out.Say("Next: %s", step)
	}
}
