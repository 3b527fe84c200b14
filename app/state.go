package app

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcptray/app/approval/pins"
	"mcptray/app/control"
	"mcptray/auth"
	"mcptray/discovery"
)

// What a server can want of the user after it refused us.
const (
	wantSignIn       = "sign-in"
	wantClientSecret = "client-secret"
	wantCredential   = "credential"
)

const shownLogLines = 15

func (r *roster) list() control.ServerList {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := control.ServerList{Servers: []control.Server{}}
	for _, s := range r.sorted() {
		if s.offer != nil {
			list.Servers = append(list.Servers, r.row(s))
		}
	}
	return list
}

func (r *roster) rowOf(id string) (control.Server, error) {
	return read(r, id, func(s *server) (control.Server, error) { return r.row(s), nil })
}

// row derives a server's state. No state is stored, so none can be out of step.
func (r *roster) row(s *server) control.Server {
	row := control.Server{ID: s.id, File: s.record.File, Approved: s.record.Approval != nil, Off: s.record.Off, Running: s.status.Running > 0}
	if s.offer != nil {
		row.File, row.Name = s.offer.path, s.offer.Name
	}
	row.Name = cmp.Or(row.Name, s.id)
	if s.served && s.listing != nil {
		withheld := s.withheld()
		row.Held = len(s.listing.Held)
		for _, tool := range s.listing.Tools {
			if withheld[tool.Key] == "" {
				row.Tools++
			}
		}
	}
	is := func(state control.State, attention control.Attention, reason string) control.Server {
		row.State, row.Attention, row.Reason = state, attention, reason
		return row
	}
	dismissed := s.record.Dismissed != "" && s.record.Dismissed == s.question(r.markKey)
	switch {
	case s.offer == nil:
		return is(control.Unreadable, "", "its file is gone; put it back, or run `mcptray revoke "+s.id+"`")
	case !s.offer.usable():
		return is(control.Unreadable, "", cmp.Or(strings.Join(s.offer.problems, "; "), "the file names no server"))
	case s.record.Approval == nil && s.record.Refusal != "":
		return is(control.Rejected, "", s.record.Refusal)
	case s.record.Approval == nil && s.offer.Disabled:
		return is(control.Pending, "", "its file marks it as disabled")
	case s.record.Approval == nil:
		row.Needs = s.withCarried(s.offer.Proposals[0].Launch).Needs()
		return is(control.Pending, control.ReviewLaunch, "")
	case s.changed && dismissed:
		return is(control.Rejected, "", "the change to its launch was rejected; undo it in the file, or approve it")
	case s.changed:
		return is(control.Changed, control.ReviewLaunch, "its launch differs from the approved one; review it with `mcptray approve "+s.id+"`")
	case s.record.Off:
		return is(control.Disabled, "", "it is switched off; run `mcptray enable "+s.id+"`")
	case r.settings.get().Paused:
		return is(control.Disabled, "", "all servers are paused; run `mcptray resume`")
	case s.firstConnection:
		row.Connecting = true
		return is(control.Pending, "", "approved, and connecting for the first time")
	}
	if want, ok := s.wanted(); ok {
		row.Needs = want.names
		return is(control.NeedsAuth, want.attention, want.reason)
	}
	var attention control.Attention
	var held string
	if row.Held > 0 {
		held = fmt.Sprintf("%d new or changed tools are held; review them with `mcptray approve %s`", row.Held, s.id)
		if row.Held == 1 {
			held = "a new or changed tool is held; review it with `mcptray approve " + s.id + "`"
		}
		if !dismissed {
			attention = control.ReviewTools
		}
	}
	switch {
	case s.status.Err != nil:
		return is(control.Failing, attention, s.status.Err.Error())
	case s.health != nil && !s.health.Healthy:
		return is(control.Failing, attention, "its health check fails: "+s.health.Detail)
	case s.listing == nil && s.connecting > 0:
		return is(control.Failing, attention, "it has not answered yet; connecting again")
	case s.listing == nil:
		return is(control.Failing, attention, "it has not been connected to yet; run `mcptray restart "+s.id+"`")
	}
	return is(control.Ready, attention, held)
}

// want is what an approved server is waiting for the user to supply.
type want struct {
	attention control.Attention
	names     []string
	reason    string
}

func (s *server) wanted() (want, bool) {
	supply := func(names ...string) (want, bool) {
		return want{control.SupplyValue, names, fmt.Sprintf("it needs %s; run `mcptray secret set %s %s`", join(names), s.id, names[0])}, true
	}
	replace := func(refuser string, names ...string) (want, bool) {
		return want{control.SupplyValue, names, fmt.Sprintf("the %s refused %s; run `mcptray secret set %s %s`", refuser, join(names), s.id, names[0])}, true
	}
	var missing *discovery.MissingError
	switch names, err := unsupplied(s.record.Approval), s.status.Err; {
	case len(names) > 0:
		return supply(names...)
	case s.record.Want == wantClientSecret:
		name := clientSecretName(s.record.Approval.Launch)
		if slices.Contains(s.record.Approval.Secrets, name) {
			return replace("issuer", name)
		}
		return supply(name)
	case s.record.Want == wantSignIn:
		return want{control.SignIn, nil, "it needs a sign-in; run `mcptray login " + s.id + "`"}, true
	case errors.Is(err, auth.ErrLocked), errors.Is(err, auth.ErrNoKeyring):
		return want{control.Unlock, nil, err.Error()}, true
	case s.record.Want == wantCredential:
		if names = without(s.record.Approval.Secrets, clientIDName); len(names) == 0 {
			return want{"", nil, "the server refused us; add the header with its key to the descriptor"}, true
		}
		return replace("server", names...)
	case errors.As(err, &missing):
		for _, reference := range missing.References {
			if reference.Kind != discovery.EnvReference {
				names = append(names, reference.Name)
			}
		}
		if len(names) > 0 {
			return supply(names...)
		}
		return want{"", nil, missing.Error() + "; set it in your login shell, then run `mcptray quit` and start mcptray again"}, true
	}
	return want{}, false
}

func (r *roster) detail(s *server) (control.Detail, error) {
	log := s.log.All()
	detail := control.Detail{
		Server: r.row(s), Health: s.health, FollowTools: s.record.FollowTools, PlainSecrets: s.plainSecrets(),
		Log: log[max(0, len(log)-shownLogLines):],
	}
	if s.offer.usable() {
		draft, err := r.draft(s, control.Choice{ID: s.id})
		if err != nil {
			return detail, err
		}
		detail.Review, detail.Profile, detail.Problems = new(r.show(draft)), s.offer.Profile, slices.Clone(s.offer.problems)
		detail.Description = s.offer.Description
		detail.Command, detail.Args, detail.URL = draft.launch.Command, draft.launch.Args, draft.launch.URL
		if draft.launch.OAuth != nil || s.record.Want == wantSignIn || s.record.SignIn != nil {
			detail.CallbackURL = auth.NewSession(auth.Config{Server: s.id, Vault: r.vault}).RedirectURL()
		}
	}
	if s.record.Approval != nil {
		sharing, reason := s.sharing()
		detail.ApprovedAt, detail.Sharing, detail.SharingReason = s.record.Approval.At, string(sharing), reason
	}
	if listing := s.listing; listing != nil {
		detail.Protocol, detail.Prompts, detail.Resources = listing.Protocol, len(listing.Prompts), len(listing.Resources)
		detail.Problems = append(detail.Problems, listing.Dropped...)
		held, off := pins.Set(listing.Held), pins.Set(s.record.ToolsOff)
		for _, item := range listing.Tools {
			var tool struct{ Description string }
			_ = json.Unmarshal(item.JSON, &tool) // a description of another type is left blank
			detail.ToolList = append(detail.ToolList, control.Tool{Name: item.Key, Description: tool.Description, Off: off[item.Key], Held: held[item.Key]})
		}
	}
	return detail, nil
}
