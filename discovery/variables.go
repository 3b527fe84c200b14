package discovery

import (
	"cmp"
	"slices"
	"strings"

	"mcptray/auth/redact"
	"mcptray/discovery/variable"
)

var (
	isScopedName     = matcher(`^\w+\.[\w.-]+$`)
	isPlainBraceBody = matcher(`^[\w.:/-][^{]*$`)
)

// findVariables finds what is plausibly a variable in a text from a client that we do not know.
// It passes over $word and %word%, which passwords and formats hold by chance.
func findVariables(text string) []variable.Variable {
	return variable.Find(text, func(v variable.Variable) bool {
		switch v.Syntax {
		case variable.Bare, variable.Percent:
			return v.Scope == "env" || len(v.Name) > 1 && v.Name == strings.ToUpper(v.Name)
		case variable.Unsigned:
			return v.Scope == "env" && isWord(v.Name) && !v.HasDefault
		case variable.Command:
			return v.Body == "pwd"
		case variable.Template:
			return isScopedName(v.Body)
		default:
			return isPlainBraceBody(v.Body)
		}
	})
}

// hasBracedVariable is true of broken variables too, so that no such text is taken for a secret or a placeholder.
func hasBracedVariable(text string) bool { return strings.Contains(text, "${") }

// variables spells each variable in a value as one of our references.
func (n *normalizer) variables(p place, value string) string {
	found := findVariables(value)
	blanked := blank(value, found)
	return variable.Replace(value, found, func(v variable.Variable) string {
		here := p
		here.exact = p.exact && v.Text == value
		if p.kind == urlSlot {
			here.public = inOrigin(blanked, v.Start)
		}
		if urlPartAt(blanked, v.Start, false) == inUser && value[v.Start-1] == ':' {
			here.secret = true
		}
		switch {
		case isReference(v):
			return n.reference(here, v)
		case v.Text == BundleFolder && n.launch.Bundle != nil:
			return v.Text
		case n.inScript(p.slot): // A shell reads its own variables.
			return v.Text
		case !strings.Contains(v.Text, "{") && !standsAlone(value, v): // A password may hold a dollar or percent sign.
			return v.Text
		case strings.EqualFold(v.Body, "pwd") && (p.kind == commandSlot || scriptSuffixPattern().MatchString(value)):
			// Before a script, "the current folder" is the checkout in which the line was typed, not a client's project.
			return n.add(Input{Name: "CHECKOUT_FOLDER", Hint: "the folder of the server's source"}, "checkout")
		}
		return n.foreign(here, v)
	})
}

func standsAlone(value string, v variable.Variable) bool {
	const separators = ` =:/\,;"'@&?`
	return (v.Start == 0 || startsWithAny(value[v.Start-1:], separators)) &&
		(v.End == len(value) || startsWithAny(value[v.End:], separators))
}

// reference declares the input behind one of our references, or takes a secret out of its default.
func (n *normalizer) reference(p place, v variable.Variable) string {
	reference := referenceOf(v)
	secret := p.secret || redact.SecretName(v.Name) || len(redact.Find(v.Default)) > 0
	switch {
	case reference.Kind == KeyringReference:
		input := n.declared[v.Name]
		input.Name, input.Secret = v.Name, true
		n.claims[v.Name] = v.Text
		return n.add(input, v.Text)
	case reference.Kind == InputReference:
		return n.askByName(p, v.Name, false)
	case v.Default == "" || !secret || p.public || !couldBeSecret(v.Default):
		return v.Text
	case isPlaceholder(v.Default, true):
		return reference.String()
	}
	return n.lift(v.Name, v.Default)
}

// askByName makes an input of a named value. One that fills an environment variable is named as that.
func (n *normalizer) askByName(p place, name string, secret bool) string {
	input := n.declared[name]
	input.Name = name
	if p.exact && p.kind != headerSlot {
		input.Name = p.label
	}
	input.Secret = !p.public && (input.Secret || secret || p.secret || redact.SecretName(name))
	if !input.Secret {
		input.Value = ""
	}
	return n.add(input, "variable "+input.Name)
}

// foreign translates a variable in another client's spelling.
func (n *normalizer) foreign(p place, v variable.Variable) string {
	if scope, name, ok := strings.Cut(v.Body, "."); ok && isInputName(v.Body) {
		return n.askByName(p, name, scope == "secrets")
	}
	own, isOwn := n.env[v.Name]
	switch {
	case !isInputName(v.Name) || !oneOf(v.Scope, "", "env"):
		input := Input{Name: cmp.Or(p.name(), inputName(v.Body)), Secret: p.secret && !p.public, Hint: hint(v.Text)}
		return n.add(input, "placeholder "+v.Text)
	case oneOf(v.Name, "HOME", "USERPROFILE"):
		return Reference{Kind: UserHomeReference}.String()
	case oneOf(v.Name, "PWD", "pwd", "cwd", "workspaceRoot", "CLAUDE_PROJECT_DIR"):
		return Reference{Kind: WorkspaceReference}.String()
	case isOwn && p.kind == argumentSlot && !p.public && slices.ContainsFunc(n.launch.Args, isMCPRemote):
		return v.Text // mcp-remote fills it in itself, which keeps the secret out of its arguments.
	case isOwn && p.kind != envSlot && !p.public:
		return own
	case isWord(v.Name) && (v.HasDefault || v.Scope == "env" || isSystemVariable(v.Name)):
		ours, _ := variable.Whole("${env:" + strings.TrimPrefix(v.Body, "env:") + "}")
		return n.reference(p, ours)
	}
	return n.askByName(p, strings.TrimPrefix(v.Name, "YOUR_"), false)
}

var isMCPRemote = matcher(`^mcp-remote(@|$)`)

func isSystemVariable(name string) bool {
	return strings.HasPrefix(name, "XDG_") || oneOf(name, "PATH", "USER", "USERNAME", "SHELL", "TMPDIR", "TEMP", "TMP",
		"APPDATA", "LOCALAPPDATA", "PROGRAMFILES", "DISPLAY", "LANG")
}
