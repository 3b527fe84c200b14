package clients

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcptray/app/system/home"
)

// machine is a Manager with a home folder, an environment and a keyring of its own.
type machine struct {
	*Manager
	t       *testing.T
	options Options
	env     map[string]string
	keyring memoryKeyring
}

func newMachine(t *testing.T, goos string) *machine {
	user := t.TempDir()
	m := &machine{t: t, env: map[string]string{}, keyring: memoryKeyring{}}
	m.options = Options{
		Home: home.Home{User: user, State: filepath.Join(user, ".mcptray"), Descriptors: filepath.Join(user, ".mcp")},
		GOOS: goos, Executable: filepath.Join(t.TempDir(), "Zoë's apps", "mcptray"), Secrets: m.keyring,
		Getenv:   func(name string) string { return m.env[name] },
		LookPath: func(string) (string, error) { return "", exec.ErrNotFound },
	}
	m.Manager = New(m.options)
	m.writeFile(m.options.Executable, "")
	return m
}

// with is the same machine, as a program with other options sees it.
func (m *machine) with(change func(*Options)) *machine {
	other := *m
	change(&other.options)
	other.Manager = New(other.options)
	return &other
}

func (m *machine) user(path string) string { return filepath.Join(m.home.User, path) }

func (m *machine) ok(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) must(change Change, err error) Change {
	m.t.Helper()
	m.ok(err)
	return change
}

func (m *machine) writeFile(path, text string) {
	m.t.Helper()
	m.ok(os.MkdirAll(filepath.Dir(path), 0o755))
	m.ok(os.WriteFile(path, []byte(text), 0o644))
}

func (m *machine) readFile(path string) string {
	m.t.Helper()
	data, err := os.ReadFile(path)
	m.ok(err)
	return string(data)
}

func (m *machine) of(id string) Status {
	c, err := find(id)
	m.ok(err)
	book, _ := m.readLedger()
	return m.status(c, book)
}

func (m *machine) write(id, text string) { m.writeFile(m.of(id).Path, text) }

func (m *machine) read(id string) string { return m.readFile(m.of(id).Path) }

func (m *machine) expectState(id string, want State) {
	m.t.Helper()
	if got := m.of(id); got.State != want {
		m.t.Fatalf("%s is %s (%s), want %s", id, got.State, got.Reason, want)
	}
}

func (m *machine) expectFile(id, want string) {
	m.t.Helper()
	if got := m.read(id); got != want {
		m.t.Fatalf("the file of %s is\n%s\nwant\n%s", id, got, want)
	}
}

// expectHidden fails if mark is in the state folder or in one of the changes.
func (m *machine) expectHidden(mark string, changes ...Change) {
	m.t.Helper()
	for _, change := range changes {
		if strings.Contains(change.Diff, mark) {
			m.t.Errorf("a diff shows a secret:\n%s", change.Diff)
		}
	}
	m.ok(filepath.WalkDir(m.home.State, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(m.readFile(path), mark) {
			m.t.Errorf("%s holds a secret:\n%s", path, m.readFile(path))
		}
		return err
	}))
}

func (m *machine) importable(ids ...string) (servers map[string]Candidate, origins []Origin, problems string) {
	m.t.Helper()
	found, err := m.Importable(ids...)
	m.ok(err)
	servers = map[string]Candidate{}
	for _, server := range found.Servers {
		servers[server.ID] = server
		origins = append(origins, server.Origins...)
	}
	return servers, origins, strings.Join(found.Problems, "\n")
}

type memoryKeyring map[string]string

func (k memoryKeyring) Get(_ context.Context, server, name string) (string, error) {
	if value, found := k[server+"/"+name]; found {
		return value, nil
	}
	return "", errors.New("not in the keyring")
}

func (k memoryKeyring) Set(_ context.Context, server, name, value string) error {
	k[server+"/"+name] = value
	return nil
}

func (k memoryKeyring) Delete(_ context.Context, server, name string) error {
	delete(k, server+"/"+name)
	return nil
}
