// Package findingcmd has `mcptray findings`.
package findingcmd

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/control"
	"mcptray/pattern"
)

func Findings(run *command.Run) *cobra.Command {
	cmd := findingsListCommand(run)
	cmd.Use, cmd.Short, cmd.Args = "findings", "Read and triage the pattern:// findings of all servers", command.NoSubcommand
	cmd.Long = `Read and triage the pattern:// findings of all servers. With no command, list them.
Name a finding by its URI, or by the start of its fingerprint.`
	cmd.AddCommand(
		findingsListCommand(run),
		&cobra.Command{
			Use: "show FINDING", Short: "Show a finding with its sources, its calls and what to do", Args: command.AsInUse,
			RunE: run.Action(func(args []string) error { return runFindingShow(run, args) }),
		},
		noteCommand(run),
		timelineCommand(run),
		markCommand(run, "resolve", "Mark findings as resolved, until they are seen again", pattern.Resolved),
		markCommand(run, "ignore", "Hide findings for good", pattern.Ignored),
		markCommand(run, "mute", "Hide findings for a time", pattern.Muted),
		markCommand(run, "reopen", "Mark findings as unresolved again", pattern.Unresolved),
		watchCommand(run, "watch", "Get a desktop notification whenever a finding is seen", true),
		watchCommand(run, "unwatch", "Stop those notifications", false),
		findingsImportCommand(run),
		findingsExportCommand(run),
	)
	return cmd
}

func queryFlags(run *command.Run, cmd *cobra.Command, query *pattern.Query) {
	run.ServerFlag(cmd, &query.Server, "only those that the server with this `id` reported")
	cmd.Flags().StringVar(&query.Namespace, "namespace", "", "only those in the namespace with this `name`")
	command.ChoiceFlag(cmd, &query.Severity, "severity", "at least", "info", "low", "medium", "high", "critical")
	command.ChoiceFlag(cmd, &query.Status, "status", "only", "unresolved", "resolved", "ignored", "muted")
	cmd.Flags().BoolVar(&query.Shared, "shared", false, "only those with more than one source")
	cmd.Flags().BoolVarP(&query.All, "all", "a", query.All, "also stale, resolved, ignored and muted ones")
}

func findingsListCommand(run *command.Run) *cobra.Command {
	var query pattern.Query
	var limit uint32
	cmd := &cobra.Command{Use: "list [WORD...]", Short: "List the unresolved and fresh findings, latest first", Args: command.AsInUse}
	cmd.RunE = run.Action(func(words []string) error {
		if !run.Out.AsJSON && !cmd.Flags().Changed("limit") {
			limit = 50
		}
		query.Text, query.Brief = strings.Join(words, " "), !run.Out.AsJSON
		found, err := searchFindings(run, query, int(limit))
		if err != nil {
			return err
		}
		return run.Out.Report(found, func() { sayFindings(run.Out, found, hiddenFrom(run, query, found.Total)) })
	})
	queryFlags(run, cmd, &query)
	cmd.Flags().Uint32VarP(&limit, "limit", "n", 0, "list this `many`; 0 for all (default 50, or all with --json)")
	cmd.Flags().StringVar(&query.Cursor, "cursor", "", "go on from the `next` of an earlier --json list")
	return cmd
}

// searchFindings reads pages up to the limit, which is 0 for none.
func searchFindings(run *command.Run, query pattern.Query, limit int) (pattern.Page, error) {
	const largestPage = 1000
	found := pattern.Page{Findings: []pattern.Finding{}}
	for {
		query.Limit = largestPage
		if limit > 0 {
			query.Limit = min(largestPage, limit-len(found.Findings))
		}
		page, err := command.Call(run, control.SearchFindings, query)
		if err != nil {
			return found, err
		}
		found = pattern.Page{Findings: append(found.Findings, page.Findings...), Next: page.Next, Total: page.Total}
		if page.Next == "" || len(found.Findings) == limit {
			return found, nil
		}
		query.Cursor = page.Next
	}
}

// hiddenFrom counts the findings that --all would add to those that a query shows.
func hiddenFrom(run *command.Run, query pattern.Query, shown int) int {
	if query.All {
		return 0
	}
	query.All, query.Brief, query.Cursor = true, true, ""
	all, _ := searchFindings(run, query, 1) // the count is only a hint
	return max(0, all.Total-shown)
}

func runFindingShow(run *command.Run, args []string) error {
	finding, err := command.Call(run, control.GetFinding, args[0])
	if err != nil {
		return err
	}
	calls, err := command.Call(run, control.FindingCalls, finding.URI.String())
	if err != nil {
		return err
	}
	list, err := command.Call(run, control.ListServers, control.None{})
	if err != nil {
		return err
	}
	return run.Out.Report(struct {
		pattern.Finding
		Calls []control.Call `json:"calls,omitempty"`
	}{finding, calls}, func() {
		sayFinding(run.Out, finding)
		sayFindingCalls(run.Out, calls)
		sayRemedies(run.Out, finding, control.TroubledServers(finding, list.Servers))
	})
}

func noteCommand(run *command.Run) *cobra.Command {
	var remove bool
	cmd := &cobra.Command{
		Use:     "note FINDING [TEXT...]",
		Short:   "Write a note that the model gets whenever this error recurs, in any client",
		Example: "  mcptray findings note 276d48 'The VPN is down. Ask me to connect, and do not retry.'",
		Args:    command.AsInUse,
		RunE: run.Action(func(args []string) error {
			text := strings.TrimSpace(strings.Join(args[1:], " "))
			if remove != (text == "") {
				return terminal.Misusef("give either the note's text or --remove")
			}
			uri, err := command.Call(run, control.NoteFinding, control.NoteRequest{Finding: args[0], Note: text})
			if err != nil {
				return err
			}
			return run.Out.Done(words.Either(remove, "%s has no note now.", "Noted on %s. Models get it whenever that error recurs."), uri)
		}),
	}
	cmd.Flags().BoolVar(&remove, "remove", false, "take the note away")
	return cmd
}

func timelineCommand(run *command.Run) *cobra.Command {
	var request control.TimelineRequest
	cmd := &cobra.Command{
		Use:   "timeline [FINDING]",
		Short: "Count one finding's occurrences by day, or all findings by the day last seen",
		Args:  command.AsInUse,
		RunE: run.Action(func(args []string) error {
			request.Finding = strings.Join(args, "")
			days, err := command.Call(run, control.FindingsTimeline, request)
			if err != nil {
				return err
			}
			return run.Out.Report(struct {
				Days []pattern.Day `json:"days"`
			}{terminal.OrEmpty(days)}, func() { sayTimeline(run.Out, days) })
		}),
	}
	queryFlags(run, cmd, &request.Query)
	return cmd
}

func markCommand(run *command.Run, verb, short string, status pattern.Status) *cobra.Command {
	var period string
	cmd := &cobra.Command{Use: verb + " FINDING...", Short: short, Args: command.AsInUse}
	cmd.RunE = run.Action(func(names []string) error {
		request := control.MarkRequest{Status: status}
		if status == pattern.Muted {
			length, err := parsePeriod(period)
			if err != nil {
				return err
			}
			request.Until = time.Now().Add(length)
		}
		for _, name := range names { // a slip, as in "mute 276d48 1h", changes nothing
			if _, err := command.Call(run, control.GetFinding, name); err != nil {
				return err
			}
		}
		var marked pattern.Page
		for _, request.Finding = range names {
			finding, err := command.Call(run, control.MarkFinding, request)
			if err != nil {
				return err
			}
			marked.Findings, marked.Total = append(marked.Findings, finding), marked.Total+1
			run.Out.Say("%s is %s.", finding.URI, statusOf(finding))
		}
		return run.Out.Report(marked, func() {})
	})
	if status == pattern.Muted {
		cmd.Flags().StringVar(&period, "for", "1d", "the `period`, such as 90m, 12h or 7d")
	}
	return cmd
}

// parsePeriod is time.ParseDuration with days.
func parsePeriod(text string) (time.Duration, error) {
	period, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		period = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || period <= 0 {
		return 0, terminal.Misusef("%q is not a period; write one such as 90m, 12h or 7d", text)
	}
	return period, nil
}

func watchCommand(run *command.Run, verb, short string, on bool) *cobra.Command {
	return &cobra.Command{Use: verb + " FINDING", Short: short, Args: command.AsInUse, RunE: run.Action(func(args []string) error {
		uri, err := command.Call(run, control.WatchFinding, control.WatchFindingRequest{Finding: args[0], On: on})
		if err != nil {
			return err
		}
		return run.Out.Done("%s %s.", words.Either(on, "Watching", "No longer watching"), uri)
	})}
}

func statusOf(f pattern.Finding) string {
	return fmt.Sprint(f.Status, words.Only(!f.MutedUntil.IsZero(), " until "+words.When(f.MutedUntil)))
}
