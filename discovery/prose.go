package discovery

import (
	"cmp"
	"encoding/base64"
	"html"
	"net/url"
	"slices"
	"strings"

	"mcptray/discovery/internal/markdown"
	"mcptray/discovery/internal/tree"
)

var (
	urlPattern = pattern("(?i)\\b(?:https?|sse)://(?:<[^<>\\s]+>|\\[[\\w:]+\\]|[^\\s<>\"'`()\\[\\]|*，。）“”‘’])+")
	// These match the words that lead up to a launch in a sentence.
	leadsToCommand = matcher("(?i)\\b(run|start|launch|execute|command)(s|ed|ning|ing)?\\b[^.`]{0,40}(`|$)")
	leadsToBlock   = matcher(`(?i)\b(run|start|launch) (it|the (mcp )?server)\b[^.]{0,20}$`)
	leadsToAddress = matcher(`(?i)\b(mcp|server)\W*:\W*$`,
		`(?i)\b(connect|server|url|endpoint|hosted|reach(able)?|available|listens?|lives|runs|running|served|mcp)\b`+
			`[^.]{0,40}\b(at|to|on|is|via|url)\W*$`)
	pointsElsewhere = matcher(`(?i)\b(see|doc\w*|home\w*|web ?site|source|repo\w*|more|token|sign|log ?in)\b.*://`)
	leadsToLink     = matcher(`(\]\(|\]: |=")$`)
)

// readProse proposes the commands and addresses in a line of text.
func (p *page) readProse(e markdown.Element) {
	if command := p.bareCommand(e); command != "" {
		line := e
		line.Kind = markdown.Code
		p.readScript(line, command, false)
	}
	announced := p.meansServer() && strings.Contains(e.Text, "`") && leadsToCommand(e.Text)
	for _, span := range markdown.CodeSpans(e.Text) {
		isProgram := (strings.Contains(span, "/") || mentionsMCP(span)) && !isWebAddress(span)
		if strings.HasPrefix(span, "{") {
			p.readBlock(markdown.Element{Text: span, Line: e.Line, Section: e.Section, Closed: true})
		} else if strings.Contains(span, " ") || announced && isProgram {
			p.readScript(e, span, announced)
		}
	}
	p.readAddresses(e, false)
}

// announcesCommand reports whether a descriptor's line says that the block after it starts the server.
func (p *page) announcesCommand(e markdown.Element) bool {
	return p.meansServer() && e.Kind == markdown.Text && leadsToBlock(e.Text)
}

// continued joins a line that ends in a backslash with those that follow it.
func (p *page) continued(e markdown.Element) string {
	const mostLines = 50
	text := e.Text
	if !strings.HasSuffix(text, `\`) {
		return text
	}
	start, _ := slices.BinarySearchFunc(p.Elements, e.Line+1, func(e markdown.Element, at int) int { return e.Line - at })
	if start > 1 && strings.HasSuffix(p.Elements[start-2].Text, `\`) { // It was read as part of the line above.
		return text
	}
	for _, next := range atMost(mostLines, p.Elements[start:]) {
		if text += "\n" + next.Text; !strings.HasSuffix(text, `\`) {
			break
		}
	}
	return text
}

// readAddresses proposes the URLs of a text that look like MCP endpoints, or all that are no links or pages.
func (p *page) readAddresses(e markdown.Element, all bool) {
	number := 0
	for line := range strings.Lines(e.Text) {
		number++
		if !strings.Contains(line, "://") || len(p.candidates) >= maxCandidates ||
			!p.isDescriptor && !containsOneOf(strings.ToLower(line), "mcp", "sse") {
			continue
		}
		for _, span := range urlPattern().FindAllStringIndex(line, maxProposals) {
			address, before := trimAddress(line[span[0]:span[1]]), line[max(0, span[0]-80):span[0]]
			linked := leadsToLink(before)
			announced := p.meansServer() && !isPage(address) && (all && !linked || leadsToAddress(before))
			alone := p.isDescriptor && len(p.Elements) <= 2 && strings.Trim(line, "<> \n") == address
			if announced || alone || isEndpoint(address) && (!linked || p.isDescriptor) {
				c := candidate{form: mentionForm}
				c.Launch, c.Source = urlLaunch(address), "URL in the text"
				p.propose(c, e, number)
			}
		}
	}
}

func trimAddress(address string) string {
	if strings.HasSuffix(address, "...") {
		return address
	}
	return strings.TrimRight(address, `.,;:!?\`+markdown.Invisible)
}

var (
	hasEndpointShape = matcher(`(?i)/(_*mcp|sse)(/v\d+|/stream)?/?($|\?)|^\w+://mcp\.[^/]+\.[^/]+(/v\d+)?/?($|\?)`)
	// isPage reports whether a URL leads to something for people to read.
	isPage = matcher(`(?i)^\w+://(www\.|docs?\.|developers?\.|help\.|support\.|blog\.|img\.|raw\.)`,
		`(?i)^\w+://[^/]*\b(github|gitlab|npmjs|pypi|docker|modelcontextprotocol|youtube|discord|wikipedia)\.\w+($|/)`,
		`(?i)/(docs?|guides?|blog|wiki|documentation)/|\.(md|html?|png|svg|git)$`)
)

func isEndpoint(address string) bool { return hasEndpointShape(address) && !isPage(address) }

var installLinkPattern = pattern(`[\w.+-]+:[^\s"'()<>]*(?:install|add[-_]?mcp|mcp/add|//extension)[^\s"'<>?]*\?([^\s"'()<>]+)`)

// readInstallLinks proposes the entries that "install in ..." links carry, as base64 or percent-encoded JSON.
func (p *page) readInstallLinks(e markdown.Element) {
	if !containsOneOf(e.Text, "config=", "%7B", "%257B", "?cmd=") {
		return
	}
	for _, match := range installLinkPattern().FindAllStringSubmatch(e.Text, maxProposals) {
		c := candidate{form: configForm}
		if c.readLinkQuery(html.UnescapeString(match[1])) {
			c.Source = installLinkSource
			p.propose(c, e, 1)
		}
	}
}

func (c *candidate) readLinkQuery(query string) bool {
	// PathUnescape keeps the "+" of base64.
	values := url.Values{}
	for parameter := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(parameter, "=")
		values.Add(name, unescaped(value, url.PathUnescape))
	}
	if command := values.Get("cmd"); command != "" {
		c.name = values.Get("name")
		c.setCommand(append([]string{command}, values["arg"]...))
		return true
	}
	config := cmp.Or(values.Get("config"), unescaped(query, url.PathUnescape))
	standard := strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(config)
	if decoded, err := base64.RawStdEncoding.DecodeString(standard); err == nil {
		config = string(decoded)
	}
	if !c.readInlineEntry(config) {
		return false
	}
	c.name = cmp.Or(values.Get("name"), c.name)
	if roots, err := tree.JSON(`"inputs":`+values.Get("inputs"), true); err == nil {
		c.Inputs = append(c.Inputs, declaredInputs(roots[0])...)
	}
	return true
}
