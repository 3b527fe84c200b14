package pattern

import (
	"cmp"
	"slices"
	"strings"
)

var (
	// A model that names a file that is not there, or gives a wrong argument, mends that by itself.
	callersMistake = lazyRegexp(`(?i)no such (file|key|table|column)|enoent|eexist|eisdir|enotdir|not ?found` +
		`|(does not|doesn't|already) exists?|(is a|not a) directory|cannot find the (file|path)` +
		`|outside (the )?allowed director|(invalid|missing|unknown|required) (argument|param|input)|validation error`)
	// These use the same words for a fault of the server's set-up.
	setUpFault = lazyRegexp(`(?i)\b(spawn|command|executable|binary|module|library|browser|docker|socket|host|dns` +
		`|getaddrinfo|enotfound|credentials?|token|api.key|certificate|config(uration)?|environment)\b`)
	// pathOrQuote is what the caller named. Its words say nothing of whose fault it is.
	pathOrQuote = lazyRegexp(`\S*[/\\]\S*|\w+\.\w+|\B'[^']*'\B|"[^"]*"`)
)

// isOrdinaryMistake reports whether a tool's error is about what it was asked, and not about the server.
func isOrdinaryMistake(message string) bool {
	return callersMistake().MatchString(message) && !setUpFault().MatchString(pathOrQuote().ReplaceAllString(message, ""))
}

// Observe counts trouble with a server as one of mcptray's own findings. It does not wait for the database.
func (c *Cache) Observe(event Event) {
	text := clean(event.Message, maxShortText)
	if event.Kind == ToolError && isOrdinaryMistake(text) {
		return
	}
	title, severity, category := "Tool error", Low, "quality"
	switch event.Kind {
	case CrashLoop:
		title, severity, category = "Server keeps crashing", High, "infra"
	case SignInFailed:
		title, severity, category = "Sign-in failed", Medium, "infra"
	case HealthFailed:
		title, severity, category = "Health check failed", Medium, "infra"
	}
	message, place := title, event.Server
	if text != "" {
		message += ": " + text
	}
	if event.Tool != "" {
		place += " " + clean(event.Tool, maxName)
	}
	uri := URI{eventFingerprint(event.Kind, withoutID(text, event.Server)), OwnNamespace}
	c.enqueue(event.Server, uri, event.At, occurrence{
		description: description{Message: message, Category: category, PatternID: string(event.Kind)},
		severity:    severity,
		toolError:   event.Kind == ToolError,
		breadcrumb: Breadcrumb{
			Type: "error", Category: string(event.Kind), Message: clean(place+": "+cmp.Or(text, title), maxShortText),
		},
	})
}

// withoutID takes a server's id out of a message of mcptray's own, so that the same trouble of two servers is
// one finding. Such a message suggests a command. In a server's own words the id may be an ordinary word, and stays.
func withoutID(text, server string) string {
	if !strings.Contains(text, "`mcptray ") {
		return text
	}
	isID := func(word string) bool { return strings.Trim(word, "`().,:;") == server }
	return strings.Join(slices.DeleteFunc(strings.Fields(text), isID), " ")
}
