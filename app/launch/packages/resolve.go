package packages

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// QuietPeriod is how old a release should be. Most poisoned releases are found and withdrawn sooner.
const QuietPeriod = 3 * 24 * time.Hour

// clockSlack is how far a registry's clock may be ahead of ours.
const clockSlack = 10 * time.Minute

// Choice says which versions Resolve takes.
type Choice struct {
	// Current is the lock to update. With it, nothing is run of a release that it does not name.
	Current *Lock
	// Latest takes releases of any age.
	Latest bool
	// Build lets an update build new Python releases that come only as source, to learn what they depend on.
	Build bool
	// Approved, unless it is zero, is when the launch was approved. No later release is taken.
	Approved time.Time
}

// terms are the limits of one try at resolving.
type terms struct {
	// before is zero for releases of any age.
	before time.Time
	// buildOnly, if set, is the lock whose source releases are the only ones that may be built.
	buildOnly *Lock
	// cached is set to ask only the installer's cache.
	cached bool
}

// errNoRelease means that the registry answered, and has no releases that fit the terms.
var errNoRelease = errors.New("no release fits")

var undatedPattern = pattern(`missing\s+an\s+upload\s+date|no\s+publish\s+time`)

// isUndated reports whether uv found an index that does not say when its files were published.
func isUndated(err error) bool {
	job, ok := errors.AsType[*jobError](err)
	return ok && undatedPattern().MatchString(job.output)
}

// Resolve asks the registry which versions to install. It prefers releases older than QuietPeriod.
func (p *Package) Resolve(ctx context.Context, choice Choice) (lock Lock, err error) {
	p.host.Progress("Looking up " + p.request.Name)
	err = p.inScratch(ctx, func(dir string) error {
		lock, err = p.resolve(ctx, dir, choice)
		return err
	})
	if choice.Current != nil {
		lock.Earlier, lock.EarlierDigest = choice.Current.Earlier, choice.Current.EarlierDigest
	}
	return lock, p.failure("look up", err)
}

func (p *Package) resolve(ctx context.Context, dir string, choice Choice) (Lock, error) {
	try := func(before time.Time) (Lock, error) {
		limits, asOf := terms{before: before}, before
		if !choice.Build {
			limits.buildOnly = choice.Current
		}
		if before.IsZero() {
			asOf = time.Now().UTC()
		}
		lock, err := p.installer.resolve(ctx, dir, limits)
		lock.AsOf = asOf
		return lock, err
	}
	if choice.Latest || p.request.Kind == Bundle {
		return try(time.Time{})
	}
	// The time of an approval is cut to the second.
	approved := choice.Approved.Add(time.Second).UTC()
	justApproved := choice.Approved.IsZero() || time.Since(approved) < clockSlack
	// Under a date, npm may answer a tag such as "beta" with a release of another line.
	namesTag := p.request.Kind == NPM && npmTagPattern().MatchString(p.request.Wanted)
	if namesTag && justApproved {
		return try(time.Time{})
	}
	quiet := time.Now().UTC().Add(-QuietPeriod)
	if !choice.Approved.IsZero() && (approved.Before(quiet) || namesTag) {
		quiet = approved
	}
	lock, err := try(quiet)
	if errors.Is(err, errNoRelease) && !choice.Approved.IsZero() && quiet != approved {
		lock, err = try(approved)
	}
	if errors.Is(err, errNoRelease) {
		if !justApproved && !isUndated(err) {
			return lock, fmt.Errorf("no release of it is as old as the approval; approve it again (%s)", err.Error())
		}
		return try(time.Time{})
	}
	// Younger releases were accepted already, and an update must not go back from them.
	if current := choice.Current; err == nil && current != nil && current.AsOf.After(quiet) && lock.Digest != current.Digest {
		return try(current.AsOf)
	}
	return lock, err
}

// Adopt is Resolve for a server that ran through its launcher until now. It takes the versions in the
// launcher's cache, if the package is there, and the first tree takes over the data of that copy.
// Otherwise it takes no release that is later than the approval.
func (p *Package) Adopt(ctx context.Context, approved time.Time) (lock Lock, err error) {
	p.host.Progress("Looking for the copy of " + p.request.Name + " that ran until now")
	var found bool
	err = p.inScratch(ctx, func(dir string) error {
		lock, found, err = p.installer.adopt(ctx, dir)
		return err
	})
	if err == nil && !found {
		return p.Resolve(ctx, Choice{Approved: approved})
	}
	return lock, p.failure("look up", err)
}

// Outlook is what a registry offers beyond a lock.
type Outlook struct {
	// Next is the lock that an update takes. It has the current one's digest if there is nothing to take.
	Next Lock
	// Young is a newer version than that, but within QuietPeriod.
	Young string
	// Excluded is the newest version, if the launch asks for another.
	Excluded string
}

// LookAhead finds what an update of choice.Current would take, and what it would pass over.
func (p *Package) LookAhead(ctx context.Context, choice Choice) (Outlook, error) {
	var newest string
	err := p.inScratch(ctx, func(dir string) (err error) {
		newest, err = p.installer.newest(ctx, dir)
		return err
	})
	if err != nil {
		return Outlook{}, p.failure("look up", err)
	}
	anyAge := choice
	anyAge.Latest = true
	latest, err := p.Resolve(ctx, anyAge)
	outlook := Outlook{Next: latest}
	if p.request.Wanted != "" && newest != latest.Version {
		outlook.Excluded = newest
	}
	if err == nil && !choice.Latest && latest.Digest != choice.Current.Digest {
		if outlook.Next, err = p.Resolve(ctx, choice); outlook.Next.Version != latest.Version {
			outlook.Young = latest.Version
		}
	}
	return outlook, err
}
