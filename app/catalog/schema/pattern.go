package schema

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// The bounds of a pattern lie far below those at which JavaScript engines refuse one.
const (
	maxPatternLength = 16 << 10
	maxGroupDepth    = 100
)

// manyCharacters stands for an escape such as \d, which cannot be the end of a range.
const manyCharacters = -1

// mendPattern returns a regular expression as JavaScript's Unicode mode wants it, which is how clients compile it.
// That mode refuses much that other dialects allow. The result is "" if the meaning is not plain.
func mendPattern(pattern string) string {
	p := patternReader{rest: pattern}
	if len(pattern) > maxPatternLength || !p.alternatives(0) || p.rest != "" || p.highestReference > p.groups {
		return ""
	}
	for _, name := range p.namedReferences {
		if !slices.Contains(p.groupNames, name) {
			return ""
		}
	}
	return p.out.String()
}

// A patternReader copies a pattern piece by piece. Its methods report whether the piece was valid.
type patternReader struct {
	rest string
	out  strings.Builder

	groups, highestReference    int
	groupNames, namedReferences []string
}

// translate replaces the text at the start of the rest, if it is there.
func (p *patternReader) translate(from, to string) bool {
	rest, found := strings.CutPrefix(p.rest, from)
	if found {
		p.rest = rest
		p.out.WriteString(to)
	}
	return found
}

// accept copies the first of the texts that comes next.
func (p *patternReader) accept(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return p.translate(text, text) })
}

func (p *patternReader) acceptRune() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	p.accept(p.rest[:size])
	return r
}

// acceptUntil copies all up to and including end, and returns what came before it, or "" if there is no end.
func (p *patternReader) acceptUntil(end string) string {
	text, _, found := strings.Cut(p.rest, end)
	if !found {
		return ""
	}
	p.accept(text + end)
	return text
}

func (p *patternReader) alternatives(depth int) bool {
	for p.rest != "" && p.rest[0] != ')' {
		switch {
		case p.accept("|", "^", "$", `\b`, `\B`), p.translate(`\A`, "^"), p.translate(`\Z`, "$"), p.translate(`\z`, "$"):
		case p.accept("(?=", "(?!", "(?<=", "(?<!"):
			if !p.groupBody(depth) {
				return false
			}
		case !p.atom(depth) || !p.quantifier():
			return false
		}
	}
	return true
}

func (p *patternReader) groupBody(depth int) bool {
	return depth < maxGroupDepth && p.alternatives(depth+1) && p.accept(")")
}

func (p *patternReader) atom(depth int) bool {
	if length, _ := repetition(p.rest); length > 0 || strings.HasPrefix(p.rest, "{,") {
		return false
	}
	switch {
	case p.accept("(?:"):
		return p.groupBody(depth)
	case p.accept("(?<"), p.translate("(?P<", "(?<"):
		name := p.acceptUntil(">")
		fresh := isIdentifier(name, "") && !slices.Contains(p.groupNames, name)
		p.groups, p.groupNames = p.groups+1, append(p.groupNames, name)
		return fresh && p.groupBody(depth)
	case p.accept("("):
		p.groups++
		return p.groupBody(depth)
	case p.accept("["):
		return p.class()
	case p.accept(`\k<`):
		p.namedReferences = append(p.namedReferences, p.acceptUntil(">"))
	case len(p.rest) > 1 && p.rest[0] == '\\' && p.rest[1] >= '1' && p.rest[1] <= '9':
		digits := leadingDigits(p.rest[1:])
		number, _ := strconv.Atoi(digits) // too many digits give the largest number
		p.highestReference = max(p.highestReference, number)
		p.accept(`\` + digits)
	case p.rest[0] == '\\':
		_, valid := p.escape()
		return valid
	case p.translate("{", `\{`), p.translate("}", `\}`), p.translate("]", `\]`):
	default:
		return !strings.ContainsRune("*+?", p.acceptRune())
	}
	return true
}

func (p *patternReader) quantifier() bool {
	length, ordered := repetition(p.rest)
	if length > 0 && p.accept(p.rest[:length]) || p.accept("*", "+", "?") {
		p.accept("?")
	}
	return length == 0 || ordered
}

// repetition measures a {2}, {2,} or {2,5} at the start of text.
func repetition(text string) (length int, ordered bool) {
	rest, opens := strings.CutPrefix(text, "{")
	least := leadingDigits(rest)
	rest, _ = strings.CutPrefix(rest[len(least):], ",")
	most := leadingDigits(rest)
	if rest, closes := strings.CutPrefix(rest[len(most):], "}"); opens && closes && least != "" {
		low, _ := strconv.Atoi(least)
		high, _ := strconv.Atoi(most)
		return len(text) - len(rest), most == "" || low <= high
	}
	return 0, false
}

func leadingDigits(text string) string {
	return text[:len(text)-len(strings.TrimLeft(text, "0123456789"))]
}

func (p *patternReader) class() bool {
	p.accept("^")
	for !p.accept("]") {
		low, valid := p.classMember()
		if !valid {
			return false
		}
		if !strings.HasPrefix(p.rest, "-") || strings.HasPrefix(p.rest, "-]") {
			continue
		}
		// Other dialects take the dash in [\w-.] for itself.
		if low == manyCharacters || startsWithClassEscape(p.rest[1:]) {
			p.translate("-", `\-`)
			continue
		}
		p.accept("-")
		if high, valid := p.classMember(); !valid || high < low {
			return false
		}
	}
	return true
}

func (p *patternReader) classMember() (character rune, valid bool) {
	switch {
	case p.rest == "" || isPosixClass(p.rest):
		return 0, false
	case p.accept(`\-`):
		return '-', true
	case p.accept(`\b`):
		return '\b', true
	case p.rest[0] == '\\':
		return p.escape()
	}
	return p.acceptRune(), true
}

// isPosixClass recognises [:alpha:], which JavaScript would read as so many letters.
func isPosixClass(text string) bool {
	name, opens := strings.CutPrefix(text, "[:")
	return opens && strings.HasPrefix(strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz"), ":]")
}

func startsWithClassEscape(text string) bool {
	return len(text) > 1 && text[0] == '\\' && strings.IndexByte("dDwWsSpP", text[1]) >= 0
}

func (p *patternReader) escape() (character rune, valid bool) {
	escaped, size := utf8.DecodeRuneInString(p.rest[1:])
	switch control := strings.IndexRune("tnvfr", escaped); {
	case size == 0:
		return 0, false
	case p.accept(`\p{`, `\P{`):
		return manyCharacters, isUnicodeProperty(p.acceptUntil("}"))
	case p.accept(`\d`, `\D`, `\w`, `\W`, `\s`, `\S`):
		return manyCharacters, true
	case control >= 0:
		return '\t' + rune(control), p.accept(p.rest[:2])
	case p.accept(`\0`):
		return 0, leadingDigits(p.rest) == ""
	case p.accept(`\c`):
		letter := p.acceptRune()
		return letter % 32, isIdentifier(string(letter), "") && letter != '_'
	case p.accept(`\u{`), p.translate(`\x{`, `\u{`):
		return codePoint(p.acceptUntil("}"))
	case p.accept(`\u`):
		return p.utf16Escape()
	case p.accept(`\x`):
		return p.hexDigits(2)
	case strings.ContainsRune(`^$\.*+?()[]{}|/`, escaped):
		return escaped, p.accept(p.rest[:2])
	case escaped < utf8.RuneSelf && (unicode.IsLetter(escaped) || unicode.IsDigit(escaped)):
		return 0, false
	}
	p.translate(`\`, "") // a needless backslash, as in "https\:"
	return p.acceptRune(), true
}

// utf16Escape reads the digits after \u. Two such escapes that make a surrogate pair are one character.
func (p *patternReader) utf16Escape() (character rune, valid bool) {
	character, valid = p.hexDigits(4)
	if next, escaped := strings.CutPrefix(p.rest, `\u`); escaped && len(next) >= 4 {
		second, _ := codePoint(next[:4])
		if pair := utf16.DecodeRune(character, second); pair != utf8.RuneError {
			return pair, p.accept(p.rest[:6])
		}
	}
	return character, valid
}

func (p *patternReader) hexDigits(count int) (character rune, valid bool) {
	if len(p.rest) < count {
		return 0, false
	}
	digits := p.rest[:count]
	p.accept(digits)
	return codePoint(digits)
}

func codePoint(digits string) (character rune, valid bool) {
	number, err := strconv.ParseUint(digits, 16, 21)
	return rune(number), err == nil && number <= unicode.MaxRune
}

// isUnicodeProperty knows the general categories, and the scripts and properties that patterns commonly name.
func isUnicodeProperty(name string) bool {
	if property, script, found := strings.Cut(name, "="); found {
		return slices.Contains([]string{"Script", "sc", "Script_Extensions", "scx"}, property) && unicode.Scripts[script] != nil
	}
	return unicode.Categories[name] != nil || unicode.CategoryAliases[name] != "" || slices.Contains([]string{
		"ASCII", "Alphabetic", "Any", "Emoji", "Emoji_Component", "Emoji_Presentation", "Extended_Pictographic",
		"ID_Continue", "ID_Start", "Lowercase", "Uppercase", "White_Space", "XID_Continue", "XID_Start",
	}, name)
}

// isIdentifier reports whether name is an ASCII letter or underscore, followed by those, digits or the others given.
func isIdentifier(name, others string) bool {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	return name != "" && strings.IndexByte(letters, name[0]) >= 0 && strings.Trim(name, letters+"0123456789"+others) == ""
}
