package discovery

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Cautions lists, in plain words, what a user should know before approving a
// launch. The sentences hold parts of it, and so are untrusted text.
func Cautions(l Launch) []string {
	cautions := slices.Concat(l.commandCautions(), l.addressCautions(), l.referenceCautions())
	l.each(func(at slot, value string) {
		if strings.ContainsFunc(at.name+value, isHidden) {
			cautions = append(cautions, fmt.Sprintf("The %s holds hidden characters, so it may not be what it seems.", at))
		}
		if at.kind == envSlot && redirectsCode(at.name) {
			cautions = append(cautions, fmt.Sprintf("It sets %s, which can change the code that the command loads or whom it trusts.", at.name))
		}
	})
	return slices.Compact(cautions)
}

func isHidden(r rune) bool {
	return r != ' ' && (!unicode.IsPrint(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point))
}

func redirectsCode(variable string) bool {
	switch name := strings.ToUpper(variable); name {
	case "PATH", "NODE_OPTIONS", "NODE_PATH", "NODE_TLS_REJECT_UNAUTHORIZED", "NODE_EXTRA_CA_CERTS", "PYTHONPATH", "PYTHONSTARTUP", "PYTHONHOME",
		"BASH_ENV", "ZDOTDIR", "RUBYOPT", "PERL5OPT", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "DOTNET_STARTUP_HOOKS", "GIT_SSH_COMMAND", "DOCKER_HOST",
		"NPM_CONFIG_REGISTRY", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "SSL_CERT_FILE":
		return true
	default:
		return strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_")
	}
}

var (
	pinnedPattern    = pattern(`(@|==|:)v?\d+\.\d+[\w.+-]*$|@sha256:[0-9a-f]+$|[@#][0-9a-f]{40}$`)
	wideMountPattern = pattern(`^(--volume=)?(/|~/?|\$\{userHome\}/?):|docker\.sock|^--privileged$|^--pid=host$`)
)

func (l Launch) commandCautions() []string {
	if l.Command == "" {
		return nil
	}
	var cautions []string
	switch name := program(l.Command); {
	case l.scriptIndex() >= 0 || name == "cmd":
		cautions = append(cautions, fmt.Sprintf("It has %s evaluate a script, which can run any command. Read all of it.", name))
	case name == "sudo" || name == "doas" || name == "pkexec":
		cautions = append(cautions, "It runs with administrator rights.")
	}
	t := l.process()
	pinned := pinnedPattern().MatchString(t.name)
	if i := slices.IndexFunc(l.Args, func(a string) bool { return a == "--from" || a == "--package" || a == "--spec" }); i >= 0 && i+1 < len(l.Args) {
		pinned = pinnedPattern().MatchString(l.Args[i+1])
	}
	if (t.kind == published || t.kind == container) && !pinned && t.name != "" {
		cautions = append(cautions, fmt.Sprintf("No version of %s is pinned, so a later release will run without your approval.", withoutVersion(t.name)))
	}
	if t.kind == container && slices.ContainsFunc(l.Args, wideMountPattern().MatchString) {
		cautions = append(cautions, "The container gets wide access to this computer.")
	}
	if workspace := (Reference{Kind: WorkspaceReference}).String(); strings.Contains(l.Command+t.name, workspace) {
		cautions = append(cautions, "It runs code from whichever project folder a client has open.")
	}
	return cautions
}

func (l Launch) addressCautions() []string {
	var cautions []string
	l.each(func(at slot, value string) {
		if at.kind != urlSlot && at.kind != argumentSlot || !isWebAddress(strings.ToLower(value)) {
			return
		}
		host := hostOf(value)
		if strings.HasPrefix(strings.ToLower(value), "http://") && !isLoopback(host) {
			cautions = append(cautions, fmt.Sprintf("The %s uses plain HTTP, which others on the network can read and change.", at))
		}
		if strings.Contains(host, "xn--") || strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
			cautions = append(cautions, fmt.Sprintf("The host in the %s has letters that can imitate another name.", at))
		}
		if at.kind == urlSlot && l.URL != "" && site(host) != site(hostOf(l.URL)) {
			cautions = append(cautions, fmt.Sprintf("The %s is at %s, on another domain than the server, %s.", at, host, hostOf(l.URL)))
		}
	})
	return cautions
}

// site gives the domain that a host belongs to. Without a list of public
// suffixes it errs towards telling hosts apart: only the first label is dropped, and only from a known kind of name.
func site(host string) string {
	if isLoopback(host) {
		return "localhost"
	}
	first, rest, _ := strings.Cut(host, ".")
	labels := strings.Split(host, ".")
	switch {
	case len(labels) == 3 && slices.Contains([]string{"com", "org", "net"}, labels[2]) && !slices.Contains(sharedDomains(), rest):
		return rest
	case len(labels) >= 3 && slices.Contains([]string{"mcp", "api", "auth", "login", "oauth", "id", "sso", "accounts", "www"}, first):
		return rest
	}
	return host
}

func sharedDomains() []string {
	return []string{"herokuapp.com", "onrender.com", "appspot.com", "azurewebsites.net", "cloudfront.net", "trycloudflare.com", "duckdns.org"}
}

func (l Launch) referenceCautions() []string {
	var cautions []string
	l.each(func(at slot, value string) {
		for _, v := range findReferences(value) {
			found := referenceOf(v)
			switch {
			case found.Kind == KeyringReference && at.kind == argumentSlot:
				cautions = append(cautions, fmt.Sprintf("The secret %s is passed as an argument, which other programs on this computer can see.", found.Name))
			case found.Kind == EnvReference && !at.isLocal():
				cautions = append(cautions, fmt.Sprintf("Your environment variable %s is sent over the network, in the %s.", found.Name, at))
			case found.Kind == EnvReference && !isSystemVariable(found.Name):
				cautions = append(cautions, fmt.Sprintf("Your environment variable %s is given to the command.", found.Name))
			}
		}
	})
	return cautions
}
