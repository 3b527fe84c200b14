package clients

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcptray/app/system/home"
	"mcptray/auth"
)

// machine is a Manager with a home folder, an environment and a keyring of its own.
type machine struct {
	*Manager
	t       testing.TB
	options Options
	env     map[string]string
	vault   memoryKeyring
	// servers is what the gateway has approved.
	servers *[]Approved
}

func newMachine(t testing.TB, goos string) *machine {
	user := t.TempDir()
	m := &machine{t: t, env: map[string]string{}, vault: memoryKeyring{values: map[string]string{}}, servers: new([]Approved)}
	m.options = Options{
		Home: home.Home{User: user, State: filepath.Join(user, ".mcptray"), Descriptors: filepath.Join(user, ".mcp")},
		GOOS: goos, Executable: filepath.Join(t.TempDir(), "Zoë's apps", "mcptray"),
		Keyring: m.vault.in, HomeID: "home", Approved: func() []Approved { return *m.servers },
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

// writeFile dates the file back, since an edit waits to see whether a file that was just emptied stays so.
func (m *machine) writeFile(path, text string) {
	m.t.Helper()
	m.ok(os.MkdirAll(filepath.Dir(path), 0o755))
	m.ok(os.WriteFile(path, []byte(text), 0o644))
	m.ok(os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute)))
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
	book, _ := m.files.readLedger()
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

func (m *machine) find(search Search) (Found, error) {
	return m.Importable(m.t.Context(), search, func(id string) bool {
		return !slices.ContainsFunc(m.originals.approved(), func(server Approved) bool { return server.ID == id })
	})
}

func (m *machine) importable(ids ...string) (servers map[string]Candidate, problems string) {
	m.t.Helper()
	found, err := m.find(Search{Clients: ids, Replace: true})
	m.ok(err)
	servers = map[string]Candidate{}
	for _, server := range found.Servers {
		servers[server.ID] = server
	}
	return servers, strings.Join(found.Problems, "\n")
}

// approve does the gateway's part of an import.
func (m *machine) approve(ids ...string) []Candidate {
	m.t.Helper()
	found, err := m.find(Search{Clients: ids, Replace: true})
	m.ok(err)
	for _, c := range found.Servers {
		if c.Imported {
			continue
		}
		server := Approved{ID: c.ID, Name: c.Name, Launch: c.Launch, InForce: true, Owners: c.Owners, Projects: strings.Fields(c.Project)}
		*m.servers = append(*m.servers, server)
		for _, input := range c.Launch.Inputs {
			m.setKey(c.ID, input.Name, input.Value)
		}
	}
	return found.Servers
}

func (m *machine) setKey(server, name, value string) { m.vault.values["home/"+server+"/"+name] = value }

func (m *machine) migrate(ids ...string) Replacement {
	m.t.Helper()
	done, err := m.Replace(m.approve(ids...))
	m.ok(err)
	return done
}

func (m *machine) restoreAll() []Change {
	m.t.Helper()
	changes, err := m.RestoreOriginals(Restoration{})
	m.ok(err)
	return changes
}

// copies counts the entries that the keyring keeps for undoing.
func (m *machine) copies() (count int) {
	for name := range m.vault.values {
		count += strings.Count(name, "/"+keyringOwner+"/")
	}
	return count
}

// memoryKeyring stands for no keyring at all if it has no map.
type memoryKeyring struct {
	values    map[string]string
	namespace string
}

func (k memoryKeyring) in(namespace string) Secrets { return memoryKeyring{k.values, namespace} }

func (k memoryKeyring) Get(_ context.Context, server, name string) (string, error) {
	switch value, found := k.values[k.namespace+"/"+server+"/"+name]; {
	case k.values == nil:
		return "", auth.ErrNoKeyring
	case found:
		return value, nil
	}
	return "", auth.ErrNotFound
}

func (k memoryKeyring) Set(_ context.Context, server, name, value string) error {
	if k.values == nil {
		return auth.ErrNoKeyring
	}
	k.values[k.namespace+"/"+server+"/"+name] = value
	return nil
}

func (k memoryKeyring) Delete(_ context.Context, server, name string) error {
	delete(k.values, k.namespace+"/"+server+"/"+name)
	return nil
}
