package servercmd

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/view"
	"mcptray/app/cli/words"
	"mcptray/app/control"
)

func completeSecrets(run *command.Run, id string) (names []string) {
	list, _ := command.Peek(run, control.ListSecrets, control.None{})
	for _, secret := range list.Secrets {
		if secret.Server == id && secret.Kind != control.SignInToken {
			names = append(names, secret.Name)
		}
	}
	return names
}

func Secret(run *command.Run) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "secret",
		Aliases: []string{"secrets"},
		Short:   "Manage the credentials in the keyring",
		Args:    command.NoSubcommand,
		RunE:    run.Action(func(args []string) error { return runSecretList(run, args) }),
	}
	set := run.ServerCommand("set ID NAME", "Store a value from a hidden prompt or stdin", func(args []string) error {
		return runSecretSet(run, args)
	})
	set.Example = "  mcptray secret set github GITHUB_TOKEN\n  gh auth token | mcptray secret set github GITHUB_TOKEN"
	set.Args = cobra.MatchAll(noValueArgument, command.AsInUse)
	remove := run.ServerCommand("delete ID NAME", "Delete a stored value", func(args []string) error {
		if _, err := command.Call(run, control.DeleteSecret, control.SecretRequest{ID: args[0], Name: args[1]}); err != nil {
			return err
		}
		return run.Out.Done("Deleted %s of %s.", args[1], args[0])
	})
	set.ValidArgsFunction = run.ServerThen(func(id string) []string { return completeSecrets(run, id) })
	remove.ValidArgsFunction = set.ValidArgsFunction
	cmd.AddCommand(
		run.ServerCommand("list [ID]", "List what is stored or missing, without the values", func(args []string) error {
			return runSecretList(run, args)
		}),
		set, remove,
		run.ServerCommand("scrub ID", "Replace the plain-text secrets in a descriptor with keyring references",
			run.Tell(control.ScrubFile, scrubbed)),
	)
	return cmd
}

func noValueArgument(_ *cobra.Command, args []string) error {
	if len(args) > 2 || len(args) > 0 && strings.Contains(args[len(args)-1], "=") {
		return terminal.ErrSecretArgument
	}
	return nil
}

func runSecretSet(run *command.Run, args []string) error {
	request := control.SecretRequest{ID: args[0], Name: args[1]}
	// A mistyped id should show before the secret is typed.
	_, err := command.Call(run, control.ShowServer, request.ID)
	if err == nil {
		request.Value, err = run.Ask.Secret(request.Name)
	}
	if err != nil {
		return err
	}
	server, err := command.Call(run, control.SetSecret, request)
	if err != nil {
		return err
	}
	return view.ReportServer(run.Out, server, "Stored %s.", request.Name)
}

func runSecretList(run *command.Run, args []string) error {
	list, err := command.Call(run, control.ListSecrets, control.None{})
	if err != nil {
		return err
	}
	list.Secrets = terminal.OrEmpty(slices.DeleteFunc(list.Secrets, func(s control.Secret) bool { return len(args) > 0 && s.Server != args[0] }))
	if len(args) > 0 && len(list.Secrets) == 0 { // the id may be mistyped
		if _, err := command.Call(run, control.ShowServer, args[0]); err != nil {
			return err
		}
	}
	return run.Out.Report(list, func() {
		if len(list.Secrets) == 0 {
			run.Out.Say("No credentials are stored or wanted.")
			return
		}
		t := terminal.Table{{"SERVER", "NAME", "KIND", "STATE"}}
		for _, s := range list.Secrets {
			t.Row(s.Server, s.Name, s.Kind, words.Joined(
				words.Either(s.Missing, "missing", "stored"),
				words.Only(s.InFile, "also in the file as plain text"),
				words.Only(s.Issuer != "", "from "+s.Issuer),
				words.Only(!s.Expires.IsZero(), "expires "+words.When(s.Expires)),
				words.Only(s.Refreshable, "renews itself")))
		}
		run.Out.Table(t)
	})
}

const scrubbed = "The descriptor of %s now refers to the keyring, and holds no secret."

// offerScrub follows an approval, which stands whatever happens here.
func offerScrub(run *command.Run, id string) {
	detail, err := command.Call(run, control.ShowServer, id)
	if err != nil || len(detail.PlainSecrets) == 0 {
		return
	}
	if !run.Ask.Offer("%s still holds %s in plain text. Put a reference to the keyring there instead?", detail.File, words.Joined(detail.PlainSecrets...)) {
		hintScrub(run.Out, detail)
	} else if _, err := command.Call(run, control.ScrubFile, id); err != nil {
		terminal.Note("The file was left as it is: %s", err)
	} else {
		run.Out.Say(scrubbed, id)
	}
}

func hintScrub(out *terminal.Printer, d control.Detail) {
	if len(d.PlainSecrets) > 0 {
		out.Say("\nThe file still holds %s in plain text. To take that out, run `mcptray secret scrub %s`.", words.Joined(d.PlainSecrets...), d.ID)
	}
}
