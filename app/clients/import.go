package clients

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcptray/app/clients/toolrule"
	"mcptray/app/system/home"
	"mcptray/discovery"
)

// Search says which servers to look for, and how to read them.
type Search struct {
	// Clients holds ids. None means all that are installed.
	Clients []string `json:"clients,omitempty"`
	// Folder is where the user is, which may be a project that no client lists.
	Folder string `json:"folder,omitempty"`
	Marks  []Mark `json:"marks,omitempty"`
	// Replace is set if the entries are to be replaced. It brings in those that release 0.1.0 took out.
	Replace bool `json:"replace,omitempty"`
}

// Mark says whether a setting is a secret.
type Mark struct {
	// Server is an id, or empty for every server.
	Server string `json:"server,omitempty"`
	// Setting is the name of a discovery.Setting.
	Setting string `json:"setting"`
	Secret  bool   `json:"secret"`
}

// Found is what clients' files hold.
type Found struct {
	Servers []Candidate `json:"servers"`
	// Problems says what is left alone, and why.
	Problems []string `json:"problems,omitempty"`
}

// Candidate is a server that one or more clients run by themselves.
type Candidate struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Launch holds the server's secrets in the values of its inputs, which are never encoded.
	Launch discovery.Launch `json:"launch"`
	// Disabled is set if every client that has the server has switched it off.
	Disabled bool `json:"disabled,omitempty"`
	// Imported is set if the gateway has this server already, under ID.
	Imported bool `json:"imported,omitempty"`
	Audience
	// Origins lists its entries in the clients that were asked about.
	Origins []Origin `json:"origins"`

	entries []entry
	reading reading
	// approvedLaunch is set with Imported. It may have its secrets under other names than Launch.
	approvedLaunch *discovery.Launch
}

// Audience says who gets a server.
type Audience struct {
	// Owners are the clients that have an entry for it. All others get it on the merged entry, within these limits.
	Owners   []string      `json:"owners,omitempty"`
	Project  string        `json:"project,omitempty"`
	NotIn    []string      `json:"not_in,omitempty"`
	Withheld toolrule.Rule `json:"withheld,omitzero"`
}

// Origin is one entry in a client's file.
type Origin struct {
	Client string `json:"client"`
	Key    string `json:"key"`
	// Project is the folder that the entry is limited to, if any.
	Project string `json:"project,omitempty"`
	// File is set if the entry is not in the client's main file.
	File string `json:"file,omitempty"`
	// Removed is set if release 0.1.0 took the entry out of the file.
	Removed bool `json:"removed,omitempty"`
}

// Importable lists the servers that a search finds. A file or entry that cannot be read is a problem in the result;
// it is an error if no named client can be read. isFree says whether a new server may have an id.
func (m *Manager) Importable(ctx context.Context, search Search, isFree func(id string) bool) (Found, error) {
	mains, problems, err := m.locator.openInstalled(search.Clients)
	if err != nil {
		return Found{}, err
	}
	// Every client is read, since one that was not asked about may have an entry for the same server.
	g := gathering{Manager: m, search: search, projects: m.locator.knownProjects(mains, search.Folder), problems: problems}
	for _, main := range mains {
		g.readClient(ctx, main)
	}
	servers := g.merged()
	if servers, err = m.originals.findTwins(ctx, servers, g.inPlace); err != nil {
		return Found{}, err
	}
	assignIDs(servers, func(id string) bool {
		// An entry whose server is gone must not come to lead to another.
		return isFree(id) && !slices.ContainsFunc(g.inPlace, func(entry InPlace) bool { return entry.Server == id })
	})
	return Found{servers, append(g.problems, projectNotes(search.Clients, g.projects)...)}, applyMarks(servers, search.Marks)
}

func (lc *locator) openInstalled(asked []string) (mains []*draft, problems []string, err error) {
	for _, id := range asked {
		if _, err := lc.site(id); err != nil {
			return nil, nil, err
		}
	}
	var unreadable []error
	for i := range catalog {
		c := &catalog[i]
		if !slices.Contains(asked, c.id) && !lc.installed(c) {
			continue
		}
		read := open
		if isAsked(asked, c.id) {
			read = openSettled
		}
		if d, err := read(lc.sites(c)[0]); err == nil {
			mains = append(mains, d)
		} else if isAsked(asked, c.id) {
			unreadable, problems = append(unreadable, err), append(problems, err.Error())
		}
	}
	if len(asked) > 0 && len(unreadable) == len(asked) {
		return nil, nil, errors.Join(unreadable...)
	}
	return mains, problems, nil
}

func isAsked(asked []string, id string) bool { return len(asked) == 0 || slices.Contains(asked, id) }

// gathering is the state of one search.
type gathering struct {
	*Manager
	search   Search
	projects []string

	// single has a candidate for each entry, and leftAlone for each that can be read but not migrated.
	single, leftAlone []Candidate
	inPlace           []InPlace
	problems          []string
}

func (g *gathering) readClient(ctx context.Context, main *draft) {
	entries, inPlace, failures := g.entries(main)
	g.inPlace = append(g.inPlace, inPlace...)
	asked := isAsked(g.search.Clients, main.id)
	if asked && g.search.Replace {
		removed, err := g.originals.removedEntries(ctx, main)
		entries, failures = append(entries, removed...), append(failures, err)
	}
	if len(entries)+len(failures) == 0 {
		return
	}
	rules := g.locator.rulesOf(main, g.projects)
	var problems []string
	for _, e := range entries {
		candidate, err := g.candidate(rules, e)
		if err == nil {
			g.single = append(g.single, candidate)
			continue
		}
		g.leftAlone = append(g.leftAlone, candidate)
		problems = append(problems, leftAlone(cmp.Or(e.File, main.path), e.Key, err))
	}
	for _, failure := range failures {
		if failure != nil {
			problems = append(problems, failure.Error())
		}
	}
	if asked {
		g.problems = append(g.problems, problems...)
	}
}

func leftAlone(file, key string, reason error) string {
	return fmt.Sprintf("%s: %q is left alone: %v", file, key, reason)
}

// candidate gives as much as can be read along with an error.
func (g *gathering) candidate(r rules, e entry) (Candidate, error) {
	candidate, err := g.locator.readCandidate(r.main.client, e, marksFor("", g.search.Marks))
	limited, unknown := r.limitsOf(e)
	candidate.Disabled, candidate.Withheld = limited.off, limited.withheld
	// The home folder holds every project and is none, so what belongs to it is for no other client.
	userHome := resolved(g.home.User)
	for _, project := range limited.notIn {
		if project = resolved(project); !home.Within(userHome, project) {
			candidate.NotIn = append(candidate.NotIn, project)
		}
	}
	if home.Within(userHome, candidate.Project) {
		candidate.NotIn = []string{candidate.Project}
	}
	return candidate, cmp.Or(e.checkCarried(), err, unknown)
}

func (lc *locator) readCandidate(c *client, e entry, marks map[string]bool) (candidate Candidate, err error) {
	candidate = Candidate{Name: e.Key, Audience: Audience{Project: resolved(e.Project)}, entries: []entry{e}}
	if e.Key == "" {
		return candidate, errors.New("it has no name")
	}
	if candidate.reading, err = readLaunch(e, lc.variablesOf(c)); err != nil {
		return candidate, err
	}
	if written := &candidate.reading.written; written.Command != "" && written.Dir == "" {
		written.Dir = swap(e.Project, signs, standIns)
	}
	candidate.Launch, err = candidate.reading.separate(marks)
	return candidate, err
}

// identity is the same for two entries that reach the same server with the same secrets.
// The transport is left out, as some clients name it and others find it by trying.
func (c Candidate) identity() string {
	identity := fmt.Sprintf("%q %q %q", spelledOut(c.Launch), signInOf(c.Launch), c.Project)
	if signsIn(c.Launch) {
		identity += discovery.Slug(c.Name) // all that tells two accounts apart
	}
	return identity
}

func signsIn(launch discovery.Launch) bool {
	return launch.URL != "" && (launch.OAuth != nil || len(launch.Inputs) == 0)
}

func signInOf(launch discovery.Launch) []string {
	if launch.OAuth == nil {
		return nil
	}
	return append(slices.Sorted(slices.Values(launch.OAuth.Scopes)), launch.OAuth.Grant)
}

// merged joins the entries of different clients for one server. Two entries of one client are two servers.
func (g *gathering) merged() []Candidate {
	var servers []Candidate
	same := map[string][]int{}
	for _, c := range g.single {
		identity := c.identity()
		i := slices.IndexFunc(same[identity], func(i int) bool {
			return !slices.ContainsFunc(servers[i].entries, func(e entry) bool { return e.Client == c.entries[0].Client })
		})
		if i < 0 {
			same[identity], servers = append(same[identity], len(servers)), append(servers, c)
		} else {
			servers[same[identity][i]].join(c)
		}
	}
	for _, c := range g.leftAlone {
		for _, i := range same[c.identity()] {
			servers[i].Owners = append(servers[i].Owners, c.entries[0].Client)
		}
	}
	for i := range servers {
		server := &servers[i]
		for _, e := range server.entries {
			if !e.Removed {
				server.Owners = append(server.Owners, e.Client)
			}
			if isAsked(g.search.Clients, e.Client) {
				server.Origins = append(server.Origins, e.Origin)
			}
		}
		server.Owners, server.NotIn = distinct(server.Owners), distinct(server.NotIn)
	}
	return slices.DeleteFunc(servers, func(c Candidate) bool { return len(c.Origins) == 0 })
}

func (c *Candidate) join(other Candidate) {
	c.entries = append(c.entries, other.entries...)
	c.Disabled = c.Disabled && other.Disabled
	c.NotIn, c.Withheld = append(c.NotIn, other.NotIn...), c.Withheld.And(other.Withheld)
	if c.Launch.Transport != other.Launch.Transport {
		c.Launch.Transport, c.reading.written.Transport = "", ""
	}
}

func distinct(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// assignIDs gives each name to its first holder. Later ones add their client, and then a number. Projects' servers
// that share a name each add their project, so that none passes for another.
func assignIDs(servers []Candidate, isFree func(id string) bool) {
	taken, holders := map[string]bool{}, map[string]int{}
	for i := range servers {
		taken[servers[i].ID] = true
		holders[discovery.Slug(servers[i].Name)]++
	}
	claim := func(server *Candidate, parts ...string) {
		if id := discovery.Slug(strings.Join(parts, "-")); server.ID == "" && !taken[id] && isFree(id) {
			server.ID, taken[id] = id, true
		}
	}
	for i := range servers {
		if server := &servers[i]; server.Project == "" || holders[discovery.Slug(server.Name)] == 1 {
			claim(server, server.Name)
		}
	}
	for i := range servers {
		server := &servers[i]
		if server.Project != "" {
			claim(server, server.Name, filepath.Base(server.Project))
		}
		claim(server, server.Name, server.Origins[0].Client)
		for n := 2; server.ID == ""; n++ {
			claim(server, fmt.Sprintf("%.24s", server.Name), fmt.Sprint(n))
		}
	}
}

func marksFor(id string, marks []Mark) map[string]bool {
	chosen := map[string]bool{}
	for _, mark := range marks {
		if mark.Server == "" || mark.Server == id {
			chosen[mark.Setting] = mark.Secret
		}
	}
	return chosen
}

func applyMarks(servers []Candidate, marks []Mark) (err error) {
	for _, mark := range marks {
		if !slices.ContainsFunc(servers, func(c Candidate) bool {
			return (mark.Server == "" || mark.Server == c.ID) &&
				slices.ContainsFunc(c.Marks(), func(has Mark) bool { return has.Setting == mark.Setting })
		}) {
			return fmt.Errorf("%s has no value named %s; give a variable, a header, URL, or arg1 for the first argument",
				cmp.Or(mark.Server, "the import"), mark.Setting)
		}
	}
	for i, c := range servers {
		if slices.ContainsFunc(marks, func(mark Mark) bool { return mark.Server == c.ID }) {
			if servers[i].Launch, err = c.reading.separate(marksFor(c.ID, marks)); err != nil {
				return fmt.Errorf("%s cannot be marked so: %w", c.ID, err)
			}
		}
	}
	return nil
}

// Marks lists the settings that can be marked, each as it stands.
func (c Candidate) Marks() (marks []Mark) {
	for _, setting := range c.Launch.Settings() {
		secret := filled(setting, c.Launch.Inputs, asWritten) != setting.Value
		if setting.MayBeSecret() && (secret || !isReference(setting.Value)) {
			marks = append(marks, Mark{c.ID, setting.Name, secret})
		}
	}
	return marks
}
