package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"mcptray/app/control"
	"mcptray/app/launch/packages"
	"mcptray/discovery"
)

// addBundle copies a bundle into the folder of descriptors.
func (a adding) addBundle(_ context.Context, request control.BundleRequest) (control.ServerList, error) {
	file := discovery.ReadBundle(request.Path)
	if len(file.Servers) == 0 {
		return control.ServerList{}, fmt.Errorf("cannot use %s: %s", filepath.Base(request.Path), strings.Join(file.Problems, "; "))
	}
	return a.placeBundle(request.ID, file.Servers[0].ID, func(destination string) error {
		source, err := os.Open(request.Path)
		if err != nil {
			return err
		}
		defer source.Close()
		return packages.SaveBundle(source, file.Digest, destination)
	})
}

// fetchBundle downloads the bundle that a registry's entry names, so that the review can show what it runs and asks for.
func (a adding) fetchBundle(ctx context.Context, request control.AddRequest, described discovery.Server) (control.ServerList, error) {
	if request.Description != "" || len(request.Env)+len(request.Headers) > 0 {
		return control.ServerList{}, errors.New("this server is a bundle, which has its own description and settings; add it without any")
	}
	launch := described.Proposals[0].Launch
	return a.placeBundle(request.ID, described.ID, func(destination string) error {
		if err := packages.Download(ctx, &http.Client{Transport: a.network}, launch.BundleURL(), launch.Bundle.SHA256, destination); err != nil {
			return err
		}
		if file := discovery.ReadBundle(destination); len(file.Servers) == 0 {
			return errors.New(strings.Join(file.Problems, "; "))
		}
		return nil
	})
}

// placeBundle has write make a hidden file, which gets its name only when it is whole.
func (a adding) placeBundle(chosenID, suggestedID string, write func(path string) error) (added control.ServerList, err error) {
	if err := os.MkdirAll(a.home.Descriptors, 0o700); err != nil {
		return added, err
	}
	hidden := filepath.Join(a.home.Descriptors, ".mcptray-"+rand.Text()+".tmp")
	defer func() { _ = os.Remove(hidden) }() // After a success it is gone already.
	if err := write(hidden); err != nil {
		return added, err
	}
	a.watcher.Rescan()
	id := a.unusedID(discovery.Slug(cmp.Or(chosenID, suggestedID)), nil)
	path := filepath.Join(a.home.Descriptors, id+".mcpb")
	if _, err := os.Lstat(path); err == nil || chosenID != "" && id != discovery.Slug(chosenID) {
		return added, fmt.Errorf("the id %s is taken; choose another", discovery.Slug(cmp.Or(chosenID, id)))
	}
	if err := os.Rename(hidden, path); err != nil {
		return added, err
	}
	a.watcher.Rescan()
	row, err := a.rowOf(id)
	return control.ServerList{Servers: []control.Server{row}}, err
}
