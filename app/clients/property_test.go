package clients

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcptray/discovery"
)

// drawText joins the kinds of piece that the search for secrets, and the reader of descriptors, take an interest in.
func drawText(t *rapid.T) string {
	pieces := []string{
		"k3Jd8sLq0Zx7", "word", "-p", "--token", "--header", "Bearer ", "X-Odd: ", "KEY=", "=", " ", "/", ":", "@", "?a=", "&",
		"%2F", "%", "+", "pg://me:", "https://a.test/", "$A", "${A}", "${env:A}", "${keyring:A}", "<key>", "your-key", "é", `"`,
	}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 5).Draw(t, "text"), "")
}

func TestAServerIsStartedWithExactlyWhatItsClientHad(t *testing.T) {
	m, literalClient := newMachine(t, "linux"), &client{variables: noVariables}
	rapid.Check(t, func(t *rapid.T) {
		args, value := []string{drawText(t), drawText(t), drawText(t)}, drawText(t)
		name := rapid.SampledFrom([]string{"API_KEY", "ODD", "BASE_URL"}).Draw(t, "name")
		written := fields{"command": "run", "args": []any{args[0], args[1], args[2]}, "env": map[string]any{name: value}}
		c, err := m.locator.readCandidate(literalClient, entry{Origin: Origin{Key: "a"}, fields: written}, nil)
		if err != nil {
			t.Fatal(err)
		}
		described := discovery.Parse("a.md", discovery.Render(discovery.Profile{Name: "a"}, c.Launch)).Servers[0]
		started, err := described.Proposals[0].Expand(func(wanted discovery.Reference) (string, bool) {
			i := slices.IndexFunc(c.Launch.Inputs, func(input discovery.Input) bool { return input.Name == wanted.Name })
			if i < 0 || wanted.Kind != discovery.KeyringReference {
				return "", false
			}
			return c.Launch.Inputs[i].Value, true
		})
		if err != nil || !slices.Equal(started.Args, args) || started.Env[name] != value {
			t.Fatalf("%q and %q became %q and %q by way of %+v: %v", args, value, started.Args, started.Env, c.Launch, err)
		}
	})
}

func FuzzReadingAnEntry(f *testing.F) {
	f.Add(`{"command": "npx", "args": ["-p", "a${B:-c}", "pg://u:p/q@h"], "env": {"K": "$X"}, "tools": ["a(b)"]}`, "URL")
	f.Add(`{"url": "https://u:p@h/k3Jd8sLq0Zx7?a=b", "headers": {"A": "Bearer {env:X}"}, "oauth": {"clientSecret": "s"}}`, "URL")
	m := New(Options{})
	f.Fuzz(func(t *testing.T, text, marked string) {
		var written fields
		if json.Unmarshal([]byte(text), &written) != nil {
			return
		}
		for _, c := range []*client{{}, {variables: shellVariables}, {variables: vsCodeVariables}} {
			e := entry{Origin: Origin{Key: "a"}, fields: written}
			read, err := m.locator.readCandidate(c, e, map[string]bool{marked: true})
			if _, fits := read.usesOf(Approved{Launch: read.Launch}); err == nil && !fits {
				t.Fatalf("%+v is not recognised once it is approved", read.Launch)
			}
		}
	})
}

func BenchmarkMigration(b *testing.B) {
	for _, servers := range []int{10, 100} {
		b.Run(fmt.Sprint(servers, " servers"), func(b *testing.B) {
			m := newMachine(b, "linux")
			entries := fields{}
			for n := range servers {
				entries[fmt.Sprint("s", n)] = fields{"command": "run", "args": []int{n}, "env": fields{"KEY": "k3Jd8sLq"}}
			}
			// Claude Code also keeps its history in the file.
			text, _ := json.MarshalIndent(fields{"history": slices.Repeat([]fields{{"display": "a line"}}, 400*servers), "mcpServers": entries}, "", "  ")
			m.write("claude-code", string(text))
			for b.Loop() {
				m.migrate()
				m.restoreAll()
			}
			b.ReportMetric(float64(len(text))/1024, "KiB")
		})
	}
}
