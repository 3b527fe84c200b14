package app

import (
	"context"
	"errors"
	"log/slog"

	"mcptray/app/approval"
)

// turnAt returns a server once nobody else is changing its keyring entries. The caller must call done.
func (p *parts) turnAt(ctx context.Context, id string) (s approval.Server, done func(), err error) {
	if _, err = p.current(id); err != nil {
		return s, nil, err
	}
	if done, err = p.keeper.Account(id).TakeTurn(ctx); err != nil {
		return s, nil, err
	}
	if s, err = p.book.Get(id); err != nil {
		done()
	}
	return s, done, err
}

// sweep deletes what a server's record no longer accounts for. Every deletion is first saved
// and then swept, so the next start can finish one. The caller has the server's turn.
func (p *parts) sweep(ctx context.Context, id string) error {
	s, _ := p.book.Get(id) // a server that is gone accounts for nothing
	err := p.keeper.Account(id).Sweep(ctx, s.Approval)
	if s.Approval == nil {
		err = errors.Join(err, p.catalog.Forget(id))
	}
	if !s.Clearing {
		return err
	}
	if err = errors.Join(err, p.findings.Forget(ctx, id), p.retirePackage(ctx, s), p.sandboxes.Forget(id)); err != nil {
		return err
	}
	return p.book.Change(id, approval.Cleared)
}

// retirePackage deletes a revoked server's installed code, and keeps its data.
func (p *parts) retirePackage(ctx context.Context, s approval.Server) error {
	if s.Approval != nil {
		return nil // It has been approved again meanwhile.
	}
	return p.packages.Retire(ctx, s.ID, func() { p.pool.StopRunning(s.ID) })
}

func (p *parts) takeTurnAndSweep(ctx context.Context, id string) error {
	done, err := p.keeper.Account(id).TakeTurn(ctx)
	if err != nil {
		return err
	}
	defer done()
	return p.sweep(ctx, id)
}

// finishSweeps finishes, in the background, what a crash or a locked keyring cut short.
func (p *parts) finishSweeps(ctx context.Context) {
	var unfinished []string
	for _, id := range p.keeper.WithEntries() {
		if s, _ := p.book.Get(id); p.keeper.Account(id).Strays(s.Approval) != nil {
			unfinished = append(unfinished, id)
		}
	}
	for _, s := range p.book.All() {
		if s.Clearing {
			unfinished = append(unfinished, s.ID)
		}
	}
	for _, id := range approval.With(unfinished) {
		p.work.Go(func() {
			if err := p.takeTurnAndSweep(ctx, id); err != nil && ctx.Err() == nil {
				slog.Warn("could not clear up after "+id, "error", err)
			}
		})
	}
}
