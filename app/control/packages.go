package control

import (
	"fmt"
	"strings"
)

// Calls about the packages that servers run.
const (
	// Outdated asks the registries about every pinned package. It reports progress.
	Outdated Route[None, VersionList] = "packages.outdated"
	// GetUpdate installs and runs nothing. It reports progress.
	GetUpdate Route[UpdateChoice, Update] = "packages.review"
	// ApplyUpdate fails with ErrStale unless the token is that of the latest review. It reports progress, and
	// returns once the new version has connected or failed. If it cannot be installed, the old one stays in use.
	ApplyUpdate Route[UpdateRequest, Server] = "packages.update"
	// AddBundle copies an .mcpb file, given by its full path, into the folder of descriptors. It still needs approval.
	AddBundle Route[BundleRequest, ServerList] = "packages.add"
)

// Package is the code that a server runs. Its text is untrusted.
type Package struct {
	// Kind is "npm", "python" or "bundle".
	Kind         string `json:"kind"`
	Name         string `json:"name"`
	Version      string `json:"version"`
	Dependencies int    `json:"dependencies,omitempty"`
	// Scripts names the packages that ran code as they were installed.
	Scripts []string `json:"scripts,omitempty"`
	// ScriptsBlocked is set if npm's settings kept any of them from doing so.
	ScriptsBlocked bool `json:"scripts_blocked,omitempty"`
	// Previous is the version that a rollback goes to.
	Previous string `json:"previous,omitempty"`
	// Folder holds the installed files, and any data that the server keeps beside them.
	Folder string `json:"folder,omitempty"`
}

// Summary says in one line what runs.
func (p Package) Summary() string {
	switch p.Dependencies {
	case 0:
		return fmt.Sprintf("%s %s, pinned", p.Name, p.Version)
	case 1:
		return fmt.Sprintf("%s %s, pinned with its dependency", p.Name, p.Version)
	}
	return fmt.Sprintf("%s %s, pinned with its %d dependencies", p.Name, p.Version, p.Dependencies)
}

// ScriptAdvice says what to do about blocked install scripts, or is empty.
func (p Package) ScriptAdvice() string {
	if !p.ScriptsBlocked {
		return ""
	}
	return "npm's settings blocked install scripts. If the server fails, name them in ~/.npmrc (allow-scripts=" +
		strings.Join(p.Scripts, ",") + "), take out any ignore-scripts, and restart it."
}

// VersionList is sorted by id.
type VersionList struct {
	Servers []Versions `json:"servers"`
}

// Versions compares a server's package with its registry. Its text is untrusted.
type Versions struct {
	ID        string `json:"id"`
	Package   string `json:"package"`
	Installed string `json:"installed"`
	// Newer is the version that an update would take, and Dependencies counts those that it would change.
	Newer        string `json:"newer,omitempty"`
	Dependencies int    `json:"changed_dependencies,omitempty"`
	// Passed is a release that an update would not take.
	Passed *PassedRelease `json:"passed,omitempty"`
	// Error says why the registry could not be asked.
	Error string `json:"error,omitempty"`
}

// HasUpdate reports whether an update would change anything.
func (v Versions) HasUpdate() bool { return v.Newer != "" || v.Dependencies > 0 }

// Notes says what there is to know beside the versions.
func (v Versions) Notes() (notes []string) {
	switch {
	case v.Dependencies == 1:
		notes = append(notes, "1 change in its dependencies")
	case v.Dependencies > 1:
		notes = append(notes, fmt.Sprintf("%d changes in its dependencies", v.Dependencies))
	}
	if v.Passed != nil {
		notes = append(notes, v.Passed.Sentence())
	}
	if v.Error != "" {
		notes = append(notes, "could not be checked")
	}
	return notes
}

// PassedRelease is the registry's newest release, where an update passes it over.
type PassedRelease struct {
	Version string `json:"version"`
	// Wanted is what the server's file asks for instead. If it is empty, the release is too young.
	Wanted string `json:"wanted,omitempty"`
}

// Sentence says why the release is passed over.
func (r PassedRelease) Sentence() string {
	if r.Wanted != "" {
		return fmt.Sprintf("%s is out, but the server's file asks for %s", r.Version, r.Wanted)
	}
	return r.Version + " is out, but is under three days old"
}

// UpdateChoice says which version to review.
type UpdateChoice struct {
	ID       string `json:"id"`
	Rollback bool   `json:"rollback,omitempty"`
	// Latest also takes releases that are under three days old.
	Latest bool `json:"latest,omitempty"`
	// Build also takes Python releases that come only as source. They are built, and so run, before the review.
	Build bool `json:"build,omitempty"`
}

// Update is what the user is shown before another version runs. Its text is untrusted.
type Update struct {
	ID       string `json:"id"`
	Token    string `json:"token,omitempty"`
	Package  string `json:"package"`
	From     string `json:"from"`
	To       string `json:"to"`
	Rollback bool   `json:"rollback,omitempty"`
	// Changes is empty if there is nothing to take. The server's own package comes first.
	Changes []PackageChange `json:"changes"`
	Passed  *PassedRelease  `json:"passed,omitempty"`
	// Held names the Python packages that come only as source, and so stay as they are without Build.
	Held []string `json:"held,omitempty"`
}

// PackageChange is what an update does to one package.
type PackageChange struct {
	Name string `json:"name"`
	// From is empty for a new package, and To for one that goes.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// RunsScript is set if the new version runs code as it is installed, and NewScript if the old one did not.
	RunsScript bool `json:"runs_script,omitempty"`
	NewScript  bool `json:"new_script,omitempty"`
}

// Versions words the change of version.
func (c PackageChange) Versions() string {
	switch {
	case c.From == "":
		return "new, " + c.To
	case c.To == "":
		return "removed, was " + c.From
	case c.From == c.To:
		return c.To + ", with other files than were approved"
	}
	return c.From + " to " + c.To
}

// Script words what the package runs as it is installed, if anything.
func (c PackageChange) Script() string {
	switch {
	case c.NewScript:
		return "has a NEW install script"
	case c.RunsScript:
		return "has an install script, as before"
	}
	return ""
}

// UpdateRequest accepts what a review showed.
type UpdateRequest struct {
	ID    string `json:"id"`
	Token string `json:"token"`
}

// BundleRequest names a bundle to add. Without an id, it keeps its file's name.
type BundleRequest struct {
	Path string `json:"path"`
	ID   string `json:"id,omitempty"`
}
