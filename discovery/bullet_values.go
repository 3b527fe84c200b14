package discovery

import (
	"cmp"
	"strings"

	"mcptray/auth/redact"
	"mcptray/discovery/internal/markdown"
	"mcptray/discovery/internal/tree"
)

func literal(text string) string {
	value, _ := markdown.Literal(text)
	return value
}

// asValue gives a nested line or block as if it had been written after its label.
func asValue(e markdown.Element) string {
	if text := strings.TrimSpace(e.Text); e.Kind == markdown.Code && !strings.HasPrefix(text, "{") {
		return "`````" + text + "`````"
	} else if e.Kind == markdown.Code {
		return ""
	}
	return e.Text
}

var (
	isBareHost = matcher(`^(localhost|[\w-]+(\.[\w-]+)+)(:\d+)?(/\S*)?$`)
	hasLeadIn  = matcher("^(?i:run|use|start|launch|execute)[A-Za-z ]* `")
	// isSentence tells "The command to run" from a command.
	isSentence = matcher(`^[A-Z][a-z]+ [a-z]+\b|^\(|^([a-z]+ )*(the|to|of|is) [a-z]+( |\.?$)`)
	// isDescription tells "The folder to serve" from a variable's value.
	isDescription = matcher(`^(\(|The |An? |Path |URL |Name |Required|Optional)`)
)

var isAddressKey = matcher(`(url|uri|endpoint)$`)

// readValue reads the text after a label. It gives nil if that is no such value.
func readValue(group, key, text string) *tree.Node {
	value, isCode := markdown.Literal(text)
	switch {
	case oneOf(key, "name", "description", "version", "interval"):
		value = markdown.Plain(text)
	case isAddressKey(key) && group != healthTopic:
		value = addressIn(value, isCode)
	case group == healthTopic:
		value = cmp.Or(trimAddress(urlPattern().FindString(value)), value)
		value, _, _ = strings.Cut(strings.TrimPrefix(value, "GET "), " ")
	case !isCode && oneOf(key, "envfile", "callbackport", "redirectport"):
		value = withoutRemark(value)
	case key == "command":
		if spans := markdown.CodeSpans(text); len(spans) > 0 && hasLeadIn(text) {
			value, isCode = spans[0], true
		}
		if !isCode && !isRunner(strings.ToLower(strings.SplitN(value, " ", 2)[0])) && isSentence(value) {
			return nil
		}
		if !isCode && strings.HasPrefix(value, "[") {
			return readWords(value, nil)
		}
		if !isCode {
			value = withoutRemark(value)
		}
	case group == authTopic && redact.SecretName(key) || key == "clientid" || strings.HasSuffix(key, "token"):
		value = credential(inputName(strings.NewReplacer("client", "client_", "api", "api_").Replace(key)), value, isCode)
	}
	if value == "" {
		return nil
	}
	return scalar(value)
}

// addressIn finds the URL in a value, which may be a link or have a remark after it.
func addressIn(value string, isCode bool) string {
	if _, target, linked := strings.Cut(value, "]("); linked && !isCode {
		value = target
	} else if strings.HasPrefix(value, "_") {
		value = markdown.Plain(value)
	}
	switch found := urlPattern().FindString(value); {
	case strings.HasPrefix(value, "${") || isCode && strings.Contains(value, "://") && !strings.Contains(value, " "):
		return value
	case found != "":
		return trimAddress(found)
	case isBareHost(value):
		return withScheme(value)
	case strings.Contains(value, "://") || isMark(value):
		return value
	}
	return ""
}

// credential reads a value that is one word. Words in its place, such as "ask the build team", say where to get it.
func credential(name, value string, isCode bool) string {
	if !isCode {
		value = withoutRemark(value)
	}
	switch rest := value[redact.SchemeLength(value):]; {
	case !isCode && saysNone(value):
		return ""
	case isCode || !isWording(rest) || isPlaceholder(rest, false):
		return value
	}
	return Reference{InputReference, name}.String()
}

var (
	remarkPattern = pattern(` +(\(([A-Za-z]+|[^()"']* [^()"']*)\)|[–—] [^"']*)$`)
	saysNone      = matcher(`(?i)^(\W*(none|n\W*a)\W*$|-$|not )`)
	// isWording reports whether the text in a secret's place is words about it.
	isWording = matcher(`^(\(.*\)$|\pL+[,:]? )`)
)

// withoutRemark drops what follows a value in brackets or after a dash.
func withoutRemark(value string) string { return remarkPattern().ReplaceAllString(value, "") }

// readWords reads arguments or scopes: a JSON list, code spans, a plain line, or one to a nested line.
func readWords(text string, lines []markdown.Element) *tree.Node {
	var words []string
	spans := markdown.CodeSpans(text)
	switch value := literal(text); {
	case strings.HasPrefix(value, "["):
		if roots, err := tree.JSON(value, true); err == nil && len(roots) > 0 {
			words = roots[0].Strings()
		}
	case len(spans) > 1:
		for _, span := range spans {
			words = append(words, itemWords(span)...)
		}
	case strings.EqualFold(strings.Trim(value, "()"), "none") || value == "-":
	case len(spans) == 0 && isCommaList(value):
		for item := range strings.SplitSeq(value, ", ") {
			words = append(words, itemWords(literal(strings.TrimSpace(item)))...)
		}
	default:
		words = splitWords(value)
	}
	for _, line := range lines {
		switch line.Kind {
		case markdown.Item:
			words = append(words, itemWords(literal(line.Text))...)
		case markdown.Code:
			words = append(words, readWords(asValue(line), nil).Strings()...)
		default:
		}
	}
	return list(words...)
}

// isCommaList reports whether commas part the items, as they do not inside quotes.
func isCommaList(text string) bool {
	before, _, ok := strings.Cut(text, ", ")
	return ok && strings.Count(before, `"`)%2 == 0 && strings.Count(before, "'")%2 == 0
}

// itemWords keeps an item of a list whole, unless it is a flag with its value.
func itemWords(item string) []string {
	if flag, value, ok := strings.Cut(item, " "); ok && strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") {
		return []string{flag, literal(value)}
	}
	return []string{item}
}

var (
	isEnvName = matcher(`^[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$`)
	// nextPairPattern finds where a second NAME=value starts on one line.
	nextPairPattern = pattern(`[,;]? +[A-Za-z_]\w*=|[,;][A-Z_]+=|[,;] +[A-Z][\w-]*: `)
)

// readPairs reads variables or headers from the text after their label and from the lines under it.
func readPairs(table *tree.Node, text string, lines []markdown.Element, isEnv bool) {
	add := func(pair string) {
		if roots, err := tree.JSON(pair, true); strings.HasPrefix(pair, "{") && err == nil {
			table.Children = append(table.Children, roots[0].Members()...)
			return
		}
		pair = strings.TrimPrefix(strings.TrimSpace(pair), "export ")
		if at := strings.IndexAny(pair, "=:"); at > 0 && isInputName(strings.TrimSpace(pair[:at])) {
			name := strings.TrimSpace(pair[:at])
			table.Add(name, scalar(settingValue(name, strings.TrimSpace(pair[at+1:]))))
		} else if isEnv && isEnvName(pair) {
			table.Add(pair, scalar(Reference{InputReference, pair}.String()))
		}
	}
	pairs := markdown.CodeSpans(text)
	if !strings.HasPrefix(text, "`") || containsOneOf(text, "`: ", "`=") {
		pairs = []string{strings.ReplaceAll(text, "`", "")}
	}
	for _, several := range pairs {
		start := 0
		for _, next := range nextPairPattern().FindAllStringIndex(several, maxValues) {
			if strings.Count(several[start:next[0]], `"`)%2 == 0 && !strings.HasPrefix(several, "{") {
				add(strings.Trim(several[start:next[0]], ",; "))
				start = next[0]
			}
		}
		add(strings.TrimLeft(several[start:], ",; "))
	}
	for _, line := range lines {
		name, given, labelled := line.Label()
		name, _, _ = strings.Cut(name, " (")
		_, isCode := markdown.Literal(given)
		switch value := settingValue(name, given); {
		case line.Kind == markdown.Code && strings.HasPrefix(line.Text, "{"):
			add(line.Text)
		case line.Kind == markdown.Code:
			for pair := range strings.Lines(line.Text) {
				add(pair)
			}
		case line.Kind == markdown.Row && line.Columns == nil:
		case !labelled:
			add(strings.SplitN(markdown.Plain(line.Text), " ", 2)[0])
		case !isInputName(name) || line.Kind == markdown.Text && value == "":
		case describes(line, name, value, isCode):
			table.Add(name, scalar(Reference{InputReference, name}.String()))
		default:
			table.Add(name, scalar(value))
		}
	}
}

var commentPattern = pattern(`^("[^"]*"|'[^']*'|\S+) +# .*`)

// settingValue gives a variable's or a header's value without a comment after it, or a secret without a remark.
func settingValue(name, text string) string {
	text = commentPattern().ReplaceAllString(text, "$1")
	if redact.SecretName(name) || strings.HasSuffix(text, "(optional)") || strings.HasSuffix(text, "(required)") {
		text = withoutRemark(text)
	}
	return literal(text)
}

// describes reports whether the text beside a name says what its value is, instead of giving it.
func describes(line markdown.Element, name, value string, isCode bool) bool {
	if line.Kind == markdown.Row {
		return oneOf(tree.Fold(line.Columns[min(1, len(line.Columns)-1)]), "description", "required", "purpose")
	}
	if isCode || containsOneOf(line.Text, name+"=", `"`) {
		return false
	}
	return isWording(value[redact.SchemeLength(value):]) && (redact.SecretName(name) || isDescription(value)) ||
		oneOf(tree.Fold(value), "required", "optional")
}
