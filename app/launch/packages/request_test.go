package packages

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcptray/discovery"
)

func TestRecognize(t *testing.T) {
	for line, want := range map[string]string{
		"npx -y @acme/a@1.2.3 --port 1 -- x":              "npm @acme/a@1.2.3 |  [--port 1 -- x]",
		"npx --yes --quiet -- a@latest -y":                "npm a@latest |  [-y]",
		"npx -p a@^1 --package=b run ${input:DIR}":        "npm a@^1 b | run [${input:DIR}]",
		"npx --registry https://r.test a":                 "npm a npm_config_registry=https://r.test |  []",
		"/opt/node/bin/npx a":                             "npm a |  []",
		`C:\node\NPX.CMD a`:                               "npm a |  []",
		"cmd /d /s /C npx -y a x":                         "npm a |  [x]",
		"npm exec --yes -- a --flag":                      "npm a |  [--flag]",
		"npm -y x a one --silent -- --two":                "npm a |  [one --two]",
		"pnpm --package=a dlx run x":                      "npm a | run [x]",
		"pnpm dlx a --silent":                             "npm a |  [--silent]",
		"bunx --bun a":                                    "npm a |  []",
		"bun x a":                                         "npm a |  []",
		"uvx My_Tool@1.0 -v":                              "python My_Tool==1.0 | My_Tool [-v]",
		"uvx -q --from a[x,y]>=1 --with b>=1,<2,c run x":  "python a[x,y]>=1 b>=1,<2 c | run [x]",
		"uv -q tool run -p 3.12 --index=https://i.test a": "python a UV_INDEX=https://i.test UV_PYTHON=3.12 | a []",
		"pipx run --no-cache --spec a==1 run --python x":  "python a==1 | run [--python x]",
		"uvx --from a python -m a.server":                 "python a | python [-m a.server]",
		"npx":                                             "",
		"npx --no a":                                      "",
		"npx --yes=false a":                               "",
		"npx --unknown a":                                 "",
		"npx -c a":                                        "",
		"npx ./a":                                         "",
		"npx a.tgz":                                       "",
		"npx owner/repo":                                  "",
		"npx github:owner/repo":                           "",
		"npx a@npm:b":                                     "",
		"npx a@${input:VERSION}":                          "",
		"npx -p a ../run":                                 "",
		"npm run start":                                   "",
		"npm exec a --flag":                               "",
		"cmd /c npx a && del b":                           "",
		"cmd /c npx a %APPDATA%":                          "",
		"cmd /k npx a":                                    "",
		"uv run a":                                        "",
		"uvx python -m a":                                 "",
		"uvx --from git+https://git.test/a a":             "",
		"uvx --from . a":                                  "",
		"uvx --with-editable . a":                         "",
		"pipx run a.py":                                   "",
		"node a.js":                                       "",
	} {
		got := ""
		if r, ok := Recognize(launchOf(line)); ok {
			got = fmt.Sprintf("%s | %s %v", r.Key(), r.program, r.args)
		}
		if got != want {
			t.Errorf("%s\n got %q\nwant %q", line, got, want)
		}
	}
	if r, _ := Recognize(discovery.Launch{Command: "cmd.exe", Args: []string{"/c", "npx -y a x"}}); r.Name != "a" {
		t.Errorf("a command line in one argument gave %+v", r)
	}
}

func FuzzRecognize(f *testing.F) {
	for _, line := range []string{"npx -p a@1 --registry=x b c", "cmd /c npm exec a b -- c", "uvx --with a[b,c]>1,d e@1"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Split(line, " ")
		r, ok := Recognize(discovery.Launch{Command: words[0], Args: words[1:]})
		if !ok {
			return
		}
		if name := r.folderName(); !filepath.IsLocal(name) || filepath.Base(name) != name || !filepath.IsLocal(r.Name) {
			t.Fatalf("%q would be kept in %q", r.Name, name)
		}
		for _, spec := range r.specs {
			if spec == "" || strings.ContainsAny(spec[:1], "-./") || strings.ContainsAny(spec, ":\n#") {
				t.Fatalf("the installer would be given %q", spec)
			}
		}
	})
}

func TestAnOwnCopyIsLeftToItsLauncher(t *testing.T) {
	w := newWorld(t)
	prefix, project := filepath.Join(w.host.Home, "node"), filepath.Join(w.host.Home, "shop")
	for _, file := range []string{
		"node/bin/npx", "node/bin/bunx", "node/bin/uvx", "node/lib/node_modules/global/package.json",
		"shop/node_modules/.bin/local", ".local/share/uv/tools/tool/uv-receipt.toml",
	} {
		w.write(filepath.Join(w.host.Home, file), "")
	}
	w.host.Find = func(name string) (string, error) { return exec.LookPath(filepath.Join(prefix, "bin", name)) }
	for line, want := range map[string]Obstacle{
		"npx global":        {OwnCopy: filepath.Join(prefix, "lib/node_modules/global")},
		"npx local":         {OwnCopy: filepath.Join(project, "node_modules/.bin/local")},
		"uvx tool":          {OwnCopy: filepath.Join(w.host.Home, ".local/share/uv/tools/tool")},
		"bunx other":        {MissingInstaller: "npm"},
		"npx global@latest": {},
		"uvx tool@latest":   {},
		"npx other":         {},
	} {
		request, _ := Recognize(launchOf(line))
		if got, _ := request.Obstacle(w.host, filepath.Join(project, "src")); got != want {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
	}
}
