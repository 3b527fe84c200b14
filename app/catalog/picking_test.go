package catalog

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAClientIsListedExactlyTheToolsThatItMayUse(t *testing.T) {
	c := openCatalog(t)
	rapid.Check(t, func(t *rapid.T) {
		definitions, policy, allowed := map[string]string{}, Policy{ID: "s", FollowChanges: true}, []string{}
		var want []string
		for i := range rapid.IntRange(0, 6).Draw(t, "tools") {
			name, readOnly := fmt.Sprint("t", i), rapid.Bool().Draw(t, "read-only")
			definitions[name] = fmt.Sprintf(`{"name":%q,"annotations":{"readOnlyHint":%v}}`, name, readOnly)
			off, picked := rapid.Bool().Draw(t, "off"), rapid.Bool().Draw(t, "picked")
			if off {
				policy.ToolsOff = append(policy.ToolsOff, name)
			}
			if picked {
				allowed = append(allowed, name+"*")
			}
			if readOnly && picked && !off {
				want = append(want, definitions[name])
			}
		}
		c.Serve(policy)
		c.Listed(running(), Report{Lists: listsOfTools(definitions), Typical: true})
		c.SetProfiles(map[string]Profile{"c": {ReadOnly: true, Tools: map[string][]string{"s": allowed}}})
		got := bytes.Join(viewOf(c, Audience{Client: "c", Server: "s"}).List(Tools), []byte(","))
		if string(got) != strings.Join(want, ",") {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
