package discovery

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mcptray/auth/origin"
	"mcptray/discovery/joiner"
)

// Warning is something that a user should know before approving a launch, and what they can do about it.
// Text holds parts of the launch, and so is untrusted.
type Warning struct {
	Text, Remedy string
	// AboutLaterReleases marks the one that does not hold where mcptray pins the package.
	AboutLaterReleases bool
}

// Cautions returns the text of each warning.
func Cautions(l Launch) (texts []string) {
	for _, warning := range Warnings(l) {
		texts = append(texts, warning.Text)
	}
	return texts
}

// Warnings lists them in plain words.
func Warnings(l Launch) []Warning {
	var c cautions
	c.aboutCommand(l)
	l.each(func(at slot, value string) { c.aboutAddress(at, value, l.URL) })
	l.each(c.aboutReferences)
	l.each(func(at slot, value string) {
		c.add(hasHidden(at.name+value),
			"The %s holds hidden characters, so it may not be what it seems.", inWords(at)).
			remedy("Type it again by hand, or reject the server.")
		c.add(at.kind == envSlot && RedirectsCode(at.name) && !l.staysInBundle(value),
			"It sets %s, which can change the code that the command loads or whom it trusts.", at.name).
			remedy("Take the variable out, unless the server is known to need it.")
	})
	return slices.Compact(c)
}

type cautions []Warning

// add returns the new warning, for its remedy, or nil if it does not apply.
func (c *cautions) add(applies bool, format string, parts ...any) *Warning {
	if !applies {
		return nil
	}
	*c = append(*c, Warning{Text: fmt.Sprintf(format, parts...)})
	return &(*c)[len(*c)-1]
}

func (w *Warning) remedy(text string) {
	if w != nil {
		w.Remedy = text
	}
}

// inWords names a part of a launch for a reader, to whom an argument's number says nothing.
func inWords(at slot) string {
	if at.kind == argumentSlot {
		return "command line"
	}
	return at.String()
}

func hasHidden(text string) bool {
	for at, r := range text {
		if isHidden(r) && !joiner.Shapes(text, at) {
			return true
		}
	}
	return false
}

func isHidden(r rune) bool {
	return r != ' ' && (!unicode.IsPrint(r) ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point))
}

// RedirectsCode reports whether a variable can change the code that a command loads, or whom it trusts.
func RedirectsCode(variable string) bool {
	name := strings.ToUpper(variable)
	return strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_") || oneOf(name,
		"PATH", "NODE_OPTIONS", "NODE_PATH", "NODE_TLS_REJECT_UNAUTHORIZED", "NODE_EXTRA_CA_CERTS", "PYTHONPATH",
		"PYTHONSTARTUP", "PYTHONHOME", "BASH_ENV", "ZDOTDIR", "RUBYOPT", "PERL5OPT", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS",
		"DOTNET_STARTUP_HOOKS", "GIT_SSH_COMMAND", "DOCKER_HOST", "NPM_CONFIG_REGISTRY", "PIP_INDEX_URL",
		"PIP_EXTRA_INDEX_URL", "UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "SSL_CERT_FILE")
}

const wholeDisk = `(/|~/?|\$\{userHome\}/?)`

var (
	isPinned  = matcher(`(@|==|:)v?\d+\.\d+[\w.+-]*$|@sha256:[0-9a-f]+$|[@#][0-9a-f]{40}$`)
	opensWide = matcher(`^(--volume=)?`+wholeDisk+`:`, `(^|[,=])(src|source)=`+wholeDisk+`(,|$)`,
		`docker\.sock|^--privileged$|^--pid=host$`)
	canImitate = matcher(`xn--|[[:^ascii:]]`)
)

// onlyStartsLauncher reports whether cmd's arguments are the "/c npx ..." that clients on Windows need, and no more.
func onlyStartsLauncher(args []string) bool {
	return len(args) > 1 && strings.EqualFold(args[0], "/c") && oneOf(args[1], "npx", "npx.cmd", "uvx", "bunx") &&
		!strings.ContainsAny(strings.Join(args, " "), "&|<>^%!$\r\n")
}

func (c *cautions) aboutCommand(l Launch) {
	name, t := program(l.Command), l.process()
	c.add(l.scriptIndex() >= 0 || name == "cmd" && !onlyStartsLauncher(l.Args),
		"It has %s evaluate a script, which can run any command. Read all of it.", name).
		remedy("If it only starts a program, edit it to run that program itself.")
	c.add(oneOf(name, "sudo", "doas", "pkexec"), "It runs with administrator rights.").
		remedy("Take that out of the command, unless the server is known to need it.")
	fetched := t.name
	if i := indexOf(l.Args, "--from", "--package", "--spec"); i >= 0 && i+1 < len(l.Args) {
		fetched = l.Args[i+1]
	}
	if t.isPublic() && t.name != "" && !isPinned(fetched) {
		*c = append(*c, Warning{
			Text:   fmt.Sprintf("No version of %s is pinned, so a later release will run without your approval.", withoutVersion(t.name)),
			Remedy: "Add a version to its name.", AboutLaterReleases: true,
		})
	}
	c.add(t.kind == container && slices.ContainsFunc(l.Args, opensWide), "The container gets wide access to this computer.").
		remedy("Give it only the folders that it needs.")
	c.add(l.EnvFile != "", "At each start it is given whatever %s then holds, which this approval does not cover.", l.EnvFile).
		remedy("Keep only this server's variables in that file.")
	c.add(strings.Contains(l.Command+t.name, Reference{Kind: WorkspaceReference}.String()),
		"It runs code from whichever project folder a client has open.").
		remedy("Once it is approved, limit it to the projects that you trust.")
}

func (c *cautions) aboutAddress(at slot, address, server string) {
	if at.kind != urlSlot && at.kind != argumentSlot || !isWebAddress(strings.ToLower(address)) {
		return
	}
	host := hostOf(address)
	c.add(strings.HasPrefix(strings.ToLower(address), "http://") && !origin.IsLoopback(host),
		"The %s uses plain HTTP, which others on the network can read and change.", inWords(at)).
		remedy("Change it to https.")
	c.add(canImitate(host), "The host in the %s has letters that can imitate another name.", inWords(at)).
		remedy("Compare it with the address on the service's own site.")
	c.add(at.kind == urlSlot && server != "" && site(host) != site(hostOf(server)),
		"The %s is at %s, on another domain than the server, %s.", at, host, hostOf(server)).
		remedy("Approve it only if the service says that it uses both.")
}

// site gives the domain that a host belongs to. Without a list of public suffixes it errs towards telling hosts
// apart: only the first label is dropped, and only from a known kind of name.
func site(host string) string {
	first, rest, _ := strings.Cut(host, ".")
	labels := strings.Split(host, ".")
	shared := oneOf(rest, "herokuapp.com", "onrender.com", "appspot.com", "azurewebsites.net", "cloudfront.net",
		"trycloudflare.com", "duckdns.org")
	switch {
	case origin.IsLoopback(host):
		return "localhost"
	case len(labels) == 3 && oneOf(labels[2], "com", "org", "net") && !shared,
		len(labels) >= 3 && oneOf(first, "mcp", "api", "auth", "login", "oauth", "id", "sso", "accounts", "www"):
		return rest
	}
	return host
}

func (c *cautions) aboutReferences(at slot, value string) {
	for _, v := range findReferences(value) {
		fromEnv := referenceOf(v).Kind == EnvReference
		c.add(isSecretReference(v) && at.kind == argumentSlot,
			"The secret %s is passed as an argument, which other programs on this computer can see.", v.Name).
			remedy("Pass it in an environment variable, if the server takes one.")
		c.add(fromEnv && !at.isLocal(), "Your environment variable %s is sent over the network, in the %s.", v.Name, at).
			remedy("If it was not meant for this service, take it out, or write ${keyring:NAME} to be asked for a value.")
		c.add(fromEnv && at.isLocal() && !isSystemVariable(v.Name),
			"Your environment variable %s is given to the command.", v.Name).
			remedy("If it was not meant for this program, take it out.")
	}
}
