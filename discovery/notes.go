package discovery

import (
	"slices"
	"strings"

	"mcptray/auth/redact"
	"mcptray/discovery/internal/markdown"
	"mcptray/discovery/internal/tree"
)

// variableNotes is what a page says about environment variables outside its launches.
type variableNotes struct {
	optional map[string]bool
	// required lists those that the text calls so, and exported those that a sample sets to a placeholder.
	required, exported []string
}

var (
	mentionPattern     = pattern(`\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b`)
	saysOptional       = matcher(`(?i)optional|not required|可选`)
	saysOthersOptional = matcher(`(?i)\b(else|others?|rest|remaining)\b[^.|]{0,30}\b(is|are) optional`)
	saysDefault        = matcher(`(?i)\bdefaults?( to| is|:) *[^\s(-]`)
	saysRequired       = matcher(`(?i)([(\[*|#-]|\bis|[.:] )\s*required\b`)
	saysOnlySometimes  = matcher(`(?i)required\W* (if|for|when|only|unless|in|with)\b`,
		`(?i)\b(if|when|unless|either|only)\b|\bor\b.*_|_.*\bor\b`)
	isCommentOrBlank = matcher(`^(#|//|$)`)
)

func (n *variableNotes) read(e markdown.Element) {
	if !strings.Contains(e.Text, "_") {
		return
	}
	// A line of text stands under a heading, and a line of code under a comment.
	heading := ""
	if e.Kind != markdown.Code && e.Section != nil {
		heading = e.Section.Title
	}
	for line := range strings.Lines(e.Text) {
		if line = strings.TrimSpace(line); e.Kind == markdown.Code && isCommentOrBlank(line) {
			heading = line
		} else if strings.Contains(line, "_") {
			n.readLine(e, line, strings.ToLower(heading))
		}
	}
}

// readLine notes what a line says about the variable that it starts with. What is said of it first counts.
func (n *variableNotes) readLine(e markdown.Element, line, heading string) {
	const nearStart = 24
	at := mentionPattern().FindStringIndex(line[:min(len(line), 120)])
	if at == nil || at[0] > nearStart || len(n.optional) > maxValues {
		return
	}
	name, rest, lower := line[at[0]:at[1]], line[at[1]:], strings.ToLower(line)
	if _, noted := n.optional[name]; noted {
		return
	}
	value, assigned := strings.CutPrefix(rest, "=")
	switch answer := requiredCell(e); {
	case oneOf(answer, "no", "❌", "false"),
		saysOptional(line) && !saysRequired(line) && !saysOthersOptional(line),
		!redact.SecretName(name) && saysDefault(line) && !strings.Contains(lower, "required"),
		strings.Contains(heading, "optional") && !strings.Contains(heading+lower, "required"):
		set(&n.optional, name, true)
	case oneOf(answer, "yes", "✅", "✓", "true"), saysRequired(line), strings.HasPrefix(heading, "required"):
		if !saysOnlySometimes(rest) {
			set(&n.optional, name, false)
			n.required = append(n.required, name)
		}
	case e.Kind == markdown.Code && assigned && redact.SecretName(name) && !isAside(e.Section) &&
		isPlaceholder(strings.Trim(value, `"' `), true) && !slices.Contains(n.exported, name) && len(n.exported) < maxInputs:
		n.exported = append(n.exported, name)
	}
}

// requiredCell gives what a table's row has under "Required".
func requiredCell(row markdown.Element) string {
	for i, column := range atMost(len(row.Cells), row.Columns) {
		if strings.HasPrefix(tree.Fold(column[:min(len(column), 40)]), "required") {
			return strings.ToLower(markdown.Plain(row.Cells[i]))
		}
	}
	return ""
}

// markOptional lets the inputs stay empty that the page calls optional.
func (n *variableNotes) markOptional(l *Launch) {
	for i, input := range l.Inputs {
		if optional, noted := n.optional[input.Name]; noted {
			l.Inputs[i].Optional = optional
		}
	}
}

// addRequired asks for the variables that a README's command needs but does not
// set, as it expects them from the shell or from a .env file that it does not name.
func (n *variableNotes) addRequired(l *Launch, fromShell bool) (added bool) {
	if l.EnvFile != "" {
		return false
	}
	var names []string
	for i, argument := range l.Args {
		if isEnvFlag(flagBefore(l.Args, i)) && isEnvName(argument) {
			names = append(names, argument)
		}
	}
	line, t := l.commandLine(), targetOf(*l)
	hasOwnSettings := len(l.Env) > 0 || len(redact.Find(line)) > 0 ||
		hasBracedVariable(line) || markedPattern().MatchString(line)
	if !hasOwnSettings && t.kind != container && !t.indirect {
		names = append(names, n.required...)
		if len(n.required) == 0 && (fromShell || t.kind == checkout) && len(n.exported) <= 2 {
			names = append(names, n.exported...)
		}
	}
	for _, name := range names {
		if _, given := l.Env[name]; !given {
			set(&l.Env, name, Reference{InputReference, name}.String())
			added = true
		}
	}
	return added
}

// markDispensable lets a setting stay empty if most config blocks for the same command do without it.
func (c *candidate) markDispensable() {
	for i, input := range c.Inputs {
		if input.Secret || input.Hint == "" || c.Env[input.Name] == "" {
			continue
		}
		without, with := 0, 0
		for _, other := range c.alike() {
			switch {
			case other.entry == nil || other.target.name != c.target.name:
			case other.Command != c.Command || len(other.Args) != len(c.Args):
			case other.Env[input.Name] == "":
				without++
			default:
				with++
			}
		}
		c.Inputs[i].Optional = input.Optional || without > with
	}
}
