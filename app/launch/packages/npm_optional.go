package packages

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// platforms is a package's list of systems, processors or C libraries. A name after "!" is ruled out.
type platforms []string

// UnmarshalJSON also takes a single name, as npm does.
func (p *platforms) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, (*[]string)(p)) != nil && json.Unmarshal(data, &one) == nil {
		*p = platforms{one}
	}
	return nil
}

func (p platforms) allow(name string) bool {
	onlyRulesOut := !slices.ContainsFunc(p, func(listed string) bool { return !strings.HasPrefix(listed, "!") })
	return !slices.Contains(p, "!"+name) && (onlyRulesOut || slices.Contains(p, name) || slices.Contains(p, "any"))
}

// passedOver lists, as NAME@VERSION, the optional packages for this computer that an install in dir lacks,
// with what they need.
func (l npmLock) passedOver(dir string) []string {
	system := strings.Replace(runtime.GOOS, "windows", "win32", 1)
	processor := strings.NewReplacer("amd64", "x64", "386", "ia32").Replace(runtime.GOARCH)
	installed := func(folder string) bool { return exists(filepath.Join(dir, folder, "package.json")) }
	missing := map[string]string{}
	var note func(folder string)
	note = func(folder string) {
		if entry := l.Packages[folder]; folder != "" && missing[folder] == "" && !installed(folder) && !entry.fromGit() {
			missing[folder] = entry.nameIn(folder) + "@" + entry.Version
			for name := range entry.Dependencies {
				note(l.find(folder, name))
			}
		}
	}
	for folder, parent := range l.Packages {
		if len(parent.OptionalDependencies) == 0 || !installed(folder) {
			continue
		}
		var absent []string
		hasNative := false
		for name := range parent.OptionalDependencies {
			if place := l.find(folder, name); place != "" && !installed(place) {
				absent = append(absent, place)
			} else if entry := l.Packages[place]; place != "" && len(entry.CPU)+len(entry.Libc) > 0 {
				hasNative = true
			}
		}
		for _, place := range absent {
			entry := l.Packages[place]
			// Which C library Node uses shows only in which of the alternatives npm has taken.
			otherLibc := len(entry.Libc) > 0 && hasNative
			if entry.OS.allow(system) && entry.CPU.allow(processor) && !otherLibc {
				note(place)
			}
		}
	}
	return slices.Compact(slices.Sorted(maps.Values(missing)))
}

var withheldPattern = pattern(`code (E403|E404|ETARGET)`)

// fetchPassedOver puts into npm's cache what an install has passed over, and reports whether it got any.
// npm says nothing when a download of an optional package fails, though many servers have their program in one.
// So only the registry's word that it has no such file lets the install go on.
func (n *npmInstaller) fetchPassedOver(ctx context.Context, dir string, lock npmLock) (fetched bool, _ error) {
	for _, spec := range lock.passedOver(dir) {
		_, err := n.ask(ctx, dir, "cache", "add", spec, "--prefer-offline")
		if job, ok := errors.AsType[*jobError](err); ok && withheldPattern().MatchString(job.output) {
			continue
		} else if err != nil {
			return false, err
		}
		fetched = true
	}
	return fetched, nil
}
