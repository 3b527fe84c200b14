package packages

import (
	"context"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"mcptray/app/tests/registries"
	"mcptray/discovery"
)

// world is a user with an empty home, whose npm and uv know only a registry on loopback.
type world struct {
	*testing.T
	registry *registries.Registry
	store    *Store
	host     Host
	stops    atomic.Int32

	mu   sync.Mutex
	jobs []Job
}

func newWorld(t *testing.T, programs ...string) *world {
	registries.Need(t, programs...)
	t.Parallel()
	home := t.TempDir()
	w := &world{T: t, registry: registries.New(t), store: NewStore(filepath.Join(home, "state dir", "packages"))}
	plain := map[string]string{"HOME": home, "PATH": os.Getenv("PATH"), "PYENV_ROOT": os.Getenv("PYENV_ROOT")}
	user := w.registry.Env()
	maps.Copy(user, plain)
	w.host = Host{
		UserEnv: user, PlainEnv: plain, Home: home, Descriptors: home, Find: exec.LookPath, Run: w.runJob,
		StopServer: func() { w.stops.Add(1) }, Progress: func(string) {}, Mask: strings.Clone,
	}
	return w
}

func (w *world) runJob(ctx context.Context, job Job, stdout, stderr io.Writer) error {
	w.mu.Lock()
	w.jobs = append(w.jobs, job)
	w.mu.Unlock()
	command := exec.CommandContext(ctx, job.Program, job.Args...)
	command.Dir, command.Stdout, command.Stderr = job.Dir, stdout, stderr
	for name, value := range job.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	return command.Run()
}

func launchOf(line string) discovery.Launch {
	words := strings.Fields(line)
	return discovery.Launch{Command: words[0], Args: words[1:]}
}

func (w *world) open(launch discovery.Launch) *Package {
	w.Helper()
	request, ok := Recognize(launch)
	if !ok {
		w.Fatalf("not recognised: %v", launch)
	}
	return w.store.Open("server", request, w.host)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) resolve(p *Package, choice Choice) Lock {
	w.Helper()
	lock, err := p.Resolve(w.Context(), choice)
	w.must(err)
	return lock
}

func (w *world) prepare(p *Package, lock Lock) Command {
	w.Helper()
	command, err := p.Prepare(w.Context(), lock)
	w.must(err)
	return command
}

func (w *world) output(job Job) string {
	w.Helper()
	var stdout, stderr strings.Builder
	if err := w.runJob(w.Context(), job, &stdout, &stderr); err != nil {
		w.Fatalf("%s: %v\n%s", job.Program, err, &stderr)
	}
	return strings.TrimSpace(stdout.String())
}

// expectRun starts a lock's command, and checks what it prints.
func (w *world) expectRun(p *Package, lock Lock, want string) Command {
	w.Helper()
	command := w.prepare(p, lock)
	env := maps.Clone(w.host.PlainEnv)
	maps.Copy(env, command.Env)
	if got := w.output(Job{Program: command.Program, Args: command.Args, Dir: command.Dir, Env: env}); got != want {
		w.Fatalf("it printed %q, want %q", got, want)
	}
	return command
}

func (w *world) expectError(err error, want string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		w.Fatalf("got the error %v, want one with %q", err, want)
	}
}

func (w *world) expectTrees(p *Package, want int) {
	w.Helper()
	entries, _ := os.ReadDir(string(p.shelf))
	got := 0
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), treePrefix) {
			got++
		}
	}
	if got != want {
		w.Fatalf("there are %d trees, want %d: %v", got, want, entries)
	}
}

func (w *world) write(path, text string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path, []byte(text), 0o700))
}
