package discovery

import (
	"strings"

	"mcptray/auth/redact"
	"mcptray/discovery/internal/markdown"
)

const toldLabels = `client[ _]id|client[ _]secret|token (?:endpoint|url)|authorization (?:endpoint|url)|` +
	`(?:redirect|callback) ur[il]|callback port|api key|(?:bearer |access )?token|health (?:check|endpoint)`

var (
	// toldPattern finds a label with a value that is marked as one, or is no word.
	toldPattern = pattern(`(?i)\b(` + toldLabels + `)(?: is at| is| at|:)? (` + "`[^`]+`" +
		`|"[^"]+"|“[^”]+”|<?https?://\S+|/\w\S*|\S*[\d_]\S*|\w+-\w+-\S+)`)
	// toldWordPattern finds a value that could be a word, which counts only if endsClause holds for what follows.
	toldWordPattern = pattern(`(?i)\b(?:with|using|use|and) (?:the )?(client id|client secret|api key|bearer token) ([\w-]+)`)
	endsClause      = matcher(`^([.,;]( |$)|$| (and|at|to|for) )`)
	isEverydayWord  = matcher(`(?i)^(below|above|here|from|that|which|you|only|too|instead|header|auth\w*|flow|` +
		`given|shown|set|sent|in|is|[a-z]+(ed|ly|ing))$`)
	// settingPattern matches a code span that sets a variable or a header.
	settingPattern = pattern(`^(?:export )?([A-Z_][A-Z0-9_]*=)(?:\S*|"[^"]*"|'[^']*'|<[^>]*>)$|` +
		`^(?i:authorization|x-[\w-]+|[\w-]*api-key): \S`)
)

// told gives each label and value that a sentence states.
func told(text string) (pairs [][2]string) {
	for _, match := range toldPattern().FindAllStringSubmatch(text, maxProposals) {
		value := strings.TrimRight(match[2], ".,;")
		// These say where a secret comes from or goes.
		if isWebAddress(strings.TrimPrefix(value, "<")) && redact.SecretName(match[1]) ||
			isEnvName(literal(value)) || settingPattern().MatchString(literal(value)) {
			continue
		}
		// "Token" by itself is also an everyday word.
		if len(value) >= 8 || startsWithAny(value, "`") || !strings.EqualFold(match[1], "token") {
			pairs = append(pairs, [2]string{match[1], value})
		}
	}
	for _, at := range toldWordPattern().FindAllStringSubmatchIndex(text, maxProposals) {
		value := text[at[4]:at[5]]
		if endsClause(text[at[5]:]) && !isEverydayWord(value) && !isEnvName(value) {
			pairs = append(pairs, [2]string{text[at[2]:at[3]], value})
		}
	}
	return pairs
}

// readSentence reads the settings that a descriptor gives in running text.
func (r *bulletReader) readSentence(e markdown.Element, text string) {
	for _, pair := range told(text) {
		r.read(e, pair[0], pair[1], nil)
	}
	for _, span := range markdown.CodeSpans(text) {
		if match := settingPattern().FindStringSubmatch(span); match != nil && match[1] != "" {
			readPairs(r.table("env"), span, nil, true)
		} else if match != nil {
			readPairs(r.table("headers"), span, nil, false)
		}
	}
}

// withoutToldSecrets masks what a sentence calls a secret, however much it looks like a word.
func withoutToldSecrets(text string) string {
	for _, pair := range told(text) {
		if redact.SecretName(pair[0]) && pair[1] != "" {
			text = strings.ReplaceAll(text, " "+pair[1], " "+redact.Mask)
		}
	}
	return text
}

var (
	// bareCommandPattern finds where a command starts in a sentence that has no code span for it.
	bareCommandPattern = pattern(`\b[a-z]+ mcp add|\b(?i:run|start|launch|command)\w*(?: [a-z]+){0,4}?:? ` +
		`((?:npx|uvx|bunx|pipx run|uv run|docker run|node|python3?) )|\b(?i:command is|run) (/\w)`)
	clauseEndPattern = pattern(`[.,;] |\.?$| (and|to|with|in|from|on|which|when|if) | \(| [–—] `)
)

// bareCommand gives the command that a line of prose is or names without backticks, or "".
func (p *page) bareCommand(e markdown.Element) string {
	first, _, spaced := strings.Cut(strings.TrimPrefix(e.Text, "$ "), " ")
	if spaced && isRunner(first) && (p.isDescriptor || e.Kind == markdown.Text && e.Indent >= 4) {
		return p.continued(e)
	}
	if strings.Contains(e.Text, "`") || !p.isDescriptor && !strings.Contains(e.Text, " mcp add") {
		return ""
	}
	switch at := bareCommandPattern().FindStringSubmatchIndex(e.Text); {
	case at == nil:
		return ""
	case at[2] < 0 && at[4] < 0:
		return p.continued(e)[at[0]:]
	default:
		rest := e.Text[max(at[2], at[4]):]
		return rest[:clauseEndPattern().FindStringIndex(rest)[0]]
	}
}
