package variable

import (
	"strings"
	"testing"
)

func TestEachSyntaxIsTakenApart(t *testing.T) {
	for text, want := range map[string]Variable{
		"$key":             {Syntax: Bare, Body: "key", Name: "key"},
		"$env:KEY":         {Syntax: Bare, Body: "env:KEY", Scope: "env", Name: "KEY"},
		"${A:-b:c}":        {Syntax: Braced, Body: "A:-b:c", Name: "A", Default: "b:c", HasDefault: true},
		"%APPDATA%":        {Syntax: Percent, Body: "APPDATA", Name: "APPDATA"},
		"${env:A:-}":       {Syntax: EnvColon, Body: "env:A:-", Scope: "env", Name: "A", HasDefault: true},
		"{file:~/k}":       {Syntax: Unsigned, Body: "file:~/k", Scope: "file", Name: "~/k"},
		"${file:/k}":       {Syntax: FileColon, Body: "file:/k", Scope: "file", Name: "/k"},
		"$(op read a:-b)":  {Syntax: Command, Body: "op read a:-b", Name: "op read a:-b"},
		"${input:pin}":     {Syntax: Scoped, Body: "input:pin", Scope: "input", Name: "pin"},
		"${keyring:-k}":    {Syntax: Scoped, Body: "keyring:-k", Scope: "keyring", Name: "-k"},
		"${{ secrets.K }}": {Syntax: Template, Body: "secrets.K", Name: "secrets.K"},
	} {
		want.Text, want.End = text, len(text)
		if got, ok := Whole(text); got != want || !ok {
			t.Errorf("%s gives %+v", text, got)
		}
	}
	for _, text := range []string{"", "$", "$5", "${}", "${A", "%20%", "{name}", "a$B", "$A$B"} {
		if got, ok := Whole(text); ok {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func TestAnUnwantedVariableMayHoldOthers(t *testing.T) {
	const text = "$(cat ${A}) ${B}"
	found := Find(text, func(v Variable) bool { return v.Syntax == Braced })
	if got := Replace(text, found, func(v Variable) string { return strings.ToLower(v.Name) }); got != "$(cat a) b" {
		t.Error(got)
	}
}

func FuzzFind(f *testing.F) {
	f.Add("${env:A:-${B}} $(a) %ABC% ${{a.b}} {env:C} $d")
	f.Fuzz(func(t *testing.T, text string) {
		for _, wanted := range []func(Variable) bool{Any, func(v Variable) bool { return v.Syntax == Braced }} {
			if got := Replace(text, Find(text, wanted), func(v Variable) string { return v.Text }); got != text {
				t.Fatalf("got %q", got)
			}
		}
	})
}
