package app

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"mcptray/app/approval"
	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/auth/advice"
)

// migration is the part of an import that changes clients' files.
type migration struct {
	*parts
	request control.ImportRequest
	// dryRun plans the changes, as if every new server worked.
	dryRun bool
}

// edit replaces entries before it connects clients, so that no later backup has their secrets to mask.
func (m migration) edit(ctx context.Context, chosen []candidate) (result control.ImportResult) {
	manager := m.clientsFor(ctx)
	fail := func(err error) {
		if err != nil {
			result.Problems = append(result.Problems, strings.Split(control.Word(ctx, err), "\n")...)
		}
	}
	var servers []clients.Candidate
	for _, c := range chosen {
		c.Origins = slices.DeleteFunc(slices.Clone(c.Origins), func(origin clients.Origin) bool {
			if !m.mayChange(origin.Client) {
				return true
			}
			reason := m.reasonToStay(c, origin)
			if reason != nil {
				stays := fmt.Errorf("%q stays in %s as it is: %w", origin.Key, origin.Client, reason)
				result.LeftAlone = append(result.LeftAlone, control.Word(ctx, stays))
			}
			return reason != nil
		})
		servers = append(servers, c.Candidate)
	}
	replace, connect := manager.Replace, manager.Add
	if m.dryRun {
		replace, connect = manager.PlanReplace, manager.PlanAdd
	}
	done, err := replace(servers)
	fail(err)
	result.Removed, result.LeftAlone = done.Changes, append(result.LeftAlone, done.LeftAlone...)
	for _, entry := range done.Replaced {
		if entry.Removed && !m.dryRun { // until now its client needed the server on the merged entry
			fail(m.book.Change(entry.Server, approval.Limit(clients.Audience{Owners: []string{entry.Client}})))
		}
	}
	for _, status := range manager.List() {
		if status.Connectable() && !status.HasEntry() && status.State != clients.Broken && m.mayChange(status.ID) {
			change, err := connect(status.ID)
			if fail(err); err == nil && change.Diff != "" {
				result.Connected = append(result.Connected, change)
			}
		}
	}
	return result
}

func (m migration) mayChange(client string) bool {
	asked := m.request.Clients
	return (len(asked) == 0 || slices.Contains(asked, client)) && !slices.Contains(m.request.Untouched, client)
}

// reasonToStay says why a client would lose something if its entry were replaced, or is nil.
func (m migration) reasonToStay(c candidate, origin clients.Origin) error {
	because := func(reason, atTerminal, inWindow string) error {
		return fmt.Errorf("%s; %w, then import again", reason, advice.Step{Terminal: atTerminal, Window: inWindow})
	}
	profile := m.profiles.Of(origin.Client)
	// A removed entry's client has lived with its profile already.
	if !profile.Allows(c.ID) || (profile.Tools[c.ID] != nil || profile.ReadOnly) && !origin.Removed {
		return because("the client's profile limits "+c.ID, "change that with `mcptray clients profile`", "edit the profile under Clients")
	}
	if s, _ := m.book.Get(c.ID); slices.Contains(s.NotFor, origin.Client) {
		return because(c.ID+" is kept from that client", "change who gets it", "tick the client on its page")
	}
	if needs := c.Launch.Needs(); m.dryRun && !c.Imported && len(needs) > 0 && !c.Disabled {
		return because("it needs a value for "+strings.Join(needs, ", "), "give that with `mcptray secret set`", "enter that on its page")
	}
	switch row, err := m.rowOf(c.ID); {
	case m.dryRun && (!c.Imported || row.State == control.Failing): // the import tries to start it
	case err != nil:
		return err
	case row.State == control.Disabled && c.Disabled:
	case row.State != control.Ready || m.catalog.Summary(c.ID).Lists == nil:
		return because(fmt.Sprintf("%s is %s in mcptray", c.ID, row.State), "see `mcptray show "+c.ID+"`", "mend that on its page")
	}
	return nil
}

// ownAudience gives a server that is approved afresh the limits of the entries that still lead to it.
func (p *parts) ownAudience(id string) (limits []approval.Transition) {
	for _, audience := range p.clients.AudiencesOf(id) {
		limits = append(limits, approval.Limit(audience))
	}
	return limits
}

// keepOriginals runs before a revoked server's secrets are deleted, and tells of the entries that now lead nowhere.
func (p *parts) keepOriginals(ctx context.Context, id string) {
	if len(p.clients.AudiencesOf(id)) == 0 {
		return
	}
	if err := p.clients.KeepLastKeys(id); err != nil {
		slog.Warn("the originals of a revoked server keep the keys that they had", "server", id, "error", err)
	}
	restore := control.Word(ctx, advice.Step{
		Terminal: "`mcptray clients restore --only " + id + "`",
		Window:   "“Restore originals” under Clients",
	})
	control.Report(ctx, control.Progress{Warning: true, Text: fmt.Sprintf("A client's own entry leads to %s, and now fails. "+
		"The keyring keeps the original with its secrets; %s puts it back.", id, restore)})
}

func (p *parts) isGone(id string) bool {
	s, _ := p.book.Get(id)
	return s.Approval == nil || s.Offer == nil
}

// checkOwnEntry fails for a known client's bridge that leads nowhere, which would otherwise seem to have no tools.
func (p *parts) checkOwnEntry(client, id string) error {
	isKnown := clients.CheckID(client) == nil
	switch s, _ := p.book.Get(id); {
	case isKnown && p.isGone(id):
		return fmt.Errorf("mcptray no longer runs %.100q: it was revoked or removed, or its approval was lost. "+
			"`mcptray clients restore %s --only %.100[1]s` puts back the entry that this one replaced", id, client)
	case s.Off && slices.Contains(s.OwnEntries, client) && p.catalog.Summary(id).Lists == nil:
		return fmt.Errorf("%s was switched off when it was imported, and still is in mcptray; run `mcptray enable %[1]s`", id)
	}
	return nil
}
