package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mcptray/app/catalog/findings"
	"mcptray/app/control"
	"mcptray/app/store"
	"mcptray/auth/advice"
	"mcptray/pattern"
)

// loadNotes lets the first call find the user's notes, but a slow or busy database holds up no start.
func (p *parts) loadNotes(ctx context.Context) {
	const patience = 100 * time.Millisecond
	loaded := make(chan error, 1)
	p.work.Go(func() {
		p.findings.Recall(func() []control.Call {
			logged, _ := p.calls.Query(control.ActivityQuery{}) // `activity` reports a failure
			return logged.Calls
		})
		loaded <- p.findings.LoadNotes(ctx)
	})
	select {
	case <-loaded: // `doctor` and `findings` report a failure
	case <-time.After(patience):
	}
}

func routeFindings(mux *control.Mux, p *parts) {
	f := p.findings
	onCache(mux, f, control.SearchFindings, func(ctx context.Context, cache *pattern.Cache, query pattern.Query) (pattern.Page, error) {
		return cache.Search(ctx, nil, query)
	})
	onCache(mux, f, control.ImportFindings, func(ctx context.Context, cache *pattern.Cache, report []byte) (pattern.ImportResult, error) {
		return cache.Import(ctx, report)
	})
	onCache(mux, f, control.ExportFindings, func(ctx context.Context, cache *pattern.Cache, query pattern.Query) ([]byte, error) {
		return cache.Export(ctx, query)
	})
	onCache(mux, f, control.GetFinding, findingNamed)
	onCache(mux, f, control.FindingCalls, func(ctx context.Context, cache *pattern.Cache, name string) ([]control.Call, error) {
		finding, err := findingNamed(ctx, cache, name)
		if err != nil {
			return nil, err
		}
		activity, err := p.calls.Query(control.ActivityQuery{})
		return f.CallsOf(finding, activity.Calls), err
	})
	onCache(mux, f, control.NoteFinding, func(ctx context.Context, cache *pattern.Cache, request control.NoteRequest) (pattern.URI, error) {
		uri, err := cache.Resolve(ctx, request.Finding)
		if err == nil {
			err = cache.SetNote(ctx, uri, request.Note)
		}
		if err == nil {
			err = f.LoadNotes(context.WithoutCancel(ctx))
		}
		return uri, err
	})
	onCache(mux, f, control.FindingsTimeline, func(ctx context.Context, cache *pattern.Cache, request control.TimelineRequest) ([]pattern.Day, error) {
		if request.Finding == "" {
			return cache.Trend(ctx, nil, request.Query)
		}
		uri, err := cache.Resolve(ctx, request.Finding)
		if err != nil {
			return nil, err
		}
		return cache.Timeline(ctx, nil, uri)
	})
	onCache(mux, f, control.MarkFinding, func(ctx context.Context, cache *pattern.Cache, request control.MarkRequest) (pattern.Finding, error) {
		uri, err := cache.Resolve(ctx, request.Finding)
		if err == nil {
			err = cache.SetStatus(ctx, uri, request.Status, request.Until)
		}
		if err != nil {
			return pattern.Finding{}, err
		}
		return cache.Get(ctx, nil, uri)
	})
	onCache(mux, f, control.WatchFinding, func(ctx context.Context, cache *pattern.Cache, request control.WatchFindingRequest) (pattern.URI, error) {
		uri, err := cache.Resolve(ctx, request.Finding)
		if err != nil {
			return uri, err
		}
		return uri, cache.Watch(ctx, uri, request.On)
	})
}

func findingNamed(ctx context.Context, cache *pattern.Cache, name string) (pattern.Finding, error) {
	uri, err := cache.Resolve(ctx, name)
	if err != nil {
		return pattern.Finding{}, err
	}
	return cache.Get(ctx, nil, uri)
}

func onCache[In, Out any](mux *control.Mux, f *findings.Findings, route control.Route[In, Out], answer func(context.Context, *pattern.Cache, In) (Out, error)) {
	control.Handle(mux, route, func(ctx context.Context, in In) (Out, error) {
		cache, err := f.Cache()
		if err != nil {
			return *new(Out), err
		}
		out, err := answer(ctx, cache, in)
		if errors.Is(err, pattern.ErrNotFound) {
			return out, fmt.Errorf("%w; %w", err, advice.Step{
				Terminal: "`mcptray findings --all` lists those that are known",
				Window:   "choose another from the list",
			})
		}
		return out, store.Explain(f.Path, err)
	})
}
