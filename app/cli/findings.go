package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcptray/app/control"
	"mcptray/pattern"
)

func (p *program) findingsCommand() *cobra.Command {
	cmd := p.findingsListCommand()
	cmd.Use, cmd.Short, cmd.Args = "findings", "Read and triage the pattern:// findings of all servers", noSubcommand
	cmd.Long = `Read and triage the pattern:// findings of all servers. With no command, list them.
Name a finding by its URI, or by the start of its fingerprint.`
	cmd.AddCommand(
		p.findingsListCommand(),
		&cobra.Command{Use: "show FINDING", Short: "Show a finding with its sources, its calls and what to do", Args: asInUse, RunE: p.action(p.runFindingShow)},
		p.noteCommand(),
		p.timelineCommand(),
		p.markCommand("resolve", "Mark findings as resolved, until they are seen again", pattern.Resolved),
		p.markCommand("ignore", "Hide findings for good", pattern.Ignored),
		p.markCommand("mute", "Hide findings for a time", pattern.Muted),
		p.markCommand("reopen", "Mark findings as unresolved again", pattern.Unresolved),
		p.watchCommand("watch", "Get a desktop notification whenever a finding is seen", true),
		p.watchCommand("unwatch", "Stop those notifications", false),
		p.findingsImportCommand(),
		p.findingsExportCommand(),
	)
	return cmd
}

func (p *program) queryFlags(cmd *cobra.Command, query *pattern.Query) {
	p.serverFlag(cmd, &query.Server, "only those that the server with this `id` reported")
	cmd.Flags().StringVar(&query.Namespace, "namespace", "", "only those in the namespace with this `name`")
	choiceFlag(cmd, &query.Severity, "severity", "at least", "info", "low", "medium", "high", "critical")
	choiceFlag(cmd, &query.Status, "status", "only", "unresolved", "resolved", "ignored", "muted")
	cmd.Flags().BoolVar(&query.Shared, "shared", false, "only those with more than one source")
	cmd.Flags().BoolVarP(&query.All, "all", "a", query.All, "also stale, resolved, ignored and muted ones")
}

func (p *program) findingsListCommand() *cobra.Command {
	var query pattern.Query
	var limit uint32
	cmd := &cobra.Command{Use: "list [WORD...]", Short: "List the unresolved and fresh findings, latest first", Args: asInUse}
	cmd.RunE = p.action(func(words []string) error {
		if !p.asJSON && !cmd.Flags().Changed("limit") {
			limit = 50
		}
		query.Text, query.Brief = strings.Join(words, " "), !p.asJSON
		found, err := p.searchFindings(query, int(limit))
		if err != nil {
			return err
		}
		return p.report(found, func() { p.sayFindings(found, p.hiddenFrom(query, found.Total)) })
	})
	p.queryFlags(cmd, &query)
	cmd.Flags().Uint32VarP(&limit, "limit", "n", 0, "list this `many`; 0 for all (default 50, or all with --json)")
	cmd.Flags().StringVar(&query.Cursor, "cursor", "", "go on from the `next` of an earlier --json list")
	return cmd
}

// searchFindings reads pages up to the limit, which is 0 for none.
func (p *program) searchFindings(query pattern.Query, limit int) (pattern.Page, error) {
	const largestPage = 1000
	found := pattern.Page{Findings: []pattern.Finding{}}
	for {
		query.Limit = largestPage
		if limit > 0 {
			query.Limit = min(largestPage, limit-len(found.Findings))
		}
		page, err := call(p, control.SearchFindings, query)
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
func (p *program) hiddenFrom(query pattern.Query, shown int) int {
	if query.All {
		return 0
	}
	query.All, query.Brief, query.Cursor = true, true, ""
	all, _ := p.searchFindings(query, 1) // the count is only a hint
	return max(0, all.Total-shown)
}

func (p *program) runFindingShow(args []string) error {
	finding, err := call(p, control.GetFinding, args[0])
	if err != nil {
		return err
	}
	calls, err := call(p, control.FindingCalls, finding.URI.String())
	if err != nil {
		return err
	}
	list, err := call(p, control.ListServers, control.None{})
	if err != nil {
		return err
	}
	return p.report(struct {
		pattern.Finding
		Calls []control.Call `json:"calls,omitempty"`
	}{finding, calls}, func() {
		p.sayFinding(finding)
		p.sayFindingCalls(calls)
		p.sayRemedies(finding, control.TroubledServers(finding, list.Servers))
	})
}

func (p *program) noteCommand() *cobra.Command {
	var remove bool
	cmd := &cobra.Command{
		Use:     "note FINDING [TEXT...]",
		Short:   "Write a note that the model gets whenever this error recurs, in any client",
		Example: "  mcptray findings note 276d48 'The VPN is down. Ask me to connect, and do not retry.'",
		Args:    asInUse,
		RunE: p.action(func(args []string) error {
			text := strings.TrimSpace(strings.Join(args[1:], " "))
			if remove != (text == "") {
				return misusef("give either the note's text or --remove")
			}
			uri, err := call(p, control.NoteFinding, control.NoteRequest{Finding: args[0], Note: text})
			if err != nil {
				return err
			}
			return p.done(either(remove, "%s has no note now.", "Noted on %s. Models get it whenever that error recurs."), uri)
		}),
	}
	cmd.Flags().BoolVar(&remove, "remove", false, "take the note away")
	return cmd
}

func (p *program) timelineCommand() *cobra.Command {
	var request control.TimelineRequest
	cmd := &cobra.Command{
		Use:   "timeline [FINDING]",
		Short: "Count one finding's occurrences by day, or all findings by the day last seen",
		Args:  asInUse,
		RunE: p.action(func(args []string) error {
			request.Finding = strings.Join(args, "")
			days, err := call(p, control.FindingsTimeline, request)
			if err != nil {
				return err
			}
			return p.report(struct {
				Days []pattern.Day `json:"days"`
			}{orEmpty(days)}, func() { p.sayTimeline(days) })
		}),
	}
	p.queryFlags(cmd, &request.Query)
	return cmd
}

func (p *program) markCommand(verb, short string, status pattern.Status) *cobra.Command {
	var period string
	cmd := &cobra.Command{Use: verb + " FINDING...", Short: short, Args: asInUse}
	cmd.RunE = p.action(func(names []string) error {
		request := control.MarkRequest{Status: status}
		if status == pattern.Muted {
			length, err := parsePeriod(period)
			if err != nil {
				return err
			}
			request.Until = time.Now().Add(length)
		}
		for _, name := range names { // a slip, as in "mute 276d48 1h", changes nothing
			if _, err := call(p, control.GetFinding, name); err != nil {
				return err
			}
		}
		var marked pattern.Page
		for _, request.Finding = range names {
			finding, err := call(p, control.MarkFinding, request)
			if err != nil {
				return err
			}
			marked.Findings, marked.Total = append(marked.Findings, finding), marked.Total+1
			p.say("%s is %s.", finding.URI, statusOf(finding))
		}
		return p.report(marked, func() {})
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
		return 0, misusef("%q is not a period; write one such as 90m, 12h or 7d", text)
	}
	return period, nil
}

func (p *program) watchCommand(verb, short string, on bool) *cobra.Command {
	return &cobra.Command{Use: verb + " FINDING", Short: short, Args: asInUse, RunE: p.action(func(args []string) error {
		uri, err := call(p, control.WatchFinding, control.WatchFindingRequest{Finding: args[0], On: on})
		if err != nil {
			return err
		}
		return p.done("%s %s.", either(on, "Watching", "No longer watching"), uri)
	})}
}

func statusOf(f pattern.Finding) string {
	return fmt.Sprint(f.Status, only(!f.MutedUntil.IsZero(), " until "+when(f.MutedUntil)))
}
