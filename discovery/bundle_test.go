package discovery

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func writeBundle(t testing.TB, dir, manifest string, others ...string) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range append([]string{"manifest.json"}, others...) {
		entry, err := archive.Create(name)
		if err == nil {
			_, err = entry.Write([]byte(manifest))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	_ = archive.Close()
	path := filepath.Join(dir, "My Notes.mcpb")
	// A signature is appended after the archive.
	if err := os.WriteFile(path, append(packed.Bytes(), "MCPB_SIG_V1 MCPB_SIG_END"...), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func notesManifest(t testing.TB) string {
	text, err := os.ReadFile("testdata/bundle-manifest.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestBundleSettings(t *testing.T) {
	file := Read(writeBundle(t, t.TempDir(), notesManifest(t), "server/index.js"))
	if len(file.Servers) != 1 || file.Servers[0].ID != "my-notes" || file.Servers[0].Name != "Notes" {
		t.Fatalf("%+v", file)
	}
	launch := file.Servers[0].Proposals[0].Launch
	if !slices.Equal(launch.Needs(), []string{"api_key"}) || launch.Env["API_KEY"] != "${keyring:api_key}" {
		t.Fatalf("%+v", launch)
	}
	if corrected := Normalize(launch); corrected.Args[0] != launch.Args[0] {
		t.Errorf("a correction would turn %s into %s", launch.Args[0], corrected.Args[0])
	}
	script, slash := BundleFolder+"/server/index.js", string(filepath.Separator)
	for _, c := range []struct {
		values  map[string]string
		args    []string
		env     map[string]string
		problem string
	}{
		{
			args: []string{script, "server", "--limit", "10", "/me" + slash + "Desktop", "/me/notes"},
			env:  map[string]string{"API_KEY": "k", "READ_ONLY": "true"},
		},
		{
			values: map[string]string{"folders": "/a, b" + string(filepath.ListSeparator) + "/c,~/d\nC", "limit": "3", "read_only": "No", "label": "${HOME}"},
			args:   []string{script, "server", "--limit", "3", "--label", "${HOME}", "/a, b", "/c", "/me/d", "C"},
			env:    map[string]string{"API_KEY": "k", "READ_ONLY": "false"},
		},
		{values: map[string]string{"limit": "many"}, problem: "limit must be a number"},
		{values: map[string]string{"limit": "101"}, problem: "limit must be at most 100"},
		{values: map[string]string{"read_only": "perhaps"}, problem: "read_only must be true or false"},
	} {
		got, err := launch.Expand(func(reference Reference) (string, bool) {
			if always := map[ReferenceKind]string{UserHomeReference: "/me", KeyringReference: "k"}[reference.Kind]; always != "" {
				return always, true
			}
			value, ok := c.values[reference.Name]
			return value, ok
		})
		if c.problem != "" && (err == nil || !strings.Contains(err.Error(), c.problem)) ||
			c.problem == "" && (err != nil || !slices.Equal(got.Args, c.args) || !reflect.DeepEqual(got.Env, c.env)) {
			t.Errorf("%v gave %q, %v, %v", c.values, got.Args, got.Env, err)
		}
	}
}

func TestBundleFingerprintCoversItsCode(t *testing.T) {
	one := Read(writeBundle(t, t.TempDir(), notesManifest(t), "server/index.js"))
	other := Read(writeBundle(t, t.TempDir(), notesManifest(t), "server/index.js", "server/more.js"))
	if one.Servers[0].Proposals[0].Fingerprint() == other.Servers[0].Proposals[0].Fingerprint() {
		t.Fatal("two bundles with one manifest have one fingerprint")
	}
}

func TestBundlePlatforms(t *testing.T) {
	manifest := `{"server": {"type": "binary", "mcp_config": {"command": "bin/other", "env": {"A": "1"},
		"platform_overrides": {"` + bundlePlatform() + `": {"command": "bin/tool", "env": {"B": "2"}}}}}}`
	launch := Read(writeBundle(t, t.TempDir(), manifest, "bin/tool")).Servers[0].Proposals[0].Launch
	if launch.Command != BundleFolder+"/bin/tool" || !reflect.DeepEqual(launch.Env, map[string]string{"A": "1", "B": "2"}) {
		t.Fatalf("%+v", launch)
	}
}

func TestABundleMayLoadItsOwnLibrariesWithoutAWarning(t *testing.T) {
	for path, want := range map[string]int{"${__dirname}/lib": 0, "${__dirname}/../lib": 1, "${__dirname}/lib:/tmp": 1, "/tmp": 1} {
		manifest := `{"server": {"type": "python", "entry_point": "a.py", "mcp_config": {"env": {"PYTHONPATH": "` + path + `"}}}}`
		launch := Read(writeBundle(t, t.TempDir(), manifest, "a.py")).Servers[0].Proposals[0].Launch
		if got := Cautions(launch); len(got) != want {
			t.Errorf("%s gave %q", path, got)
		}
	}
}

func TestBadBundles(t *testing.T) {
	const good = `{"server": {"type": "node", "entry_point": "a.js"}}`
	for problem, c := range map[string]struct{ manifest, entry string }{
		"not valid JSON at line 2": {"{\n// a note\n}", "a.js"},
		`"server.type" has the`:    {`{"server": {"type": 1}}`, "a.js"},
		"does not say how":         {`{"name": "x"}`, "a.js"},
		`is only for "plan9"`:      {`{"compatibility": {"platforms": ["plan9"]}}`, "a.js"},
		`"../a.js", which would`:   {good, "../a.js"},
		`"/etc/a", which would`:    {good, "/etc/a"},
		`"a\\..\\..\\b", which w`:  {good, `a\..\..\b`},
		"is over 1 MiB":            {good + strings.Repeat(" ", MaxSize), "a.js"},
	} {
		file := Read(writeBundle(t, t.TempDir(), c.manifest, c.entry))
		if len(file.Servers) > 0 || !strings.Contains(strings.Join(file.Problems, ""), problem) {
			t.Errorf("want %q, got %+v", problem, file)
		}
	}
}

func TestBundleThatDeclaresTooMuchIsRefused(t *testing.T) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	if _, err := archive.CreateRaw(&zip.FileHeader{Name: "large", UncompressedSize64: maxUnpackedSize + 1}); err != nil {
		t.Fatal(err)
	}
	_ = archive.Close()
	path := filepath.Join(t.TempDir(), "large.mcpb")
	if err := os.WriteFile(path, packed.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	if file := Read(path); !strings.Contains(strings.Join(file.Problems, ""), "over 4 GiB") {
		t.Fatalf("%+v", file)
	}
}

func TestRegistryBundleNeedsItsHash(t *testing.T) {
	entry := `{"name": "io.example/notes", "packages": [{"registryType": "mcpb", "version": "1.2.0",
		"identifier": "https://files.test/notes-v1.2.0.mcpb", "fileSha256": "HASH"}]}`
	hash := strings.Repeat("ab", 32)
	launch := Parse("notes.json", []byte(strings.Replace(entry, "HASH", hash, 1))).Servers[0].Proposals[0].Launch
	if launch.BundleURL() != "https://files.test/notes-v1.2.0.mcpb" || launch.Bundle.SHA256 != hash || launch.Bundle.Name != "notes" {
		t.Fatalf("%+v %+v", launch, launch.Bundle)
	}
	if file := Parse("notes.json", []byte(entry)); len(file.Servers) > 0 || !strings.Contains(file.Problems[0], "fileSha256") {
		t.Fatalf("%+v", file)
	}
}

func FuzzBundleManifest(f *testing.F) {
	f.Add(notesManifest(f), "server/index.js")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, manifest, entry string) {
		if len(entry) > 1000 || strings.HasSuffix(entry, "/") {
			return // The archive's writer would refuse it.
		}
		file := Read(writeBundle(t, dir, manifest, entry))
		if slices.Contains(file.Problems, readerFault) || len(file.Servers)+len(file.Problems) != 1 {
			t.Fatalf("%+v", file)
		}
		for _, server := range file.Servers {
			_, _ = server.Proposals[0].Expand(func(Reference) (string, bool) { return entry, true }) // It must not panic.
		}
	})
}
