package clients

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"mcptray/app/system/home"
)

// Options configure a Manager. But for Home, a zero value means this machine.
type Options struct {
	Home home.Home
	// Executable is the program that clients launch. See StableExecutable.
	Executable string
	GOOS       string
	Getenv     func(string) string
	LookPath   func(string) (string, error)
	// Secrets is needed only to remove and restore originals that hold a secret.
	Secrets Secrets
}

// Manager reads and edits clients' files. It needs no gateway, keeps nothing in memory,
// and is safe to use from several goroutines and processes at once.
type Manager struct {
	home       home.Home
	executable func() (string, error)
	system     system
	getenv     func(string) string
	lookPath   func(string) (string, error)
	secrets    Secrets
}

// New returns a Manager. It touches no file.
func New(options Options) *Manager {
	m := &Manager{home: options.Home, executable: StableExecutable, system: linux, getenv: os.Getenv, lookPath: exec.LookPath, secrets: options.Secrets}
	if options.Executable != "" {
		m.executable = func() (string, error) { return options.Executable, nil }
	}
	switch cmp.Or(options.GOOS, runtime.GOOS) {
	case "darwin":
		m.system = macOS
	case "windows":
		m.system = windows
	}
	if options.Getenv != nil {
		m.getenv = options.Getenv
	}
	if options.LookPath != nil {
		m.lookPath = options.LookPath
	}
	return m
}

// CheckID says why an id is no known client's.
func CheckID(id string) error {
	_, err := find(id)
	return err
}

func find(id string) (*client, error) {
	var similar []string
	for i := range catalog {
		c := &catalog[i]
		if c.id == id {
			return c, nil
		}
		if id != "" && strings.Contains(c.id+" "+strings.ToLower(c.name), strings.ToLower(id)) {
			similar = append(similar, c.id)
		}
	}
	if len(similar) > 0 {
		return nil, fmt.Errorf("no client has the id %q; did you mean %s?", id, strings.Join(similar, " or "))
	}
	return nil, fmt.Errorf("no client has the id %q; `mcptray clients list` shows the ids", id)
}

// ToolCap is the most tools that a client takes, or 0 if it has no known limit.
func ToolCap(id string) int {
	if c, err := find(id); err == nil {
		return c.toolCap
	}
	return 0
}

// ToolCap is the function of that name.
func (*Manager) ToolCap(id string) int { return ToolCap(id) }

// site is the file that a client uses on this machine.
func (m *Manager) site(id string) (site, error) {
	c, err := find(id)
	if err != nil {
		return site{}, err
	}
	sites := m.sites(c)
	if len(sites) == 0 {
		return site{}, fmt.Errorf("%s does not run on this system", c.name)
	}
	return sites[0], nil
}

// List describes every known client, installed or not.
func (m *Manager) List() []Status {
	book, _ := m.readLedger() // a damaged one only hides dropped entries, and the next edit reports it
	statuses := make([]Status, len(catalog))
	for i := range catalog {
		statuses[i] = m.status(&catalog[i], book)
	}
	return statuses
}

func (m *Manager) status(c *client, book *ledger) Status {
	status := Status{ID: c.id, Name: c.name, State: Absent, ToolCap: c.toolCap, Verified: c.verified}
	s, err := m.site(c.id)
	if err != nil {
		status.Reason = err.Error()
		return status
	}
	status.Path, status.Installed = s.path, m.installed(c)
	d, err := open(s)
	if err == nil {
		err = d.checkReadable()
	}
	if err != nil {
		if status.Installed {
			status.State, status.Reason = Broken, err.Error()
		}
		return status
	}
	if status.Installed {
		entries, _ := m.entries(d)
		status.Servers = len(entries)
	}
	switch own, found := d.own(); {
	case found:
		status.Installed, status.State = true, Connected
		if status.Reason = m.staleness(c, own); status.Reason != "" {
			status.State = Stale
		} else if own.offSwitch() != "" {
			status.Reason = "the entry is switched off in " + c.name
		}
	case !status.Installed:
	case slices.ContainsFunc(book.Connections, s.recorded):
		status.State, status.Reason = Dropped, "the entry that was added is no longer in its file"
	default:
		status.State = Available
	}
	return status
}
