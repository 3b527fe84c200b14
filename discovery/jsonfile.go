package discovery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcptray/discovery/internal/markdown"
	"mcptray/discovery/internal/tree"
)

// readJSON reads a registry's server.json or a client's configuration. Other JSON is foreign.
func (f *File) readJSON(stem, text string) {
	ours := containsOneOf(text, `"mcpServers"`, "server.schema.json")
	roots, err := tree.JSON(text, false)
	hasCommand := strings.Contains(text, `"command"`) && strings.Contains(text, `"args"`)
	if err != nil && (ours || hasCommand || strings.Contains(text, `"remotes"`)) {
		f.Problems = []string{blockProblem("JSON", 1, err)}
		return
	}
	f.readConfig(stem, roots, false)
	if len(f.Servers) == 0 && len(f.Problems) == 0 {
		f.Foreign = !ours
		f.Problems = []string{`the JSON names no server; write {"mcpServers": {"NAME": {"command": "..."}}}, ` +
			`or use a registry's server.json`}
	}
}

// readConfig reads a server.json as one server, or else each entry as a server of its own.
func (f *File) readConfig(stem string, roots []*tree.Node, trusted bool) {
	var entries []configEntry
	for _, root := range roots {
		// The registry's API wraps a server.json in "server".
		if server := cmp.Or(root.Get("server"), root); isRegistryEntry(server) {
			f.readRegistryFile(stem, server, registryProfile(server, root))
			return
		}
		entries = append(entries, findEntries(root, trusted)...)
	}
	f.readEntries(stem, entries)
}

func (f *File) readRegistryFile(stem string, root *tree.Node, profile Profile) {
	offered, problems := readRegistryEntry(root)
	p := page{character: character{isDescriptor: true}, rules: rankingRules(), problems: problems}
	for _, proposal := range offered {
		p.propose(candidate{Proposal: proposal, form: listedForm}, markdown.Element{Line: 1}, proposal.Line)
	}
	switch chosen := p.choose(nil); {
	case len(chosen) > 0:
		f.Servers = []Server{{ID: Slug(stem), Profile: profile, Proposals: proposals(chosen)}}
	case len(p.problems) > 0:
		f.Problems = p.problems
	default:
		f.Problems = []string{`this server.json has no "packages" or "remotes"; see the server's own page for how to start it`}
	}
}

func (f *File) readEntries(stem string, entries []configEntry) {
	if len(entries) > maxServers {
		f.Problems = []string{fmt.Sprintf("the file has over %d servers; split it up", maxServers)}
		return
	}
	for _, entry := range entries {
		c := entry.candidate(configForm, "JSON file")
		// A copied configuration may hold the entry that leads back here.
		if entry.name == "mcptray" && slices.Contains(c.Args, "connect") {
			continue
		}
		if err := c.prepare(reading{}); err != nil {
			f.Problems = append(f.Problems, fmt.Sprintf("line %d: %v", c.Line, err))
			continue
		}
		server := Server{ID: Slug(stem), Disabled: isDisabled(entry.node), Proposals: []Proposal{c.Proposal}}
		server.Name = cmp.Or(entry.node.Get("name").String(), entry.name)
		server.Description = entry.node.Get("description").String()
		if entry.node.Key != "" || entry.name != "" && len(entries) > 1 {
			server.ID, server.FallbackID = Slug(entry.name), Slug(stem+"-"+entry.name)
		}
		if slices.ContainsFunc(f.Servers, func(other Server) bool { return other.ID == server.ID }) {
			const sameID = "line %d: an earlier entry also has the id %s; rename one of them"
			f.Problems = append(f.Problems, fmt.Sprintf(sameID, c.Line, server.ID))
			continue
		}
		f.Problems = append(f.Problems, c.unreadSettings()...)
		f.Servers = append(f.Servers, server)
	}
}

func (c *candidate) unreadSettings() []string {
	if file := c.entry.Get("envfile"); c.EnvFile != "" || len(file.Strings()) == 0 {
		return nil
	}
	return []string{fmt.Sprintf(`line %d: "envFile" is not read here, as it must be one path and is only for a command`, c.Line)}
}
