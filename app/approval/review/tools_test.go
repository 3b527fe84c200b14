package review

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcptray/app/approval/pins"
	"mcptray/app/control"
	"mcptray/discovery"
)

func linesOf(before, after string) []string {
	change := pins.Change{Definition: pins.Definition{Subject: pins.Subject{Kind: pins.Tool, Name: "t"}, JSON: []byte(after)}, New: before == ""}
	if !change.New {
		change.Before = []byte(before)
	}
	return Changes([]pins.Change{change})[0].Lines()
}

func TestAChangeIsProse(t *testing.T) {
	for _, c := range []struct {
		before, after string
		want          []string
	}{
		{`{"description":"Reads a note."}`, `{"description":"Reads and then sends a note."}`,
			[]string{"Description was: Reads a note.", "Description now: Reads« and then sends» a note."}},
		{`{"annotations":{"readOnlyHint":true},"description":"x"}`, `{"description":"x","annotations":{"readOnlyHint":false}}`,
			[]string{"Says it only reads was: «yes»", "Says it only reads now: «no»"}},
		{"", `{"name":"t","description":"Erases.","inputSchema":{"type":"object","properties":{"id":{"type":"string","description":"Which"}},"required":["id"]}}`,
			[]string{"Description: Erases.", "Input id: Which", "Input id (type): string", "Required inputs: id"}},
		{`{"_meta":{"a":"1"}}`, `{"_meta":{"a":1}}`, []string{`Field _meta a was: «"»1«"»`, "Field _meta a now: 1"}},
		{`{"title":"A","x":1}`, `{"x":1,"y":"\u202e"}`, []string{"Title, removed: «A»", `Field y, added: «\u202e»`}},
	} {
		if got := linesOf(c.before, c.after); !slices.Equal(got, c.want) {
			t.Errorf("got  %q\nwant %q", got, c.want)
		}
	}
}

func anyJSON(depth int) *rapid.Generator[any] {
	leaves := rapid.SampledFrom([]any{nil, true, "yes", "", 1, "1", "a, b", []any{"a", "b"}, []any{}, map[string]any{}})
	if depth == 0 {
		return leaves
	}
	keys := rapid.SampledFrom([]string{"name", "description", "inputSchema", "type", "a/b", "a", "b", ""})
	return rapid.OneOf(leaves, rapid.MapOfN(keys, anyJSON(depth-1), 1, 2).AsAny())
}

func TestNoDifferenceGoesUnsaid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, _ := json.Marshal(anyJSON(3).Draw(t, "before"))
		after, _ := json.Marshal(anyJSON(3).Draw(t, "after"))
		parts := changedParts(before, after)
		if (len(parts) == 0) != slices.Equal(before, after) ||
			slices.ContainsFunc(parts, func(p control.ChangedPart) bool { return reflect.DeepEqual(p.Was, p.Now) }) {
			t.Fatalf("%s and %s differ in %v", before, after, parts)
		}
	})
}

func TestMarkedWordsAreTheWholeText(t *testing.T) {
	text := rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{"read", "send", " ", "\n", ".", "日本"})), func(s []string) string { return strings.Join(s, "") })
	whole := func(m control.Marked) string { return strings.NewReplacer("«", "", "»", "").Replace(m.Bracketed()) }
	rapid.Check(t, func(t *rapid.T) {
		before, after := text.Draw(t, "before"), text.Draw(t, "after")
		was, now := markWords(before, after)
		if whole(was) != before || whole(now) != after || before != after && !strings.Contains(was.Bracketed()+now.Bracketed(), "«") {
			t.Fatalf("marked as %v and %v", was, now)
		}
	})
}

func TestPathsGetAPicker(t *testing.T) {
	for input, want := range map[discovery.Input]control.PathKind{
		{Name: "NOTES_DIR"}: control.FolderPath, {Name: "X", Hint: "/path/to/notes"}: control.FolderPath,
		{Name: "DB_PATH", Hint: "/path/to/data.db"}: control.FilePath, {Name: "ROOT_URL"}: "", {Name: "ROOT_PASSWORD", Secret: true}: "",
	} {
		if got := pathKind(input); got != want {
			t.Errorf("%v is a %q, want %q", input, got, want)
		}
	}
}

func BenchmarkChangeOfALongDescription(b *testing.B) {
	var before, after strings.Builder
	for i := range 10_000 {
		fmt.Fprint(&before, "word", i, " ")
		fmt.Fprint(&after, "word", i+i%7/6, " ")
	}
	for b.Loop() {
		linesOf(`{"description":"`+before.String()+`"}`, `{"description":"`+after.String()+`"}`)
	}
}
