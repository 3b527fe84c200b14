package setup

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"pgregory.net/rapid"

	"mcptray/app/approval"
	"mcptray/app/approval/review"
	"mcptray/app/launch/sandbox"
	"mcptray/discovery"
)

func TestTheHomeIsTakenOutWhereverItIsAPath(t *testing.T) {
	home := NewHome("/home/ada")
	for text, want := range map[string]string{
		"/home/ada":                      "${userHome}",
		"--root=/home/ada/a b":           "--root=${userHome}/a b",
		"/home/ada:/home/ada/bin:/bin":   "${userHome}:${userHome}/bin:/bin",
		"sqlite:////home/ada/db":         "sqlite:///${userHome}/db",
		"-v/home/ada:/data":              "-v${userHome}:/data",
		"cd '/home/ada' && ls /home/ada": "cd '${userHome}' && ls ${userHome}",
		"It reads /home/ada.":            "It reads ${userHome}.",
		"/home/adam /home/ada.old":       "/home/adam /home/ada.old",
		"/mnt/home/ada ./home/ada":       "/mnt/home/ada ./home/ada",
	} {
		if got := home.takeOut(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	if got := NewHome("/").takeOut("/usr/bin"); got != "/usr/bin" {
		t.Errorf("with the root as home: %q", got)
	}
}

func approved(launch discovery.Launch, values map[string]string) approval.Server {
	a := &approval.Approval{Launch: discovery.Normalize(launch), Values: values, Sandbox: sandbox.Policy{Confined: launch.Command != ""}}
	return approval.Server{ID: "one", Record: approval.Record{Approval: a}}
}

func encoded(t interface{ Fatal(...any) }, s approval.Server, home Home) string {
	file := New()
	file.Add(s, home)
	text, err := file.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestNoSecretIsExported(t *testing.T) {
	const secret = "k3Jd8sLq0Zx7Vb2mT9"
	for name, s := range map[string]approval.Server{
		"in the file":  approved(discovery.Launch{Command: "x", Env: map[string]string{"API_KEY": secret}}, nil),
		"kept plain":   approved(discovery.Launch{Command: "x", Env: map[string]string{"API_KEY": secret}, Literal: []string{"API_KEY"}}, nil),
		"after -p":     approved(discovery.Launch{Command: "mysql-mcp", Args: []string{"-p", secret}}, nil),
		"in a URL":     approved(discovery.Launch{URL: "https://example.com/s/" + secret + "/mcp"}, nil),
		"in a header":  approved(discovery.Launch{URL: "https://example.com", Headers: map[string]string{"X-Odd": secret}}, nil),
		"in a value":   approved(discovery.Launch{Command: "x", Args: []string{"${input:DB}"}}, map[string]string{"DB": "postgres://me:" + secret + "@db/x"}),
		"as a value":   approved(discovery.Launch{Command: "x", Args: []string{"${input:WHO}"}}, map[string]string{"WHO": secret}),
		"as a default": approved(discovery.Launch{Command: "x", Env: map[string]string{"API_KEY": "${env:API_KEY:-" + secret + "}"}}, nil),
	} {
		s.Approval.Profile.Description = "Run it with token=" + secret
		text := encoded(t, s, NewHome("/home/ada"))
		if strings.Contains(text, secret) {
			t.Errorf("a secret %s is in:\n%s", name, text)
		}
		file, err := Decode([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if w, err := file.Wanted("one", NewHome("/home/bo"), approval.Machine{}); err != nil || len(w.Launch.Inputs) != 1 || len(w.Values) > 0 {
			t.Errorf("a secret %s is not asked for (%v):\n%s", name, err, text)
		}
	}
}

func TestPlainSettingsAreNotTakenForSecrets(t *testing.T) {
	launch := discovery.Normalize(discovery.Launch{
		Command: "npx", Args: []string{"-y", "server@1.2.3", "-p", "8080", "--mode", "read-only"}, URL: "http://localhost:8080/v1?tags=search,read",
		Env: map[string]string{"FLAVOUR": "hello-world", "DATA": "/srv/k3Jd8sLq0Zx7Vb2mT9/data"},
	})
	if got := NewHome("/home/ada").Portable(launch); got.Fingerprint() != launch.Fingerprint() {
		t.Errorf("it became %+v", got)
	}
}

func TestALaunchMeansTheSameInAnotherHome(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the homes are written as on Unix")
	}
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.SampledFrom([]string{
			"HOME", "HOME/notes", "--root=HOME/a b", "${userHome}/x", "${env:NOTES:-HOME/notes}", "-v", "8080", "été", "a\"b\\c", "${input:WHERE}",
		})
		args := rapid.SliceOfN(word, 1, 5).Draw(t, "args")
		at := func(home string) approval.Server {
			launch := discovery.Launch{Command: home + "/bin/server", Health: &discovery.HealthCheck{Endpoint: "/health", Interval: time.Minute}}
			for _, arg := range args {
				launch.Args = append(launch.Args, strings.ReplaceAll(arg, "HOME", home))
			}
			return approved(launch, map[string]string{"WHERE": home + "/shop"})
		}
		run := func(launch discovery.Launch, home, where string) string {
			filled, err := launch.Expand(func(r discovery.Reference) (string, bool) {
				value := map[discovery.ReferenceKind]string{discovery.UserHomeReference: home, discovery.InputReference: where}[r.Kind]
				return value, value != ""
			})
			if err != nil {
				t.Fatal(err)
			}
			return filled.Fingerprint()
		}
		text := encoded(t, at("/home/ada"), NewHome("/home/ada"))
		file, err := Decode([]byte(text))
		if err != nil || strings.Contains(text, "/home/ada") {
			t.Fatal(err, text)
		}
		w, err := file.Wanted("one", NewHome("/srv/bo"), approval.Machine{})
		if err != nil || run(w.Launch, "/srv/bo", w.Values["WHERE"]) != run(at("/srv/bo").Approval.Launch, "/srv/bo", "/srv/bo/shop") {
			t.Fatal(err, w.Launch, text)
		}
		if again := encoded(t, approved(w.Launch, w.Values), NewHome("/srv/bo")); again != text {
			t.Fatalf("it exports as\n%s\nand was\n%s", again, text)
		}
	})
}

const sample = `{
  "mcptray_setup": 1,
  "servers": {
    "one": {"launch": {"command": "one", "args": ["é"]}, "ask": ["writes"], "access": {"sandbox": "on", "network": "off"}},
    "two": {"launch": {"url": "https://example.com/mcp"}, "projects": ["~/shop"]}
  },
  "profiles": {"cursor": {"servers": [], "read_only": true}}
}`

func TestAFileIsReadHoweverItWasSaved(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(sample)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, text := range []string{
		sample, "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"), string(wide),
		"// mine\n" + strings.Replace(sample, `"writes"`, `"writes", /* ] */`, 1) + " // the end",
	} {
		file, err := Decode([]byte(text))
		if err != nil || file.Servers["one"].Launch.Args[0] != "é" || file.Profiles["cursor"].Servers == nil {
			t.Errorf("%q: %+v, %v", text, file, err)
		}
	}
}

func TestAFaultIsNamedAndCostsOnlyItsServer(t *testing.T) {
	home := NewHome(t.TempDir())
	for _, c := range []struct{ old, typed, ofFile, ofOne string }{
		{`"ask"`, `"aks"`, "", `"aks" is unknown`},
		{`["writes"]`, `"writes"`, "", `"ask" has the wrong kind of value`},
		{`"on"`, `"yes"`, "", `"on" or "off"`},
		{`"off"`, `"no way"`, "", "is not a host"},
		{`"command": "one",`, ``, "", "neither a command nor a URL"},
		{`"ask"`, `"values": {"KEY": "v"}, "ask"`, "", `"KEY" is a secret`},
		{`"ask"`, `"projects": ["shop"], "ask"`, "", "not a whole path"},
		{`"profiles"`, `"locks": {"one": {}}, "profiles"`, "", "runs no npm or Python package"},
		{`"read_only"`, `"readonly"`, `"profiles/cursor/readonly" on line 7 is unknown`, ""},
		{`"two"`, `"one"`, `"servers/one" on line 5 is there twice`, ""},
		{`"two":`, `"two"`, "line 5", ""},
		{`: 1`, `: 2`, "newer mcptray", ""},
		{`: 1`, `: "1"`, "not the number of a format", ""},
		{`mcptray_setup`, `version`, "no set-up", ""},
		{`é`, "\xe9", "save it as UTF-8", ""},
		{`"é"`, strings.Repeat("[", 1e6), "nested too deeply", ""},
	} {
		file, err := Decode([]byte(strings.Replace(sample, c.old, c.typed, 1)))
		if err == nil {
			two, fault := file.Wanted("two", home, approval.Machine{})
			if fault != nil || two.choices.Projects[0] != filepath.Join(home.folder, "shop") {
				t.Errorf("%.40s harms the other server: %v", c.typed, fault)
			}
			if _, err = file.Wanted("one", home, approval.Machine{}); c.ofFile != "" {
				t.Errorf("%.40s: the file was read", c.typed)
			}
		}
		if err == nil || !strings.Contains(err.Error(), c.ofFile+c.ofOne) {
			t.Errorf("%.40s: %v, want %q", c.typed, err, c.ofFile+c.ofOne)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte(`{"mcptray_setup": 1, /* mine */ "servers": {"../x": {}, "n": {"launch": {"command": "npx", "args": ["-y", "a"]}},
		"p": {"launch": {"command": "uvx", "args": ["b", "${input:X}"], "health": {"endpoint": "/h", "interval": "1m"}}, "values": {"X": "~"}}},
		"locks": {"n": {"packages": {"": {"dependencies": {"a": "^1.0.0"}}, "node_modules/a": {"version": "1.0.0", "integrity": "sha512-AA=="}}},
		"p": {"system": "linux/amd64", "requirements": {"b==1.0": ["sha256:` + strings.Repeat("a", 64) + `"]}}}}`))
	home := NewHome(f.TempDir())
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Decode(data)
		if err != nil {
			return
		}
		for _, id := range file.IDs() {
			w, err := file.Wanted(id, home, approval.Machine{})
			if err != nil {
				continue
			}
			if strings.ContainsAny(id, `./\`) {
				t.Fatalf("%q would name another file", id)
			}
			s := approved(w.Launch, nil)
			if s, err = w.Take(s); err != nil {
				continue
			}
			again, err := w.Tighten(s)
			if diff := review.DiffFacts(Facts(s), Facts(again)); err != nil || diff != nil {
				t.Fatalf("applying it again changes %q, %v", diff, err)
			}
			if _, err := Decode([]byte(encoded(t, s, home))); err != nil {
				t.Fatalf("its export cannot be read: %v", err)
			}
		}
	})
}
