package app

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"mcptray/app/approval/pins"
	"mcptray/app/control"
	"mcptray/app/gateway"
	"mcptray/app/store"
)

const issuerTimeout = 5 * time.Second

func (r *roster) reject(_ context.Context, id string) error {
	r.rescan()
	return r.update(func() error {
		s, err := r.find(id)
		if err != nil {
			return err
		}
		record := s.record
		if record.Approval == nil {
			record.Refusal = "you rejected it; `mcptray approve " + id + "` undoes that"
		} else if record.Dismissed = s.question(r.markKey); record.Dismissed == "" {
			return fmt.Errorf("%s is approved and asks for nothing; `mcptray revoke %[1]s` withdraws the approval, and `mcptray disable %[1]s` switches it off", id)
		}
		return r.save(s, record)
	})
}

// revoke stops the server before it turns to the keyring, which may be locked.
func (r *roster) revoke(ctx context.Context, id string) error {
	r.rescan()
	s, done, err := r.turnAt(ctx, id)
	if err != nil {
		return err
	}
	defer done()
	var signedIn *access
	revoked := "you revoked its approval; `mcptray approve " + id + "` gives it again"
	err = r.update(func() error {
		switch {
		case s.reserved() || s.record.Refusal == revoked:
		case s.record.Refusal != "":
			return fmt.Errorf("%s is rejected, so there is nothing to revoke; delete its file to take it off the list", id)
		default:
			return fmt.Errorf("%s is not approved, so there is nothing to revoke; `mcptray reject %[1]s` stops the asking", id)
		}
		if s.record.Approval != nil && s.record.SignIn != nil {
			signedIn = r.accessOf(s)
		}
		err := r.save(s, store.Server{
			File: s.record.File, Key: s.record.Key, Keyring: s.record.Keyring, ForgetFindings: true,
			Refusal: revoked,
		}, store.Listings.Delete(id))
		if err == nil {
			s.listing, s.access, s.firstConnection = nil, nil, false
		}
		return err
	})
	if err != nil {
		return err
	}
	slog.Info("revoked", "server", id)
	// The rest is finished even if the caller leaves.
	ctx = context.WithoutCancel(ctx)
	if signedIn != nil {
		brief, cancel := context.WithTimeout(ctx, issuerTimeout)
		defer cancel()
		_ = signedIn.logout(brief) // telling the issuer is a courtesy: the tokens are deleted below
	}
	if err := r.sweep(ctx, s); err != nil {
		return fmt.Errorf("%s is revoked and stopped, but not all that was kept for it is deleted: %w (`mcptray revoke %[1]s` tries again)", id, err)
	}
	return nil
}

func (r *roster) setSwitch(ctx context.Context, request control.SwitchRequest) error {
	var unlisted bool
	err := r.edit(request.ID, func(s *server, record *store.Server) error {
		if request.Tool == "" {
			record.Off, unlisted = !request.On, s.listing == nil
			return nil
		}
		tool, known := s.toolNamed(request.Tool)
		switch {
		case !known:
			return fmt.Errorf("%s has no tool named %q; `mcptray show %[1]s` lists its tools", s.id, request.Tool)
		case request.On:
			record.ToolsOff = without(record.ToolsOff, tool)
		default:
			record.ToolsOff = with(record.ToolsOff, tool)
		}
		return nil
	})
	if err == nil && request.On && unlisted {
		_, err = r.connect(ctx, request.ID)
	}
	return err
}

// toolNamed accepts the server's own name for a tool, or the one that clients see.
func (s *server) toolNamed(name string) (string, bool) {
	for _, name := range []string{name, strings.TrimPrefix(name, s.id+"__")} {
		if slices.Contains(s.record.ToolsOff, name) ||
			s.listing != nil && slices.ContainsFunc(s.listing.Tools, func(tool gateway.Item) bool { return tool.Key == name }) {
			return name, true
		}
	}
	return "", false
}

func (r *roster) configure(_ context.Context, options control.ServerOptions) error {
	return r.edit(options.ID, func(s *server, record *store.Server) error {
		switch sharing := gateway.Sharing(options.Sharing); {
		case sharing == "":
		case !slices.Contains(sharings(), sharing):
			return fmt.Errorf("there is no sharing called %q; choose shared, project or client", sharing)
		case sharing == gateway.Shared && usesWorkspace(record.Approval.Launch):
			return fmt.Errorf("%s uses ${workspaceFolder}, so it cannot be shared between projects; choose project or client", s.id)
		case sharing != record.Sharing:
			record.Sharing, record.SharingReason = sharing, ""
			r.restart(s)
		}
		if options.FollowTools == nil {
			return nil
		}
		if record.FollowTools = *options.FollowTools; record.FollowTools && s.listing != nil {
			listing := pins.AcceptHeld(s.listing)
			if err := r.store.Apply(s.putListing(listing)); err != nil {
				return err
			}
			s.listing, r.touched[s] = listing, true
		}
		return nil
	})
}

// restartWhere stops the servers that a changed setting bears on.
func (r *roster) restartWhere(affected func(*server) bool) {
	_ = r.update(func() error {
		for _, s := range r.servers {
			if affected(s) {
				r.restart(s)
			}
		}
		return nil
	})
}
