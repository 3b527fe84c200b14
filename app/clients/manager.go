package clients

import (
	"fmt"
	"slices"
	"strings"

	"mcptray/app/system/home"
	"mcptray/auth/advice"
)

// Options configure a Manager. But for Home, a zero value means this machine.
type Options struct {
	Home home.Home
	// Executable is the program that clients launch. See StableExecutable.
	Executable string
	GOOS       string
	Getenv     func(string) string
	LookPath   func(string) (string, error)
	// Keyring gives a namespace of the keyring, and HomeID is the one with this home's servers.
	// Approved lists those servers. Only importing and restoring need the three.
	Keyring  func(namespace string) Secrets
	HomeID   string
	Approved func() []Approved
}

// Manager reads and edits clients' files. It needs no gateway, keeps nothing in memory,
// and is safe to use from several goroutines and processes at once.
type Manager struct {
	options Options
	home    home.Home

	locator   *locator
	bridges   *bridges
	files     *fileKeeper
	originals *originalsKeeper
}

// New returns a Manager. It touches no file.
func New(options Options) *Manager {
	m := &Manager{
		options: options, home: options.Home,
		locator: newLocator(options), bridges: newBridges(options), files: &fileKeeper{home: options.Home},
	}
	m.originals = &originalsKeeper{
		keyring: options.Keyring, homeID: options.HomeID, approved: options.Approved,
		locator: m.locator, bridges: m.bridges, files: m.files,
	}
	if options.Approved == nil {
		m.originals.approved = func() []Approved { return nil }
	}
	return m
}

// WithGetenv returns a Manager that finds clients' files by other variables.
func (m *Manager) WithGetenv(getenv func(string) string) *Manager {
	options := m.options
	options.Getenv = getenv
	return New(options)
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
	return nil, fmt.Errorf("no client has the id %q; %w", id, advice.Step{
		Terminal: "`mcptray clients list` shows the ids",
		Window:   "choose one under Clients",
	})
}

// site is the file that a client uses on this machine.
func (lc *locator) site(id string) (site, error) {
	c, err := find(id)
	if err != nil {
		return site{}, err
	}
	sites := lc.sites(c)
	if len(sites) == 0 {
		return site{}, fmt.Errorf("%s does not run on this system", c.name)
	}
	return sites[0], nil
}

// List describes every known client, installed or not.
func (m *Manager) List() []Status {
	book, _ := m.files.readLedger() // a damaged one only hides dropped entries, and the next edit reports it
	statuses := make([]Status, len(catalog))
	for i := range catalog {
		statuses[i] = m.status(&catalog[i], book)
	}
	return statuses
}

func (m *Manager) status(c *client, book *ledger) Status {
	status := Status{ID: c.id, Name: c.name, State: Absent, ToolCap: c.toolCap, Verified: c.verified}
	s, err := m.locator.site(c.id)
	if err != nil {
		status.Reason = err.Error()
		return status
	}
	status.Path, status.Installed = s.path, m.locator.installed(c)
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
		var entries []entry
		entries, status.InPlace, _ = m.entries(d)
		for _, e := range entries {
			status.Servers, status.Keys = status.Servers+1, append(status.Keys, e.Key)
		}
		status.LeftAlone = len(slices.DeleteFunc(entries, func(e entry) bool { return e.checkCarried() == nil }))
	}
	for _, o := range book.Originals {
		if o.Client == c.id {
			status.Removed = append(status.Removed, o.Key)
		}
	}
	switch own, found := d.own(); {
	case found:
		status.Installed = true
		status.State, status.Reason = m.stateOf(d, own)
	case !status.Installed:
	case slices.ContainsFunc(book.Connections, s.recorded):
		status.State, status.Reason = Dropped, "the entry that was added is no longer in its file"
	default:
		status.State = Available
	}
	for _, bridge := range m.bridges.inPlaceIn(d) {
		e, _ := d.entryAt(bridge.Origin)
		if reason := m.bridges.staleness(c, e.fields); reason != "" && status.State != Stale {
			status.State, status.Reason = Stale, bridge.Key+": "+reason
		}
	}
	return status
}

func (m *Manager) stateOf(d *draft, own fields) (state State, reason string) {
	if reason := m.bridges.staleness(d.client, own); reason != "" {
		return Stale, reason
	}
	if reason := m.locator.blockage(d); reason != "" {
		return Blocked, reason
	}
	if own.offSwitch() != "" {
		return Connected, "the entry is switched off in " + d.name
	}
	return Connected, ""
}

// blockage says why the client would not load the merged entry, or is empty. Such a list is the user's to change.
func (lc *locator) blockage(d *draft) string {
	if file := lc.rulesOf(d, nil).blocked(entryKey); file != "" {
		return fmt.Sprintf("%s does not load %q until the lists of servers in %s allow it", d.name, entryKey, file)
	}
	return ""
}
