package discovery

import (
	"cmp"
	"slices"
	"strings"

	"mcptray/auth/redact"
	"mcptray/discovery/internal/markdown"
	"mcptray/discovery/internal/tree"
)

// character is what kind of file a page is, and what it is about.
type character struct {
	title, intro string
	// subject holds the words that tell this server from others.
	subject []string
	// isDescriptor is set for a file that was written to register a server, as against a project's README.
	isDescriptor bool
	// followsSpec is set if it has the specification's structure.
	followsSpec              bool
	aboutMCP, mentionsServer bool
	// These say what a README claims to be.
	aboutServer, aboutOtherSoftware, namesOnlyOthers bool
}

var isREADMEHeading = matcher(`\b(install|licen[sc]e|contribut|features|develop|prerequisites|requirements)`,
	`\b(getting started|quick ?start|troubleshoot|usage|building|changelog|acknowledg|examples)|安装|许可`)

func (p *page) findCharacter(stem, text string) {
	headings, blocks, pictures := 0, 0, 0 // Only a README's typical headings count.
	opensWithLaunch := false
	for i, element := range p.Elements {
		switch {
		case element.Kind == markdown.Code:
			blocks++
		case element.Kind == markdown.Heading:
			title := strings.ToLower(element.Section.Title)
			if p.title == "" && (element.Section.Level == 1 || i < 3) && topicOf(title) == "" {
				p.title = element.Section.Title
			}
			p.followsSpec = p.followsSpec || strings.HasPrefix(title, "mcp server:") && i == 0 || title == "basic information"
			if isREADMEHeading(title) {
				headings++
			}
		case containsOneOf(element.Text, "![", "<img"):
			pictures++
		case headings+blocks+pictures == 0 && i < 20:
			_, value, _ := element.Label()
			opensWithLaunch = opensWithLaunch || value != "" && oneOf(keyOfLine(element), "url", "command")
		}
	}
	// A descriptor may go on to have "Usage" and "Examples" too.
	p.followsSpec = p.followsSpec && headings+pictures < 4
	short := len(p.Elements) < 120 && blocks < 5
	plain := headings+pictures < 2 || pictures == 0 && (blocks == 0 || opensWithLaunch && headings < 4)
	p.isDescriptor = p.followsSpec || short && plain
	p.aboutMCP, p.mentionsServer = mentionsMCP(text), strings.Contains(strings.ToLower(text), "server")
	p.intro = p.introduction()
	if name, _, ok := strings.Cut(p.intro, " is "); ok && !strings.Contains(name, " ") && !p.isDescriptor {
		stem += " " + name // A logo often stands in the title's place.
	}
	p.subject = distinctiveWords(cmp.Or(p.title, stem))
	p.aboutServer = p.titledServer() || serverPattern().MatchString(p.intro) || mentionsMCP(p.title)
	p.aboutOtherSoftware = p.describesOtherSoftware()
}

// distinctiveWords gives the words of a name that other servers' names would not have.
func distinctiveWords(name string) []string {
	return slices.DeleteFunc(redact.Words(name), func(word string) bool {
		return len(word) < 3 || oneOf(word, "mcp", "server", "servers", "model", "context", "protocol",
			"modelcontextprotocol", "the", "for", "and", "with", "api", "cli", "client", "tool", "tools", "official",
			"readme", "python", "node", "com", "github", "claude")
	})
}

func mentionsMCP(text string) bool {
	return containsOneOf(strings.ToLower(text), "mcp", "modelcontextprotocol", "model context protocol")
}

// meansServer reports whether a launch in the page needs no further sign of being one.
func (p *page) meansServer() bool {
	const aFewLines = 4
	return p.isDescriptor && (p.aboutMCP || len(p.Elements) <= aFewLines && p.mentionsServer)
}

// concerns reports whether a name has a word of the page's subject in it.
func (c character) concerns(name string) bool { return containsOneOf(tree.Fold(name), c.subject...) }

func (c character) titledServer() bool { return strings.Contains(strings.ToLower(c.title), "server") }

var (
	serverPattern = pattern(`(?i)\b(mcp|protocol)\W{0,4}(\(mcp\)\W*)?([\w-]+ )?server\b|` +
		`\bserver\b.{0,40}\b(mcp|model context protocol)\b|服务|サーバ|서버`)
	// otherIntroPattern matches "X is a lightweight library" and "A client for", but not "works with any client".
	// What speaks of servers in the plural is for building or using them.
	otherIntroPattern = pattern(`(?i)(^|\b(is|as) )(an?|the|this) ([\w()/+,-]+ ){0,5}?` +
		`(client|host|sdk|library|framework|list|collection|chat ?bot|chat app\w*)\b|` +
		`\b(for|to|with|of|any) (\S+ ){0,5}?(mcp|protocol)\)? servers\b|` +
		`\bimplementation of (the )?(mcp|model context protocol)( \(mcp\))? in\b`)
	namesOtherSoftware = matcher(`\b(client|host|sdk|library|framework|adapters?|awesome|curated|inspector)\b`,
		`\b(tutorial|course|workshop|specification|changelog)\b`)
	namesToolForServers = matcher(`^\W*awesome`,
		`servers? (fuzzer|tester|scanner|inspector|manager|installer|sdk|list|directory)\W*$`)
	namesOneServer = matcher(`server($|[^s])`)
	isAsideHeading = matcher(`(?i)develop|contribut|debug|troubleshoot|\btest|from source|legacy|deprecated|migrat`,
		`(?i)related|other (mcp )?servers`)
)

// describesOtherSoftware reports whether the page is about a client, a library or a list,
// whose samples name other people's servers.
func (c character) describesOtherSoftware() bool {
	title := strings.ToLower(c.title)
	other, server := otherIntroPattern().FindStringIndex(c.intro), serverPattern().FindStringIndex(c.intro)
	switch {
	case namesToolForServers(title):
		return true
	case namesOneServer(title) || server != nil && (other == nil || server[0] < other[1]):
		return false
	}
	return other != nil || namesOtherSoftware(title) ||
		strings.Contains(title, "servers") && otherIntroPattern().MatchString(title)
}

// configuresOnlyOthers reports whether the page has entries for several servers, of which none is its subject.
func (p *page) configuresOnlyOthers() bool {
	const several = 3
	others := map[string]bool{}
	for _, c := range p.candidates {
		if c.isForClient() && p.concerns(c.name+" "+targetOf(c.Launch).name) {
			return false
		} else if c.isForClient() && c.name != "" {
			others[c.name] = true
		}
	}
	return len(others) >= several && len(p.subject) > 0 && !p.titledServer()
}

// under reports whether a section, or one that it is part of, has such a heading. The file's title does not count.
func under(section *markdown.Section, heading func(string) bool) bool {
	return section != nil && section.Level > 1 && (heading(section.Title) || under(section.Parent, heading))
}

func isAside(section *markdown.Section) bool { return under(section, isAsideHeading) }
