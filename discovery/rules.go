package discovery

import (
	"slices"
	"strings"
)

// A rule is one reason to prefer a launch, to doubt it or to rule it out. A launch's score is the sum of the
// weights of the rules that apply to it, and of equal scores the first in the file wins.
type rule struct {
	name    string
	about   ruleSubject
	weight  int
	applies func(*candidate) bool
}

// ruleSubject says which launches a rule is about.
type ruleSubject int

const (
	// statements are the launches that an author is taken at their word for. They come before all samples.
	statements ruleSubject = iota
	// samples are all the others, among which we have to guess.
	samples
)

// never is the weight of a rule that rules a launch out.
const never = -1 << 20

// rankingRules gives every rule. Each needs a file in testdata/ranking.txtar that is misread without it.
func rankingRules() []rule {
	return []rule{
		{"stated under a label", statements, 1000, shownAs(statedForm)},
		{"a descriptor's only block", statements, 500, shownAs(configForm)},
		{"in front matter", statements, 10, from(frontMatterSource)},
		{"an endpoint beside a command", statements, 2, (*candidate).statesEndpoint},
		{"an entry named like the file", statements, 1, func(c *candidate) bool { return c.crowded && c.namesTheSubject() }},

		// How the file shows it. An address or a command in a sentence gets nothing.
		{"meant for a client", samples, 45, (*candidate).isForClient},
		{"a line of a shell block", samples, 7, shownAs(scriptForm)},
		{"an install link, which falls behind the text", samples, -3, from(installLinkSource)},
		{"a README's labelled line", samples, -5, from(bulletsSource)},
		{"pieced together from the text", samples, -4, func(c *candidate) bool { return c.pieced }},
		{"named like the file", samples, 20, (*candidate).namesTheSubject},
		{"under a heading such as Development", samples, -12, func(c *candidate) bool { return isAside(c.section) }},

		// What it starts or reaches. A localhost URL, which needs a server that already runs, gets nothing.
		{"a hosted URL", samples, 31, reaches(hostedURL)},
		{"a published package", samples, 28, reaches(published)},
		{"a container", samples, 20, reaches(container)},
		{"an installed program", samples, 16, reaches(installed)},
		{"a checkout", samples, 4, reaches(checkout)},
		{"a host to fill in", samples, -12, reaches(hostTemplate)},
		{"a package's script", samples, -22, reaches(packageScript)},
		{"a made-up host", samples, -42, reaches(sampleHost)},
		{"a chore", samples, -62, reaches(chore)},

		// Whether it works as it stands.
		{"opens a port with no URL for it", samples, -45, func(c *candidate) bool { return c.target.listens && c.URL == "" }},
		{"through a wrapper or a bridge", samples, -4, func(c *candidate) bool { return c.target.indirect }},
		{"the old SSE transport", samples, -4, (*candidate).usesSSE},
		{"an address to complete", samples, -6, (*candidate).leavesAddressOpen},
		{"needs the client's variables or folder", samples, -2, (*candidate).dependsOnClient},
		{"an argument to fill in", samples, -1, (*candidate).asksForArgument},

		// How it compares with the file's other launches.
		{"shown again", samples, 1, func(c *candidate) bool { return len(c.alike()) > 1 }},
		{"shown again and again", samples, 2, func(c *candidate) bool { return len(c.alike()) > 3 }},
		{"the sample with the settings", samples, 3, (*candidate).isTheCompleteSample},
		{"options that show off a feature", samples, -25, (*candidate).variesPlainAddress},
		{"the plain address of a client's sample", samples, 45, (*candidate).isPlainAddressOfSample},

		// What is not this file's server.
		{"an installer or an inspector", samples, never, func(c *candidate) bool {
			return c.target.kind == tooling && c.form != listedForm
		}},
		{"a chore in passing", samples, never, func(c *candidate) bool { return c.target.kind == chore && !c.isForClient() }},
		{"a made-up host among other samples", samples, never, inREADME(func(c *candidate) bool {
			return c.target.kind == sampleHost && (!c.isOnlyBlock() || c.page.aboutOtherSoftware)
		})},
		{"a sample of a client or a library", samples, never, inREADME(func(c *candidate) bool {
			return c.page.aboutOtherSoftware && (!c.isForClient() || !c.namesTheSubject())
		})},
		{"one of several servers, none the subject", samples, never, inREADME(func(c *candidate) bool {
			return c.page.namesOnlyOthers
		})},
		{"a stranger in a block of several", samples, never, inREADME(func(c *candidate) bool {
			return c.crowded && !c.namesTheSubject() && !c.page.aboutServer
		})},
		{"in passing, in a file about no server", samples, never, inREADME(func(c *candidate) bool {
			return !c.isForClient() && (!c.page.aboutMCP || !c.page.aboutServer)
		})},
		{"a stranger's package in passing", samples, never, inREADME(func(c *candidate) bool {
			return !c.isForClient() && c.target.isPublic() && !c.namesTheSubject() && !mentionsMCP(c.target.name)
		})},
	}
}

type condition = func(*candidate) bool

func from(source string) condition { return func(c *candidate) bool { return c.Source == source } }

func shownAs(form form) condition { return func(c *candidate) bool { return c.form == form } }

func reaches(kind targetKind) condition {
	return func(c *candidate) bool { return c.target.kind == kind }
}

func inREADME(applies condition) condition {
	return func(c *candidate) bool { return !c.page.isDescriptor && applies(c) }
}

func (c *candidate) isForClient() bool { return c.form >= configForm }

func (c *candidate) namesTheSubject() bool { return c.page.concerns(c.name + " " + c.target.name) }

func (c *candidate) isOnlyBlock() bool {
	return c.page.configBlocks == 1 && strings.HasSuffix(c.Source, " block")
}

func (c *candidate) statesEndpoint() bool {
	return c.form == statedForm && c.Command == "" && (isEndpoint(c.URL) || c.Transport != "")
}

func (c *candidate) usesSSE() bool { return c.Transport == SSE || strings.HasSuffix(c.URL, "/sse") }

// leavesAddressOpen counts the arguments of a bridge, as the address is one of them.
func (c *candidate) leavesAddressOpen() bool {
	return HasReference(c.URL) || c.target.indirect && c.uses(argumentSlot, InputReference, KeyringReference)
}

func (c *candidate) dependsOnClient() bool { return c.uses(anySlot, EnvReference, WorkspaceReference) }

func (c *candidate) asksForArgument() bool { return c.uses(argumentSlot, InputReference) }

// alike gives the page's launches of the same package, image or address, this one among them.
func (c *candidate) alike() []*candidate { return c.page.byTarget[withoutVersion(c.target.name)] }

// isTheCompleteSample reports whether a command is given settings, unless by far the most samples do without them.
func (c *candidate) isTheCompleteSample() bool {
	with, without := 0, 0
	for _, other := range c.alike() {
		if other.takesSettings {
			with++
		} else if other.isForClient() && other.Source != installLinkSource {
			without++
		}
	}
	return c.takesSettings && without <= 2*with
}

// variesPlainAddress reports whether the page also gives this URL without its fixed options.
func (c *candidate) variesPlainAddress() bool {
	return slices.ContainsFunc(c.alike(), c.varies)
}

func (c *candidate) isPlainAddressOfSample() bool {
	isVariedSample := func(other *candidate) bool { return other.isForClient() && other.varies(c) }
	return !c.isForClient() && slices.ContainsFunc(c.alike(), isVariedSample)
}

func (c *candidate) varies(plain *candidate) bool {
	return len(c.Inputs) == 0 && strings.HasPrefix(c.URL, plain.URL+"?")
}
