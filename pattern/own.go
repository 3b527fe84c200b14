package pattern

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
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

// IsOrdinaryMistake reports whether the event is a tool's error about what it was asked, and not about the server.
func (e Event) IsOrdinaryMistake() bool {
	return e.Kind == ToolError && callersMistake().MatchString(e.Message) &&
		!setUpFault().MatchString(pathOrQuote().ReplaceAllString(e.Message, ""))
}

// Observe counts trouble with a server as one of mcptray's own findings. It does not wait for the database.
func (c *Cache) Observe(event Event) {
	if event.IsOrdinaryMistake() {
		return
	}
	text := clean(event.Message, maxShortText)
	title, severity, category := "Tool error", Low, "quality"
	switch event.Kind {
	case CrashLoop:
		title, severity, category = "Server keeps crashing", High, "infra"
		if event.Remote {
			title = "Remote server keeps failing"
		}
	case SignInFailed:
		title, severity, category = "Sign-in failed", Medium, "infra"
	case NoAnswer:
		title, severity, category = "Calls get no answer", Medium, "infra"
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
	c.enqueue(event.Server, event.URI(), event.At, occurrence{
		description: description{Message: message, Category: category, PatternID: string(event.Kind)},
		severity:    severity,
		toolError:   event.Kind == ToolError || event.Kind == NoAnswer,
		breadcrumb: Breadcrumb{
			Type: "error", Category: string(event.Kind), Message: clean(place+": "+cmp.Or(text, title), maxShortText),
		},
	})
}

// URI is the address of the finding that the event counts towards.
func (e Event) URI() URI {
	return URI{eventFingerprint(e.Kind, withoutID(clean(e.Message, maxShortText), e.Server)), OwnNamespace}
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

// Recovery says that the cause of some of a server's trouble is gone.
type Recovery struct {
	Server string
	// Kinds stands for all its findings of those kinds, and URIs names single ones.
	Kinds []EventKind
	URIs  []URI
	// At is when it worked. Trouble since then stays open.
	At time.Time
}

// Recovered resolves findings that mcptray has noticed of a server.
// One that other servers share stays open for as long as any of them has it.
func (c *Cache) Recovered(ctx context.Context, r Recovery) error {
	if err := errors.Join(c.flush(ctx), c.completeIndex(ctx)); err != nil {
		return err
	}
	return c.write(ctx, func(b *batch) (err error) {
		var troubles []*observation
		if len(r.Kinds) > 0 {
			troubles, err = b.openTroubles(r.Server, r.Kinds...)
		}
		for i := 0; err == nil && i < len(r.URIs); i++ {
			var o *observation
			o, err = b.observation(r.Server, r.URIs[i])
			troubles = append(troubles, o)
		}
		if err != nil {
			return err
		}
		for _, o := range troubles {
			if at := instantOf(r.At); o.Sighted.Count > 0 && o.Sighted.Last <= at {
				o.Sighted.Status, o.Sighted.StatusAt = Resolved, at
			}
		}
		return nil
	})
}

// openTroubles returns, for editing, what mcptray has noticed of a server and has not seen end. The latest is first.
func (b *batch) openTroubles(server string, kinds ...EventKind) (troubles []*observation, err error) {
	var texts []string
	for _, kind := range kinds {
		texts = append(texts, wordQuery(string(kind)))
	}
	// The kind is among the indexed words, which spares reading all of the server's findings.
	uris, err := column[string](b.ctx, b, `
		SELECT uri FROM words CROSS JOIN observation o ON o.id = words.rowid JOIN finding f ON f.id = o.finding
		WHERE words MATCH ? AND o.server = (SELECT id FROM server WHERE name = ?) AND uri GLOB ?
		ORDER BY o.last_seen DESC`, strings.Join(texts, " OR "), server, "*="+OwnNamespace)
	if err != nil {
		return nil, err
	}
	for _, text := range uris {
		uri, err := ParseURI(text)
		if err != nil {
			return nil, err
		}
		o, err := b.observation(server, uri)
		if err != nil {
			return nil, err
		}
		if slices.Contains(kinds, EventKind(o.PatternID)) && o.Sighted.Count > 0 && o.Sighted.Status != Resolved {
			troubles = append(troubles, o)
		}
	}
	return troubles, nil
}

// joinCauses makes the calls that a server left unanswered part of the crash loop or failed sign-in that it has.
func (b *batch) joinCauses(server string) error {
	causes, err := b.openTroubles(server, CrashLoop, SignInFailed)
	if err != nil || len(causes) == 0 {
		return err
	}
	effects, err := b.openTroubles(server, NoAnswer)
	for _, effect := range effects {
		causes[0].Sightings = latestBreadcrumbs(append(causes[0].Sightings, effect.Sightings...), maxSightingCrumbs)
		*effect = observation{}
	}
	return err
}
