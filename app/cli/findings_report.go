package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mcptray/app/control"
	"mcptray/app/system/atomicfile"
	"mcptray/pattern"
)

func (p *program) findingsImportCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "import FILE...",
		Short:             "Read findings from ARP reports; - is stdin",
		Args:              asInUse,
		ValidArgsFunction: completeFiles,
		RunE:              p.action(p.runFindingsImport),
	}
}

// runFindingsImport goes on past a bad report.
func (p *program) runFindingsImport(paths []string) error {
	imported := []pattern.ImportResult{}
	var failed []error
	for _, path := range paths {
		report, err := p.readInput(path, pattern.MaxReport)
		if err != nil {
			failed = append(failed, err)
			continue
		}
		result, err := call(p, control.ImportFindings, report)
		if err != nil {
			failed = append(failed, fmt.Errorf("%s: %w", path, err))
			continue
		}
		imported = append(imported, result)
		p.sayImport(path, result)
	}
	return errors.Join(append(failed, p.report(struct {
		Reports []pattern.ImportResult `json:"reports"`
	}{imported}, func() {}))...)
}

func (p *program) sayImport(path string, result pattern.ImportResult) {
	p.say("Imported %s from %s, as %s.", count(result.Findings-result.Own, "finding"), path, result.Source)
	if result.Own > 0 {
		p.say("Left out: %s that this home exported itself.", count(result.Own, "finding"))
	}
	if hidden := result.Hidden; hidden > 0 {
		p.say("Only `mcptray findings --all` lists the %s of this source that %s %s.", count(hidden, "finding"), either(hidden == 1, "is", "are"), hiddenStates)
	}
	for _, reason := range result.Skipped {
		note("Skipped %s", reason)
	}
}

func (p *program) findingsExportCommand() *cobra.Command {
	query := pattern.Query{All: true}
	cmd := &cobra.Command{
		Use:               "export [FILE]",
		Short:             "Write the findings as an ARP report, to stdout or a file",
		Args:              asInUse,
		ValidArgsFunction: firstArg(completeFiles),
		RunE: p.action(func(args []string) error {
			report, err := call(p, control.ExportFindings, query)
			switch {
			case err != nil:
				return err
			case len(args) == 0 || args[0] == "-":
				p.writeJSON(report)
				return nil
			}
			if err := atomicfile.Write(args[0], report, 0o600); err != nil {
				return err
			}
			return p.done("Wrote %s.", args[0])
		}),
	}
	p.queryFlags(cmd, &query)
	cmd.Flags().StringVar(&query.Text, "text", "", "only those with all of these `words`")
	return cmd
}
