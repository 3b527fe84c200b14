package cli

import (
	"fmt"
	"strings"
	"testing"

	"mcptray/app/transport/wire"
)

func TestAValueGetsTheTypeThatTheToolWants(t *testing.T) {
	for _, test := range []struct{ schema, value, want string }{
		{`{"type":"string"}`, `42`, `{"x":"42"}`},
		{`{"type":"string"}`, `"a"`, `{"x":"\"a\""}`},
		{`{"type":"integer"}`, `42`, `{"x":42}`},
		{`{"type":"array"}`, ` [1] `, `{"x":[1]}`},
		{`{"type":["null","string"]}`, `true`, `{"x":"true"}`},
		{`{"anyOf":[{"$ref":"#/$defs/id"},{"type":"null"}]}`, `007`, `{"x":"007"}`},
		{`{"enum":["1","2"]}`, `1`, `{"x":"1"}`},
		{`{"$ref":"#/$defs/loop"}`, `1`, `{"x":1}`},
		{`true`, `a b`, `{"x":"a b"}`},
		{`{}`, ``, `{"x":""}`},
		{`{"type":"boolean"}`, `yes`, `x takes JSON of the type boolean`},
	} {
		schema := `{"properties":{"x":` + test.schema + `},"$defs":{"id":{"type":"string"},"loop":{"anyOf":[{"$ref":"#/$defs/loop"}]}}}`
		var arguments wire.Object
		err := addPairs(&arguments, []string{"x=" + test.value}, []byte(schema))
		if got := fmt.Sprint(string(arguments.JSON()), err); !strings.Contains(got, test.want) {
			t.Errorf("%s as %s: got %s, want %s", test.value, test.schema, got, test.want)
		}
	}
}
