package redact

import (
	"cmp"
	"slices"
	"strings"
)

// Find names only what is surely a secret. The functions here decide what goes to the keyring, where a mistake
// costs little, so they also give what merely could be one. Such a Span has no Name.

// SuspectSetting lists what may be secret in the value of a variable, header or query parameter, in order.
func SuspectSetting(name, value string) []Span {
	whole := []Span{{Start: SchemeLength(value), End: len(value)}}
	switch {
	case !couldBeSecret(value) || isSettingWord(value) && !endsInSecret(strings.ToLower(name)),
		isPath(value) && (strings.ContainsAny(value, `/\`) || !strings.HasSuffix(strings.ToLower(name), "password")):
		return nil
	case SecretName(name) || slices.Contains(Words(name), "pin") || SecretValue(value) || whole[0].Start > 0 && !strings.Contains(value[whole[0].Start:], " "):
		whole[0].Name = cmp.Or(name, "secret")
	case strings.Contains(value, "://") && !strings.ContainsAny(value, " ;"), isPlainName(name), isTooSimple(value):
		return SuspectText(value)
	}
	return merged(whole)
}

// SuspectArguments gives what may be secret in each argument of a program.
func SuspectArguments(program string, arguments []string) [][]Span {
	spans := make([][]Span, len(arguments))
	// A runner's own flags and its package come first, and there -p names a package or a Python.
	inRunner := isRunner(program)
	for i, argument := range arguments {
		flag, isFlag := "", strings.HasPrefix(argument, "-")
		if i > 0 && !isFlag && strings.HasPrefix(arguments[i-1], "-") && !strings.Contains(arguments[i-1], "=") {
			flag = arguments[i-1]
		}
		if !inRunner || SecretName(flag) || strings.ContainsAny(argument, "= ") || strings.Contains(argument, "://") {
			spans[i] = suspectArgument(flag, argument)
		}
		takesValue := !slices.Contains([]string{"", "-y", "--yes", "-q", "--quiet", "--"}, flag)
		inRunner = inRunner && (isFlag || takesValue || slices.Contains([]string{"dlx", "exec", "run", "tool"}, argument))
	}
	return spans
}

func isRunner(program string) bool {
	name, _, _ := strings.Cut(strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:]), ".")
	return slices.Contains([]string{"npx", "bunx", "pnpx", "pnpm", "yarn", "npm", "uvx", "uv", "pipx"}, name)
}

func suspectArgument(flag, argument string) []Span {
	name := argument[:span(argument, isTokenByte)]
	rest := argument[len(name):]
	switch {
	case flag != "" && SecretName(flag):
		return SuspectSetting(flag, argument)
	case slices.Contains([]string{"-p", "-P", "-k", "-a", "-W"}, flag) && !isPorts(argument):
		return SuspectSetting("password", argument)
	case (flag == "-H" || strings.Contains(flag, "header")) && strings.HasPrefix(rest, ":"):
		value := strings.TrimLeft(rest[1:], " ")
		return shifted(SuspectSetting(name, value), len(argument)-len(value))
	case (flag == "-u" || flag == "--user") && strings.HasPrefix(rest, ":") && !isPorts(argument):
		return shifted(SuspectSetting("password", rest[1:]), len(name)+1)
	case strings.HasPrefix(rest, "=") && strings.HasPrefix(name, "-"):
		return shifted(suspectArgument(name, rest[1:]), len(name)+1)
	case strings.HasPrefix(rest, "=") && name != "" && (name == strings.ToUpper(name) || flag == "-e"):
		return shifted(SuspectSetting(name, rest[1:]), len(name)+1)
	case strings.HasPrefix(argument, "-p") && !isPorts(argument[2:]) && !isLowerWords(argument[2:]):
		return shifted(SuspectSetting("password", argument[2:]), len("-p")) // as MySQL takes it
	case isPath(argument):
		return nil
	}
	spans := SuspectText(argument)
	if len(spans) > 0 && spans[0].Name == "" && !strings.ContainsAny(argument, ` "/`) {
		return []Span{{End: len(argument)}} // the signs around a generated word belong to it
	}
	return spans
}

// SuspectText lists what may be secret in any text, in order and without overlaps.
func SuspectText(text string) []Span {
	spans := append(Find(text), loginPassword(text))
	for at := 0; at < len(text); {
		length := span(text[at:], isNameByte)
		switch {
		case strings.HasPrefix(text[at+length:], "://"):
			at += length + len("://")
			end := at + span(text[at:], isURLByte)
			spans = append(spans, shifted(suspectAddress(text[at:end]), at)...)
			length = end - at
		case isGenerated(text[at:at+length]) && !isRevision(text[:at]):
			spans = append(spans, Span{Start: at, End: at + length})
		}
		at += max(length, 1)
	}
	return merged(spans)
}

// loginPassword finds the password in an address with no scheme: MySQL's me:secret@tcp(host), or Oracle's
// me/secret@host:1521. Packages and images are written alike, with a version or a digest where the host is.
func loginPassword(text string) Span {
	end := strings.LastIndexByte(text, '@')
	if end < 0 || strings.Contains(text[:end], "://") || strings.Contains(text, " ") {
		return Span{}
	}
	host, sign := text[end+1:], strings.IndexByte(text[:end], ':')
	if sign < 0 || strings.HasPrefix(text, "jdbc:") {
		_, port, _ := strings.Cut(host, ":")
		if sign = strings.IndexByte(text[:end], '/'); span(port, isDigit) == 0 {
			return Span{}
		}
	}
	isPackage := slices.Contains([]string{"npm", "jsr", "github", "mailto"}, text[:max(sign, 0)])
	if sign <= 0 || isPackage || strings.HasPrefix(host, "sha256:") || isPath(text) {
		return Span{}
	}
	return Span{Start: sign + 1, End: end, Name: "password"}
}

// suspectAddress reads a URL from after its scheme. The host is never suspected, as it says where secrets go.
func suspectAddress(address string) (spans []Span) {
	authority := address[:strings.IndexAny(address+"/", "/?")]
	if !strings.Contains(authority, "@") {
		authority = address[:max(len(authority), unescapedUserLength(address, authority))]
	}
	// Find has the password. A user name by itself is often a token.
	if user, _, found := strings.Cut(authority, "@"); found {
		if name, _, _ := strings.Cut(user, ":"); isGenerated(name) {
			spans = append(spans, Span{End: len(name), Name: "secret"})
		}
	}
	at := len(authority) + strings.IndexAny(address[len(authority):]+"/", "/?")
	path, query, _ := strings.Cut(address[at:], "?")
	isHook := strings.Contains(strings.ToLower(address[:at+len(path)]), "hook")
	previous, pathEnd := "", at+len(strings.TrimRight(path, "/"))
	for segment := range strings.SplitSeq(path, "/") {
		part := Span{Start: at, End: at + len(segment)}
		name, _, _ := strings.Cut(segment, "@")
		switch {
		case isLowerWords(segment) && len(segment) < 16:
		case SecretName(previous) && len(segment) >= 6, isHook && part.End == pathEnd, SecretValue(segment):
			part.Name = "secret"
			spans = append(spans, part)
		case isGenerated(name):
			if len(segment) >= 24 && segment != strings.ToLower(segment) {
				part.Name = "secret" // ids are shorter, or hexadecimal
			}
			spans = append(spans, part)
		}
		previous, at = segment, part.End+1
	}
	for parameter := range strings.SplitSeq(query, "&") {
		value := parameter[strings.IndexByte(parameter, '=')+1:]
		name := parameter[:len(parameter)-len(value)]
		if !strings.Contains(value, "://") {
			spans = append(spans, shifted(SuspectSetting(strings.TrimSuffix(name, "="), value), at+len(name))...)
		}
		at += len(parameter) + 1
	}
	return spans
}

func shifted(spans []Span, by int) []Span {
	for i := range spans {
		spans[i].Start += by
		spans[i].End += by
	}
	return spans
}

func merged(spans []Span) []Span {
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var apart []Span
	for _, next := range spans {
		if last := len(apart) - 1; last >= 0 && next.Start < apart[last].End {
			apart[last].End = max(apart[last].End, next.End)
			apart[last].Name = cmp.Or(apart[last].Name, next.Name)
		} else if next.End > next.Start {
			apart = append(apart, next)
		}
	}
	return apart
}
