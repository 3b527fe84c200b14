package app

import (
	"context"
	"errors"
	"fmt"

	"mcptray/app/catalog/findings"
	"mcptray/app/control"
	"mcptray/app/store"
	"mcptray/pattern"
)

func routeFindings(mux *control.Mux, f *findings.Findings) {
	onCache(mux, f, control.SearchFindings, func(ctx context.Context, cache *pattern.Cache, query pattern.Query) (pattern.Page, error) {
		return cache.Search(ctx, nil, query)
	})
	onCache(mux, f, control.ImportFindings, func(ctx context.Context, cache *pattern.Cache, report []byte) (pattern.ImportResult, error) {
		return cache.Import(ctx, report)
	})
	onCache(mux, f, control.ExportFindings, func(ctx context.Context, cache *pattern.Cache, query pattern.Query) ([]byte, error) {
		return cache.Export(ctx, query)
	})
	onCache(mux, f, control.GetFinding, func(ctx context.Context, cache *pattern.Cache, name string) (pattern.Finding, error) {
		uri, err := cache.Resolve(ctx, name)
		if err != nil {
			return pattern.Finding{}, err
		}
		return cache.Get(ctx, nil, uri)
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

func onCache[In, Out any](mux *control.Mux, f *findings.Findings, route control.Route[In, Out], answer func(context.Context, *pattern.Cache, In) (Out, error)) {
	control.Handle(mux, route, func(ctx context.Context, in In) (Out, error) {
		cache, err := f.Cache()
		if err != nil {
			return *new(Out), err
		}
		out, err := answer(ctx, cache, in)
		if errors.Is(err, pattern.ErrNotFound) {
			return out, fmt.Errorf("%w; `mcptray findings --all` lists those that are known", err)
		}
		return out, store.Explain(f.Path, err)
	})
}
