package cli

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/control"
)

func statusCommand(run *command.Run) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Say whether mcptray runs (exit 1 if not)",
		Args:  command.AsInUse,
		RunE:  run.Action(func([]string) error { return runStatus(run) }),
	}
}

func runStatus(run *command.Run) error {
	type report struct {
		Running bool `json:"running"`
		*control.Status
	}
	status, err := run.Gateway.Status(run.Ctx)
	if errors.Is(err, control.ErrNotRunning) {
		_ = run.Out.Report(report{}, func() {})
	}
	if err != nil {
		return err
	}
	if own := run.Identity().Version; status.Version != own || status.API != control.API {
		defer terminal.Note("This program is version %s. To run that instead, use `mcptray quit` and start it again.", own)
	}
	return run.Out.Report(report{true, &status}, func() {
		run.Out.Say("mcptray %s is running (pid %d)%s.", status.Version, status.PID, words.Only(!status.Tray, ", without a tray icon"))
		var t terminal.Table
		t.Field("Since", words.When(status.Started))
		t.Field("Descriptors", status.Folder)
		t.Field("State", status.Home)
		t.Field("Clients", fmt.Sprint(status.Clients, " connected"))
		if overview, err := control.GetOverview.Call(run.Ctx, run.Gateway.Control, control.None{}); err == nil {
			t.Field("Servers", tally(overview.Servers))
			t.Field("Findings", words.Only(overview.Findings > 0, fmt.Sprint(overview.Findings, " unresolved")))
			t.Field("Paused", words.Only(overview.Settings.Paused, "no server is served until `mcptray resume`"))
		}
		run.Out.Table(t)
	})
}

// tally counts servers by state.
func tally(servers []control.Server) string {
	if len(servers) == 0 {
		return "none"
	}
	counts := map[control.State]int{}
	for _, server := range servers {
		counts[server.State]++
	}
	var parts []string
	for _, state := range []control.State{control.Ready, control.Pending, control.Changed, control.NeedsAuth,
		control.Failing, control.Disabled, control.Rejected, control.Unreadable} {
		parts = append(parts, words.Only(counts[state] > 0, fmt.Sprintf("%d %s", counts[state], state)))
	}
	return words.Joined(parts...)
}

func quitCommand(run *command.Run) *cobra.Command {
	return &cobra.Command{
		Use:        "quit",
		SuggestFor: []string{"stop", "exit"},
		Short:      "Stop mcptray and every server that it started",
		Args:       command.AsInUse,
		RunE: run.Action(func([]string) error {
			wasRunning, err := run.Gateway.Stop(run.Ctx)
			switch {
			case err != nil:
				return err
			case wasRunning:
				return run.Out.Done("mcptray has stopped.")
			}
			return run.Out.Done("mcptray is not running.")
		}),
	}
}

func versionCommand(run *command.Run) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: command.AsInUse,
		RunE: run.Action(func([]string) error { return runVersion(run) }),
	}
}

func runVersion(run *command.Run) error {
	id := run.Identity()
	return run.Out.Report(id, func() { run.Out.Say("%s %s (%s/%s)", id.Name, id.Version, runtime.GOOS, runtime.GOARCH) })
}

// acceptVersionFlag stands in for cobra's own flag, which needs the version before it is asked for.
func acceptVersionFlag(run *command.Run, root *cobra.Command) {
	wanted := root.Flags().Bool("version", false, "print the version")
	otherwise := root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *wanted {
			return run.Action(func([]string) error { return runVersion(run) })(cmd, args)
		}
		return otherwise(cmd, args)
	}
}
