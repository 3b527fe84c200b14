package packages

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcptray/app/tests/registries"
	"mcptray/discovery"
)

// tally is counter in Python.
func tally(version string, age time.Duration) registries.Release {
	return registries.Release{
		Name: "my-tally", Version: version, Age: age, Dependencies: map[string]string{"aid": ">=1"},
		Files: map[string]string{"my_tally/__init__.py": fmt.Sprintf(`import aid, os, sys
def main():
    path = os.path.join(os.path.dirname(__file__), "runs.txt")
    with open(path, "a") as file:
        file.write("x")
    print(%q, aid.VERSION, os.path.getsize(path), *sys.argv[1:])
`, version)},
	}
}

func aid(version string) registries.Release {
	return registries.Release{
		Name: "aid", Version: version, Age: registries.Month,
		Files: map[string]string{"aid/__init__.py": fmt.Sprintf("VERSION = %q\n", version)},
	}
}

func pythonWorld(t *testing.T) *world {
	w := newWorld(t, "uv", "python3")
	w.registry.PublishPython(aid("1.0"))
	w.registry.PublishPython(tally("1.0", registries.Month))
	return w
}

func TestPythonDataFollowsUpdateRollbackAndReinstall(t *testing.T) {
	w := pythonWorld(t)
	w.registry.PublishPython(tally("1.1", time.Hour))
	p := w.open(launchOf("uvx my-tally@latest --flag"))
	first := w.resolve(p, Choice{})
	w.registry.PublishPython(aid("1.2"))
	w.expectRun(p, first, "1.0 1.0 1 --flag")
	outlook, err := w.open(launchOf("uvx my-tally@1.0")).LookAhead(t.Context(), Choice{Current: &first})
	if err != nil || outlook.Next.Version != "1.0" || outlook.Excluded != "1.1" {
		t.Fatal(outlook, err)
	}
	second := w.resolve(p, Choice{Current: &first, Latest: true})
	changes, err := Changes(first, second)
	w.must(err)
	if want := []Change{{Name: "my-tally", From: "1.0", To: "1.1"}, {Name: "aid", From: "1.0", To: "1.2"}}; !slices.Equal(changes, want) {
		t.Fatalf("the changes are %+v", changes)
	}
	w.expectRun(p, second, "1.1 1.2 2 --flag")

	w.registry.Close()
	command := w.expectRun(p, first, "1.0 1.0 3 --flag")
	w.must(os.Remove(venvProgram(command.Folder, "python")))
	w.expectRun(p, first, "1.0 1.0 4 --flag")
}

func TestPythonAdoptsVersionsAndDataOfUvx(t *testing.T) {
	w := pythonWorld(t)
	uv, _ := exec.LookPath("uv")
	w.output(Job{Program: uv, Args: []string{"tool", "run", "my-tally"}, Dir: w.host.Home, Env: w.host.UserEnv})
	w.registry.PublishPython(aid("1.1"))
	w.registry.PublishPython(tally("2.0", registries.Month))
	p := w.open(launchOf("uvx my-tally"))
	lock, err := p.Adopt(t.Context(), time.Now())
	w.must(err)
	w.expectRun(p, lock, "1.0 1.0 2")
}

func TestPythonUpdateBuildsNothingThatWasNotAccepted(t *testing.T) {
	w := newWorld(t, "uv", "python3")
	witness := filepath.Join(w.host.Home, "built")
	source := func(version string) registries.Release {
		release := aid(version)
		release.BuildScript = fmt.Sprintf("open(%q, 'w').write(repr(os.environ))", witness+version)
		return release
	}
	w.registry.PublishPython(source("1.0"))
	w.registry.PublishPython(tally("1.0", registries.Month))
	launch := launchOf("uvx my-tally")
	launch.Env = map[string]string{"API_KEY": "server-secret"}
	p := w.open(launch)
	first := w.resolve(p, Choice{})
	w.expectRun(p, first, "1.0 1.0 1")
	if seen, _ := os.ReadFile(witness + "1.0"); !slices.Equal(first.Scripts, []string{"aid"}) ||
		!strings.Contains(string(seen), "PATH") || strings.Contains(string(seen), "server-secret") {
		t.Fatalf("%v were built, and saw %s", first.Scripts, seen)
	}

	w.registry.PublishPython(source("1.1"))
	w.registry.PublishPython(tally("2.0", registries.Month))
	w.expectRun(p, w.resolve(p, Choice{Current: &first}), "2.0 1.0 2")
	if exists(witness + "1.1") {
		t.Fatal("looking for an update built a new release")
	}
	w.expectRun(p, w.resolve(p, Choice{Current: &first, Build: true}), "2.0 1.1 3")
}

func TestPythonPrivateIndex(t *testing.T) {
	w := pythonWorld(t)
	w.registry.RequireToken("index-password")
	_, err := w.open(launchOf("uvx my-tally")).Resolve(t.Context(), Choice{})
	w.expectError(err, "the registry wants a sign-in")

	index := strings.Replace(w.registry.URL, "//", "//me:index-password@", 1) + "/simple"
	p := w.open(launchOf("uvx --default-index " + index + " my-tally"))
	lock := w.resolve(p, Choice{})
	w.expectRun(p, lock, "1.0 1.0 1")
	file, _ := lock.file()
	for _, job := range w.jobs {
		if strings.Contains(string(file)+strings.Join(job.Args, " "), "index-password") {
			t.Fatalf("the password is in the lock or in %v", job.Args)
		}
	}
}

func TestBundleOfTypeUVIsLocked(t *testing.T) {
	w := pythonWorld(t)
	path := filepath.Join(w.host.Descriptors, "tool.mcpb")
	w.write(path, string(registries.Zip(map[string]string{
		"manifest.json":  `{"manifest_version": "0.4", "name": "tool", "server": {"type": "uv", "entry_point": "src/server.py"}}`,
		"pyproject.toml": "[project]\nname = \"tool\"\nversion = \"1\"\nrequires-python = \">=3.8\"\ndependencies = [\"aid\"]\n",
		"src/server.py":  "import aid\nprint(aid.VERSION)",
	})))
	p := w.open(discovery.Read(path).Servers[0].Proposals[0].Launch)
	lock := w.resolve(p, Choice{})
	w.registry.PublishPython(aid("1.1"))
	w.expectRun(p, lock, "1.0")
}
