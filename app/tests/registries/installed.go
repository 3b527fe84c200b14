package registries

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// PublishInstalled publishes one of the real packages that .ci/setup installs, with all that it depends on.
// It returns that package's release, for the test to publish other versions of.
func (r *Registry) PublishInstalled(t testing.TB, name string) Release {
	t.Helper()
	return r.publishInstalled(t, InstalledFolder(t, name), map[string]bool{})
}

// InstalledFolder gives the folder of such a package, and skips the test if there is none.
func InstalledFolder(t testing.TB, name string) string {
	t.Helper()
	folder := filepath.Join(os.Getenv("MCPTRAY_TEST_NPM"), "node_modules", name)
	if _, err := os.Stat(folder); err != nil {
		t.Skipf("needs %s; run .ci/setup npm, and set MCPTRAY_TEST_NPM", name)
	}
	return folder
}

func (r *Registry) publishInstalled(t testing.TB, folder string, done map[string]bool) Release {
	done[folder] = true
	release := Release{Age: Month, Files: map[string]string{}}
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "node_modules" {
			return fs.SkipDir
		}
		// Types and source maps would only make the test slow.
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "ts") || strings.HasSuffix(name, ".map") {
			return err
		}
		text, err := os.ReadFile(filepath.Join(folder, name))
		release.Files[name] = string(text)
		return err
	})
	var manifest struct {
		Name, Version string
		Dependencies  map[string]string
	}
	if err == nil {
		err = json.Unmarshal([]byte(release.Files["package.json"]), &manifest)
	}
	if err != nil {
		t.Fatal(err)
	}
	release.Name, release.Version, release.Dependencies = manifest.Name, manifest.Version, manifest.Dependencies
	r.PublishNPM(release)
	for name := range release.Dependencies {
		if found := nearest(folder, name); found != "" && !done[found] {
			r.publishInstalled(t, found, done)
		}
	}
	return release
}

// nearest finds a dependency as Node does.
func nearest(folder, name string) string {
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		candidate := filepath.Join(folder, "node_modules", name)
		if _, err := os.Stat(candidate); err == nil {
			return candidate
		}
	}
	return ""
}
