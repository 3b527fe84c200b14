package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/system/atomicfile"
	"mcptray/discovery"
	"mcptray/discovery/registry"
)

const defaultSearchLimit = 20

// adding answers the calls that put new descriptors into the folder, or have a model read one.
type adding struct{ *parts }

func (a adding) registry() registry.Client {
	address := cmp.Or(a.settings.Get().RegistryURL, registry.DefaultURL)
	return registry.Client{BaseURL: address, HTTP: &http.Client{Transport: a.network}}
}

func (a adding) searchRegistry(ctx context.Context, query control.RegistryQuery) (control.RegistryResult, error) {
	entries, err := a.registry().Search(ctx, query.Text, cmp.Or(query.Limit, defaultSearchLimit))
	return control.RegistryResult{Servers: append([]registry.Entry{}, entries...)}, err
}

func (a adding) add(ctx context.Context, request control.AddRequest) (added control.ServerList, err error) {
	servers, err := a.serversIn(ctx, request)
	if err != nil {
		return added, err
	}
	if len(servers) > 1 && (request.ID != "" || request.Description != "" || len(request.Env)+len(request.Headers) > 0) {
		return added, fmt.Errorf("the text holds %d servers, and an id, description, variable or header can be for only one; add them one by one", len(servers))
	}
	for _, described := range servers {
		launch := described.Proposals[0].Launch
		if launch.BundleURL() != "" {
			return a.fetchBundle(ctx, request, described)
		}
		launch.Env, launch.Headers = merged(launch.Env, request.Env), merged(launch.Headers, request.Headers)
		launch = discovery.Normalize(launch)
		if err := launch.Validate(); err != nil {
			return added, err
		}
		described.Description = cmp.Or(request.Description, described.Description)
		a.watcher.Rescan()
		id := a.unusedID(discovery.Slug(cmp.Or(request.ID, described.ID)), nil)
		if request.ID != "" && id != discovery.Slug(request.ID) {
			return added, fmt.Errorf("the id %s is taken; choose another", discovery.Slug(request.ID))
		}
		if err := a.writeDescriptor(id, described.Profile, launch); err != nil {
			return added, err
		}
		row, err := a.rowOf(id)
		if err != nil {
			return added, err
		}
		added.Servers = append(added.Servers, row)
	}
	return added, nil
}

func (a adding) serversIn(ctx context.Context, request control.AddRequest) ([]discovery.Server, error) {
	switch text := strings.TrimSpace(request.Text); {
	case len(request.Command) > 0:
		return []discovery.Server{discovery.FromCommand(request.Command)}, nil
	case registry.IsName(text):
		found, err := a.registry().Get(ctx, text)
		if err != nil {
			return nil, fmt.Errorf("%w (if %s is an address, put https:// before it)", err, text)
		}
		return []discovery.Server{found}, nil
	default:
		return discovery.FromText(request.Text)
	}
}

func merged(values, overrides map[string]string) map[string]string {
	if len(overrides) == 0 {
		return values
	}
	all := maps.Collect(maps.All(values))
	maps.Copy(all, overrides)
	return all
}

// unusedID numbers an id until no server, file or other planned id has it.
func (a adding) unusedID(wanted string, planned []string) string {
	for id, n := wanted, 2; ; id, n = wanted+"-"+strconv.Itoa(n), n+1 {
		if _, err := os.Lstat(a.descriptor(id)); err != nil && !a.book.Has(id) && !slices.Contains(planned, id) {
			return id
		}
	}
}

func (a adding) descriptor(id string) string { return filepath.Join(a.home.Descriptors, id+".md") }

// writeDescriptor makes a new file with no secret in it, and keeps the launch's secrets for its approval.
func (a adding) writeDescriptor(id string, profile discovery.Profile, launch discovery.Launch) error {
	path := a.descriptor(id)
	err := os.MkdirAll(a.home.Descriptors, 0o700)
	if err == nil {
		err = atomicfile.Create(path, discovery.Render(profile, launch), 0o600)
	}
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s has just appeared; try again", path)
	} else if err != nil {
		return err
	}
	a.watcher.Rescan()
	return a.book.Change(id, approval.Carry(launch))
}
