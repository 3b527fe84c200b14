package discovery

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcptray/auth/redact"
)

var (
	// markedPattern finds a placeholder that is marked as one.
	markedPattern = pattern(`<[^\x00-@][^<>\n=@]{0,100}>|\{\{\s*[A-Za-z][\w. -]*\}\}|\{[A-Za-z][\w -]*\}|` +
		`\[[A-Z][A-Z_ -]{2,}\]|(?i:\[(?:your|insert|enter)[\w -]*\]|\b(?:[a-z0-9]{2,8}[_-])?your[_-][\w-]+)|` +
		`\b[Yy]our[A-Z]\w+|\bYOUR[A-Z]+\b`)
	// samplePathPattern matches a path that only stands for one.
	samplePathPattern = pattern(`(?i)(^|[/\\])(path[/\\_-]+to|(absolute|full)[/\\_-]+path|parent[_-]folder)($|[/\\_ -])|` +
		`[/\\](users|home)[/\\]+(user_?name|your\w*)($|[/\\])`)
	asksToBeReplaced = matcher(`(?i)^\W*your|[_-]your[_-]|你的|您的|替换|あなたの|여기에`,
		`(?i)(^|[\W_])(placeholder|redacted|change[_ -]?(me|this)|replace[_ -]?(me|this|with)|fill[_ -]?(in|me|here))($|[\W_])`,
		`(?i)^(insert|enter|paste|put|add|replace)[_ -].*(key|token|secret|password|id|url|path)`,
		`(?i)(key|token|secret|password|id|url|goes|name)[_ -]here$|^\[[a-z _-]*(key|token|secret|password)\]$`,
		`(?i)^(todo|tbd|fixme|\?+|__((?-i:[A-Z0-9_]+)|\w*(key|token|secret|password))__|@@\w+@@)$`,
		`(?i)(^|[\W_])x{3,}($|[\W_])|x{6,}$|(^|[_-])\*{3,}$|[\w-]\.\.\.$|^\.\.\.$|…`)
	// isNameOfSecret matches the name of a secret written as its value.
	isNameOfSecret = matcher(`^(?:[A-Z]+[_ ])+(?:KEY|TOKEN|SECRET|PASSWORD|PAT)$`)
	// isThrowaway matches a weak secret that is meant as it stands, as for a test server.
	isThrowaway = matcher(`(^|[_ ])(TEST|FAKE|DUMMY|CANARY|SUPER|TOP)[_ ]`)
	// isSampleSecret matches what READMEs write in a secret's place, though it could be a poor secret too.
	isSampleSecret = matcher(`(?i)^(my|api)[a-z]+$|12345|abc123|abcdef|example|\.\.\.|\s`,
		`(?i)(^|[\W_])(my|sample|test|demo|optional|api|secret|key|token|password|pass|pwd|value|string)($|[\W_])`)
	isSampleAddress = matcher(`(?i)[/\\](users|home)[/\\]+(you|me|name|user)[/\\]|://.*/(my_?(db|database)|db_?name)$`,
		`(?i)(^|[./@])(example\.(com|org|net)|\w+-example|company\.com|(your[.-]|my-)[\w-]+\.\w+|\w+\.(url|tld|domain))\b`,
		`(?i)(^|[./@])(my|your)-?(company|domain|org|server|instance|site|host|app)\.\w+\b`)
	// isSampleSetting matches the names and ids that READMEs make up, and words about a value in its place.
	isSampleSetting = matcher(`(?i)^my([_-][a-z_-]+|org|company|team|project|user(name)?)$|abc123|123abc|123456|a1b2c3`,
		`(?i)^(optional|required|default)[ ,:]|\b(such as|e\.g\.) |^\S+( \S+)? or \S+$| \| `)
	// isFiller matches what is typed to fill a space, and the digits that belong to a word.
	isFiller   = matcher(`^\D*(\d|123|456|789|0+|1+|64|256)\W*$|1234|abc123|123abc|a1b2|xxx|\.\.|…|\*\*\*`)
	isFileName = matcher(`^(~|\.\.?|[A-Za-z]:)[/\\]|^/(home|Users|etc|var|tmp|run|opt|usr|root|mnt|app)/`,
		`^[\w./-]+\.(json|pem|key|p8|p12|txt|ya?ml|env)$`)
)

// isPlaceholder reports whether a value, or a part of it, is plainly there to be replaced.
func isPlaceholder(value string, secret bool) bool {
	if len(value) < len("<a>") || len(value) > longestPlaceholder {
		return false
	}
	mark := markedPattern().FindString(value)
	// What ends in something made up on purpose is a secret, whatever words come before.
	if parts := secretParts(value); secret && mark != value && !strings.ContainsAny(value, "/ ") &&
		len(parts) > 1 && !slices.Contains(parts[:2], "your") && isGenerated(parts[len(parts)-1]) {
		return false
	}
	// A generated password may have brackets in it by chance.
	byChance := secret && !strings.Contains(strings.ToLower(mark), "your") && !redact.SecretName(mark) &&
		!strings.Contains(value, "://")
	if mark != "" && (mark == value || !isFormatField(mark) && !byChance) {
		return true
	}
	return samplePathPattern().MatchString(value) || !isFileName(value) && asksToBeReplaced(value) ||
		secret && isNameOfSecret(value) && !isThrowaway(value)
}

// isMark reports whether all of a value is one marked placeholder.
func isMark(value string) bool { return value != "" && markedPattern().FindString(value) == value }

// isFormatField reports whether a mark is a lower-case {word}, which a server may fill in itself.
func isFormatField(mark string) bool {
	return mark[0] == '{' && mark == strings.ToLower(mark) && !strings.Contains(mark, "your")
}

const longestPlaceholder = 400

// isSample reports whether a README's value is likelier its author's invention than the user's own.
func isSample(value string, secret bool) bool {
	isReal := func(part string) bool { return len(part) > len("21st") && isGenerated(part) }
	return len(value) <= longestPlaceholder && (isSampleAddress(value) ||
		secret && couldBeSecret(value) && isSampleSecret(value) && !slices.ContainsFunc(secretParts(value), isReal))
}

var (
	// namesAccount matches the input name of a setting that says who the user is, or what is theirs.
	namesAccount = matcher(`(^|_)(USER_?NAME|LOGIN|E?MAIL(_ADDRESS)?|SUBDOMAIN)$`,
		`(^|_)(USER|AUTHOR|COMMITTER|OWNER|ACCOUNT|ORG|ORGANI[SZ]ATION|TENANT|TEAM)(_(NAME|ID|SLUG))?$`,
		`(^|_)(PROJECT|WORKSPACE|SUBSCRIPTION|CHANNEL|CHAT)_(NAME|IDS?|SLUG)$`)
	// isStockAccount matches the accounts that are the same for everybody, and a container's numeric ones.
	isStockAccount = matcher(`(?i)^(root|admin|default|guest|anonymous|nobody|postgres|mysql|sa|neo4j|elastic|common)$`,
		`(?i)^(organizations|consumers|node|app|appuser|nonroot|mcp|ubuntu|shared|public|linuxbrew|\d{1,5}(:\d+)?)$`)
	isEmailAddress = matcher(`^[\w.+-]+@([\w-]+\.)+[A-Za-z]{2,}$`)
	// isDescribed matches words in brackets that say what belongs there.
	isDescribed = matcher(`^\[\pL[^\]"']* [^\]"',]*\]$`)
	homePattern = pattern(`^(?:(?:[A-Za-z]:)?[/\\]+Users|/home)[/\\]+([^/\\:]+)`)
)

// isAuthorsOwn reports whether a README's setting is made up or true only of its author, such as a name or a home folder.
func isAuthorsOwn(p place, value string) bool {
	if match := homePattern().FindStringSubmatch(value); match != nil {
		// Whoever has put their own folder into a README means it.
		home, _ := os.UserHomeDir()
		return !isStockAccount(match[1]) && !strings.EqualFold(match[1], filepath.Base(home))
	}
	if p.public || oneOf(p.label, "", "--name") {
		return false
	}
	isName := value != "" && couldBeSecret(value) && !isStockAccount(value) && !strings.Contains(value, "/")
	return isSampleSetting(value) || isDescribed(value) || isEmailAddress(value) || isName && namesAccount(inputName(p.label))
}

func secretParts(value string) []string {
	return strings.FieldsFunc(strings.ToLower(value), func(r rune) bool { return r == '-' || r == '_' })
}

// isGenerated reports whether a part of a secret has digits that are no version and no mere counting.
func isGenerated(part string) bool { return strings.ContainsAny(part, "0123456789") && !isFiller(part) }

// inputName makes a name such as API_KEY from a label or a placeholder.
func inputName(text string) string {
	const mostWords = 5
	words := slices.DeleteFunc(redact.Words(text), func(word string) bool {
		return strings.HasPrefix(word, "xxx") || strings.ContainsFunc(word, func(r rune) bool { return r > 'z' }) ||
			oneOf(word, "your", "here", "insert", "enter", "paste", "put", "replace", "with",
				"the", "my", "goes", "absolute", "fill")
	})
	return strings.ToUpper(strings.Join(atMost(mostWords, words), "_"))
}

// couldBeSecret rules out the switches and file names that are also given to names like AUTH or KEY.
func couldBeSecret(value string) bool {
	return !isFileName(value) && !oneOf(strings.ToLower(value), "true", "false", "yes", "no", "on", "off", "0", "1",
		"none", "null", "auto", "oauth", "oauth2", "basic", "bearer", "default")
}
