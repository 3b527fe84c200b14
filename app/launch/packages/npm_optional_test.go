package packages

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"mcptray/app/tests/registries"
)

type ranges = map[string]string

// "npm install" leaves each of these unmet, and "npm ci" would refuse the lock or fill the gap from the registry.
func TestNPMInstallsALockWithUnmetDependenciesAsItIs(t *testing.T) {
	w := npmWorld(t)
	server := counter("1.0.0", registries.Month)
	server.Optional = ranges{"absent": "1.0.0", "late": "1.0.0", "older": "2.0.0", "broken": "1.0.0", "foreign": "1.0.0"}
	server.Dependencies = ranges{"helper": "1.0.0", "wants-newer": "1.0.0", "plugins": "1.0.0"}
	for _, release := range []registries.Release{
		server,
		{Name: "older", Version: "1.0.0"},
		{Name: "broken", Version: "1.0.0", Dependencies: ranges{"late": "1.0.0"}},
		{Name: "foreign", Version: "1.0.0", Systems: []string{"plan9"}},
		{Name: "wants-newer", Version: "1.0.0", Optional: ranges{"helper": "2.0.0"}},
		{Name: "plugins", Version: "1.0.0", Dependencies: ranges{"old-plugin": "1.0.0"}, Peers: ranges{"host": "2.0.0"}},
		{Name: "old-plugin", Version: "1.0.0", Peers: ranges{"host": "1.0.0", "plugins": "1.0.0"}},
		{Name: "host", Version: "1.0.0"},
		{Name: "host", Version: "2.0.0"},
	} {
		w.registry.PublishNPM(release)
	}
	p := w.open(launchOf("npx -y @acme/counter"))
	lock := w.resolve(p, Choice{Latest: true})
	w.registry.PublishNPM(registries.Release{Name: "late", Version: "1.0.0"})
	w.registry.PublishNPM(registries.Release{Name: "older", Version: "2.0.0"})
	w.registry.PublishNPM(helper("2.0.0", registries.Month))
	modules := filepath.Join(w.expectRun(p, lock, "1.0.0 1.0.0 1").Folder, "node_modules")
	for _, name := range []string{"late", "broken", "older", "wants-newer/node_modules/helper"} {
		if exists(filepath.Join(modules, name)) {
			t.Errorf("%s could not be had at the time of the lock, and was installed", name)
		}
	}
}

// npm passes over an optional package that it cannot download, which is where many servers have their program.
func TestNPMKeepsNoTreeThatLostAnOptionalPackageToTheNetwork(t *testing.T) {
	w := npmWorld(t)
	server := counter("1.0.0", registries.Month)
	server.Dependencies, server.Optional = nil, ranges{"helper": "1.0.0", "foreign": "1.0.0", "withdrawn": "1.0.0"}
	w.registry.PublishNPM(server)
	w.registry.PublishNPM(registries.Release{Name: "foreign", Version: "1.0.0", Systems: []string{"plan9"}})
	w.registry.PublishNPM(registries.Release{Name: "withdrawn", Version: "1.0.0"})
	p := w.open(launchOf("npx -y @acme/counter"))
	lock := w.resolve(p, Choice{Latest: true})

	cutOff := func(file string) {
		w.registry.BeforeEachRequest(func(request *http.Request) {
			if strings.HasSuffix(request.URL.Path, file) {
				panic(http.ErrAbortHandler)
			}
			request.URL.Path = strings.Replace(request.URL.Path, "withdrawn-", "gone-", 1)
		})
	}
	cutOff("helper-1.0.0.tgz")
	_, err := p.Prepare(t.Context(), lock)
	w.expectError(err, "the registry cannot be reached")
	w.expectTrees(p, 0)
	cutOff("foreign-1.0.0.tgz")
	w.expectRun(p, lock, "1.0.0 1.0.0 1")
}

func TestNPMGoesOnWithoutAnOptionalPackageThatDoesNotBuild(t *testing.T) {
	w := npmWorld(t)
	const failing = "echo getaddrinfo ENOTFOUND downloads.test >&2; exit 1"
	built, server := helper("1.0.0", registries.Month), counter("1.0.0", registries.Month)
	built.InstallScript, server.Optional = "echo 7 > index.json", ranges{"wrapper": "1.0.0", "sound": "1.0.0"}
	for _, release := range []registries.Release{
		built, server,
		{Name: "wrapper", Version: "1.0.0", Dependencies: ranges{"native": "1.0.0"}},
		{Name: "native", Version: "1.0.0", InstallScript: failing},
		{Name: "sound", Version: "1.0.0", InstallScript: "touch built"},
	} {
		w.registry.PublishNPM(release)
	}
	p := w.open(launchOf("npx -y @acme/counter"))
	modules := filepath.Join(w.expectRun(p, w.resolve(p, Choice{Latest: true}), "1.0.0 7 1").Folder, "node_modules")
	for name, want := range map[string]bool{"native": false, "wrapper": false, "sound/built": true} {
		if exists(filepath.Join(modules, name)) != want {
			t.Errorf("whether %s is there should be %v", name, want)
		}
	}

	p = w.open(launchOf("npx -y native"))
	_, err := p.Prepare(t.Context(), w.resolve(p, Choice{Latest: true}))
	w.expectError(err, "cannot install native: an install script failed: npm said: code 1 getaddrinfo")
	w.expectTrees(p, 0)
}
