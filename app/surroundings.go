package app

import (
	"context"
	"path/filepath"
	"slices"

	"mcptray/app/approval"
	"mcptray/app/approval/review"
	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/discovery"
)

// surroundings finds who would get a server, and what it lacks to start. It runs nothing, and asks the user nothing.
func (p *parts) surroundings(ctx context.Context, s approval.Server, launch discovery.Launch) review.Surroundings {
	around := review.Surroundings{Projects: s.Projects}
	known, _ := clientCalls{p}.list(ctx, control.None{}) // only its note of offers can fail
	for _, client := range known.Clients {
		leftOut := slices.Contains(s.NotFor, client.ID) || slices.ContainsFunc(known.Profiles, func(profile control.Profile) bool {
			return profile.Client == client.ID && !profile.Allows(s.ID)
		})
		if client.State == clients.Connected && !leftOut {
			around.Clients = append(around.Clients, client.Name)
		}
	}
	if isFoundAlone(launch) {
		_, around.NoProgram = p.spawner.LookPath(launch.Command)
	}
	if slices.ContainsFunc(launch.Inputs, func(input discovery.Input) bool { return input.Secret }) {
		around.NoKeyring = p.vault.Missing(ctx)
	}
	return around
}

// isFoundAlone reports whether a launch has a program whose place depends on no value, folder or PATH of its own.
func isFoundAlone(launch discovery.Launch) bool {
	command := launch.Command
	_, ownPath := launch.Env["PATH"]
	return command != "" && !discovery.HasReference(command) &&
		(filepath.IsAbs(command) || filepath.Base(command) == command && !ownPath)
}
