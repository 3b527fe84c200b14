package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/auth"
)

type importOptions struct {
	servers, secret, plain  []string
	dryRun, removeOriginals bool
}

func (p *program) clientsImportCommand() *cobra.Command {
	var options importOptions
	cmd := p.clientCommand("import ID...", "Approve a client's own servers, and offer them to your other clients",
		func(ids []string) error { return p.runImport(ids, options) })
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
	p.yesFlag(cmd)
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

func (p *program) runImport(ids []string, options importOptions) error {
	plan := options.plan(ids)
	found, err := call(p, control.ReviewImport, plan)
	if err != nil {
		return err
	}
	for _, id := range plan.Only {
		if !slices.ContainsFunc(found.Servers, func(c control.ImportCandidate) bool { return c.Review.Choice.ID == id }) {
			return misusef("there is no server %s to import; --dry-run without --only shows the ids", id)
		}
	}
	p.sayImportReview(found)
	question := importQuestion(found)
	if question == "" {
		p.say("There is nothing to import.")
	}
	if options.dryRun {
		return p.report(found, func() {})
	}
	var result control.ImportResult
	if question != "" {
		if err := p.confirm("%s?", question); err != nil {
			return err
		}
		if result, err = p.carryOut(plan, found); err != nil {
			return err
		}
	}
	if !plan.Replace && len(found.Servers) > 0 {
		err = p.offerToReplace(plan, &result)
	}
	for _, problem := range result.Problems {
		err = errors.Join(err, errors.New(problem))
	}
	result.Servers, result.Problems = orEmpty(result.Servers), append(found.Problems, result.Problems...)
	return errors.Join(err, p.report(result, func() {}))
}

func (p *program) sayImportReview(found control.ImportReview) {
	markable := false
	for _, candidate := range found.Servers {
		shown := candidate.Review
		if candidate.Imported {
			p.say("%s, from %s, is imported already.", shown.Choice.ID, joined(clientsOf(candidate)...))
			var t table
			addFacts(&t, candidate.Reach)
			p.sayTable(t)
		} else {
			shown.Facts = slices.Concat(shown.Facts, candidate.Reach)
			markable = markable || len(candidate.Marks) > 0
			p.sayReview(shown)
		}
		p.say("")
	}
	if markable {
		p.say("--secret SERVER:NAME puts another value into the keyring, and --plain SERVER:NAME keeps one out.\n")
	}
	for _, change := range found.Changes {
		p.sayDiff(change)
	}
	if p.sayList("Not migrated", found.Problems); len(found.Changes)+len(found.Problems) > 0 {
		p.say("")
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
	question := joined(
		only(fresh > 0, "import and approve "+count(fresh, "server")),
		only(unsettled > 0, "change who gets "+count(unsettled, "server")),
		only(len(files) > 0, "change "+count(len(files), "file")))
	if question == "" {
		return ""
	}
	return strings.ToUpper(question[:1]) + question[1:]
}

func (p *program) carryOut(plan control.ImportPlan, found control.ImportReview) (control.ImportResult, error) {
	request := control.ImportRequest{ImportPlan: plan}
	for _, candidate := range found.Servers {
		request.Tokens = append(request.Tokens, candidate.Review.Token)
	}
	result, err := call(p, control.Import, request)
	if errors.Is(err, context.Canceled) {
		return result, errors.New("cancelled; the servers imported so far stay approved, and `mcptray list` shows them")
	}
	if len(result.Servers) > 0 {
		p.say("Imported %s.", count(len(result.Servers), "server"))
		p.sayServers(result.Servers)
	}
	p.sayChanged(result.Removed, "Replaced the originals in")
	p.sayChanged(result.Connected, "Connected")
	if p.sayList("Not replaced", result.LeftAlone); len(result.Removed) > 0 {
		p.say("`mcptray clients restore` puts the originals back.")
	}
	return result, err
}

// offerToReplace shows the edits of --remove-originals after an import without it, and asks.
func (p *program) offerToReplace(plan control.ImportPlan, result *control.ImportResult) error {
	if p.interactive() {
		plan.Replace = true
		found, err := call(p, control.ReviewImport, plan)
		if err != nil {
			return err
		}
		found.Servers = slices.DeleteFunc(found.Servers, func(c control.ImportCandidate) bool { return !c.Imported })
		for _, change := range found.Changes {
			p.sayDiff(change)
		}
		if len(found.Changes) > 0 && p.offer("Also make these changes, which take the secrets out of the clients' configs?") {
			replaced, err := p.carryOut(plan, found)
			replaced.Servers, replaced.Problems = result.Servers, append(result.Problems, replaced.Problems...)
			*result = replaced
			return err
		}
	}
	p.say("\nNext: the clients still run their own copies, with the secrets in their configs. " +
		"To change that, import again with --remove-originals.")
	return nil
}

func (p *program) clientsRestoreCommand() *cobra.Command {
	var wanted clients.Restoration
	cmd := p.clientCommand("restore [ID...]", "Put back the entries that an import replaced", func(ids []string) error {
		wanted.Clients = ids
		changes, err := p.restoreOriginals(wanted)
		if err != nil {
			return err
		}
		if len(changes) == 0 {
			p.say("There is nothing to put back.")
		}
		return p.reportChanges(changes, "Put the originals back into")
	})
	cmd.Flags().StringSliceVar(&wanted.Servers, "only", nil, "only the entries for the servers with these `ids`")
	return cmd
}

// restoreOriginals does the work itself if no gateway can start, since that is when the way back is needed most.
func (p *program) restoreOriginals(wanted clients.Restoration) ([]clients.Change, error) {
	if _, err := p.status(p.ctx); errors.Is(err, control.ErrNotRunning) && p.startGateway(p.ctx) != nil {
		keyring := func(namespace string) clients.Secrets { return auth.NewVault(namespace) }
		return clients.New(clients.Options{Home: p.home, Keyring: keyring}).RestoreOriginals(wanted)
	}
	return call(p, control.RestoreOriginals, wanted)
}
