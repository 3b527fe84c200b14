package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"mcptray/app/approval"
	"mcptray/app/approval/review"
	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/app/pool"
	"mcptray/discovery"
)

// importPatience is how long an import waits for first connections. A slower one goes on by itself.
const importPatience = 2 * pool.SlowStart

// importer moves the servers that clients run by themselves behind the gateway.
type importer struct {
	*parts
}

type candidate struct {
	control.ImportCandidate
	name   string
	launch discovery.Launch
}

func (i importer) candidates(ctx context.Context, ids []string) ([]candidate, []string, error) {
	found, err := i.clients.Importable(ids...)
	if err != nil {
		return nil, nil, err
	}
	i.watcher.Rescan()
	var all []candidate
	var planned []string
	for _, server := range found.Servers {
		id := i.twinOf(ctx, server.Launch)
		imported := id != ""
		if refused := i.refusedTwinOf(server.Launch); !imported && refused != "" {
			found.Problems = append(found.Problems, fmt.Sprintf(
				"%q is left out: you rejected or revoked it as %s; run `mcptray approve %[2]s`, or delete its descriptor and import again", server.Name, refused))
			continue
		}
		if !imported {
			id = adding{i.parts}.unusedID(discovery.Slug(server.ID), planned)
			planned = append(planned, id)
		}
		described := discovery.Server{Profile: discovery.Profile{Name: server.Name}, Proposals: []discovery.Proposal{{Launch: server.Launch}}}
		offer := approval.NewOffer(i.reviewKey, discovery.File{Path: adding{i.parts}.descriptor(id)}, described)
		shown := review.Show(approval.Draft{Choice: control.Choice{ID: id}, Offer: offer, Launch: server.Launch}, i.reviewKey)
		if approval.UsesWorkspace(server.Launch) {
			shown.Facts = append(shown.Facts, control.Fact{
				Label: "Needs", Value: "a value for ${workspaceFolder}, which is the folder that each client starts mcptray in",
			})
		}
		all = append(all, candidate{
			control.ImportCandidate{Review: shown, Origins: server.Origins, Disabled: server.Disabled, Imported: imported}, server.Name, server.Launch,
		})
	}
	return all, found.Problems, nil
}

// twinOf returns the approved server with this launch and these secrets, or "".
func (i importer) twinOf(ctx context.Context, launch discovery.Launch) string {
	fingerprint := launch.Fingerprint()
	for _, s := range i.book.All() {
		differs := func(input discovery.Input) bool {
			if input.Value == "" {
				return false
			}
			stored, _, _ := i.keeper.Account(s.ID).Read(ctx, s.Approval, input.Name)
			return stored != input.Value
		}
		if s.InForce() && s.Approval.Launch.Fingerprint() == fingerprint && !slices.ContainsFunc(launch.Inputs, differs) {
			return s.ID
		}
	}
	return ""
}

// refusedTwinOf returns the rejected or revoked server whose file has this launch, or "".
func (i importer) refusedTwinOf(launch discovery.Launch) string {
	for _, s := range i.book.All() {
		if s.Approval == nil && s.Refusal != "" && s.Offer.Proposes(launch) {
			return s.ID
		}
	}
	return ""
}

func (i importer) review(ctx context.Context, ids []string) (control.ImportReview, error) {
	all, problems, err := i.candidates(ctx, ids)
	shown := control.ImportReview{Servers: []control.ImportCandidate{}, Problems: problems}
	for _, c := range all {
		shown.Servers = append(shown.Servers, c.ImportCandidate)
	}
	return shown, err
}

func (i importer) run(ctx context.Context, request control.ImportRequest) (control.ImportResult, error) {
	result := control.ImportResult{Servers: []control.Server{}}
	all, _, err := i.candidates(ctx, request.Clients)
	if err != nil {
		return result, err
	}
	chosen := slices.DeleteFunc(all, func(c candidate) bool { return !slices.Contains(request.Tokens, c.Review.Token) })
	if len(chosen) != len(approval.With(request.Tokens)) {
		return result, fmt.Errorf("a client's list of servers: %w", control.ErrStale)
	}
	var ids []string
	for _, c := range chosen {
		if c.Imported {
			continue
		}
		if err := i.adopt(ctx, c); err != nil {
			result.Problems = append(result.Problems, err.Error())
		} else {
			ids = append(ids, c.Review.Choice.ID)
		}
	}
	i.hub.Changed(control.ClientsChanged)
	result.Servers = make([]control.Server, len(ids))
	waiting, stop := context.WithTimeout(ctx, importPatience)
	defer stop()
	var connections sync.WaitGroup
	for n, id := range ids {
		connections.Go(func() { result.Servers[n] = i.awaitConnection(waiting, id) })
	}
	connections.Wait()
	return result, ctx.Err()
}

// adopt writes a descriptor and approves it, or leaves nothing behind.
func (i importer) adopt(ctx context.Context, c candidate) error {
	id, add, decide := c.Review.Choice.ID, adding{i.parts}, decisions{i.parts}
	i.importing.Store(id, true)
	defer i.importing.Delete(id)
	if err := add.writeDescriptor(id, discovery.Profile{Name: c.name}, c.launch); err != nil {
		return fmt.Errorf("%s was not imported: %w", id, err)
	}
	shown, err := decide.review(ctx, control.Choice{ID: id})
	if err == nil && shown.Launch.Fingerprint() != c.launch.Fingerprint() {
		err = fmt.Errorf("%s: %w", id, control.ErrStale)
	}
	if err == nil {
		err = decide.grant(ctx, control.ApproveRequest{Choice: shown.Choice, Token: shown.Token}, approval.Switch("", !c.Disabled))
	}
	if err != nil {
		err = errors.Join(err, os.Remove(add.descriptor(id)))
		i.watcher.Rescan()
	}
	return err
}

func (i importer) removeOriginals(ctx context.Context, request control.OriginalsRequest) ([]clients.Change, error) {
	if len(request.Clients) == 0 {
		return nil, errors.New("name the clients whose own entries are to be removed")
	}
	for _, status := range i.clients.List() {
		if slices.Contains(request.Clients, status.ID) && status.State != clients.Connected {
			return nil, fmt.Errorf("%s is not connected to mcptray, so it would lose its servers; run `mcptray clients add %s` first", status.Name, status.ID)
		}
	}
	all, _, err := i.candidates(ctx, request.Clients)
	if err != nil {
		return nil, err
	}
	var origins []clients.Origin
	for _, c := range all {
		id := c.Review.Choice.ID
		if row, _ := i.rowOf(id); !c.Imported || row.State != control.Ready && (!c.Disabled || row.State != control.Disabled) {
			continue
		}
		for _, origin := range c.Origins {
			if allowed := i.profiles.Of(origin.Client).Servers; allowed == nil || slices.Contains(allowed, id) {
				origins = append(origins, origin)
			}
		}
	}
	defer i.hub.Changed(control.ClientsChanged)
	return i.clients.RemoveOriginals(origins)
}
