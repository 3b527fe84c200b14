package clientcmd

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/view"
	"mcptray/app/cli/words"
	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/auth"
)

type importOptions struct {
	servers, secret, plain  []string
	dryRun, removeOriginals bool
}

func clientsImportCommand(run *command.Run) *cobra.Command {
	var options importOptions
	cmd := run.ClientCommand("import ID...", "Approve a client's own servers, and offer them to your other clients",
		func(ids []string) error { return runImport(run, ids, options) })
	cmd.Long = `Show the servers that clients run by themselves, and ask. Each gets a descriptor and your
approval, and its secrets go into the keyring. The clients' files are left as they are.

With --remove-originals the clients are also connected, and each entry is replaced by one that
runs the same server through mcptray. Its name, its tools' names and the client's rules for
them stay as they are. "mcptray clients restore" undoes that.`
	cmd.Example = `  mcptray clients import --all --remove-originals
  mcptray clients import cursor --secret db:arg2 --plain PROJECT_ID`
	allFlag(cmd, "every client that is installed")
	flags := cmd.Flags()
	flags.StringSliceVar(&options.servers, "only", nil, "import only the servers with these `ids`")
	flags.StringSliceVar(&options.secret, "secret", nil,
		"keep these values in the keyring; each is `[SERVER:]NAME`, for a variable, a header, URL, arg1, arg2...")
	flags.StringSliceVar(&options.plain, "plain", nil, "keep these values, each `[SERVER:]NAME`, as plain text")
	flags.BoolVar(&options.dryRun, "dry-run", false, "only show what would be done")
	flags.BoolVar(&options.removeOriginals, "remove-originals", false,
		"also connect the clients, and take each working server's command and secrets out of their configs")
	run.Ask.AddYesFlag(cmd)
	return cmd
}

func (o importOptions) plan(ids []string) control.ImportPlan {
	plan := control.ImportPlan{Search: clients.Search{Clients: ids, Replace: o.removeOriginals}, Only: o.servers}
	plan.Folder, _ = os.Getwd() // without one, only the projects that clients list are looked at
	for i, name := range slices.Concat(o.plain, o.secret) {
		mark := clients.Mark{Setting: name, Secret: i >= len(o.plain)}
		if server, setting, found := strings.Cut(name, ":"); found {
			mark.Server, mark.Setting = server, setting
		}
		plan.Marks = append(plan.Marks, mark)
	}
	return plan
}

func runImport(run *command.Run, ids []string, options importOptions) error {
	plan := options.plan(ids)
	found, err := command.Call(run, control.ReviewImport, plan)
	if err != nil {
		return err
	}
	for _, id := range plan.Only {
		if !slices.ContainsFunc(found.Servers, func(c control.ImportCandidate) bool { return c.Review.Choice.ID == id }) {
			return terminal.Misusef("there is no server %s to import; --dry-run without --only shows the ids", id)
		}
	}
	sayImportReview(run.Out, found)
	question := importQuestion(found)
	if question == "" {
		run.Out.Say("There is nothing to import.")
	}
	if options.dryRun {
		return run.Out.Report(found, func() {})
	}
	var result control.ImportResult
	if question != "" {
		if err := run.Ask.Confirm("%s?", question); err != nil {
			return err
		}
		if result, err = carryOut(run, plan, found); err != nil {
			return err
		}
	}
	if !plan.Replace && len(found.Servers) > 0 {
		err = offerToReplace(run, plan, &result)
	}
	for _, problem := range result.Problems {
		err = errors.Join(err, errors.New(problem))
	}
	result.Servers, result.Problems = terminal.OrEmpty(result.Servers), append(found.Problems, result.Problems...)
	return errors.Join(err, run.Out.Report(result, func() {}))
}

func sayImportReview(out *terminal.Printer, found control.ImportReview) {
	markable := false
	for _, candidate := range found.Servers {
		shown := candidate.Review
		if candidate.Imported {
			out.Say("%s, from %s, is imported already.", shown.Choice.ID, words.Joined(clientsOf(candidate)...))
			var t terminal.Table
			view.AddFacts(&t, candidate.Reach)
			out.Table(t)
		} else {
			shown.Facts = slices.Concat(shown.Facts, candidate.Reach)
			markable = markable || len(candidate.Marks) > 0
			view.Review(out, shown)
		}
		out.Say("")
	}
	if markable {
		out.Say("--secret SERVER:NAME puts another value into the keyring, and --plain SERVER:NAME keeps one out.\n")
	}
	for _, change := range found.Changes {
		sayDiff(out, change)
	}
	if out.List("Not migrated", found.Problems); len(found.Changes)+len(found.Problems) > 0 {
		out.Say("")
	}
}

func clientsOf(candidate control.ImportCandidate) (ids []string) {
	for _, origin := range candidate.Origins {
		ids = append(ids, origin.Client)
	}
	return slices.Compact(ids)
}

// importQuestion is empty if there is nothing to do.
func importQuestion(found control.ImportReview) string {
	fresh, unsettled, files := 0, 0, map[string]bool{}
	for _, candidate := range found.Servers {
		if !candidate.Imported {
			fresh++
		} else if !candidate.Settled {
			unsettled++
		}
	}
	for _, change := range found.Changes {
		files[change.Path] = true
	}
	question := words.Joined(
		words.Only(fresh > 0, "import and approve "+words.Count(fresh, "server")),
		words.Only(unsettled > 0, "change who gets "+words.Count(unsettled, "server")),
		words.Only(len(files) > 0, "change "+words.Count(len(files), "file")))
	if question == "" {
		return ""
	}
	return strings.ToUpper(question[:1]) + question[1:]
}

func carryOut(run *command.Run, plan control.ImportPlan, found control.ImportReview) (control.ImportResult, error) {
	request := control.ImportRequest{ImportPlan: plan}
	for _, candidate := range found.Servers {
		request.Tokens = append(request.Tokens, candidate.Review.Token)
	}
	result, err := command.Call(run, control.Import, request)
	if errors.Is(err, context.Canceled) {
		return result, errors.New("cancelled; the servers imported so far stay approved, and `mcptray list` shows them")
	}
	if len(result.Servers) > 0 {
		run.Out.Say("Imported %s.", words.Count(len(result.Servers), "server"))
		view.Servers(run, result.Servers)
	}
	sayChanged(run.Out, result.Removed, "Replaced the originals in")
	sayChanged(run.Out, result.Connected, "Connected")
	if run.Out.List("Not replaced", result.LeftAlone); len(result.Removed) > 0 {
		run.Out.Say("`mcptray clients restore` puts the originals back.")
	}
	return result, err
}

// offerToReplace shows the edits of --remove-originals after an import without it, and asks.
func offerToReplace(run *command.Run, plan control.ImportPlan, result *control.ImportResult) error {
	if run.Ask.Interactive() {
		plan.Replace = true
		found, err := command.Call(run, control.ReviewImport, plan)
		if err != nil {
			return err
		}
		found.Servers = slices.DeleteFunc(found.Servers, func(c control.ImportCandidate) bool { return !c.Imported })
		for _, change := range found.Changes {
			sayDiff(run.Out, change)
		}
		if len(found.Changes) > 0 && run.Ask.Offer("Also make these changes, which take the secrets out of the clients' configs?") {
			replaced, err := carryOut(run, plan, found)
			replaced.Servers, replaced.Problems = result.Servers, append(result.Problems, replaced.Problems...)
			*result = replaced
			return err
		}
	}
	run.Out.Say("\nNext: the clients still run their own copies, with the secrets in their configs. " +
		"To change that, import again with --remove-originals.")
	return nil
}

func clientsRestoreCommand(run *command.Run) *cobra.Command {
	var wanted clients.Restoration
	cmd := run.ClientCommand("restore [ID...]", "Put back the entries that an import replaced", func(ids []string) error {
		wanted.Clients = ids
		changes, err := restoreOriginals(run, wanted)
		if err != nil {
			return err
		}
		if len(changes) == 0 {
			run.Out.Say("There is nothing to put back.")
		}
		return reportChanges(run.Out, changes, "Put the originals back into")
	})
	cmd.Flags().StringSliceVar(&wanted.Servers, "only", nil, "only the entries for the servers with these `ids`")
	return cmd
}

// restoreOriginals does the work itself if no gateway can start, since that is when the way back is needed most.
func restoreOriginals(run *command.Run, wanted clients.Restoration) ([]clients.Change, error) {
	if _, err := run.Gateway.Status(run.Ctx); errors.Is(err, control.ErrNotRunning) && run.Gateway.Start(run.Ctx) != nil {
		keyring := func(namespace string) clients.Secrets { return auth.NewVault(namespace) }
		return clients.New(clients.Options{Home: run.Home, Keyring: keyring}).RestoreOriginals(wanted)
	}
	return command.Call(run, control.RestoreOriginals, wanted)
}
