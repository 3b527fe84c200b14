package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"mcptray/app/control"
)

func (p *program) doctorCommand() *cobra.Command {
	var fix bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check everything, and name the fix for each problem (exit 1 if any)",
		Args:  asInUse,
		RunE:  p.action(func([]string) error { return p.runDoctor(fix) }),
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "first repair our entries in clients' configs")
	return cmd
}

func (p *program) runDoctor(fix bool) error {
	diagnosis, err := call(p, control.Doctor, fix)
	if p.ctx.Err() != nil {
		return p.ctx.Err()
	}
	if err != nil {
		diagnosis.Checks = []control.Check{{Name: "gateway", Verdict: control.Problem, Detail: err.Error()}}
	}
	diagnosis.Checks = append(p.checkConfinement(), diagnosis.Checks...) // a cause comes before its effects
	var t table
	problems := 0
	for _, check := range diagnosis.Checks {
		t.row(check.Verdict, check.Name, check.Detail)
		if check.Fix != "" {
			t.row("", "", "Fix: "+check.Fix)
		}
		if check.Verdict == control.Problem {
			problems++
		}
	}
	if err := p.report(diagnosis, func() { p.sayTable(t) }); err != nil || problems == 0 {
		return err
	}
	return fmt.Errorf("found %s", count(problems, "problem"))
}
