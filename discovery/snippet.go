package discovery

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"mcptray/discovery/internal/markdown"
	"mcptray/discovery/internal/shell"
	"mcptray/discovery/internal/tree"
	"mcptray/discovery/variable"
)

// FromText reads what a user typed or pasted: a URL, a command line, an
// "mcp add" line, an install link, a configuration in any format, or a whole
// descriptor. Each server gets an id from its name, package or host.
func FromText(text string) ([]Server, error) {
	if len(text) > MaxSize {
		return nil, errors.New("the text is over 1 MiB; give only the part that describes the server")
	}
	text = strings.TrimSpace(Text([]byte(text)))
	if text == "" {
		return nil, errors.New("there is nothing to add; give a URL, a command line or a server's JSON")
	}
	file := readSnippet(text)
	if len(file.Servers) == 0 {
		return nil, errors.New(strings.Join(file.Problems, "; "))
	}
	for i := range file.Servers {
		server := &file.Servers[i]
		server.tidyProfile()
		if server.FallbackID == "" {
			server.ID = suggestID(server.Proposals[0].Launch)
			if name := path.Base(server.Name); server.Name != "" {
				server.ID = Slug(shortName(name))
			}
		}
		server.FallbackID = ""
	}
	return file.Servers, nil
}

func readSnippet(text string) (file File) {
	block := markdown.Element{Text: text + "\n", Line: 1}
	if document := markdown.Scan(text); len(document.Elements) == 1 && document.Elements[0].Kind == markdown.Code && document.FrontMatter == nil {
		block = document.Elements[0]
	} else if strings.Contains(text, "```") || document.FrontMatter != nil {
		file.readMarkdown("", text)
		return file
	}
	format, roots, err := parseBlock(block)
	if err != nil && format == "JSON" {
		return File{Problems: []string{blockProblem("JSON", block.Line, err)}}
	}
	if file.readConfig("", roots, true); len(file.Servers)+len(file.Problems) > 0 {
		return file
	}
	commands := shell.Split(block.Text)
	label, _, _ := markdownText(text).Label()
	if _, key := keyOf(label, ""); format != "" || key != "" || len(commands) == 0 || strings.Contains(strings.TrimSpace(block.Text), "\n") && len(commands) > 1 ||
		strings.ContainsAny(text[:1], "#-*{[|") || installLinkPattern().MatchString(text) && len(commands[0].Words) == 1 {
		file.readMarkdown("", text)
		return file
	}
	c := commandCandidate(splitWords(block.Text))
	if err := c.prepare(reading{}); err != nil {
		return File{Problems: []string{err.Error()}}
	}
	return File{Servers: []Server{{Profile: Profile{Name: c.name}, Proposals: []Proposal{c.Proposal}}}}
}

func markdownText(text string) markdown.Element { return markdown.Element{Text: text} }

// commandCandidate reads words that are an "mcp add" line, a lone URL or a command.
func commandCandidate(words []string) candidate {
	if c, ok := readAddCommand(words); ok {
		return c
	}
	var c candidate
	if len(words) == 1 && (strings.Contains(words[0], "://") || bareHostPattern().MatchString(words[0]) && strings.ContainsAny(words[0], ":/")) {
		c.Launch, c.Source = urlLaunch(addressIn(words[0], true)), "URL"
	} else if len(words) > 0 {
		c.setCommand(words)
		c.Source = "command line"
	}
	return c
}

func urlLaunch(address string) Launch {
	entry := object()
	entry.Add("url", scalar(address))
	return readEntry(entry)
}

// FromCommand makes a server of a command whose words are already split.
// Leading NAME=value words set variables. The caller validates the launch.
func FromCommand(argv []string) Server {
	c := commandCandidate(argv)
	c.Launch = Normalize(c.Launch)
	id := suggestID(c.Launch)
	if c.name != "" {
		id = Slug(c.name)
	}
	return Server{ID: id, Proposals: []Proposal{c.Proposal}}
}

// suggestID names a launch after its package, script or host.
func suggestID(l Launch) string {
	name := targetOf(l).name
	name = variable.Replace(name, findReferences(name), func(variable.Variable) string { return "" })
	parts := strings.FieldsFunc(withoutVersion(name), func(r rune) bool { return r == '/' || r == '\\' })
	if isWebAddress(name) {
		// Of mcp.linear.app, the part before the last says most.
		if parts = strings.Split(hostOf(name), "."); isLoopback(hostOf(name)) || strings.Trim(hostOf(name), "0123456789.") == "" {
			return "local"
		}
		parts = parts[:max(len(parts)-1, 1)]
		if len(parts) > 2 && !isGenericName(parts[0]) {
			parts = parts[:1]
		}
	}
	for _, part := range slices.Backward(parts) {
		if part = shortName(strings.TrimSuffix(part, scriptSuffixPattern().FindString(part))); !isGenericName(part) {
			return Slug(part)
		}
	}
	return Slug(cmp.Or(program(l.Command), "server"))
}

var (
	scriptSuffixPattern = pattern(`\.([mc]?js|ts|py|jar|dll|sh|exe|git)$`)
	affixPattern        = pattern(`(?i)^((mcp|server)[ _-]+)+|([ _-]+(mcp|server))+$`)
)

// shortName drops the words that every server's name has.
func shortName(name string) string { return affixPattern().ReplaceAllString(name, "") }

func isGenericName(name string) bool {
	switch tree.Fold(name) {
	case "", "mcp", "server", "index", "main", "cli", "app", "dist", "build", "src", "bin", "api", "www", "co", "com":
		return true
	}
	return false
}
