// Package clientcmd has `mcptray clients`, which connects clients, imports their servers and limits what they may use.
package clientcmd

import (
	"errors"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/discovery"
)

func Clients(run *command.Run) *cobra.Command {
	cmd := clientsListCommand(run)
	cmd.Use, cmd.Short, cmd.Args = "clients", "Connect your MCP clients, and import their servers", command.NoSubcommand
	cmd.Aliases = []string{"client"}
	cmd.AddCommand(clientsListCommand(run), clientsEditCommand(run, false), clientsEditCommand(run, true), clientsImportCommand(run),
		clientsRestoreCommand(run), profileCommand(run), snippetCommand(run),
		run.ClientCommand("dismiss ID", "Stop the tray from offering to connect a client", run.Tell(control.DismissOffer, "%s will not be offered again.")))
	return cmd
}

func clientsListCommand(run *command.Run) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the clients, and whether each is connected",
		Args:  command.AsInUse,
		RunE: run.Action(func([]string) error {
			known := run.ClientManager().List()
			return run.Out.Report(struct {
				Clients []clients.Status `json:"clients"`
			}{known}, func() {
				sayClients(run, known, all)
				offerSearch(run, known)
			})
		}),
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "also those that are not installed, as --json does")
	return cmd
}

func sayClients(run *command.Run, known []clients.Status, all bool) {
	number := func(n int) string { return words.Only(n > 0, strconv.Itoa(n)) }
	t := terminal.Table{{"ID", "NAME", "STATE", "OWN SERVERS", "MIGRATED", "NOTE"}}
	for _, c := range known {
		if all || c.State != clients.Absent {
			t.Row(c.ID, c.Name, c.State, number(c.Servers), number(len(c.InPlace)), c.Reason)
		}
	}
	if len(t) == 1 {
		run.Out.Say("None of the %d known clients was found; --all lists them. For another, see `mcptray clients snippet`.", len(known))
		return
	}
	run.Out.Table(t)
	if slices.ContainsFunc(known, func(c clients.Status) bool { return c.Servers > c.LeftAlone }) && anyToImport(run) {
		run.Out.Say("\nNext: connect them, share their servers and move the secrets to the keyring with\n" +
			"`mcptray clients import --all --remove-originals`")
	} else if slices.ContainsFunc(known, func(c clients.Status) bool { return c.Connectable() && !c.HasEntry() }) {
		run.Out.Say("\nNext: connect them with `mcptray clients add --all`")
	}
}

// anyToImport reports whether a client runs a server that has no descriptor. It needs neither gateway nor keyring.
func anyToImport(run *command.Run) bool {
	found, _ := run.ClientManager().Importable(run.Ctx, clients.Search{}, func(string) bool { return true }) // it is for a hint
	described := command.DescribedServers(run.Home.Descriptors)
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
func offerSearch(run *command.Run, known []clients.Status) {
	if !slices.ContainsFunc(known, func(c clients.Status) bool { return c.ToolCap > 0 && c.State == clients.Connected }) {
		return
	}
	list, _ := control.ListClients.Call(run.Ctx, run.Gateway.Control, control.None{})
	for _, c := range list.Clients {
		if c.TooManyTools > 0 {
			run.Out.Say("\n%s is offered %d tools, and takes %d. To give it a search instead, whose calls its own rules\n"+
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

func clientsEditCommand(run *command.Run, remove bool) *cobra.Command {
	use, short, all := "add ID...", "Put mcptray into clients' configs", "every client that is installed"
	if remove {
		use, short, all = "remove ID...", "Take mcptray out of clients' configs", "every client that has it"
	}
	var dryRun bool
	cmd := run.ClientCommand(use, short, func(ids []string) error { return editClients(run, ids, remove, dryRun) })
	allFlag(cmd, all)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show the change")
	run.Ask.AddYesFlag(cmd)
	return cmd
}

// editClients shows every change, asks once, and goes on past a client that fails.
func editClients(run *command.Run, ids []string, remove, dryRun bool) error {
	manager := run.ClientManager()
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
		run.Out.Say("No client %s.", words.Either(remove, "has mcptray's entry", "was found; for one that mcptray does not know, see `mcptray clients snippet`"))
	}

	changes, failed := eachClient(slices.Compact(slices.Sorted(slices.Values(ids))), plan)
	var planned []string
	files := 0
	for _, change := range changes {
		planned = append(planned, change.Client)
		if change.Diff == "" {
			run.Out.Say("%s: %s.", change.Client, words.Either(remove, "has no entry of ours", "connected already"))
			continue
		}
		files++
		sayDiff(run.Out, change)
	}
	if dryRun {
		return errors.Join(failed, reportChanges(run.Out, changes, ""))
	}
	if files > 0 {
		if err := run.Ask.Confirm("Change %s?", words.Count(files, "file")); err != nil {
			return errors.Join(failed, err)
		}
	}
	changes, unapplied := eachClient(planned, apply)
	return errors.Join(failed, unapplied, reportChanges(run.Out, changes, words.Either(remove, "Disconnected", "Connected")))
}

func sayDiff(out *terminal.Printer, change clients.Change) {
	out.Say("%s: %s", change.Client, change.Path)
	out.Block("  ", change.Diff)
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
func reportChanges(out *terminal.Printer, changes []clients.Change, verb string) error {
	return out.Report(struct {
		Changes []clients.Change `json:"changes"`
	}{terminal.OrEmpty(changes)}, func() { sayChanged(out, changes, verb) })
}

func sayChanged(out *terminal.Printer, changes []clients.Change, verb string) {
	for _, change := range changes {
		if verb != "" && change.Diff != "" {
			out.Say("%s %s.%s", verb, change.Client, words.Only(change.Note != "", " "+change.Note))
		}
		if verb != "" && change.CanRestore {
			out.Say("`mcptray clients restore %s` puts the originals back.", change.Client)
		}
	}
}

func snippetCommand(run *command.Run) *cobra.Command {
	return &cobra.Command{
		Use:   "snippet",
		Short: "Print the entry to paste into any other client",
		Args:  command.AsInUse,
		RunE: run.Action(func([]string) error {
			run.Out.JSON([]byte(run.ClientManager().Snippet()))
			return nil
		}),
	}
}
