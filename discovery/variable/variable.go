// Package variable is the one grammar of variables, for descriptors and for clients' configurations.
// Find locates them in a text and takes each apart, and Replace rewrites them. What a variable means is
// for the caller to say. The package has no state and no locks.
package variable

import (
	"regexp"
	"strings"
	"sync"
)

// Syntax is a way to write a variable. Each is one bit, so that a Syntax can also be a set of them.
type Syntax uint16

// The ways to write a variable.
const (
	Bare      Syntax = 1 << iota // $X and PowerShell's $env:X
	Braced                       // ${X} and ${X:-default}
	Percent                      // %X%
	EnvColon                     // ${env:X} and ${env:X:-default}
	Unsigned                     // {env:X} and {file:PATH}
	FileColon                    // ${file:PATH}
	Command                      // $(command)
	Scoped                       // ${input:ID}, ${keyring:NAME} and any other ${scope:name}
	Template                     // ${{ secrets.X }}
)

// Variable is a variable at a place in a text.
type Variable struct {
	Syntax Syntax
	// Text is all of it, and Body what stands between its signs.
	Text, Body string
	// Scope, Name and Default are the parts of the body: "scope:name:-default". Only the name is always there.
	Scope, Name, Default string
	HasDefault           bool
	// Start and End are the offsets of Text.
	Start, End int
}

var grammar = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{\{[^{}]*\}\}|\$\{env:\w+:-[^$}]*\}|\$\{[^{}]+\}|\{(?:env|file):[^{}]+\}|` +
		`\$\([^()]*\)|\$(?:env:)?[A-Za-z_]\w*|%[A-Za-z_]{3}\w*%`)
})

// Any makes Find give every variable.
func Any(Variable) bool { return true }

// Find gives the wanted variables of a text, in order. One that is not wanted counts as plain text, and may hold others.
func Find(text string, wanted func(Variable) bool) []Variable {
	var found []Variable
	for from := 0; strings.ContainsAny(text[from:], "${%"); {
		at := grammar().FindStringIndex(text[from:])
		if at == nil {
			break
		}
		v := parse(text[from+at[0] : from+at[1]])
		v.Start, v.End = from+at[0], from+at[1]
		from = v.Start + len("${")
		if wanted(v) {
			found, from = append(found, v), v.End
		}
	}
	return found
}

// Whole gives the variable that a text consists of.
func Whole(text string) (Variable, bool) {
	if found := Find(text, Any); len(found) == 1 && found[0].Text == text {
		return found[0], true
	}
	return Variable{}, false
}

// Replace puts other text in the place of the variables that Find gave.
func Replace(text string, found []Variable, replacement func(Variable) string) string {
	var out strings.Builder
	done := 0
	for _, v := range found {
		out.WriteString(text[done:v.Start] + replacement(v))
		done = v.End
	}
	return out.String() + text[done:]
}

func parse(text string) Variable {
	v, last := Variable{Text: text}, len(text)-1
	switch {
	case strings.HasPrefix(text, "$("):
		return Variable{Syntax: Command, Text: text, Body: text[2:last], Name: text[2:last]}
	case strings.HasPrefix(text, "${{"):
		v.Syntax, v.Body = Template, strings.TrimSpace(text[3:last-1])
	case strings.HasPrefix(text, "${"):
		v.Syntax, v.Body = Braced, text[2:last]
	case text[0] == '$':
		v.Syntax, v.Body = Bare, text[1:]
	case text[0] == '%':
		v.Syntax, v.Body = Percent, text[1:last]
	default:
		v.Syntax, v.Body = Unsigned, text[1:last]
	}
	// An input has no default, and its name may start with a hyphen.
	v.Name = v.Body
	if !strings.HasPrefix(v.Body, "input:") && !strings.HasPrefix(v.Body, "keyring:") {
		v.Name, v.Default, v.HasDefault = strings.Cut(v.Body, ":-")
	}
	if scope, name, scoped := strings.Cut(v.Name, ":"); scoped {
		v.Scope, v.Name = scope, name
	}
	if v.Syntax == Braced && v.Scope != "" {
		switch v.Scope {
		case "env":
			v.Syntax = EnvColon
		case "file":
			v.Syntax = FileColon
		default:
			v.Syntax = Scoped
		}
	}
	return v
}
