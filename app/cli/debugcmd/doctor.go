package debugcmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/control"
)

func Doctor(run *command.Run) *cobra.Command {
	var fix bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check everything, and name the fix for each problem (exit 1 if any)",
		Args:  command.AsInUse,
		RunE:  run.Action(func([]string) error { return runDoctor(run, fix) }),
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "first repair our entries in clients' configs")
	return cmd
}

func runDoctor(run *command.Run, fix bool) error {
	diagnosis, err := command.Call(run, control.Doctor, fix)
	if run.Ctx.Err() != nil {
		return run.Ctx.Err()
	}
	if err != nil {
		diagnosis.Checks = []control.Check{{Name: "gateway", Verdict: control.Problem, Detail: err.Error()}}
	}
	diagnosis.Checks = append(checkConfinement(run), diagnosis.Checks...) // a cause comes before its effects
	var t terminal.Table
	problems := 0
	for _, check := range diagnosis.Checks {
		t.Row(check.Verdict, check.Name, check.Detail)
		if check.Fix != "" {
			t.Row("", "", "Fix: "+check.Fix)
		}
		if check.Verdict == control.Problem {
			problems++
		}
	}
	if err := run.Out.Report(diagnosis, func() { run.Out.Table(t) }); err != nil || problems == 0 {
		return err
	}
	return fmt.Errorf("found %s", words.Count(problems, "problem"))
}
