package discovery

import (
	"errors"
	"path"
	"strings"

	"mcptray/discovery/internal/markdown"
	"mcptray/discovery/internal/shell"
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
	document := markdown.Scan(text)
	if len(document.Elements) == 1 && document.Elements[0].Kind == markdown.Code && document.FrontMatter == nil {
		block = document.Elements[0]
	} else if strings.Contains(text, "```") || document.FrontMatter != nil {
		file.readMarkdown("", text, rankingRules())
		return file
	}
	format, roots, err := parseBlock(block)
	if err != nil && format == "JSON" {
		return File{Problems: []string{blockProblem("JSON", block.Line, err)}}
	}
	if file.readConfig("", roots, true); len(file.Servers)+len(file.Problems) > 0 {
		return file
	}
	if format != "" || !isCommandLine(text, block.Text) {
		file.readMarkdown("", text, rankingRules())
		return file
	}
	c := commandCandidate(splitWords(block.Text))
	if err := c.prepare(reading{}); err != nil {
		return File{Problems: []string{err.Error()}}
	}
	return File{Servers: []Server{{Profile: Profile{Name: c.name}, Proposals: []Proposal{c.Proposal}}}}
}

// isCommandLine reports whether a pasted text, which is the script or a fence around it, is one command or URL.
func isCommandLine(text, script string) bool {
	commands := shell.Split(script)
	if len(commands) == 0 || startsWithAny(text, "#-*{[|") || keyOfLine(markdown.Element{Text: text}) != "" {
		return false
	}
	isInstallLink := len(commands[0].Words) == 1 && installLinkPattern().MatchString(text)
	return !isInstallLink && (len(commands) == 1 || !strings.Contains(strings.TrimSpace(script), "\n"))
}

// commandCandidate reads words that are an "mcp add" line, a lone URL or a command.
func commandCandidate(words []string) candidate {
	if c, ok := readAddCommand(words); ok {
		return c
	}
	var c candidate
	if len(words) == 1 && (strings.Contains(words[0], "://") || isBareHost(words[0]) && strings.ContainsAny(words[0], ":/")) {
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
