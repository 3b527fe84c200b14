package app

import (
	"cmp"
	"context"
	"crypto/hmac"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/launch/packages"
	"mcptray/app/system/retry"
	"mcptray/auth/advice"
)

const (
	// lookupsAtOnce bounds the installers that ask registries together.
	lookupsAtOnce = 3
	// Versions are checked once a day. Whether that is due is seen more often, since computers sleep.
	checkEvery, seeIfDueEvery = 24 * time.Hour, 30 * time.Minute
)

// updates answers the calls about the versions of servers' packages.
type updates struct{ *parts }

// describe returns nil for a server that runs no pinned package.
func (u updates) describe(s approval.Server) *control.Package {
	request, lock := s.Approval.Pinned()
	if lock == nil {
		return nil
	}
	described := &control.Package{
		Kind: string(lock.Kind), Name: lock.Name, Version: lock.Version, Dependencies: lock.Dependencies,
		Scripts: lock.Scripts, Folder: u.packages.Folder(s.ID, request),
	}
	described.ScriptsBlocked = packages.ScriptsBlocked(described.Folder)
	if previous := s.Approval.Pin.Previous; previous != nil {
		described.Previous = previous.Version
	}
	return described
}

// updatable returns the servers whose packages come from a registry.
func (u updates) updatable() (servers []approval.Server) {
	for _, s := range u.book.All() {
		_, lock := s.Approval.Pinned()
		if s.InForce() && (lock != nil && lock.Kind != packages.Bundle || u.launcherOf(s).AwaitsPin()) {
			servers = append(servers, s)
		}
	}
	return servers
}

func (u updates) open(ctx context.Context, s approval.Server) (*packages.Package, error) {
	return u.launcherOf(s).Package(ctx, control.CallerEnv(ctx), reportChanges(ctx))
}

// withFirstLock pins a server that has not started since its approval, such as one that 0.1.0 approved.
func (u updates) withFirstLock(ctx context.Context, s approval.Server) (approval.Server, error) {
	if !s.InForce() || !u.launcherOf(s).AwaitsPin() {
		return s, nil
	}
	if err := u.launcherOf(s).Pin(ctx, control.CallerEnv(ctx), reportChanges(ctx)); err != nil {
		return s, err
	}
	return u.book.Get(s.ID)
}

// reportChanges gives a function that tells the caller of progress, and does not repeat itself.
func reportChanges(ctx context.Context) func(string) {
	latest := ""
	return func(text string) {
		if text != latest {
			latest = text
			control.Report(ctx, control.Progress{Text: plain.Line(text)})
		}
	}
}

// lookAhead asks the registry, and notes the answer for the mark beside the server.
func (u updates) lookAhead(ctx context.Context, s approval.Server, choice control.UpdateChoice) (packages.Outlook, error) {
	request, lock := s.Approval.Pinned()
	pkg, err := u.open(ctx, s)
	if err != nil {
		return packages.Outlook{}, err
	}
	outlook, err := pkg.LookAhead(ctx, packages.Choice{Current: lock, Latest: choice.Latest, Build: choice.Build})
	if err != nil || choice.Latest || choice.Build {
		return outlook, err
	}
	seen := func(pin *packages.Pin) *packages.Pin { return pin.Seen(outlook.Next, time.Now().UTC()) }
	if err := u.book.Change(s.ID, approval.Repin(request, lock, seen)); err != nil && !errors.Is(err, control.ErrStale) {
		slog.Warn("could not note a package's versions", "server", s.ID, "error", err)
	}
	return outlook, nil
}

func passedOver(outlook packages.Outlook, request packages.Request) *control.PassedRelease {
	switch {
	case outlook.Young != "":
		return &control.PassedRelease{Version: outlook.Young}
	case outlook.Excluded != "":
		return &control.PassedRelease{Version: outlook.Excluded, Wanted: request.Wanted}
	}
	return nil
}

func (u updates) outdated(ctx context.Context, _ control.None) (control.VersionList, error) {
	u.watcher.Rescan()
	u.spawner.ForgetLogin()
	servers := u.updatable()
	list := control.VersionList{Servers: make([]control.Versions, len(servers))}
	var lookups errgroup.Group
	lookups.SetLimit(lookupsAtOnce)
	for i, s := range servers {
		lookups.Go(func() error {
			list.Servers[i] = u.versions(ctx, s)
			return ctx.Err()
		})
	}
	return list, lookups.Wait()
}

func (u updates) versions(ctx context.Context, s approval.Server) control.Versions {
	s, err := u.withFirstLock(ctx, s)
	request, lock := s.Approval.Pinned()
	if lock == nil {
		return control.Versions{ID: s.ID, Package: request.Name, Error: cmp.Or(err, control.ErrStale).Error()}
	}
	versions := control.Versions{ID: s.ID, Package: lock.Name, Installed: lock.Version}
	outlook, err := u.lookAhead(ctx, s, control.UpdateChoice{})
	var changes []packages.Change
	if err == nil {
		changes, err = packages.Changes(*lock, outlook.Next)
	}
	if err != nil {
		versions.Error = err.Error()
		return versions
	}
	for _, change := range changes {
		if change.Name == lock.Name {
			versions.Newer = outlook.Next.Version
		} else {
			versions.Dependencies++
		}
	}
	versions.Passed = passedOver(outlook, request)
	return versions
}

// checkDaily runs until ctx ends.
func (u updates) checkDaily(ctx context.Context) {
	for retry.Sleep(ctx, seeIfDueEvery); ctx.Err() == nil; retry.Sleep(ctx, seeIfDueEvery) {
		u.checkDue(ctx, time.Now())
	}
}

func (u updates) checkDue(ctx context.Context, now time.Time) {
	for _, s := range u.updatable() {
		settings := u.settings.Get()
		_, lock := s.Approval.Pinned()
		due := lock != nil && now.Sub(s.Approval.Pin.Checked) >= checkEvery
		if due && !settings.NoUpdateCheck && !settings.Paused && s.Served() {
			_, _ = u.lookAhead(ctx, s, control.UpdateChoice{}) // It stays due, and `outdated` says what is wrong.
		}
	}
}

// pinned returns a server that can be updated, or says why this one cannot.
func (u updates) pinned(ctx context.Context, id string) (approval.Server, error) {
	s, err := u.current(id)
	if err == nil {
		s, err = u.withFirstLock(ctx, s)
	}
	if err != nil {
		return s, err
	}
	switch _, lock := s.Approval.Pinned(); {
	case s.Approval == nil:
		return s, s.NotApproved()
	case !s.InForce():
		return s, fmt.Errorf("%s cannot be updated: %s", id, u.row(s).Reason)
	case lock == nil:
		return s, fmt.Errorf("%s has no pinned package to update; %w", id, advice.Step{
			Terminal: "`mcptray show " + id + "` says what it runs",
			Window:   "its page says what it runs",
		})
	case lock.Kind == packages.Bundle:
		return s, fmt.Errorf("%s is a bundle; replace %s with the version that you want, and approve that", id, s.Offer.Path)
	}
	return s, nil
}

func (u updates) review(ctx context.Context, choice control.UpdateChoice) (control.Update, error) {
	s, err := u.pinned(ctx, choice.ID)
	if err != nil {
		return control.Update{}, err
	}
	request, lock := s.Approval.Pinned()
	update := control.Update{ID: s.ID, Package: lock.Name, From: lock.Version, Rollback: choice.Rollback}
	next := s.Approval.Pin.Previous
	if choice.Rollback && next == nil {
		return update, fmt.Errorf("%s has not been updated, so there is no earlier version to go back to", s.ID)
	} else if !choice.Rollback {
		u.spawner.ForgetLogin()
		outlook, err := u.lookAhead(ctx, s, choice)
		if err != nil {
			return update, err
		}
		if next, update.Passed = &outlook.Next, passedOver(outlook, request); lock.Kind == packages.Python && !choice.Build {
			update.Held = lock.Scripts
		}
	}
	changes, err := packages.Changes(*lock, *next)
	if err != nil {
		return update, err
	}
	for _, change := range changes {
		update.Changes = append(update.Changes, control.PackageChange(change))
	}
	if update.To = next.Version; len(changes) > 0 {
		update.Token, err = u.seal(s, *next)
	}
	return update, err
}

// seal makes a review's token, which carries the lock that was shown. The registry may have moved on by the answer.
func (u updates) seal(s approval.Server, next packages.Lock) (string, error) {
	encoded, err := json.Marshal(next)
	return u.signature(s, string(encoded)) + " " + string(encoded), err
}

func (u updates) signature(s approval.Server, encoded string) string {
	request, lock := s.Approval.Pinned()
	return u.reviewKey.Sign("update", s.ID, request.Key(), lock.Digest, encoded)
}

// apply installs first, so that a failure leaves the server as it was. Its next start moves the data.
func (u updates) apply(ctx context.Context, accepted control.UpdateRequest) (control.Server, error) {
	s, err := u.pinned(ctx, accepted.ID)
	if err != nil {
		return control.Server{}, err
	}
	var next packages.Lock
	signature, encoded, _ := strings.Cut(accepted.Token, " ")
	if !hmac.Equal([]byte(signature), []byte(u.signature(s, encoded))) || json.Unmarshal([]byte(encoded), &next) != nil {
		return control.Server{}, fmt.Errorf("%s: %w", s.ID, control.ErrStale)
	}
	request, lock := s.Approval.Pinned()
	pkg, err := u.open(ctx, s)
	if err == nil {
		err = pkg.Install(ctx, next)
	}
	if err != nil {
		return control.Server{}, fmt.Errorf("%s stays at %s: %w", s.ID, lock.Version, err)
	}
	outdate := func(s approval.Server) (approval.Server, error) {
		u.catalog.Outdate(s.ID) // before the new version can start, and harmless if the saving then fails
		return s, nil
	}
	take := approval.Repin(request, lock, func(pin *packages.Pin) *packages.Pin { return pin.With(next) })
	if err := u.book.Change(s.ID, take, outdate, approval.Restart); err != nil {
		return control.Server{}, err
	}
	slog.Info("updated", "server", s.ID)
	return u.connect(ctx, s.ID)
}
