package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/system/upgrade"
)

// upgradeCommand is for Windows. Elsewhere a running program can simply be installed over.
func upgradeCommand(run *command.Run) *cobra.Command {
	return &cobra.Command{
		Use:     "upgrade FOLDER",
		Short:   "Put this version in place of the one in a folder, even while that runs",
		Example: `  .\mcptray.exe upgrade C:\Tools\mcptray`,
		Args:    command.AsInUse,
		RunE:    run.Action(func(args []string) error { return upgradeIn(run, args[0]) }),
	}
}

func upgradeIn(run *command.Run, folder string) error {
	const program = "mcptray.exe"
	self, err := os.Executable()
	if err != nil {
		return err
	}
	old, err := os.Stat(filepath.Join(folder, program))
	if err != nil {
		return fmt.Errorf("%s has no %s; name the folder of the version that your clients use", folder, program)
	}
	if ours, err := os.Stat(self); err == nil && os.SameFile(ours, old) {
		return fmt.Errorf("this is the %s in that folder; unpack the new zip elsewhere, and run the one in it", program)
	}
	files := []string{"LICENSE.txt", "NOTICES.txt", "mcptray-window.exe", "mcptray-tray.exe", program}
	if err := upgrade.Replace(filepath.Dir(self), folder, files); err != nil {
		return err
	}
	return run.Out.Done("%s now holds mcptray %s. If mcptray is running, quit it and start it again from there.", folder, run.Identity().Version)
}
