package gateway

import (
	"bytes"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"mcptray/app/pool"
	"mcptray/app/store/activity"
	"mcptray/app/transport/wire"
)

const (
	maxErrorText = 300
	// wholeWordBelow is the length under which a value is taken out only where it stands alone.
	wholeWordBelow = 4
	// quotedFrom is how much of a value's start counts as a quote of it, since servers cut long values short.
	quotedFrom = 32
	redacted   = "…"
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

// record describes a finished call. An ending without a reply is a cancellation.
func (c *call) record(client string, e ending) activity.Call {
	record := activity.Call{
		Client: client, Server: c.server, Method: c.name, Name: c.subject,
		Start: c.start, Duration: time.Since(c.start), Outcome: activity.OK,
	}
	switch {
	case e.reply == nil:
		record.Outcome = activity.Cancelled
	case e.refused:
		record.Outcome, record.Error = activity.Refused, c.errorText(e.reply.Body.Get("message"), nil)
	case e.reply.Kind == wire.Failure:
		record.Outcome, record.Error = activity.Failed, c.errorText(e.reply.Body.Get("message"), e.from)
		record.Unanswered = e.from == nil
	case e.reply.Body.Is("isError"):
		record.Outcome, record.Error = activity.ToolError, c.errorText(firstText(e.reply.Body.Get("content")), e.from)
	}
	if e.reply != nil {
		record.Meta = bytes.Clone(fingerprinted(e.reply))
	}
	return record
}

// errorText returns the start of an error for the activity log, without the call's values or any secret.
func (c *call) errorText(quoted []byte, from *pool.Instance) string {
	text := string(wire.Unquote(quoted))
	if from != nil {
		text = from.Conn().Mask(text)
	}
	text = withoutArguments(text, c.arguments)
	return strings.ToValidUTF8(text[:min(len(text), maxErrorText)], "")
}

// withoutArguments takes every string and number of arguments out of the start of text, also in escaped form.
func withoutArguments(text string, arguments []byte) string {
	var byFirstByte [256][]string
	for _, value := range slices.Compact(slices.Sorted(slices.Values(leaves(arguments)))) {
		byFirstByte[value[0]] = append(byFirstByte[value[0]], value)
	}
	var out strings.Builder
	for at := 0; at < len(text) && out.Len() < maxErrorText; {
		longest := 0
		for _, value := range byFirstByte[text[at]] {
			longest = max(longest, quotedLength(text, at, value))
		}
		if longest == 0 {
			out.WriteByte(text[at])
			at++
		} else {
			out.WriteString(redacted)
			at += longest
		}
	}
	return out.String()
}

// quotedLength says how many bytes of text, from at on, are a quote of the value.
func quotedLength(text string, at int, value string) int {
	n := 0
	for n < len(value) && at+n < len(text) && text[at+n] == value[n] {
		n++
	}
	standsAlone := !inWord(text, at-1) && !inWord(text, at+n)
	if n >= quotedFrom || n == len(value) && (n >= wholeWordBelow || standsAlone) {
		return n
	}
	return 0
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
