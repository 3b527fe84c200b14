package cli

import (
	"errors"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/discovery"
)

func (p *program) clientManager() *clients.Manager { return clients.New(clients.Options{Home: p.home}) }

func (p *program) clientsCommand() *cobra.Command {
	cmd := p.clientsListCommand()
	cmd.Use, cmd.Short, cmd.Args = "clients", "Connect your MCP clients, and import their servers", noSubcommand
	cmd.Aliases = []string{"client"}
	cmd.AddCommand(p.clientsListCommand(), p.clientsEditCommand(false), p.clientsEditCommand(true), p.clientsImportCommand(),
		p.clientsRestoreCommand(), p.profileCommand(), p.snippetCommand(),
		p.clientCommand("dismiss ID", "Stop the tray from offering to connect a client", p.tell(control.DismissOffer, "%s will not be offered again.")))
	return cmd
}

// clientCommand makes a command whose arguments are ids of clients.
func (p *program) clientCommand(use, short string, run func(ids []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: asInUse, ValidArgsFunction: p.completeClients, RunE: p.action(run)}
}

func (p *program) clientsListCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the clients, and whether each is connected",
		Args:  asInUse,
		RunE: p.action(func([]string) error {
			known := p.clientManager().List()
			return p.report(struct {
				Clients []clients.Status `json:"clients"`
			}{known}, func() {
				p.sayClients(known, all)
				p.offerSearch(known)
			})
		}),
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "also those that are not installed, as --json does")
	return cmd
}

func (p *program) sayClients(known []clients.Status, all bool) {
	number := func(n int) string { return only(n > 0, strconv.Itoa(n)) }
	t := table{{"ID", "NAME", "STATE", "OWN SERVERS", "MIGRATED", "NOTE"}}
	for _, c := range known {
		if all || c.State != clients.Absent {
			t.row(c.ID, c.Name, c.State, number(c.Servers), number(len(c.InPlace)), c.Reason)
		}
	}
	if len(t) == 1 {
		p.say("None of the %d known clients was found; --all lists them. For another, see `mcptray clients snippet`.", len(known))
		return
	}
	p.sayTable(t)
	if slices.ContainsFunc(known, func(c clients.Status) bool { return c.Servers > c.LeftAlone }) && p.anyToImport() {
		p.say("\nNext: connect them, share their servers and move the secrets to the keyring with\n" +
			"`mcptray clients import --all --remove-originals`")
	} else if slices.ContainsFunc(known, func(c clients.Status) bool { return c.Connectable() && !c.HasEntry() }) {
		p.say("\nNext: connect them with `mcptray clients add --all`")
	}
}

// anyToImport reports whether a client runs a server that has no descriptor. It needs neither gateway nor keyring.
func (p *program) anyToImport() bool {
	found, _ := p.clientManager().Importable(p.ctx, clients.Search{}, func(string) bool { return true }) // it is for a hint
	described := describedServers(p.home.Descriptors)
	return slices.ContainsFunc(found.Servers, func(c clients.Candidate) bool {
		fingerprint := c.Launch.Fingerprint()
		return !slices.ContainsFunc(described, func(s discovery.Server) bool {
			return slices.ContainsFunc(s.Proposals, func(in discovery.Proposal) bool {
				// Values that were marked secret or plain at the import make another fingerprint.
				return s.ID == c.ID && in.Command == c.Launch.Command && in.URL == c.Launch.URL && len(in.Args) == len(c.Launch.Args) ||
					in.Fingerprint() == fingerprint
			})
		})
	})
}

// offerSearch asks only a gateway that is running, as listing clients starts none.
func (p *program) offerSearch(known []clients.Status) {
	if !slices.ContainsFunc(known, func(c clients.Status) bool { return c.ToolCap > 0 && c.State == clients.Connected }) {
		return
	}
	list, _ := control.ListClients.Call(p.ctx, p.control, control.None{})
	for _, c := range list.Clients {
		if c.TooManyTools > 0 {
			p.say("\n%s is offered %d tools, and takes %d. To give it a search instead, whose calls its own rules\n"+
				"for single tools do not cover, run `mcptray clients profile %s --mode search`.",
				c.Name, c.TooManyTools, c.ToolCap, c.ID)
		}
	}
}

func hasOurEntry(c clients.Status) bool {
	return c.HasEntry() || c.State == clients.Stale || c.State == clients.Dropped
}

// allFlag lets --all stand for the ids.
func allFlag(cmd *cobra.Command, usage string) {
	all := cmd.Flags().BoolP("all", "a", false, usage)
	cmd.Args = func(_ *cobra.Command, ids []string) error {
		if *all == (len(ids) > 0) {
			return errors.New("give either the ids of clients, which `mcptray clients list` shows, or --all")
		}
		return nil
	}
}

func (p *program) clientsEditCommand(remove bool) *cobra.Command {
	use, short, all := "add ID...", "Put mcptray into clients' configs", "every client that is installed"
	if remove {
		use, short, all = "remove ID...", "Take mcptray out of clients' configs", "every client that has it"
	}
	var dryRun bool
	cmd := p.clientCommand(use, short, func(ids []string) error { return p.editClients(ids, remove, dryRun) })
	allFlag(cmd, all)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show the change")
	p.yesFlag(cmd)
	return cmd
}

// editClients shows every change, asks once, and goes on past a client that fails.
func (p *program) editClients(ids []string, remove, dryRun bool) error {
	manager := p.clientManager()
	plan, apply, wanted := manager.PlanAdd, manager.Add, clients.Status.Connectable
	if remove {
		plan, apply, wanted = manager.PlanRemove, manager.Remove, hasOurEntry
	}
	if len(ids) == 0 {
		for _, c := range manager.List() {
			if wanted(c) {
				ids = append(ids, c.ID)
			}
		}
	}
	if len(ids) == 0 {
		p.say("No client %s.", either(remove, "has mcptray's entry", "was found; for one that mcptray does not know, see `mcptray clients snippet`"))
	}

	changes, failed := eachClient(slices.Compact(slices.Sorted(slices.Values(ids))), plan)
	var planned []string
	files := 0
	for _, change := range changes {
		planned = append(planned, change.Client)
		if change.Diff == "" {
			p.say("%s: %s.", change.Client, either(remove, "has no entry of ours", "connected already"))
			continue
		}
		files++
		p.sayDiff(change)
	}
	if dryRun {
		return errors.Join(failed, p.reportChanges(changes, ""))
	}
	if files > 0 {
		if err := p.confirm("Change %s?", count(files, "file")); err != nil {
			return errors.Join(failed, err)
		}
	}
	changes, unapplied := eachClient(planned, apply)
	return errors.Join(failed, unapplied, p.reportChanges(changes, either(remove, "Disconnected", "Connected")))
}

func (p *program) sayDiff(change clients.Change) {
	p.say("%s: %s", change.Client, change.Path)
	p.sayBlock("  ", change.Diff)
}

func eachClient(ids []string, edit func(id string) (clients.Change, error)) (changes []clients.Change, failed error) {
	for _, id := range ids {
		if change, err := edit(id); err != nil {
			failed = errors.Join(failed, err)
		} else {
			changes = append(changes, change)
		}
	}
	return changes, failed
}

// reportChanges says what was done to each client, unless the verb is empty.
func (p *program) reportChanges(changes []clients.Change, verb string) error {
	return p.report(struct {
		Changes []clients.Change `json:"changes"`
	}{orEmpty(changes)}, func() { p.sayChanged(changes, verb) })
}

func (p *program) sayChanged(changes []clients.Change, verb string) {
	for _, change := range changes {
		if verb != "" && change.Diff != "" {
			p.say("%s %s.%s", verb, change.Client, only(change.Note != "", " "+change.Note))
		}
	}
}

func (p *program) snippetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "snippet",
		Short: "Print the entry to paste into any other client",
		Args:  asInUse,
		RunE: p.action(func([]string) error {
			p.writeJSON([]byte(p.clientManager().Snippet()))
			return nil
		}),
	}
}
