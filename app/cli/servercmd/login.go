package servercmd

import (
	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/view"
	"mcptray/app/control"
	"mcptray/auth"
)

func Login(run *command.Run) *cobra.Command {
	var device, noBrowser bool
	cmd := run.ServerCommand("login ID", "Sign in to a server, once for all clients", func(args []string) error {
		server, err := command.Follow(run, control.Login, control.LoginRequest{ID: args[0], Device: device}, func(progress control.Progress) {
			command.ShowProgress(progress)
			if progress.URL != "" {
				sendToSignIn(run.Out, progress, !noBrowser)
			}
		})
		if err != nil {
			return err
		}
		return view.ReportServer(run.Out, server, "Signed in to %s.", server.ID)
	})
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address to visit")
	cmd.Flags().BoolVar(&device, "device", false, "get a code to type on another device, as over SSH")
	return cmd
}

func sendToSignIn(out *terminal.Printer, progress control.Progress, openBrowser bool) {
	out.Say("Sign in at:\n  %s", progress.URL)
	if progress.UserCode != "" {
		out.Say("Enter this code there: %s", progress.UserCode)
	}
	if openBrowser {
		if err := auth.OpenBrowser(progress.URL); err != nil {
			terminal.Note("%s", err)
		}
	}
	terminal.Note("Waiting for you to sign in (Ctrl-C cancels)...")
}

func Logout(run *command.Run) *cobra.Command {
	return run.ServerCommand("logout ID", "Sign out of a server, and revoke its tokens", run.Tell(control.Logout, "Signed out of %s."))
}
