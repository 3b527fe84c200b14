package packages

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"mcptray/discovery"
)

func portableFor(t *testing.T, line, text string) (Portable, Request) {
	words := strings.Fields(line)
	request, _ := Recognize(discovery.Launch{Command: words[0], Args: words[1:]})
	var p Portable
	if err := json.Unmarshal([]byte(text), &p); err != nil {
		t.Fatal(err)
	}
	return p, request
}

const portableNPM = `{"packages": {"": {"dependencies": {"notes": "^1.2.0"}},
	"node_modules/notes": {"version": "1.2.0", "integrity": "sha512-AAAA", "dependencies": {"x": "1"}},
	"node_modules/x": {"version": "1.0.0", "integrity": "sha512-BBBB", "hasInstallScript": true}}}`

func TestALockFromElsewhereCannotMisnameItsCode(t *testing.T) {
	const main, other = `"version": "1.2.0"`, `"version": "1.0.0"`
	for _, c := range [][3]string{
		{main, main + `, "resolved": "https://example.com/a.tgz"`, "other than the registry"},
		{main, main + `, "name": "other"`, "other than the registry"},
		{`"^1.2.0"`, `"npm:other@1"`, "other than the registry"},
		{`"^1.2.0"`, `"^1.2.0", "x": "1"`, "does not name"},
		{main, `"version": "1.3.0"`, "the launch asks for 1.2.0"},
		{`node_modules/notes`, `node_modules/other`, "does not list notes"},
		{`node_modules/x`, `node_modules/../../x`, "no package's name"},
		{other, `"version": "file:../x"`, "no exact version"},
		{other, other + `, "resolved": "file:../x"`, "neither the registry"},
		{`"integrity": "sha512-BBBB"`, `"inBundle": true`, "no hash"},
	} {
		p, request := portableFor(t, "npx -y notes@1.2.0", strings.Replace(portableNPM, c[0], c[1], 1))
		if _, err := p.Lock(request); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: %v, want %q", c[1], err, c[2])
		}
	}

	p, request := portableFor(t, "npx notes", strings.Replace(portableNPM, other, `"name": "notes", "version": "9.0.0"`, 1))
	lock, err := p.Lock(request)
	if renamed, _ := p.Detours(); err != nil || lock.Version != "1.2.0" || len(lock.Scripts) != 1 || !slices.Equal(renamed, []string{"notes 9.0.0 as x"}) {
		t.Errorf("with a copy under another name: %s, %v, %v, %v", lock.Version, lock.Scripts, renamed, err)
	}
	p, _ = portableFor(t, "npx notes", strings.Replace(portableNPM, other, other+`, "resolved": "https://example.com/x.tgz"`, 1))
	if _, elsewhere := p.Detours(); !slices.Equal(elsewhere, []string{"x from https://example.com/x.tgz"}) {
		t.Errorf("from elsewhere: %v", elsewhere)
	}
}

func TestAPythonLockFromElsewhereHoldsOnlyRequirements(t *testing.T) {
	hash := `"sha256:` + strings.Repeat("a", 64) + `"`
	text := `{"system": "` + thisSystem + `", "python": ">=3.12", "requirements": {"notes==1.0": [` + hash + `], "x==2 ; os_name == 'posix'": [` + hash + `]}}`
	p, request := portableFor(t, "uvx notes", text)
	if lock, err := p.Lock(request); err != nil || lock.Version != "1.0" || lock.Dependencies != 1 {
		t.Fatalf("%+v, %v", lock, err)
	}
	for _, c := range [][2]string{
		{`'posix'`, `'posix'\n--index-url https://example.com`}, {`'posix'`, `'posix' --no-binary x`}, {`x==2`, `x @ https://example.com/x.whl`},
		{`x==2`, `Notes==2`}, {hash, ``}, {`>=3.12`, `/tmp/python`}, {`notes==`, `other==`},
	} {
		p, _ := portableFor(t, "uvx notes", strings.Replace(text, c[0], c[1], 1))
		if _, err := p.Lock(request); err == nil {
			t.Errorf("%s was taken for %s", c[1], c[0])
		}
	}
	p.System = "plan9/mips"
	if _, err := p.Lock(request); !errors.Is(err, ErrOtherSystem) {
		t.Errorf("of another system: %v", err)
	}
}
