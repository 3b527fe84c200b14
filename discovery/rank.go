package discovery

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcptray/discovery/internal/markdown"
	"mcptray/discovery/internal/tree"
)

// form is how plainly a file offers a launch.
type form int

const (
	mentionForm form = iota // an address or a command in a sentence
	scriptForm              // a line of a shell block
	configForm              // a config block, an "mcp add" line or an install link
	listedForm              // a package or a remote of a server.json
	statedForm              // a descriptor's own bullets or front matter
)

// The values of Proposal.Source that the rules look at.
const (
	bulletsSource     = "bullets"
	frontMatterSource = "front matter"
	installLinkSource = "install link"
)

// candidate is a proposal with what the rules need to know of it.
type candidate struct {
	Proposal
	form    form
	page    *page
	section *markdown.Section
	// entry is what a configuration says about it, and name what that calls it.
	entry *tree.Node
	name  string
	// target is what the launch runs or reaches, as the file wrote it.
	target target
	// crowded is set if its block holds other servers too.
	crowded bool
	// pieced is set if it was given variables that only the text around it names.
	pieced bool
	// takesSettings is set for a command that is given secrets, or variables to ask for.
	takesSettings bool
	score         int
}

// prepare normalises the launch and checks it.
func (c *candidate) prepare(how reading) error {
	if len(c.Args)+len(c.Env)+len(c.Headers) > maxValues {
		return fmt.Errorf("the server has over %d arguments, variables and headers; take some out", maxValues)
	}
	size := 0
	c.each(func(at slot, value string) { size += len(at.name) + len(value) })
	if size > maxLaunchSize {
		return errors.New("its command and settings are over 64 KiB; shorten them")
	}
	c.target, c.Launch = targetOf(c.Launch), normalize(c.Launch, how)
	if len(c.Inputs) > maxInputs {
		return fmt.Errorf("the server has over %d values to ask for; take some out", maxInputs)
	}
	c.takesSettings = c.Command != "" && (c.uses(anySlot, KeyringReference) || c.uses(envSlot, InputReference))
	return c.Validate()
}

// choose gives the launches that may be the page's server, best first, and each of them once.
func (p *page) choose(stated *tree.Node) []*candidate {
	var usable []*candidate
	how := reading{readme: !p.isDescriptor, open: map[openValue]bool{}}
	p.namesOnlyOthers = p.configuresOnlyOthers()
	p.byTarget = map[string][]*candidate{}
	for _, c := range p.candidates {
		p.complete(c, stated)
		if err := c.prepare(how); err != nil {
			if c.isForClient() {
				p.problem(fmt.Sprintf("line %d: %v", c.Line, err))
			}
			if c.form == statedForm { // Nothing else stands in for the launch that the author stated.
				return nil
			}
			continue
		}
		name := withoutVersion(c.target.name)
		if c.target.kind == container && slices.Contains(p.builtImages, name) && !strings.Contains(name, "/") {
			c.target.kind = checkout
		}
		if !slices.ContainsFunc(p.rules, func(r rule) bool { return r.weight == never && r.holdsFor(c) }) {
			p.notes.markOptional(&c.Launch)
			usable, p.byTarget[name] = append(usable, c), append(p.byTarget[name], c)
		}
	}
	for _, c := range usable {
		if !p.isDescriptor {
			c.markDispensable()
		}
		for _, r := range p.rules {
			if r.weight != never && r.holdsFor(c) {
				c.score += r.weight
			}
		}
	}
	slices.SortStableFunc(usable, func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
	return atMost(maxProposals, withoutCopies(usable))
}

func (r rule) holdsFor(c *candidate) bool {
	return (r.about == statements) == c.isStatement() && r.applies(c)
}

// isStatement reports whether the file means just this launch. An installer's block in a short note does not.
func (c *candidate) isStatement() bool {
	return c.form == statedForm || c.page.isDescriptor && c.isOnlyBlock() && (c.target.kind != tooling || c.page.followsSpec)
}

func withoutCopies(ranked []*candidate) []*candidate {
	first := map[string]*candidate{}
	return slices.DeleteFunc(ranked, func(c *candidate) bool {
		fingerprint := c.Fingerprint()
		kept, isCopy := first[fingerprint]
		if !isCopy {
			first[fingerprint], kept = c, c
		}
		// The user may have put the real secret into any one of the copies.
		for i, input := range c.Inputs {
			kept.Inputs[i].Value = cmp.Or(kept.Inputs[i].Value, input.Value)
		}
		return isCopy
	})
}

func proposals(ranked []*candidate) (list []Proposal) {
	for _, c := range ranked {
		list = append(list, c.Proposal)
	}
	return list
}
