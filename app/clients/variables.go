package clients

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcptray/app/transport/hello"
	"mcptray/auth/redact"
	"mcptray/discovery"
	"mcptray/discovery/variable"
)

// Sets of the spellings that a client expands in its entries. The set is zero where the rules are not known, and
// whatever looks like a variable is then asked for.
const (
	noVariables     variable.Syntax = 1 << 15
	shellVariables                  = variable.Bare | variable.Braced
	vsCodeVariables                 = variable.EnvColon | variable.Braced | variable.Scoped
)

func (lc *locator) variablesOf(c *client) variable.Syntax {
	if lc.system != windows {
		return c.variables &^ variable.Percent
	}
	return c.variables
}

// checkUnexpanded refuses a command line in which the client would see a variable.
func (lc *locator) checkUnexpanded(c *client, words []string) error {
	for _, word := range words {
		if len(variable.Find(word, func(v variable.Variable) bool { return lc.variablesOf(c)&v.Syntax != 0 })) > 0 {
			return fmt.Errorf("%s would read part of %s as a variable; move it to a path without one", c.name, word)
		}
	}
	return nil
}

// While an entry is read, private-use characters stand for the signs in text that only looks like a variable.
const (
	signs    = "$%{"
	standIns = "\uF8F0\uF8F1\uF8F2"
)

func swap(text, from, to string) string {
	return strings.Map(func(r rune) rune {
		if i := slices.Index([]rune(from), r); i >= 0 {
			return []rune(to)[i]
		}
		return r
	}, text)
}

func withSigns(text string) string { return swap(text, standIns, signs) }

// translator rewrites one entry's variables as the references of a launch.
type translator struct {
	known variable.Syntax
	// filledByServer is the entry's environment if it runs mcp-remote, which fills those names into its arguments.
	filledByServer map[string]any
	// inputs are the values that the file declares for ${input:ID}.
	inputs map[string]discovery.Input
	// inherited gathers the variables that are read from the client's environment, each in the client's spelling.
	inherited map[string]any
}

func (t translator) value(value any) any {
	switch value := value.(type) {
	case string:
		return variable.Replace(value, variable.Find(value, variable.Any), func(v variable.Variable) string {
			if !t.expands(v, value) {
				return swap(v.Text, signs, standIns)
			}
			return t.reference(v)
		})
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = t.value(item)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for name, member := range value {
			object[name] = t.value(member)
		}
		return object
	}
	return value
}

func (t translator) expands(v variable.Variable, text string) bool {
	switch own, isOwn := t.filledByServer[v.Body]; {
	case isOwn && own != text:
		return false
	case t.known == 0:
		// A password may hold a dollar or percent sign by chance.
		return strings.Contains(v.Text, "{") || v.Name == strings.ToUpper(v.Name) && len(v.Name) > 1 &&
			v.Start == redact.SchemeLength(text) && (v.End == len(text) || strings.ContainsAny(text[v.End:][:1], `/\`))
	}
	return t.known&v.Syntax != 0
}

// reference spells a variable as discovery knows it. That turns what it cannot look up into a value to supply.
func (t translator) reference(v variable.Variable) string {
	inEditor := t.known&variable.Scoped != 0
	switch {
	case inEditor && (v.Body == "workspaceFolder" || v.Body == "workspaceRoot"):
		return t.workspace(v)
	case v.Syntax == variable.Command:
		return "${command:" + v.Body + "}" // it is never run
	case v.Scope == "input" && t.inputs[v.Name].Secret:
		return discovery.Reference{Kind: discovery.KeyringReference, Name: v.Name}.String()
	case inEditor && (v.Body == "pathSeparator" || v.Body == "/"):
		return string(filepath.Separator)
	case v.Scope == "file":
		return "${" + v.Body + "}"
	case v.Scope != "env" && (inEditor || t.known == 0):
		return v.Text
	case v.Body == "HOME" || v.Body == "USERPROFILE":
		return discovery.Reference{Kind: discovery.UserHomeReference}.String()
	case v.Body == "PWD":
		return t.workspace(v)
	case v.Body == "CLAUDE_PROJECT_DIR": // always the bridge's folder, as Claude Code's entries name no other
		return discovery.Reference{Kind: discovery.WorkspaceReference}.String()
	}
	t.inherited[v.Name] = v.Text
	if v.HasDefault {
		t.inherited[v.Name] = strings.TrimSuffix(v.Text, v.Default+"}") + "}"
	}
	return "${env:" + strings.TrimPrefix(v.Body, "env:") + "}"
}

// workspace has the client go on saying which folder it means.
func (t translator) workspace(v variable.Variable) string {
	t.inherited[hello.WorkspaceVariable] = v.Text
	return discovery.Reference{Kind: discovery.WorkspaceReference}.String()
}

// isReference reports whether text is only a variable, perhaps after a word such as "Bearer".
func isReference(text string) bool {
	v, whole := variable.Whole(text[redact.SchemeLength(text):])
	return whole && strings.HasSuffix(text, "}") && v.Default == ""
}
