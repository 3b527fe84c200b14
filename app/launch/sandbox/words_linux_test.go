package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcptray/discovery"
)

func TestTheReviewNamesWhatTheLaunchAndItsValuesDo(t *testing.T) {
	home := t.TempDir()
	for _, file := range []string{"tool/package.json", "tool/dist/index.js", "ca.pem"} {
		file = filepath.Join(home, file)
		if os.MkdirAll(filepath.Dir(file), 0o700) != nil || os.WriteFile(file, nil, 0o600) != nil {
			t.Fatal("cannot write", file)
		}
	}
	values := func(reference discovery.Reference) (string, bool) { return home + "/Vault", reference.Name == "vault" }
	for line, want := range map[string]string{
		"npx -y @scope/server build --port 80 --endpoint /mcp https://a.test/b": "",
		"npx server .":                                      "writes the client's project",
		"npx server ${workspaceFolder}/docs":                "writes docs in the client's project",
		"uvx server --db-path notes.db":                     "writes notes.db in the client's project",
		"npx server ~/Documents ~":                          "writes ~/Documents, writes ~ (without dot files)",
		"npx server --roots=~/a,~/b":                        "writes ~/a, writes ~/b",
		"npx server --dsn sqlite://${userHome}/a.db?ro=1":   "writes ~/a.db",
		"npx server ${input:vault}":                         "writes ~/Vault",
		"npx server ../.ssh --data-path a/../../b":          "writes ../.ssh from the client's project, writes ../b from the client's project",
		"npx server --root src --vault-token abc":           "writes src in the client's project",
		"npx server ${env:HOME}/Notes":                      "writes ~/Notes",
		"npx server --key ${keyring:KEY}":                   "writes any file or folder that its values name",
		"node ~/tool/dist/index.js --config /etc/notes.yml": "reads ~/tool, reads /etc/notes.yml",
		"env NODE_EXTRA_CA_CERTS=~/ca.pem BASE_URL=/ npx s": "reads ~/ca.pem",
	} {
		described := Describe(Policy{Confined: true}, launchOf(line), home, values)
		var got []string
		for _, file := range described.Reads[3:] {
			got = append(got, "reads "+file)
		}
		for _, file := range described.Writes[1:] {
			got = append(got, "writes "+file)
		}
		if got := strings.ReplaceAll(strings.Join(got, ", "), home, "~"); got != want {
			t.Errorf("%s:\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestTheReviewNamesTheFoldersThatABundleTakesByDefault(t *testing.T) {
	home, launch := t.TempDir(), launchOf("node server.js ${input:folders}")
	launch.Bundle = &discovery.Bundle{Settings: map[string]discovery.BundleSetting{
		"folders": {Type: "directory", Multiple: true, Default: []string{"${userHome}/Desktop", "${userHome}/.ssh"}},
	}}
	writes := Describe(Policy{Confined: true}, launch, home, func(discovery.Reference) (string, bool) { return "", false }).Writes
	if !slices.Contains(writes, home+"/Desktop") || !slices.Contains(writes, home+"/.ssh") {
		t.Errorf("it writes %q", writes)
	}
}

func FuzzNamedPathsAreAbsolute(f *testing.F) {
	f.Add("--roots=~/a,./b", "sqlite:///./a.db")
	f.Fuzz(func(t *testing.T, argument, value string) {
		launch := discovery.Launch{Command: "sh", Args: []string{"-c", argument, argument}, Env: map[string]string{"DB": value}}
		Propose(launch, "/no/home", true)
		found := namedBy(launch, "/no/project", "/no/home")
		for _, file := range slices.Concat(found.code, found.read, found.write) {
			if file != filepath.Clean(file) || !filepath.IsAbs(file) {
				t.Fatalf("named %q", file)
			}
		}
	})
}
