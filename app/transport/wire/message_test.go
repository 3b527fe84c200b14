package wire

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

var samples = map[string]Kind{ // Unknown stands for a fault
	`{"jsonrpc":"2.0","id":1,"method":"a","params":{"name":"x","arguments":{"a":1,"a":2}}}`: Request,
	"{\"jsonrpc\":\"2.0\",\r\n\"\\u0069d\":\"\",\"method\":\"a\",\"params\":null}":          Request,
	`{"jsonrpc":"2.0","method":"a","other":[1]}`:                                            Notification,
	`{"result":{"text":"\ud83d"},"jsonrpc":"2.0","id":-1.5}`:                                Result,
	`{"jsonrpc":"2.0","id":1,"result":null}`:                                                Result,
	`{"jsonrpc":"2.0","id":1,"error":null,"result":{}}`:                                     Result,
	`{"jsonrpc":"2.0","id":1,"result":null,"error":{"code":1}}`:                             Failure,
	`{"jsonrpc":"2.0","id":null,"error":{"code":1}}`:                                        Failure,
	`[{"jsonrpc":"2.0","method":"a"}]`:                                                      Batch,

	``: Unknown, `[]`: Unknown, `7`: Unknown, `{"level":30,"id":1}`: Unknown,
	`{"jsonrpc":"2.0","method":"a"} x`:                              Unknown,
	`{"jsonrpc":"1.0","method":"a"}`:                                Unknown,
	`{"jsonrpc":"2.0","id":null,"method":"a"}`:                      Unknown,
	`{"jsonrpc":"2.0","id":1,"id":2,"method":"a"}`:                  Unknown,
	`{"jsonrpc":"2.0","method":"a","Method":"b"}`:                   Unknown,
	`{"jsonrpc":"2.0","method":"a","params":{},"params":{}}`:        Unknown,
	`{"jsonrpc":"2.0","method":"a","params":{"uri":"a","URI":"b"}}`: Unknown,
	`{"jsonrpc":"2.0","method":"a","result":{}}`:                    Unknown,
	`{"jsonrpc":"2.0","id":1,"result":{},"error":{}}`:               Unknown,
	"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"text\":\"a\nb\"}}": Unknown,
}

func TestMessagesAreToldApart(t *testing.T) {
	for text, want := range samples {
		if m := Parse([]byte(text)); (m.Fault != nil) != (want == Unknown) || m.Fault == nil && m.Kind != want {
			t.Errorf("%s is of kind %d with fault %v, want kind %d", text, m.Kind, m.Fault, want)
		}
	}
}

// checkAgainstStdlib holds the scanner to what a reader that is careless about case would see.
func checkAgainstStdlib(t interface{ Fatalf(string, ...any) }, text []byte) {
	m := Parse(bytes.Clone(text))
	if m.Fault != nil || m.Kind == Batch {
		m.FindTrailingID()
		m.Each(func(*Message) {})
		return
	}
	out := m.JSON()
	if !json.Valid(text) || !json.Valid(out) || bytes.ContainsAny(out, "\r\n") {
		t.Fatalf("%q was taken, and written as %q", text, out)
	}
	var seen struct {
		Method string
		Params struct{ Name, URI json.RawMessage }
	}
	_ = json.Unmarshal(out, &seen) // a mistyped member stays empty
	if !m.IsReply() && (seen.Method != m.Method && utf8.ValidString(m.Method) ||
		!bytes.Equal(seen.Params.Name, m.Body.Get("name")) || !bytes.Equal(seen.Params.URI, m.Body.Get("uri"))) {
		t.Fatalf("%q is read as %+v by others", out, seen)
	}
	if again := Parse(bytes.Clone(out)); again.Fault != nil || !bytes.Equal(again.JSON(), out) {
		t.Fatalf("%q does not come through a second time: %v", out, again.Fault)
	}
}

func FuzzParse(f *testing.F) {
	for text := range samples {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) { checkAgainstStdlib(t, text) })
}

func jsonValue(depth int) *rapid.Generator[string] {
	leaf := rapid.OneOf(
		rapid.Map(rapid.String(), func(s string) string { return string(Marshal(s)) }),
		rapid.SampledFrom([]string{"null", "true", "1.50", "18446744073709551617", "-1e-7", `"\udead"`, `"` + strings.Repeat("x", largePiece) + `"`}),
	)
	if depth == 0 {
		return leaf
	}
	return rapid.OneOf(leaf, rapid.Map(rapid.SliceOfN(jsonValue(depth-1), 0, 3), func(values []string) string {
		return `{"name" : [` + strings.Join(values, " ,\t") + `]}`
	}))
}

func TestValuesSurviveARewriteByteForByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		arguments, extra, name := jsonValue(3).Draw(t, "arguments"), jsonValue(2).Draw(t, "extra"), rapid.String().Draw(t, "name")
		text := `{ "params":{"name":"old", "arguments": ` + arguments + `},"method":"m","x":` + extra + `,"jsonrpc":"2.0","id":"a"}`
		checkAgainstStdlib(t, []byte(text))
		m := Parse([]byte(text))
		m.ID = Number(7)
		m.Body.Set("name", Quote(name))
		want := `{"jsonrpc":"2.0","id":7,"method":"m","params":{"name":` + string(Quote(name)) + `,"arguments":` + arguments + `},"x":` + extra + `}`
		if got := string(m.JSON()); got != want || m.Body.Text("name") != name {
			t.Fatalf("got %.300s, want %.300s", got, want)
		}
	})
}

func TestHeaderValuesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.String(), rapid.Just("=?base64?YQ==?=")).Draw(t, "value")
		line := EncodeHeader(value)
		if !HeaderMatches([]string{line}, value) || HeaderMatches([]string{line}, value+"x") || strings.ContainsFunc(line, notPrintable) {
			t.Fatalf("%q is sent as %q", value, line)
		}
	})
}

func TestMirrorsFollowTheRules(t *testing.T) {
	mirrors, err := Mirrors([]byte(`{"properties":{"a":{"properties":{"n":{"type":"integer","x-mcp-header":"N"}}},"x-mcp-header":{}}}`))
	if err != nil || !reflect.DeepEqual(mirrors, []Mirror{{"Mcp-Param-N", []string{"a", "n"}}}) {
		t.Fatalf("got %v, %v", mirrors, err)
	}
	if value, ok := mirrors[0].Value([]byte(`{"a":{"n":42.0}}`)); value != "42" || !ok {
		t.Errorf("got %q", value)
	}
	if _, ok := mirrors[0].Value([]byte(`{"a":{"n":null}}`)); ok {
		t.Error("null is mirrored")
	}
	for _, property := range []string{
		`{"type":"number","x-mcp-header":"N"}`,
		`{"type":"string","x-mcp-header":"A B"}`,
		`{"items":{"type":"string","x-mcp-header":"N"}}`,
		`{"oneOf":[{"properties":{"b":{"type":"string","x-mcp-header":"N"}}}]}`,
		`{"type":"string","x-mcp-header":"N"},"b":{"type":"string","x-mcp-header":"n"}`,
	} {
		if _, err := Mirrors([]byte(`{"properties":{"a":` + property + `}}`)); err == nil {
			t.Errorf("%s was taken", property)
		}
	}
}

func BenchmarkRewrite(b *testing.B) {
	for name, text := range map[string]string{"small": "a search query", "1MiB": strings.Repeat("if o.State != \"paid\" {\n\treturn errShort\n}\n", 25000)} {
		b.Run(name, func(b *testing.B) {
			line := []byte(`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":` + string(Quote(text)) + `}]}}`)
			b.SetBytes(int64(len(line)))
			b.ReportAllocs()
			var m Message
			for b.Loop() {
				m.Parse(line)
				m.Frame().Free()
			}
		})
	}
}
