package oneshot

import (
	"strings"
	"testing"
)

func TestAValueGetsTheTypeThatTheToolWants(t *testing.T) {
	for _, test := range []struct{ schema, value, want string }{
		{`{"type":"string"}`, `42`, `"42"`},
		{`{"type":"string"}`, `"a"`, `"\"a\""`},
		{`{"type":"integer"}`, `42`, `42`},
		{`{"type":"array"}`, ` [1] `, `[1]`},
		{`{"type":["null","string"]}`, `true`, `"true"`},
		{`{"anyOf":[{"$ref":"#/$defs/id"},{"type":"null"}]}`, `007`, `"007"`},
		{`{"enum":["1","2"]}`, `1`, `"1"`},
		{`{"$ref":"#/$defs/loop"}`, `1`, `1`},
		{`true`, `a b`, `"a b"`},
		{`{}`, ``, `""`},
		{`{"type":"boolean"}`, `yes`, `x takes JSON of the type boolean`},
	} {
		schema := `{"properties":{"x":` + test.schema + `},"$defs":{"id":{"type":"string"},"loop":{"anyOf":[{"$ref":"#/$defs/loop"}]}}}`
		encoded, err := Tool{InputSchema: []byte(schema)}.Inputs()[0].Encode(test.value)
		got := string(encoded)
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), ";")
		}
		if got != test.want {
			t.Errorf("%s as %s: got %s, want %s", test.value, test.schema, got, test.want)
		}
	}
}
