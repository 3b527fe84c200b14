package review

import (
	"fmt"
	"slices"

	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/launch/packages"
	"mcptray/discovery"
)

// code says which code a local server runs, and whether that can change without a review.
func code(d approval.Draft) []control.Fact {
	text := runs(d)
	if request, ok := packages.Recognize(d.Launch); ok && d.HasOwnEntry && request.PrefersOwnCopy() && d.Obstacle == (packages.Obstacle{}) {
		text += ". In a project that has the package installed, a client's own entry runs that copy, as before"
	}
	return []control.Fact{{Label: "Runs", Value: plain.Line(text)}}
}

func runs(d approval.Draft) string {
	request, ok := packages.Recognize(d.Launch)
	switch {
	case !ok:
		return "The program " + plain.Command(d.Launch.Command) + "; its code is not pinned"
	case d.Obstacle.OwnCopy != "":
		return fmt.Sprintf("Your own copy of %s, in %s; its code is not pinned", request.Name, d.Obstacle.OwnCopy)
	case d.Obstacle.MissingInstaller != "":
		return fmt.Sprintf("The package %s; its code is not pinned until %s is installed", request.Name, d.Obstacle.MissingInstaller)
	case request.Kind == packages.Bundle:
		return fmt.Sprintf("The bundle %s %s, pinned by its SHA-256", request.Name, request.Wanted)
	}
	kind := map[packages.Kind]string{packages.NPM: "npm", packages.Python: "Python"}[request.Kind]
	lock := d.Lock
	if lock == nil && d.Before != nil {
		lock = d.Before.Pin.LockFor(request)
	}
	if lock != nil {
		return fmt.Sprintf("The %s package %s %s, pinned; only an update changes it", kind, lock.Name, lock.Version)
	}
	return fmt.Sprintf("The %s package %s, installed once and pinned; updates ask you first", kind, request.Name)
}

// LaunchWarnings is discovery's list, less the one about later releases where none can run unasked.
func LaunchWarnings(launch discovery.Launch, obstacle packages.Obstacle) []discovery.Warning {
	warnings := discovery.Warnings(launch)
	if _, ok := packages.Recognize(launch); ok && obstacle.MissingInstaller == "" {
		return slices.DeleteFunc(warnings, func(w discovery.Warning) bool { return w.AboutLaterReleases })
	}
	return warnings
}
