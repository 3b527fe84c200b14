package discovery

import (
	"cmp"
	"slices"

	"mcptray/discovery/internal/markdown"
	"mcptray/discovery/internal/tree"
)

// page is a file while it is being read. Each reader proposes the launches that it sees, and choose ranks them.
type page struct {
	markdown.Document
	character
	rules []rule

	candidates []*candidate
	// byTarget holds the candidates that are not ruled out, under the package, image or address that they use.
	byTarget     map[string][]*candidate
	configBlocks int
	markupSize   int
	// builtImages are the tags that "docker build" makes, and so are not published.
	builtImages []string
	notes       variableNotes
	problems    []string
}

const (
	noServer = "the file names no command or URL of an MCP server; add a line such as " +
		`"- **URL**: https://HOST/mcp" or "- **Command**: npx -y PACKAGE", or an mcpServers block`
	keyWithNoPlace = `the file does not say how the command gets its key; write it under "Env" as NAME=value`
	severalServers = "a Markdown file gives one server, so the block's other entries are only offered as other launches; " +
		"save the block as a .json file to get them all"
)

func (f *File) readMarkdown(stem, text string, rules []rule) {
	p := &page{Document: markdown.Scan(text), rules: rules}
	p.findCharacter(stem, text)
	stated := p.readStatements()
	p.readSamples(text)
	chosen := p.choose(stated)
	if len(chosen) == 0 {
		f.Problems = p.problems
		if len(p.problems) == 0 || !p.isDescriptor {
			f.Problems = append([]string{noServer}, p.problems...)
		}
		return
	}
	best := chosen[0]
	server := Server{ID: Slug(stem), Profile: p.profile(stated), Proposals: proposals(chosen)}
	server.Name = cmp.Or(server.Name, best.name)
	server.Description = cmp.Or(server.Description, best.entry.Get("description").String())
	// A README's samples are often switched off or unfinished, which says nothing about the server.
	if p.isDescriptor {
		server.Disabled = isDisabled(best.entry)
		f.Problems = slices.Concat(p.problems, best.unreadSettings())
		auth := stated.Get(authTopic)
		if best.URL == "" && auth.Get("apikey", "key", "token") != nil && keyVariable(auth) == "" {
			f.Problems = append(f.Problems, keyWithNoPlace)
		}
		if best.crowded {
			f.Problems = append(f.Problems, severalServers)
		}
	}
	f.Servers = []Server{server}
}

// readSamples proposes the launches in a page's blocks, links and sentences.
func (p *page) readSamples(text string) {
	for i, element := range p.Elements {
		if element.Kind != markdown.Code {
			p.readProse(element)
		} else if !p.readBlock(element) && !isProgramText(element.Language) {
			p.readScript(element, element.Text, i > 0 && p.announcesCommand(p.Elements[i-1]))
			p.readAddresses(element, false)
		}
		p.readInstallLinks(element)
		p.notes.read(element)
	}
	if len(p.candidates) == 0 && p.isDescriptor { // It may be YAML or TOML with no fence.
		unfenced := page{character: character{isDescriptor: true}}
		unfenced.readBlock(markdown.Element{Text: text, Line: 1})
		for _, c := range unfenced.candidates {
			p.propose(*c, markdown.Element{Line: 1}, c.Line)
		}
	}
	// A file that declares a server and gives no launch means its first address.
	for _, element := range p.Elements {
		if len(p.candidates) == 0 && p.followsSpec && keyOfLine(element) == "" && !underTopic(element) &&
			!pointsElsewhere(element.Text) {
			p.readAddresses(element, true)
		}
	}
}

// propose records a launch that was seen on a line of an element, counted from 1.
func (p *page) propose(c candidate, at markdown.Element, line int) {
	if len(p.candidates) < maxCandidates {
		c.Line, c.section, c.page = at.Line+max(line, 1)-1, at.Section, p
		p.candidates = append(p.candidates, &c)
	}
}

func (p *page) problem(text string) {
	const most = 5
	if len(p.problems) < most && !slices.Contains(p.problems, text) {
		p.problems = append(p.problems, text)
	}
}

// complete adds to a launch what the page says elsewhere.
func (p *page) complete(c *candidate, stated *tree.Node) {
	switch {
	case c.form == statedForm:
	case p.isDescriptor:
		if c.OAuth == nil && len(c.Headers) == 0 && stated.Get("auth") != nil {
			c.readAuth(stated)
		} else if c.OAuth != nil {
			c.OAuth.RedirectURL = cmp.Or(c.OAuth.RedirectURL, readRedirect(stated.Get("auth")))
		}
		if c.Command != "" {
			c.EnvFile = cmp.Or(c.EnvFile, stated.Get("envfile").String())
		}
		if c.URL != "" && c.Headers == nil && !c.isForClient() {
			readTable(&c.Headers, stated.Get("headers"), ":")
		}
		c.Health = cmp.Or(c.Health, readHealth(stated.Get("health")))
		if c.Command != "" && c.Env == nil && !c.isForClient() {
			readTable(&c.Env, stated.Get("env"), "=")
		}
	case c.Command != "":
		c.pieced = p.notes.addRequired(&c.Launch, !c.isForClient())
	}
}
