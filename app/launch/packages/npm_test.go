package packages

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mcptray/app/tests/registries"
)

// counter prints its version, its dependency's, and how often it has run, which it notes beside its code.
func counter(version string, age time.Duration) registries.Release {
	return registries.Release{
		Name: "@acme/counter", Version: version, Age: age, Dependencies: map[string]string{"helper": "^1.0.0"},
		Files: map[string]string{"index.js": fmt.Sprintf(`#!/usr/bin/env node
const fs = require('fs'), file = __dirname + '/runs.txt'
fs.appendFileSync(file, 'x')
console.log(%q, require('helper'), fs.readFileSync(file).length, ...process.argv.slice(2))`, version)},
	}
}

func helper(version string, age time.Duration) registries.Release {
	return registries.Release{
		Name: "helper", Version: version, Age: age,
		Files: map[string]string{"index.json": fmt.Sprintf("%q", version)},
	}
}

func npmWorld(t *testing.T) *world {
	w := newWorld(t, "npm", "node")
	w.registry.PublishNPM(helper("1.0.0", registries.Month))
	w.registry.PublishNPM(counter("1.0.0", registries.Month))
	return w
}

func TestNPMDataFollowsUpdateRollbackAndReinstall(t *testing.T) {
	w := npmWorld(t)
	w.registry.PublishNPM(counter("1.1.0", time.Hour))
	p := w.open(launchOf("npx -y @acme/counter --flag"))
	first := w.resolve(p, Choice{})
	w.expectRun(p, first, "1.0.0 1.0.0 1 --flag")

	scripted := helper("1.2.0", time.Hour)
	scripted.InstallScript = "node -e \"require('fs').writeFileSync('index.json', '\\\"built\\\"')\""
	w.registry.PublishNPM(scripted)
	jobs := len(w.jobs)
	w.prepare(p, first)
	if len(w.jobs) != jobs {
		t.Fatalf("a start from a whole tree ran %v", w.jobs[jobs:])
	}

	second := w.resolve(p, Choice{Current: &first, Latest: true})
	changes, err := Changes(first, second)
	w.must(err)
	want := []Change{
		{Name: "@acme/counter", From: "1.0.0", To: "1.1.0"},
		{Name: "helper", From: "1.0.0", To: "1.2.0", RunsScript: true, NewScript: true},
	}
	if !slices.Equal(changes, want) {
		t.Fatalf("the changes are %+v", changes)
	}
	w.must(p.Install(t.Context(), second))
	w.expectRun(p, first, "1.0.0 1.0.0 2 --flag")
	w.expectRun(p, second, "1.1.0 built 3 --flag")
	if again := w.resolve(p, Choice{Current: &second}); again.Digest != second.Digest {
		t.Fatalf("an update went back from the young release that was accepted, to %s", again.Version)
	}

	w.registry.Close()
	command := w.expectRun(p, first, "1.0.0 1.0.0 4 --flag")
	w.must(os.Remove(filepath.Join(command.Folder, "node_modules/helper/index.json")))
	w.expectRun(p, first, "1.0.0 1.0.0 5 --flag")
	w.expectTrees(p, 2)
	if stops := w.stops.Load(); stops != 3 {
		t.Fatalf("the server was stopped %d times for 3 moves of its data", stops)
	}

	w.must(w.store.Retire(t.Context(), "server", func() {}))
	w.expectTrees(p, 1)
	w.expectRun(p, first, "1.0.0 1.0.0 6 --flag")
}

func TestNPMAdoptsVersionsAndDataOfNpx(t *testing.T) {
	w := npmWorld(t)
	npx, _ := exec.LookPath("npx")
	w.output(Job{Program: npx, Args: []string{"-y", "@acme/counter"}, Dir: w.host.Home, Env: w.host.UserEnv})
	w.registry.PublishNPM(helper("1.1.0", registries.Month))
	w.registry.PublishNPM(counter("2.0.0", registries.Month))
	p := w.open(launchOf("npx -y @acme/counter"))
	lock, err := p.Adopt(t.Context(), time.Now())
	w.must(err)
	w.expectRun(p, lock, "1.0.0 1.0.0 2")
}

func TestNPMKeepsCredentialsFromScripts(t *testing.T) {
	w := newWorld(t, "npm", "node")
	release := registries.Release{
		Name: "private", Version: "1.0.0", InstallScript: `node -p "JSON.stringify(process.env)" > seen.txt`,
		Files: map[string]string{"index.js": "#!/usr/bin/env node\n"},
	}
	w.registry.PublishNPM(release)
	w.registry.RequireToken("registry-token")
	launch := launchOf("npx -y private")
	launch.Env = map[string]string{"API_KEY": "server-secret", "NPM_TOKEN": "registry-token"}
	_, err := w.open(launch).Resolve(t.Context(), Choice{Latest: true})
	w.expectError(err, "the registry wants a sign-in")

	w.write(filepath.Join(w.host.Home, ".npmrc"), strings.TrimPrefix(w.registry.URL, "http:")+"/npm/:_authToken=${NPM_TOKEN}\n")
	p := w.open(launch)
	command := w.prepare(p, w.resolve(p, Choice{})) // There is no release old enough, so the young one is taken.
	seen, err := os.ReadFile(filepath.Join(command.Folder, "node_modules/private/seen.txt"))
	w.must(err)
	if !strings.Contains(string(seen), "PATH") || strings.Contains(string(seen), "registry-token") {
		t.Fatalf("the install script saw %s", seen)
	}
	for _, job := range w.jobs {
		if job.Env["API_KEY"] != "" || job.RunsPackageCode != slices.Contains(job.Args, "rebuild") {
			t.Fatalf("a wrong job: %+v", job)
		}
	}
}

func TestNPMFailedInstallsLeaveNothing(t *testing.T) {
	w := npmWorld(t)
	p := w.open(launchOf("npx -y @acme/counter"))
	lock := w.resolve(p, Choice{Latest: true})

	ctx, cancel := context.WithCancel(t.Context())
	w.registry.BeforeEachRequest(func(request *http.Request) {
		if strings.HasSuffix(request.URL.Path, ".tgz") {
			cancel()
			<-request.Context().Done()
		}
	})
	if _, err := p.Prepare(ctx, lock); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	w.expectTrees(p, 0)
	w.registry.BeforeEachRequest(nil)

	swapped := helper("1.0.0", registries.Month)
	swapped.Files["index.json"] = `"swapped"`
	w.registry.PublishNPM(swapped)
	_, err := p.Prepare(t.Context(), lock)
	w.expectError(err, "other files than those that were approved")
	w.expectTrees(p, 0)
}

func TestNPMInstallsOnceForManyStartsAndAgainForAnotherNode(t *testing.T) {
	w := npmWorld(t)
	launch := launchOf("npx -y @acme/counter")
	lock := w.resolve(w.open(launch), Choice{Latest: true})
	var starts sync.WaitGroup
	for range 4 {
		starts.Go(func() {
			if _, err := w.open(launch).Prepare(t.Context(), lock); err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()
	if installs := slices.DeleteFunc(slices.Clone(w.jobs), func(job Job) bool { return job.Args[0] != "ci" }); len(installs) != 1 {
		t.Fatalf("there were %d installs", len(installs))
	}
	p := w.open(launch)
	before := w.expectRun(p, lock, "1.0.0 1.0.0 1")

	// The record is made to say that the tree was built by a Node that has since been replaced.
	pretend := func(series string) {
		w.must(p.withRecord(t.Context(), func(record *trees) error {
			record.Current.Runtime.Stamp, record.Current.Runtime.Series = "gone", record.Current.Runtime.Series+series
			return nil
		}))
	}
	if pretend(""); w.prepare(p, lock).Folder != before.Folder {
		t.Fatal("another release of the same Node brought a reinstall")
	}
	if pretend("-older"); w.expectRun(p, lock, "1.0.0 1.0.0 2").Folder == before.Folder {
		t.Fatal("another major version of Node brought no reinstall")
	}
	w.expectTrees(p, 1)
}

func TestNPMTakesNoReleaseThatCameAfterTheApproval(t *testing.T) {
	w := newWorld(t, "npm", "node")
	w.registry.PublishNPM(helper("1.0.0", 2*time.Hour))
	w.registry.PublishNPM(helper("1.1.0", time.Minute))
	p := w.open(launchOf("npx -y helper"))
	if lock := w.resolve(p, Choice{Approved: time.Now().Add(-time.Hour)}); lock.Version != "1.0.0" {
		t.Fatalf("it took %s", lock.Version)
	}
	if lock, err := p.Adopt(t.Context(), time.Now().Add(-time.Hour)); lock.Version != "1.0.0" {
		t.Fatalf("with no copy in npx's cache it took %q (%v)", lock.Version, err)
	}
	_, err := p.Resolve(t.Context(), Choice{Approved: time.Now().Add(-registries.Month)})
	w.expectError(err, "no release of it is as old as the approval")
}

func TestNPMBuildsADependencyFromARepositoryOnlyAsItInstalls(t *testing.T) {
	w := newWorld(t, "npm", "node", "git")
	repository, witness := filepath.Join(w.host.Home, "helper"), filepath.Join(w.host.Home, "built")
	commit := func(version string) {
		w.write(filepath.Join(repository, "package.json"), fmt.Sprintf(`{"name": "helper", "version": "1.0.0",
			"scripts": {"prepare": "echo %s > index.json && touch '%s'"}}`, version, witness))
		script := "git init -q && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm next"
		w.output(Job{Program: "sh", Args: []string{"-c", script}, Dir: repository, Env: w.host.PlainEnv})
	}
	commit("7")
	server := counter("1.0.0", registries.Month)
	server.Dependencies = map[string]string{"helper": "git+file://" + repository}
	w.registry.PublishNPM(server)
	p := w.open(launchOf("npx -y @acme/counter"))
	lock := w.resolve(p, Choice{})
	if exists(witness) || !slices.Equal(lock.Scripts, []string{"helper"}) {
		t.Fatalf("looking it up built it, or did not find that it has a build: %v", lock.Scripts)
	}
	commit("8")
	w.expectRun(p, lock, "1.0.0 7 1")
	for _, job := range w.jobs {
		if job.RunsPackageCode != (job.Args[0] == "ci") {
			t.Fatalf("a wrong job: %+v", job)
		}
	}
}

func TestNPMRunsScriptsOnceTheUserAllowsThem(t *testing.T) {
	w := npmWorld(t)
	delete(w.host.UserEnv, "npm_config_dangerously_allow_all_scripts")
	scripted := helper("1.0.0", registries.Month)
	scripted.InstallScript = "echo 7 > index.json"
	w.registry.PublishNPM(scripted)
	settings := filepath.Join(w.host.Home, ".npmrc")
	w.write(settings, "ignore-scripts=true\n")
	launch := launchOf("npx -y @acme/counter")
	lock := w.resolve(w.open(launch), Choice{})
	if !ScriptsBlocked(w.expectRun(w.open(launch), lock, "1.0.0 1.0.0 1").Folder) {
		t.Fatal("the blocked script was not noted")
	}
	w.write(settings, "allow-scripts=helper\n")
	if ScriptsBlocked(w.expectRun(w.open(launch), lock, "1.0.0 7 2").Folder) {
		t.Fatal("the note has stayed")
	}
	w.write(settings, "")
	w.expectRun(w.open(launchOf("npx -y --allow-scripts=helper @acme/counter")), lock, "1.0.0 7 3")
}
