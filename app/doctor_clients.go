package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcptray/app/approval"
	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/discovery"
)

// clientDoctor looks at one client. Each of its checks has no name if there is nothing to say.
type clientDoctor struct {
	*parts
	client clients.Status
	repair bool
}

func (d doctor) checkClients(ctx context.Context, repair bool) []control.Check {
	var checks []control.Check
	for _, status := range d.clientsFor(ctx).List() {
		c := clientDoctor{d.parts, status, repair}
		// The repair of removed entries outdates the status, so it is last.
		for _, check := range []control.Check{c.mergedEntry(ctx), c.deadEntries(), c.deletedEntries(ctx), c.toolCap(), c.removedEntries(ctx)} {
			if check.Name != "" {
				check.Open = control.Destination{Screen: control.ClientsScreen, Subject: status.ID}
				checks = append(checks, check)
			}
		}
	}
	if len(checks) == 0 {
		return []control.Check{{
			Name: "clients", Verdict: control.Warning, Detail: "none is connected", Fix: "Run `mcptray clients add --all`.",
			Open: control.Destination{Screen: control.ClientsScreen},
		}}
	}
	return checks
}

func (d clientDoctor) say(verdict control.Verdict, detail, fix string) control.Check {
	return control.Check{Name: "client " + d.client.ID, Verdict: verdict, Detail: detail, Fix: fix}
}

func (d clientDoctor) mergedEntry(ctx context.Context) control.Check {
	switch c := d.client; c.State {
	case clients.Connected:
		return d.say(control.Fine, "connected", "")
	case clients.Blocked:
		return d.say(control.Warning, c.Reason, `Allow "mcptray" there.`)
	case clients.Broken:
		return d.say(control.Warning, c.Reason, "Mend "+c.Path+".")
	case clients.Stale, clients.Dropped:
		err := errors.New(cmp.Or(c.Reason, "its entry is "+string(c.State)))
		if d.repair {
			_, err = clientCalls{d.parts}.edit(ctx, control.ClientEdit{ID: c.ID})
		}
		return judge("client "+c.ID, "its entry was repaired; restart it", err, control.Problem,
			"Run `mcptray doctor --fix`, or `mcptray clients remove "+c.ID+"` to stop using it.")
	default:
		return control.Check{}
	}
}

const whyGone = "revoked or removed, or forgotten because state.db was lost"

func (d clientDoctor) deadEntries() control.Check {
	var gone []string
	for _, entry := range d.client.InPlace {
		if d.isGone(entry.Server) {
			gone = append(gone, entry.Server)
		}
	}
	if len(gone) == 0 {
		return control.Check{}
	}
	return d.say(control.Problem, "it has entries for servers that were "+whyGone+": "+strings.Join(gone, ", "),
		fmt.Sprintf("Run `mcptray clients restore %s --only %s` to get the originals back, or approve the servers again.",
			d.client.ID, strings.Join(gone, ",")))
}

// removedEntries offers to put in place the entries that release 0.1.0 took out.
func (d clientDoctor) removedEntries(ctx context.Context) control.Check {
	if len(d.client.Removed) == 0 {
		return control.Check{}
	}
	request := control.ImportRequest{}
	request.Clients, request.Replace = []string{d.client.ID}, true
	found, _, err := importer{d.parts}.candidates(ctx, request.ImportPlan)
	for _, c := range found {
		if c.Imported && slices.ContainsFunc(c.Origins, func(o clients.Origin) bool { return o.Removed }) {
			request.Only, request.Tokens = append(request.Only, c.ID), append(request.Tokens, c.shown.Review.Token)
		}
	}
	names := strings.Join(d.client.Removed, ", ")
	if err == nil && len(request.Only) == 0 {
		return d.say(control.Warning, "an import took out its entries for servers that were since "+whyGone+": "+names,
			"Run `mcptray clients restore "+d.client.ID+"` to get them back.")
	}
	if err == nil && d.repair {
		var result control.ImportResult
		result, err = importer{d.parts}.run(ctx, request)
		if failures := slices.Concat(result.Problems, result.LeftAlone); err == nil && len(failures) == 0 {
			return d.say(control.Fine, "its entries for "+strings.Join(request.Only, ", ")+" are in place; restart it", "")
		} else if err == nil {
			err = errors.New(strings.Join(failures, "; "))
		}
	}
	err = cmp.Or(err, errors.New("its own rules do not apply to these servers, whose entries an earlier import took out: "+names))
	return d.say(control.Warning, err.Error(), fmt.Sprintf("To put the entries in place, run `mcptray doctor --fix`, "+
		"or see the change first with `mcptray clients import %s --only %s --remove-originals`.",
		d.client.ID, strings.Join(request.Only, ",")))
}

// deletedEntries finds the servers that are kept off the merged entry for the sake of an entry that is gone.
func (d clientDoctor) deletedEntries(ctx context.Context) control.Check {
	var ids []string
	for _, s := range d.book.All() {
		if d.client.State == clients.Connected && s.InForce() && slices.Contains(s.OwnEntries, d.client.ID) && !d.hasEntry(s) {
			ids = append(ids, s.ID)
		}
	}
	if len(ids) == 0 {
		return control.Check{}
	}
	// It may have the server under another name.
	found, _, err := importer{d.parts}.candidates(ctx, control.ImportPlan{})
	for _, c := range found {
		if slices.Contains(c.Owners, d.client.ID) {
			ids = approval.Without(ids, c.ID)
		}
	}
	if err != nil || len(ids) == 0 {
		return control.Check{}
	}
	names := strings.Join(ids, ", ")
	if err = fmt.Errorf("it has no entry for %s any more, and is not offered that on the merged entry", names); d.repair {
		err = nil
		for _, id := range ids {
			err = errors.Join(err, d.book.Change(id, approval.Disown(d.client.ID)))
		}
	}
	return judge("client "+d.client.ID, "it now gets "+names+" on the merged entry", err, control.Warning,
		"Run `mcptray doctor --fix` to offer it there.")
}

func (d clientDoctor) hasEntry(s approval.Server) bool {
	name := discovery.Slug(s.Approval.Profile.Name)
	return slices.ContainsFunc(d.client.InPlace, func(entry clients.InPlace) bool { return entry.Server == s.ID }) ||
		slices.ContainsFunc(d.client.Keys, func(key string) bool { return discovery.Slug(key) == name })
}

func (d clientDoctor) toolCap() control.Check {
	tools := d.tooManyTools(d.client)
	if tools == 0 {
		return control.Check{}
	}
	return d.say(control.Warning, fmt.Sprintf("it is offered %d tools, and takes %d", tools, d.client.ToolCap),
		fmt.Sprintf("Limit them with `mcptray clients profile %s --servers`, or give it a search, which its own rules for "+
			"single tools do not cover, with `mcptray clients profile %[1]s --mode search`.", d.client.ID))
}
