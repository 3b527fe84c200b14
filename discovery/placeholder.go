package discovery

import (
	"slices"
	"strings"

	"mcptray/auth/redact"
)

var (
	// markedPattern finds a placeholder that is marked as one.
	markedPattern = pattern(`<[^\x00-@][^<>\n=@]{0,100}>|\{\{\s*[A-Za-z][\w. -]*\}\}|\{[A-Za-z][\w -]*\}|\[[A-Z][A-Z_ -]{2,}\]|` +
		`(?i:\[(?:your|insert|enter)[\w -]*\]|\b(?:[a-z0-9]{2,8}[_-])?your[_-][\w-]+)|\b[Yy]our[A-Z]\w+|\bYOUR[A-Z]+\b`)
	// wordedPattern matches a value that tells the reader to replace it.
	wordedPattern = pattern(`(?i)^\W*your|[_-]your[_-]|(^|[\W_])(placeholder|redacted|change[_ -]?(me|this)|replace[_ -]?(me|this|with)|fill[_ -]?(in|me|here))($|[\W_])|` +
		`^(insert|enter|paste|put|add|replace)[_ -].*(key|token|secret|password|id|url|path)|(key|token|secret|password|id|url|goes|name)[_ -]here$|^(todo|tbd|fixme|\?+|__((?-i:[A-Z0-9_]+)|\w*(key|token|secret|password))__|@@\w+@@|\[[a-z _-]*(key|token|secret|password)\])$|` +
		`(^|[\W_])x{3,}($|[\W_])|x{6,}$|(^|[_-])\*{3,}$|[\w-]\.\.\.$|^\.\.\.$|…|你的|您的|替换|あなたの|여기에`)
	// samplePathPattern matches a path that only stands for one.
	samplePathPattern = pattern(`(?i)(^|[/\\])(path[/\\_-]+to|(absolute|full)[/\\_-]+path|parent[_-]folder)($|[/\\_ -])|` +
		`[/\\](users|home)[/\\]+(user_?name|your\w*)($|[/\\])`)
	// namedSecretPattern matches the name of a secret written as its value.
	namedSecretPattern = pattern(`^(?:[A-Z]+[_ ])+(?:KEY|TOKEN|SECRET|PASSWORD|PAT)$`)
	// throwawayPattern matches the words of a weak secret that is meant as it stands, as for a test server.
	throwawayPattern = pattern(`(^|[_ ])(TEST|FAKE|DUMMY|CANARY|SUPER|TOP)[_ ]`)
	// sampleSecretPattern matches what READMEs write in a secret's place, though it could be a poor secret too.
	sampleSecretPattern = pattern(`(?i)(^|[\W_])(my|example|sample|test|demo|optional|api|secret|key|token|password|pass|pwd|value|string)($|[\W_])|` +
		`^(my|api)[a-z]+$|12345|abc123|abcdef|example|\.\.\.|\s`)
	sampleHostPattern = pattern(`(?i)(^|[./@])(example\.(com|org|net)|\w+-example|(my|your)-?(company|domain|org|server|instance|site|host|app)\.\w+|company\.com|` +
		`(your[.-]|my-)[\w-]+\.\w+|\w+\.(url|tld|domain))\b|` +
		`[/\\](users|home)[/\\]+(you|me|name|user)[/\\]|://.*/(my_?(db|database)|db_?name)$`)
	// sampleSettingPattern matches the names and ids that READMEs make up, and words about a value in its place.
	sampleSettingPattern = pattern(`(?i)^my([_-][a-z_-]+|org|company|team|project|user(name)?)$|abc123|123abc|123456|a1b2c3|` +
		`^(optional|required|default)[ ,:]|\b(such as|e\.g\.) |^\S+( \S+)? or \S+$| \| `)
	// fillerPattern matches what is typed to fill a space, and the digits that belong to a word.
	fillerPattern = pattern(`^\D*(\d|123|456|789|0+|1+|64|256)\W*$|1234|abc123|123abc|a1b2|xxx|\.\.|…|\*\*\*`)
)

// isPlaceholder reports whether a value, or a part of it, is plainly there to be replaced.
func isPlaceholder(value string, secret bool) bool {
	if len(value) < len("<a>") || len(value) > longestPlaceholder {
		return false
	}
	mark := markedPattern().FindString(value)
	// What ends in something made up on purpose is a secret, whatever words come before.
	if parts := secretParts(value); secret && mark != value && len(parts) > 1 && !slices.Contains(parts[:2], "your") && isGenerated(parts[len(parts)-1]) && !strings.ContainsAny(value, "/ ") {
		return false
	}
	// A generated password may have brackets in it by chance.
	byChance := secret && !strings.Contains(strings.ToLower(mark), "your") && !redact.SecretName(mark) && !strings.Contains(value, "://")
	if mark != "" && (mark == value || !isFormatField(mark) && !byChance) {
		return true
	}
	return samplePathPattern().MatchString(value) || !filePattern().MatchString(value) && wordedPattern().MatchString(value) ||
		secret && namedSecretPattern().MatchString(value) && !throwawayPattern().MatchString(value)
}

// isMark reports whether all of a value is one marked placeholder.
func isMark(value string) bool { return value != "" && markedPattern().FindString(value) == value }

// isFormatField reports whether a mark is a lower-case {word}. Inside a longer value, the server may be the one to fill it in.
func isFormatField(mark string) bool {
	return mark[0] == '{' && mark == strings.ToLower(mark) && !strings.Contains(mark, "your")
}

const longestPlaceholder = 400

// isSample reports whether a README's value is likelier its author's invention than the user's own.
func isSample(value string, secret bool) bool {
	return len(value) <= longestPlaceholder && (sampleHostPattern().MatchString(value) || secret && couldBeSecret(value) &&
		sampleSecretPattern().MatchString(value) && !slices.ContainsFunc(secretParts(value), func(part string) bool { return len(part) > len("21st") && isGenerated(part) }))
}

func secretParts(value string) []string {
	return strings.FieldsFunc(strings.ToLower(value), func(r rune) bool { return r == '-' || r == '_' })
}

// isGenerated reports whether a part of a secret has digits that are no version and no mere counting.
func isGenerated(part string) bool {
	return strings.ContainsAny(part, "0123456789") && !fillerPattern().MatchString(part)
}

// inputName makes a name such as API_KEY from a label or a placeholder.
func inputName(text string) string {
	words := slices.DeleteFunc(redact.Words(text), func(word string) bool {
		switch word {
		case "your", "here", "insert", "enter", "paste", "put", "replace", "with", "the", "my", "goes", "absolute", "fill":
			return true
		}
		return strings.HasPrefix(word, "xxx") || strings.ContainsFunc(word, func(r rune) bool { return r > 'z' })
	})
	const mostWords = 5
	return strings.ToUpper(strings.Join(words[:min(len(words), mostWords)], "_"))
}

// couldBeSecret rules out the switches and file names that are also given to names like AUTH or KEY.
func couldBeSecret(value string) bool {
	switch strings.ToLower(value) {
	case "true", "false", "yes", "no", "on", "off", "0", "1", "none", "null", "auto", "oauth", "oauth2", "basic", "bearer", "default":
		return false
	}
	return !filePattern().MatchString(value)
}

var filePattern = pattern(`^(~|\.\.?|[A-Za-z]:)[/\\]|^/(home|Users|etc|var|tmp|run|opt|usr|root|mnt|app)/|^[\w./-]+\.(json|pem|key|p8|p12|txt|ya?ml|env)$`)
