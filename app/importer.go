package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"mcptray/app/approval"
	"mcptray/app/approval/review"
	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/app/launch"
	"mcptray/app/pool"
	"mcptray/auth"
	"mcptray/auth/advice"
	"mcptray/discovery"
)

// importPatience is how long an import waits for a first connection, after its package has been installed.
// A slower one goes on by itself.
const importPatience = 2 * pool.SlowStart

// importer moves the servers that clients run by themselves behind the gateway.
type importer struct {
	*parts
}

// candidate is a server that was found, and how it is shown.
type candidate struct {
	clients.Candidate
	shown control.ImportCandidate
}

func (i importer) candidates(ctx context.Context, plan control.ImportPlan) ([]candidate, []string, error) {
	i.watcher.Rescan()
	isFree := func(id string) bool { return adding(i).unusedID(id, nil) == id }
	found, err := i.clientsFor(ctx).Importable(ctx, plan.Search, isFree)
	var all []candidate
	for _, server := range found.Servers {
		if refused := i.refusedTwinOf(server.Launch); !server.Imported && refused != "" {
			leftOut := fmt.Errorf("%q is left out: you rejected or revoked it as %s; %w", server.Name, refused, advice.Step{
				Terminal: "run `mcptray approve " + refused + "`, or delete its file and import again",
				Window:   "review it on its page under Servers, or remove it there and import again",
			})
			found.Problems = append(found.Problems, control.Word(ctx, leftOut))
		} else if len(plan.Only) == 0 || slices.Contains(plan.Only, server.ID) {
			all = append(all, candidate{server, i.show(server)})
		}
	}
	return all, found.Problems, err
}

func (i importer) show(server clients.Candidate) control.ImportCandidate {
	described := discovery.Server{
		Profile: discovery.Profile{Name: server.Name}, Proposals: []discovery.Proposal{{Launch: server.Launch}},
	}
	offer := approval.NewOffer(i.reviewKey, discovery.File{Path: adding(i).descriptor(server.ID)}, described)
	draft := approval.Draft{Choice: control.Choice{ID: server.ID}, Offer: offer, Launch: server.Launch, HasOwnEntry: true}
	draft.Obstacle = launch.Launcher{Home: i.home, Spawner: i.spawner}.Obstacle(server.Launch)
	shown := control.ImportCandidate{
		Review: review.Show(draft, i.reviewKey), Origins: server.Origins, Disabled: server.Disabled,
		Imported: server.Imported, Audience: server.Audience, Marks: server.Marks(),
	}
	if approval.UsesWorkspace(server.Launch) {
		shown.Review.Facts = append(shown.Review.Facts, control.Fact{
			Label: "Needs", Value: "a value for ${workspaceFolder}, which is the folder that each client starts mcptray in",
		})
	}
	var present approval.Server
	if server.Imported {
		present, _ = i.book.Get(server.ID) // if it is gone meanwhile, so is the token
	}
	choices := present.With(server.Audience)
	shown.Settled = server.Imported && choices.SameAudience(present.Choices)
	shown.Reach = review.Reach(server, choices)
	// The token covers all that is shown, and the launch's secrets by way of the review's own token.
	shown.Review.Token = i.reviewKey.Sign(shown.Review.Token, fmt.Sprint(server.Origins, server.Imported, shown.Reach))
	return shown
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

func (i importer) review(ctx context.Context, plan control.ImportPlan) (control.ImportReview, error) {
	all, problems, err := i.candidates(ctx, plan)
	shown := control.ImportReview{Servers: []control.ImportCandidate{}, Problems: problems}
	for _, c := range all {
		shown.Servers = append(shown.Servers, c.shown)
	}
	if err == nil && plan.Replace {
		edits := migration{parts: i.parts, request: control.ImportRequest{ImportPlan: plan}, dryRun: true}.edit(ctx, all)
		shown.Changes = slices.Concat(edits.Removed, edits.Connected)
		shown.Problems = slices.Concat(problems, edits.LeftAlone, slices.DeleteFunc(edits.Problems, func(problem string) bool {
			return slices.Contains(problems, problem)
		}))
	}
	return shown, err
}

func (i importer) run(ctx context.Context, request control.ImportRequest) (result control.ImportResult, err error) {
	all, _, err := i.candidates(ctx, request.ImportPlan)
	if err != nil {
		return result, err
	}
	chosen := slices.DeleteFunc(all, func(c candidate) bool { return !slices.Contains(request.Tokens, c.shown.Review.Token) })
	if len(chosen) != len(approval.With(request.Tokens)) {
		return result, fmt.Errorf("a client's list of servers: %w", control.ErrStale)
	}
	defer i.hub.Changed(control.ClientsChanged)
	var problems []string
	chosen = slices.DeleteFunc(chosen, func(c candidate) bool {
		err := i.adopt(ctx, c)
		if err != nil {
			problems = append(problems, control.Word(ctx, err))
		}
		return err != nil
	})
	servers := i.connectAll(ctx, chosen)
	if request.Replace && ctx.Err() == nil {
		result = migration{parts: i.parts, request: request}.edit(ctx, chosen)
	}
	result.Servers, result.Problems = servers, append(problems, result.Problems...)
	return result, ctx.Err()
}

// adopt writes a descriptor and approves it, or leaves nothing behind. Of a known server it only notes who gets it.
func (i importer) adopt(ctx context.Context, c candidate) error {
	if c.Imported {
		return i.book.Change(c.ID, approval.Limit(c.Audience))
	}
	add, decide := adding(i), decisions(i)
	i.importing.Store(c.ID, true)
	defer i.importing.Delete(c.ID)
	if err := add.writeDescriptor(c.ID, discovery.Profile{Name: c.Name}, c.Launch); err != nil {
		return fmt.Errorf("%s was not imported: %w", c.ID, err)
	}
	shown, err := decide.review(ctx, control.Choice{ID: c.ID})
	if err == nil && shown.Launch.Fingerprint() != c.Launch.Fingerprint() {
		err = fmt.Errorf("%s: %w", c.ID, control.ErrStale)
	}
	if err == nil {
		request := control.ApproveRequest{Choice: shown.Choice, Token: shown.Token}
		err = decide.grant(ctx, request, approval.Switch("", !c.Disabled), approval.Limit(c.Audience), approval.AdoptPackage, approval.KeepAccess)
	}
	if errors.Is(err, auth.ErrNoKeyring) {
		err = fmt.Errorf("%w; for a value that is no secret, %w", err, advice.Step{
			Terminal: "import with --plain " + c.ID + ":NAME",
			Window:   "untick it under “Secrets…”",
		})
	}
	if err != nil {
		err = errors.Join(err, os.Remove(add.descriptor(c.ID)))
		i.watcher.Rescan()
	}
	return err
}

// connectAll starts each server that has not worked yet as its client would, and returns the states of the new ones.
func (i importer) connectAll(ctx context.Context, chosen []candidate) []control.Server {
	var connections sync.WaitGroup
	for _, c := range chosen {
		// Not the folder that the user is in, whose code no client may have run yet.
		caller := launch.Caller{Env: control.CallerEnv(ctx), Folder: i.home.User, OwnEntry: true}
		if info, err := os.Stat(c.Launch.Dir); err == nil && info.IsDir() && filepath.IsAbs(c.Launch.Dir) {
			caller.Folder = c.Launch.Dir
		} else if c.Launch.Dir != "" {
			caller.OwnEntry = false // the launch knows how to find a folder such as ~/work
		}
		if c.Launch.EnvFile != "" {
			caller.OwnEntry = false // no client is there to read it
		}
		if row, _ := i.rowOf(c.ID); !c.Imported || row.State == control.Failing {
			connections.Go(func() {
				waiting, stop := withPatience(ctx, func() bool { return i.pool.Status(c.ID).Progress != "" })
				defer stop()
				i.awaitConnection(waiting, c.ID, caller)
			})
		}
	}
	connections.Wait()
	servers := []control.Server{}
	for _, c := range chosen {
		if row, err := i.rowOf(c.ID); err == nil && !c.Imported {
			servers = append(servers, row)
		}
	}
	return servers
}

// withPatience ends after importPatience, not counting the time in which a package is being installed.
// That can take minutes, and giving up then would leave a sound server's entry unreplaced.
func withPatience(ctx context.Context, installing func() bool) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancel(ctx)
	go func() {
		defer stop()
		for waited := time.Duration(0); waited < importPatience; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
			}
			if !installing() {
				waited += time.Second
			}
		}
	}()
	return ctx, stop
}
