package wire

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// checkOutline holds that an outline is valid exactly when the text is, and that its places lead back.
func checkOutline(t interface{ Fatalf(string, ...any) }, text []byte) {
	short, cuts := outline(text, 1)
	if json.Valid(short) != json.Valid(text) {
		t.Fatalf("%q and its outline %q differ in validity", text, short)
	}
	for at, b := range short {
		if text[uncut(cuts, at)] != b {
			t.Fatalf("place %d of %q does not lead back to %q", at, short, text)
		}
	}
	quoted := append(append([]byte(`"`), text...), '"')
	if valid := json.Valid(quoted); valid != (stringLength(quoted[1:]) == len(text)) {
		t.Fatalf("%s has length %d, but its validity is %t", quoted, stringLength(quoted[1:]), valid)
	}
}

func FuzzOutline(f *testing.F) {
	f.Add([]byte(`{"a long name":["a longer text \\\" with \u00e9scapes",1]}`))
	f.Fuzz(func(t *testing.T, text []byte) { checkOutline(t, text) })
}

func TestAnOutlineChangesNoVerdict(t *testing.T) {
	piece := rapid.SampledFrom([]string{`"`, `","`, `\`, `\\`, `\"`, `\n`, `\u`, `\u00e9`, `\x`, "0", "g", "\t", "\xff", "é", "some plain text"})
	rapid.Check(t, func(t *rapid.T) {
		inside := strings.Join(rapid.SliceOfN(piece, 0, 8).Draw(t, "pieces"), "")
		checkOutline(t, []byte(inside))
		checkOutline(t, []byte(`["`+strings.Repeat("x", rapid.IntRange(0, 40).Draw(t, "lead"))+inside+`"]`))
	})
}

func TestAFaultInALongStringIsFound(t *testing.T) {
	long := strings.Repeat("x", largePiece)
	for _, inside := range []string{long + "\n" + long, long + `\q`, long + `\u12`, long + `\`} {
		if m := Parse([]byte(`{"jsonrpc":"2.0","id":1,"result":{"text":"` + inside + `"}}`)); m.Fault == nil {
			t.Errorf("a string that ends in %q was taken", bytes.TrimLeft([]byte(inside), "x")[:1])
		}
	}
}
