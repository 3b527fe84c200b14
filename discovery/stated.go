package discovery

import (
	"cmp"
	"slices"
	"strings"

	"mcptray/discovery/internal/markdown"
	"mcptray/discovery/internal/tree"
)

// readStatements proposes the launch that the front matter and the bullets
// state, and returns them as one entry, in which the front matter prevails.
func (p *page) readStatements() *tree.Node {
	stated := readBullets(p.Elements, p.isDescriptor)
	if !p.isDescriptor {
		stated = p.launchLinesOf(stated)
	}
	c, at := candidate{form: statedForm, entry: stated}, markdown.Element{Line: 1}
	c.Source = bulletsSource
	if p.addFrontMatter(stated) {
		c.Source, at.Line = frontMatterSource, p.FrontMatter.Line
	}
	c.Launch, c.Access = readEntry(stated), readAccess(stated)
	if added, ok := readAddCommand(append([]string{c.Command}, c.Args...)); ok {
		c.Launch = added.Launch
	}
	switch {
	case c.Command == "" && c.URL == "":
		return stated
	case c.Source == frontMatterSource:
	case !p.isDescriptor:
		c.form = configForm
	case !p.aboutMCP && !p.followsSpec && len(stated.Children) == 1 && len(p.Elements) > 4 &&
		!isEndpoint(c.URL) && !isRunner(program(c.Command)):
		return stated // A note that happens to hold one such label.
	}
	place := cmp.Or(commandOf(stated), stated.Get("url"), object())
	if c.Command == "" || c.URL == "" || urlTarget(c.URL).kind == localURL {
		p.propose(c, at, place.Line)
		return stated
	}
	// A command starts only a local URL. Beside it, a remote one is another way in.
	local, remote := c, c
	local.URL, local.Transport, local.Headers, local.OAuth, local.Health = "", "", nil, nil, nil
	remote.Command, remote.Args, remote.Env, remote.EnvFile, remote.Dir = "", nil, nil, "", ""
	p.propose(local, at, place.Line)
	if !isPage(remote.URL) {
		p.propose(remote, at, cmp.Or(stated.Get("url"), place).Line)
	}
	return stated
}

// addFrontMatter lays the front matter over the bullets, and reports whether it states the launch.
func (p *page) addFrontMatter(stated *tree.Node) (statesLaunch bool) {
	front := p.readFrontMatter()
	isBlogPost := front.Get("date", "layout", "slug") != nil
	statesLaunch = commandOf(front) != nil || isEndpoint(urlOf(front)) || urlOf(front) != "" && p.isDescriptor && !isBlogPost
	if statesLaunch {
		stated.Children = slices.DeleteFunc(stated.Children, func(n *tree.Node) bool {
			return n.Key == "url" || n.Key == "command" || commandOf(front) != nil && n.Key == "args"
		})
	}
	for _, member := range front.Members() {
		if key := cmp.Or(topicOf(member.Key), member.Key); key == "version" {
			stated.Add("specversion", member)
		} else if statesLaunch || oneOf(key, "name", "id", "description") || topicOf(key) != "" {
			stated.Add(key, member)
		}
	}
	return statesLaunch
}

// launchLinesOf keeps of a README's labelled lines those that state a launch.
// Its other labels belong to tools' parameters and to samples.
func (p *page) launchLinesOf(stated *tree.Node) *tree.Node {
	kept := object()
	command, args, address := stated.Get("command"), stated.Get("args"), stated.Get("url")
	kept.Add("command", command)
	if command != nil && args != nil && args.Line > command.Line && args.Line <= command.Line+3 {
		kept.Add("args", args)
	}
	if launch := readEntry(kept); launch.Command == "" || !p.startsServer(launch, true) {
		kept = object()
		if isEndpoint(address.String()) {
			kept.Add("url", address)
		}
	}
	kept.Add(capabilityTopic, stated.Get(capabilityTopic))
	return kept
}

// readFrontMatter parses it, and proposes the entries of a client's configuration in it.
func (p *page) readFrontMatter() *tree.Node {
	if p.FrontMatter == nil {
		return nil
	}
	parse := tree.YAML
	if p.FrontMatter.Language == "toml" {
		parse = tree.TOML
	}
	roots, err := parse(p.FrontMatter.Text)
	if err != nil {
		p.problem(blockProblem(frontMatterSource, p.FrontMatter.Line, err))
	}
	if len(roots) == 0 {
		return nil
	}
	for _, entry := range findEntries(roots[0], false) {
		if entry.node != roots[0] && topicOf(entry.name) == "" {
			p.propose(entry.candidate(statedForm, frontMatterSource), *p.FrontMatter, entry.node.Line)
		}
	}
	if title := roots[0].Get("title").String(); p.title == "" && strings.TrimSpace(title) != "" {
		p.title = title
	}
	return roots[0]
}
