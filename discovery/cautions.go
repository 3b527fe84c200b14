package discovery

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mcptray/auth/origin"
)

// Cautions lists, in plain words, what a user should know before approving a
// launch. The sentences hold parts of it, and so are untrusted text.
func Cautions(l Launch) []string {
	var c cautions
	c.aboutCommand(l)
	l.each(func(at slot, value string) { c.aboutAddress(at, value, l.URL) })
	l.each(c.aboutReferences)
	l.each(func(at slot, value string) {
		c.add(strings.ContainsFunc(at.name+value, isHidden),
			"The %s holds hidden characters, so it may not be what it seems.", at)
		c.add(at.kind == envSlot && redirectsCode(at.name),
			"It sets %s, which can change the code that the command loads or whom it trusts.", at.name)
	})
	return slices.Compact(c)
}

type cautions []string

func (c *cautions) add(applies bool, format string, parts ...any) {
	if applies {
		*c = append(*c, fmt.Sprintf(format, parts...))
	}
}

func isHidden(r rune) bool {
	return r != ' ' && (!unicode.IsPrint(r) ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point))
}

func redirectsCode(variable string) bool {
	name := strings.ToUpper(variable)
	return strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_") || oneOf(name,
		"PATH", "NODE_OPTIONS", "NODE_PATH", "NODE_TLS_REJECT_UNAUTHORIZED", "NODE_EXTRA_CA_CERTS", "PYTHONPATH",
		"PYTHONSTARTUP", "PYTHONHOME", "BASH_ENV", "ZDOTDIR", "RUBYOPT", "PERL5OPT", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS",
		"DOTNET_STARTUP_HOOKS", "GIT_SSH_COMMAND", "DOCKER_HOST", "NPM_CONFIG_REGISTRY", "PIP_INDEX_URL",
		"PIP_EXTRA_INDEX_URL", "UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "SSL_CERT_FILE")
}

var (
	isPinned   = matcher(`(@|==|:)v?\d+\.\d+[\w.+-]*$|@sha256:[0-9a-f]+$|[@#][0-9a-f]{40}$`)
	opensWide  = matcher(`^(--volume=)?(/|~/?|\$\{userHome\}/?):|docker\.sock|^--privileged$|^--pid=host$`)
	canImitate = matcher(`xn--|[[:^ascii:]]`)
)

func (c *cautions) aboutCommand(l Launch) {
	name, t := program(l.Command), l.process()
	c.add(l.scriptIndex() >= 0 || name == "cmd",
		"It has %s evaluate a script, which can run any command. Read all of it.", name)
	c.add(oneOf(name, "sudo", "doas", "pkexec"), "It runs with administrator rights.")
	fetched := t.name
	if i := indexOf(l.Args, "--from", "--package", "--spec"); i >= 0 && i+1 < len(l.Args) {
		fetched = l.Args[i+1]
	}
	c.add(t.isPublic() && t.name != "" && !isPinned(fetched),
		"No version of %s is pinned, so a later release will run without your approval.", withoutVersion(t.name))
	c.add(t.kind == container && slices.ContainsFunc(l.Args, opensWide), "The container gets wide access to this computer.")
	c.add(strings.Contains(l.Command+t.name, Reference{Kind: WorkspaceReference}.String()),
		"It runs code from whichever project folder a client has open.")
}

func (c *cautions) aboutAddress(at slot, address, server string) {
	if at.kind != urlSlot && at.kind != argumentSlot || !isWebAddress(strings.ToLower(address)) {
		return
	}
	host := hostOf(address)
	c.add(strings.HasPrefix(strings.ToLower(address), "http://") && !origin.IsLoopback(host),
		"The %s uses plain HTTP, which others on the network can read and change.", at)
	c.add(canImitate(host), "The host in the %s has letters that can imitate another name.", at)
	c.add(at.kind == urlSlot && server != "" && site(host) != site(hostOf(server)),
		"The %s is at %s, on another domain than the server, %s.", at, host, hostOf(server))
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
			"The secret %s is passed as an argument, which other programs on this computer can see.", v.Name)
		c.add(fromEnv && !at.isLocal(), "Your environment variable %s is sent over the network, in the %s.", v.Name, at)
		c.add(fromEnv && at.isLocal() && !isSystemVariable(v.Name),
			"Your environment variable %s is given to the command.", v.Name)
	}
}
