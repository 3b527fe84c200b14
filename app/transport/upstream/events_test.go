package upstream

import (
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcptray/app/transport/wire"
)

func TestEventsAreReadWithAnyLineEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ends := []string{"\r", "\r\n", "\n"}
		first := rapid.IntRange(0, 2).Draw(t, "first end")
		text := ": hello" + ends[first]
		for _, line := range []string{"id: 7", `data: {"jsonrpc":"2.0",`, `data: "method":"a"}`, "", `data: {"jsonrpc":"2.0","method":"b"}`, ""} {
			end := rapid.SampledFrom(ends[min(first, 1):]).Draw(t, "end")
			if line == "" && end == "\n" && strings.HasSuffix(text, "\r") {
				end = "\r" // or the two would be one line end
			}
			text += line + end
		}
		var pieces []io.Reader
		for piece := range slices.Chunk([]byte(text), rapid.IntRange(1, len(text)).Draw(t, "size of a read")) {
			pieces = append(pieces, strings.NewReader(string(piece)))
		}
		var stream eventStream
		var methods string
		stream.read(io.MultiReader(pieces...), func(m *wire.Message) { methods += m.Method })
		if methods != "ab" || stream.lastID != "7" {
			t.Fatalf("%q gave methods %q and id %q", text, methods, stream.lastID)
		}
	})
}

func BenchmarkLargeEvent(b *testing.B) {
	text := "event: message\r\n" + `data: {"jsonrpc":"2.0","id":1,"result":{"text":"` + strings.Repeat("x", 1<<20) + "\"}}\r\n\r\n"
	for b.Loop() {
		new(eventStream).read(strings.NewReader(text), func(*wire.Message) {})
	}
}
