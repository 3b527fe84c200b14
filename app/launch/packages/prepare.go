package packages

import (
	"context"
	"fmt"
	"path/filepath"
)

// Prepare gives the command that starts a lock's files. If they are in use and whole, that takes no
// process and no network. Otherwise it installs them, stops the server and moves its data over.
// After any failure, the tree that was in use still is, with its data.
func (p *Package) Prepare(ctx context.Context, lock Lock) (Command, error) {
	current, ready, err := p.inUse(ctx, lock)
	if err == nil && !ready {
		current, err = p.change(ctx, lock)
	}
	if err != nil {
		return Command{}, p.failure("install", err)
	}
	dir := p.shelf.path(current.Name)
	command, err := p.installer.command(dir, current.Runtime)
	command.Folder = dir
	return command, err
}

// Install makes a lock's files ready for Prepare, and leaves the running server alone.
func (p *Package) Install(ctx context.Context, lock Lock) error {
	if err := p.guards.installing.take(ctx); err != nil {
		return err
	}
	defer p.guards.installing.release()
	_, err := p.obtain(ctx, lock)
	return p.failure("install", err)
}

// inUse gives the current tree, and reports whether the lock can be started from it.
func (p *Package) inUse(ctx context.Context, lock Lock) (current tree, ready bool, err error) {
	err = p.withRecord(ctx, func(record *trees) error {
		ready, err = p.fits(ctx, &record.Current, lock)
		current = record.Current
		return err
	})
	return current, ready, err
}

// withRecord lets edit read and change the record of trees.
func (p *Package) withRecord(ctx context.Context, edit func(*trees) error) error {
	if err := p.guards.switching.take(ctx); err != nil {
		return err
	}
	defer p.guards.switching.release()
	before, err := p.shelf.read()
	if err != nil {
		return err
	}
	after := before
	if err := edit(&after); err != nil || after == before {
		return err
	}
	return p.shelf.write(after)
}

// fits reports whether a tree holds all of a lock's files, built for today's runtime, which it notes in t.
func (p *Package) fits(ctx context.Context, t *tree, lock Lock) (bool, error) {
	dir := p.shelf.path(t.Name)
	if t.Digest != lock.Digest || t.ScriptPolicy != p.scriptPolicy(lock) || !isWhole(dir) {
		return false, nil
	}
	interpreter, err := p.installer.interpreter(dir)
	if err != nil {
		return false, err
	}
	if interpreter.path != "" && !exists(interpreter.path) {
		return false, nil // The Python that it was made from has been removed.
	}
	runtime, err := interpreter.describe(ctx, p.host, t.Runtime)
	if err != nil || runtime.Series != t.Runtime.Series {
		return false, err
	}
	t.Runtime = runtime
	return true, nil
}

// obtain finds or installs a tree for a lock. Hold installing.
func (p *Package) obtain(ctx context.Context, lock Lock) (found tree, err error) {
	err = p.withRecord(ctx, func(record *trees) error {
		for _, t := range []*tree{&record.Current, &record.Next, &record.Previous} {
			if ok, err := p.fits(ctx, t, lock); ok || err != nil {
				found = *t
				return err
			}
		}
		return nil
	})
	if err != nil || found.Name != "" {
		return found, err
	}
	dir, err := p.shelf.newFolder()
	if err != nil {
		return tree{}, err
	}
	if found, err = p.build(ctx, dir, lock); err == nil {
		err = p.withRecord(ctx, func(record *trees) error {
			record.Next = found
			return nil
		})
	}
	if err != nil {
		p.shelf.discard(dir)
	}
	return found, err
}

func (p *Package) build(ctx context.Context, dir string, lock Lock) (tree, error) {
	p.host.Progress(fmt.Sprintf("Installing %s %s", lock.Name, lock.Version))
	if err := p.installer.install(ctx, dir, lock); err != nil {
		return tree{}, err
	}
	built := tree{Name: filepath.Base(dir), Digest: lock.Digest, ScriptPolicy: p.scriptPolicy(lock)}
	interpreter, err := p.installer.interpreter(dir)
	if err != nil {
		return tree{}, err
	}
	if built.Runtime, err = interpreter.describe(ctx, p.host, runtimeRecord{}); err != nil {
		return tree{}, err
	}
	// A release with nothing to run must not replace one that works.
	if _, err := p.installer.command(dir, built.Runtime); err != nil {
		return tree{}, err
	}
	return built, writeInventory(dir)
}

// change puts a lock's tree into use. The data is copied, and the record is written last,
// so that a crash at any point leaves the former tree in use and complete.
func (p *Package) change(ctx context.Context, lock Lock) (tree, error) {
	if err := p.guards.installing.take(ctx); err != nil {
		return tree{}, err
	}
	defer p.guards.installing.release()
	next, err := p.obtain(ctx, lock)
	if err != nil {
		return tree{}, err
	}
	var after trees
	err = p.withRecord(ctx, func(record *trees) error {
		defer func() { after = *record }()
		if record.Current.Name == next.Name {
			return nil // Another start has done it meanwhile.
		}
		adopts := record.Current.Name == "" && lock.Earlier != ""
		if adopts {
			record.Handover = p.stampEarlier(lock) // before the copying, so that a write during it counts as later
		}
		if err := p.takeOverData(record.Current, next, lock); err != nil {
			return fmt.Errorf("the server's data could not be moved, and stays where it was: %w", err)
		}
		if adopts {
			record.Handover.OurData = stampData(p.shelf.path(next.Name))
		}
		if record.Current.Digest != next.Digest {
			record.Previous = record.Current
		}
		record.Current, record.Next = next, tree{}
		return nil
	})
	if err == nil {
		p.shelf.prune(after)
	}
	return next, err
}

func (p *Package) takeOverData(current, next tree, lock Lock) error {
	move := dataMove{from: lock.Earlier, to: p.shelf.path(next.Name), setAside: p.shelf.path(setAsideName)}
	move.sameRelease = lock.EarlierDigest == lock.Digest
	if current.Name != "" {
		move.from, move.sameRelease = p.shelf.path(current.Name), current.Digest == next.Digest
	}
	if move.from == "" || !exists(move.from) {
		return nil
	}
	p.host.StopServer()
	return move.run()
}
