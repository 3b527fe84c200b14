package pins

import "testing"

func TestOnlyMeaningCounts(t *testing.T) {
	tool := func(text string) Definition { return Definition{Subject{Tool, "t"}, []byte(text)} }
	const first = `{"a":"é","max":18446744073709551617}`
	pinned := Set(nil).With(tool(first))
	for definition, accepted := range map[string]bool{
		`{ "max": 18446744073709551617, "a": "\u00e9" }`: true,
		`{"a":"é","max":18446744073709551618}`:           false,
		`{"a":"é","max":18446744073709551617,"b":null}`:  false,
		`{"a":"é","a":"x","max":18446744073709551617}`:   false,
	} {
		if pinned.Accepts(tool(definition)) != accepted {
			t.Errorf("%s: accepted should be %v", definition, accepted)
		}
	}
	if pinned.Accepts(Definition{Subject{Prompt, "t"}, []byte(first)}) {
		t.Error("a tool's pin vouches for a prompt")
	}
}
