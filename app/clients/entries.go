package clients

import (
	"iter"
	"path"
	"slices"
	"strings"

	"mcptray/app/clients/configfile"
	"mcptray/discovery"
)

// entry is one server in a client's file.
type entry struct {
	Origin
	fields
	// excluded is set if the file switches the server off from outside its entry.
	excluded bool
	inputs   map[string]discovery.Input
}

// drafts opens the files from which a client loads servers, given its main one.
func (lc *locator) drafts(main *draft) (drafts []*draft, problems []error) {
	drafts = []*draft{main}
	// Clients that take either of two names in one folder load both.
	for _, s := range lc.sites(main.client) {
		if s.path == main.path || s.folder() != main.folder() {
			continue
		}
		if d, err := open(s); err != nil {
			problems = append(problems, err)
		} else {
			drafts = append(drafts, d)
		}
	}
	return drafts, problems
}

// entries lists a client's own servers and the bridges that replace some, and the errors of its other files.
func (m *Manager) entries(main *draft) (own []entry, inPlace []InPlace, problems []error) {
	drafts, problems := m.locator.drafts(main)
	for _, d := range drafts {
		for _, e := range d.entries() {
			if d != main {
				e.File = d.path
			}
			if _, ours := m.bridges.bridgeIn(e); !ours && !e.builtIn() {
				own = append(own, e)
			}
		}
		inPlace = append(inPlace, m.bridges.inPlaceIn(d)...)
	}
	if slices.Contains(main.signs, jetBrainsOptions) {
		for _, file := range m.locator.expand(jetBrainsOptions) {
			older, err := jetBrainsEntries(main.id, file)
			if err != nil {
				problems = append(problems, err)
			}
			own = append(own, slices.DeleteFunc(older, func(e entry) bool {
				_, ours := m.bridges.bridgeIn(e)
				return ours
			})...)
		}
	}
	return own, inPlace, problems
}

func (d *draft) get(keys ...string) any {
	value, _ := d.file.Get(configfile.Keys(keys...))
	return value
}

// nestedKey holds the servers inside "mcp" for OpenCode 2, which also reads those beside it.
const nestedKey = "servers"

func nestedServers(s site, container map[string]any) map[string]any {
	if nested := object(container[nestedKey]); s.entryShape() == openCode && !fields(nested).launches() {
		return nested
	}
	return nil
}

// entryPath leads to the entry of that key, or to where a new one belongs.
func (d *draft) entryPath(project, key string) configfile.Path {
	path := d.container()
	if project != "" {
		path = append(configfile.Keys("projects", project), path...)
	}
	container, _ := d.file.Get(path)
	if nestedServers(d.site, object(container))[key] != nil {
		path = path.Then(configfile.Step{Key: nestedKey})
	}
	return path.Then(configfile.Step{Key: key, Item: d.entryShape().inList()})
}

func (d *draft) entryAt(origin Origin) (entry, bool) {
	value, found := d.file.Get(d.entryPath(origin.Project, origin.Key))
	return entry{Origin: origin, fields: object(value), inputs: d.inputs()}, found
}

func (d *draft) entries() []entry {
	var entries []entry
	inputs := d.inputs()
	gather := func(project string, container any) {
		for key, value := range named(container) {
			origin := Origin{Client: d.id, Key: key, Project: project}
			entries = append(entries, entry{Origin: origin, fields: object(value), inputs: inputs})
		}
	}
	if d.entryShape() == openCode {
		servers := sideFile{file: d.file}.servers(d.site)
		if !fields(object(servers["timeout"])).launches() {
			delete(servers, "timeout") // a setting of OpenCode 2
		}
		gather("", servers)
	} else {
		gather("", d.get(d.container()[0].Key))
	}
	for _, project := range names(object(d.get("projects"))) {
		if project != "" {
			gather(project, d.get("projects", project, d.container()[0].Key))
		}
	}
	return entries
}

// named yields an object's members in the order of their keys, or a list's items with their names.
func named(container any) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, key := range names(object(container)) {
			if !yield(key, object(container)[key]) {
				return
			}
		}
		list, _ := container.([]any)
		for _, item := range list {
			if name, _ := object(item)["name"].(string); !yield(name, item) {
				return
			}
		}
	}
}

// inputs reads the declarations that VS Code keeps beside its servers.
func (d *draft) inputs() map[string]discovery.Input {
	inputs := map[string]discovery.Input{}
	list, _ := d.get("inputs").([]any)
	for _, item := range list {
		declared := object(item)
		id, _ := declared["id"].(string)
		description, _ := declared["description"].(string)
		inputs[id] = discovery.Input{Name: id, Secret: declared["password"] == true, Hint: description}
	}
	return inputs
}

// bridgeIn reports whether an entry leads to a gateway of ours, under any name. Importing it would make a loop.
func (bs *bridges) bridgeIn(e entry) (b bridge, ours bool) {
	words, socket := e.words(), bs.home.Socket()
	b, connects := parseBridge(words)
	if e.Key == entryKey || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, socket) }) {
		return b, true
	}
	if !connects {
		return bridge{}, false
	}
	program, _ := bs.executable()
	// The program may come after a wrapper, as in `wsl mcptray connect`.
	if b.executable == program || sameFile(b.executable, program) || slices.ContainsFunc(words, isOurProgram) {
		return b, true
	}
	return bridge{}, false
}

func isOurProgram(word string) bool {
	return strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/"))), ".exe") == programName
}
