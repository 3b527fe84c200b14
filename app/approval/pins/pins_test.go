package pins

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"mcptray/app/gateway"
)

func catalogue(definitions map[string]string) (c gateway.Catalogue) {
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		c.Tools = append(c.Tools, gateway.Item{Key: name, JSON: json.RawMessage(definitions[name])})
	}
	return c
}

func TestOnlyMeaningCounts(t *testing.T) {
	pinned := Accept(catalogue(map[string]string{"t": `{"a":"é","max":18446744073709551617}`}))
	for definition, held := range map[string]bool{
		`{ "max": 18446744073709551617, "a": "\u00e9" }`: false,
		`{"a":"é","max":18446744073709551618}`:           true,
		`{"a":"é","max":18446744073709551617,"b":null}`:  true,
		`{"a":"é","a":"x","max":18446744073709551617}`:   true,
	} {
		if got := Compare(pinned, catalogue(map[string]string{"t": definition})); (len(got.Held) > 0) != held {
			t.Errorf("%s: held = %v", definition, got.Held)
		}
	}
}

func TestOnlyAcceptedDefinitionsAreEverServed(t *testing.T) {
	lists := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c"}),
		rapid.Map(rapid.IntRange(0, 2), func(n int) string { return fmt.Sprintf(`{"v":%d}`, n) }))
	rapid.Check(t, func(t *rapid.T) {
		accepted := lists.Draw(t, "first")
		listing := Accept(catalogue(accepted))
		for range 8 {
			live := lists.Draw(t, "live")
			listing = Compare(listing, catalogue(live))
			for name, definition := range live {
				if held := slices.Contains(listing.Held, name); held != (accepted[name] != definition) {
					t.Fatalf("%s is %s, accepted as %s, held %v", name, definition, accepted[name], held)
				}
			}
			if rapid.Bool().Draw(t, "approve") {
				listing = AcceptHeld(listing)
				maps.Copy(accepted, live)
			}
		}
	})
}
