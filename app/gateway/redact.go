package gateway

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"mcptray/app/transport/wire"
)

const (
	maxErrorText = 300
	// wholeWordBelow is the length under which a value is taken out only where it stands alone.
	wholeWordBelow = 4
	redacted       = "…"
)

// firstText returns the first text in a tool's content, as JSON.
func firstText(content []byte) []byte {
	blocks, _ := wire.ParseArray(content) // other content has no text
	for _, block := range blocks {
		if text := wire.Fields(block).Get("text"); text != nil {
			return text
		}
	}
	return nil
}

// errorText returns the start of an error for the activity log, without the call's values or any secret.
func (c *call) errorText(quoted []byte, from *instance) string {
	if c.arguments == nil {
		return ""
	}
	whole := wire.Unquote(quoted)
	text := string(whole[:min(len(whole), 2*maxKeptArguments)])
	if from != nil {
		text = from.conn.Mask(text)
	}
	text = redact(text, c.arguments)
	return strings.ToValidUTF8(text[:min(len(text), maxErrorText)], "")
}

// redact takes every string and number of arguments out of the start of text, also in escaped form.
func redact(text string, arguments []byte) string {
	values := leaves(arguments)
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var out strings.Builder
	for at := 0; at < len(text) && out.Len() < maxErrorText; {
		i := slices.IndexFunc(values, func(value string) bool {
			return strings.HasPrefix(text[at:], value) &&
				(len(value) >= wholeWordBelow || !inWord(text, at-1) && !inWord(text, at+len(value)))
		})
		if i < 0 {
			out.WriteByte(text[at])
			at++
		} else {
			out.WriteString(redacted)
			at += len(values[i])
		}
	}
	return out.String()
}

func inWord(text string, at int) bool {
	return 0 <= at && at < len(text) && (unicode.IsLetter(rune(text[at])) || unicode.IsDigit(rune(text[at])))
}

func leaves(arguments []byte) (values []string) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(arguments), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return values
		}
		container, read := dec.StackIndex(dec.StackDepth())
		isName := container == '{' && read%2 == 1
		if kind := token.Kind(); isName || kind != '"' && kind != '0' || token.String() == "" {
			continue
		}
		quoted := wire.Quote(token.String())
		values = append(values, token.String(), string(quoted[1:len(quoted)-1]))
	}
}
