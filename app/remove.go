package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"mcptray/app/approval"
	"mcptray/app/approval/removed"
	"mcptray/app/control"
	"mcptray/discovery"
)

// removals answers the calls that take servers out of the descriptor folder, and put them back.
type removals struct{ *parts }

func (r removals) remove(ctx context.Context, id string) (control.Removal, error) {
	s, err := r.current(id)
	if err != nil {
		return control.Removal{}, err
	} else if s.Offer == nil {
		return control.Removal{ID: id}, decisions(r).revoke(ctx, id)
	}
	plan, err := removed.Beside(r.home.Descriptors).Plan(s.Offer.Path, s.Key)
	if err != nil {
		return control.Removal{}, fmt.Errorf("%s was not removed: %w", id, err)
	}
	r.importing.Store(id, true) // for a moment it looks like a new server
	defer r.importing.Delete(id)
	if s.Reserved() {
		if err := (decisions(r)).revoke(ctx, id); err != nil {
			return control.Removal{}, fmt.Errorf("its file was left where it is: %w", err)
		}
	}
	// A file that later comes under this name is asked about like any other.
	err = r.book.Change(id, func(s approval.Server) (approval.Server, error) {
		s.Refusal = ""
		return s, nil
	})
	if err != nil {
		return control.Removal{}, err
	}
	defer r.watcher.Rescan()
	keptAt, err := plan.Do()
	if err != nil {
		return control.Removal{}, fmt.Errorf("%s is not approved any more, but is still in its file: %w", id, err)
	}
	return control.Removal{ID: id, File: s.Offer.Path, KeptAt: keptAt, Others: plan.Others}, nil
}

func (r removals) putBack(_ context.Context, keptAt string) (control.ServerList, error) {
	path, err := removed.Beside(r.home.Descriptors).PutBack(keptAt)
	if err != nil {
		return control.ServerList{}, err
	}
	r.watcher.Rescan()
	list := serverCalls(r).list()
	list.Servers = slices.DeleteFunc(list.Servers, func(s control.Server) bool { return s.File != path })
	return list, nil
}

// describe takes the user's word for how a server starts, where a language model's would be taken.
func (a adding) describe(ctx context.Context, given control.Description) (control.Review, error) {
	s, err := a.current(given.ID)
	if err != nil {
		return control.Review{}, err
	} else if s.Offer == nil || s.Offer.Digest == "" || s.Offer.FallbackID != "" {
		return control.Review{}, fmt.Errorf("%s cannot be opened, or has several servers; add this one as a new server", filepath.Base(s.File))
	}
	servers, err := discovery.FromText(given.Text)
	if err != nil {
		return control.Review{}, err
	} else if len(servers) != 1 {
		return control.Review{}, errors.New("the text holds several servers; give only the one for this file")
	}
	read := discovery.Server{Proposals: servers[0].Proposals[:1]}
	read.Proposals[0].Source, read.Proposals[0].Line = "typed by you", 0
	if err := a.book.AddAnswer(s.Offer, read); err != nil {
		return control.Review{}, err
	}
	if s, err = a.book.Get(s.ID); err != nil || s.Offer == nil {
		return control.Review{}, errors.New("the file has just changed; try again")
	}
	return decisions(a).review(ctx, control.Choice{ID: s.ID, Proposal: len(s.Offer.Proposals)})
}
