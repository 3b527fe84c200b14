//go:build linux && (amd64 || arm64)

package confine

import (
	"bytes"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcptray/app/launch/sandbox"
	"mcptray/app/launch/sandbox/sandboxtest"
	"mcptray/discovery"
)

const tryFlag = "--try"

func TestMain(m *testing.M) {
	Enter()
	if len(os.Args) == 3 && os.Args[1] == tryFlag {
		result, err := sandboxtest.Try(os.Args[2])
		if fmt.Print(result); err != nil {
			fmt.Print(err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Exit(sandboxtest.Isolate(m, func(folder string) error {
		if compiler, err := exec.LookPath("musl-gcc"); err == nil {
			return exec.Command(compiler, "-static", "-o", filepath.Join(folder, "musl-dial"), "testdata/dial.c").Run()
		}
		return nil
	}))
}

// A world is a user's dummy files, sockets and another process. Its variables name them in steps and paths.
type world struct {
	*testing.T
	variables map[string]string
	plan      sandbox.Plan
	log       *sandbox.Log
	// abi is 0 for no sandbox.
	abi int
}

const newest = math.MaxInt

func newWorld(t *testing.T, abi int) *world {
	t.Helper()
	hosts := sandboxtest.StartHosts(t)
	if err := Check(); err != nil {
		t.Skip(err)
	}
	top, err := os.MkdirTemp("", "world") // short enough for sockets
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(top)) })
	home := top + "/home"
	w := &world{T: t, abi: abi, variables: map[string]string{
		"TOP": top, "REAL": home, "PROJECT": home + "/shop", "PACKAGE": home + "/.mcptray/packages/notes",
		"SSL_CERT_FILE": hosts.Certificate, "PATH": "/usr/bin:/bin", "HOME": home, "TMPDIR": top, "UNIQUE": filepath.Base(top),
		"MUSL": sandboxtest.Program("musl-dial"), "GORACE": "atexit_sleep_ms=0",
	}}
	for _, file := range []string{
		".ssh/id", ".aws/config", ".config/gh/hosts.yml", ".bashrc", ".mcp/other.md", ".mcptray/state.db", ".cursor/mcp.json",
		".nvm/versions/node/v24/lib/x.js", ".mcptray/packages/notes/index.js", ".mcptray/packages/notes/schema.json",
		"Documents/letter", "notes.txt", "bin/mcptray", "shop/main.go", "shop/src/cart.go", "shop/.mcp.json", "data/app.db",
		"data/other.db", "dotfiles/token", "tool/package.json", "tool/dist/server.js", "../elsewhere/file", "../.dot",
		".cache/puppeteer/chrome", "lib/node_modules/memory/index.js", "lib/node_modules/memory/README", "lib/node_modules/helper/index.js",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, file)), 0o700))
		must(t, os.WriteFile(filepath.Join(home, file), []byte("dummy"), 0o600))
	}
	must(t, os.Symlink("dotfiles/token", home+"/.token"))
	w.plan = sandbox.Plan{
		Policy: sandbox.Policy{Confined: true}, Dir: w.expand("$PROJECT"), Project: w.expand("$PROJECT"), UserHome: home,
		Folder: home + "/.mcptray/servers/notes",
		Package: sandbox.Package{Dir: w.expand("$PACKAGE"), Installed: func(file string) bool {
			return slices.Contains([]string{"notes", "index.js", "schema.json"}, filepath.Base(file))
		}},
		Protected: sandbox.Protected{
			Hidden:     []string{home + "/.mcptray", home + "/.cursor/mcp.json", home + "/.codex/config.toml"},
			ReadOnly:   []string{home + "/.mcp", home + "/bin/mcptray"},
			InProjects: []string{".mcp.json", ".vscode/mcp.json", ".cursor/mcp.json"},
		},
	}
	w.log = sandbox.NewLog(w.plan.Folder, func(sandbox.Denial) {})
	return w
}

func (w *world) expand(text string) string {
	return os.Expand(text, func(name string) string {
		if value, found := w.variables[name]; found {
			return value
		}
		return "${" + name + "}"
	})
}

func (w *world) expandAll(text string) []string { return strings.Fields(w.expand(text)) }

// addNeighbours starts the sockets and the process that a server should not reach.
func (w *world) addNeighbours() {
	for _, address := range w.expandAll("$TOP/bus $REAL/.mcptray/control.sock @$UNIQUE") {
		listener, err := net.Listen("unix", address)
		must(w, err)
		w.Cleanup(func() { _ = listener.Close() })
	}
	datagrams, err := net.ListenPacket("unixgram", w.expand("$TOP/log"))
	must(w, err)
	w.Cleanup(func() { _ = datagrams.Close() })
	other := exec.Command("sleep", "600")
	must(w, other.Start())
	w.Cleanup(func() { _, _ = other.Process.Kill(), other.Wait() })
	w.variables["OTHER"] = fmt.Sprint(other.Process.Pid)
}

func (w *world) grant(change sandbox.Change) {
	w.Helper()
	var err error
	w.plan.Policy, err = w.plan.Policy.With(change)
	must(w, err)
}

func (w *world) launch(arguments string) {
	w.plan.Launch = discovery.Launch{Command: "node", Args: w.expandAll(arguments)}
}

func (w *world) start(command *exec.Cmd) error {
	command.Dir = w.plan.Dir
	for name, value := range w.variables {
		command.Env = append(command.Env, name+"="+value)
	}
	if w.abi == 0 {
		return command.Start()
	}
	return startCapped(command, w.plan, w.log, w.abi)
}

// try runs the steps in a new process.
func (w *world) try(steps string) (output string, err error) {
	w.Helper()
	var text bytes.Buffer
	command := exec.Command(os.Args[0], tryFlag, steps)
	command.Stdout, command.Stderr = &text, &text
	must(w, w.start(command))
	if err = command.Wait(); err != nil {
		err = fmt.Errorf("%w: %s", err, &text)
	}
	return text.String(), err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
