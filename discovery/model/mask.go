package model

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mcptray/auth/redact"
	"mcptray/discovery"
	"mcptray/discovery/variable"
)

// maskedFile is a file's text with a numbered reference in the place of each
// secret, so that an answer can say where one goes without having seen it.
type maskedFile struct {
	text    string
	secrets []string
}

// Prose gives secrets in ways that settings do not: "the password is X", or a long random word by itself.
var (
	toldPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?i)(?:key|token|secret|password|passphrase|credential)s?\\b[^.\\n`\"]{0,40}?(?:\\b(?:is|to|as|use)|:)?\\s+[`\"']([^`\"'\\s]{4,})[`\"']|" +
			"(?:(?:password|passphrase) is|(?:key|token|secret) is:?|(?:key|token|secret|password))\\s+([^\\s`\"']*[^\\s`\"'.,;:)])")
	})
	wordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w+=-]{20,}`) })
)

func mask(name string, data []byte) maskedFile {
	text := discovery.Text(data)
	var secrets []string
	for _, server := range discovery.Parse(name, data).Servers {
		for _, proposal := range server.Proposals {
			for _, input := range proposal.Inputs {
				secrets = append(secrets, input.Value)
			}
		}
	}
	for _, found := range redact.Find(text) {
		secrets = append(secrets, text[found.Start:found.End])
	}
	for _, match := range toldPattern().FindAllStringSubmatch(text, -1) {
		plainWord := strings.Trim(strings.ToLower(match[2]), "abcdefghijklmnopqrstuvwxyz") == "" &&
			!strings.HasPrefix(strings.ToLower(match[0]), "password is")
		if told := match[1] + match[2]; (match[1] != "" || !plainWord) && len(told) >= 4 && !isName(told) {
			secrets = append(secrets, told)
		}
	}
	words := wordPattern().FindAllString(text, -1)
	secrets = append(secrets, slices.DeleteFunc(words, func(word string) bool { return !isRandom(word) })...)
	// Longer ones come first, as one may hold another.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	file := maskedFile{secrets: slices.DeleteFunc(slices.Compact(secrets), func(s string) bool { return len(s) < 4 })}
	var pairs []string
	for i, secret := range file.secrets {
		pairs = append(pairs, secret, reference(i).String())
	}
	// The second pass catches encoded copies.
	file.text = strings.NewReplacer(pairs...).Replace(text)
	parts, hide := []string{}, redact.Values(file.secrets...)
	done := 0
	for _, mark := range variable.Find(file.text, isMark) {
		parts = append(parts, hide(file.text[done:mark.Start]), mark.Text)
		done = mark.End
	}
	file.text = strings.Join(parts, "") + hide(file.text[done:])
	return file
}

const markPrefix = "SECRET_"

// reference gives what stands for the file's secret of that index.
func reference(i int) discovery.Reference {
	return discovery.Reference{Kind: discovery.KeyringReference, Name: markPrefix + strconv.Itoa(i+1)}
}

func isMark(v variable.Variable) bool {
	number, _ := strconv.Atoi(strings.TrimPrefix(v.Name, markPrefix)) // No mark has the number 0.
	return number > 0 && v.Text == reference(number-1).String()
}

// isName reports whether a word beside "key" or "token" says where it goes, and so is not the secret.
func isName(word string) bool {
	return strings.Contains(word, "://") || strings.ContainsAny(word[:1], "-/~$<") ||
		redact.SecretName(word) && !strings.ContainsAny(word, "0123456789") && word != strings.ToLower(word)
}

func isRandom(word string) bool {
	for part := range strings.FieldsFuncSeq(word, func(r rune) bool { return r == '-' || r == '_' || r == '=' }) {
		if len(part) >= 12 && strings.ContainsAny(part, "0123456789") && strings.ToLower(part) != strings.ToUpper(part) {
			return true
		}
	}
	return false
}
