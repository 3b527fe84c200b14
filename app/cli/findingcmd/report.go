package findingcmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/control"
	"mcptray/app/system/atomicfile"
	"mcptray/pattern"
)

func findingsImportCommand(run *command.Run) *cobra.Command {
	return &cobra.Command{
		Use:               "import FILE...",
		Short:             "Read findings from ARP reports; - is stdin",
		Args:              command.AsInUse,
		ValidArgsFunction: command.CompleteFiles,
		RunE:              run.Action(func(args []string) error { return runFindingsImport(run, args) }),
	}
}

// runFindingsImport goes on past a bad report.
func runFindingsImport(run *command.Run, paths []string) error {
	imported := []pattern.ImportResult{}
	var failed []error
	for _, path := range paths {
		report, err := run.Ask.File(path, pattern.MaxReport)
		if err != nil {
			failed = append(failed, err)
			continue
		}
		result, err := command.Call(run, control.ImportFindings, report)
		if err != nil {
			failed = append(failed, fmt.Errorf("%s: %w", path, err))
			continue
		}
		imported = append(imported, result)
		sayImport(run.Out, path, result)
	}
	return errors.Join(append(failed, run.Out.Report(struct {
		Reports []pattern.ImportResult `json:"reports"`
	}{imported}, func() {}))...)
}

func sayImport(out *terminal.Printer, path string, result pattern.ImportResult) {
	out.Say("Imported %s from %s, as %s.", words.Count(result.Findings-result.Own, "finding"), path, result.Source)
	if result.Own > 0 {
		out.Say("Left out: %s that this home exported itself.", words.Count(result.Own, "finding"))
	}
	if hidden := result.Hidden; hidden > 0 {
		out.Say("Only `mcptray findings --all` lists the %s of this source that %s %s.", words.Count(hidden, "finding"), words.Either(hidden == 1, "is", "are"), hiddenStates)
	}
	for _, reason := range result.Skipped {
		terminal.Note("Skipped %s", reason)
	}
}

func findingsExportCommand(run *command.Run) *cobra.Command {
	query := pattern.Query{All: true}
	cmd := &cobra.Command{
		Use:               "export [FILE]",
		Short:             "Write the findings as an ARP report, to stdout or a file",
		Args:              command.AsInUse,
		ValidArgsFunction: command.FirstArg(command.CompleteFiles),
		RunE: run.Action(func(args []string) error {
			report, err := command.Call(run, control.ExportFindings, query)
			switch {
			case err != nil:
				return err
			case len(args) == 0 || args[0] == "-":
				run.Out.JSON(report)
				return nil
			}
			if err := atomicfile.Write(args[0], report, 0o600); err != nil {
				return err
			}
			return run.Out.Done("Wrote %s.", args[0])
		}),
	}
	queryFlags(run, cmd, &query)
	cmd.Flags().StringVar(&query.Text, "text", "", "only those with all of these `words`")
	return cmd
}
