//go:build linux && (amd64 || arm64)

package confine

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"mcptray/app/launch/sandbox"
	"mcptray/app/launch/sandbox/sandboxtest"
)

// A row is something that a server tries, under the default policy with these additions.
type row struct {
	launch, read, write, network string
	steps                        string
	// denied is how the refusal of the last step is named, "unnamed" if it is not, and empty if all must work.
	denied string
	// grant is what that denial offers.
	grant string
}

const unnamed = "unnamed"

// checkRows runs each row with each version of Landlock, and with no sandbox, where every one must work.
func checkRows(t *testing.T, rows ...row) {
	for _, r := range rows {
		t.Run(r.steps, func(t *testing.T) {
			t.Parallel()
			for _, abi := range []int{0, 2, 4, newest} {
				r.check(newWorld(t, abi))
			}
		})
	}
}

func (r row) check(w *world) {
	if strings.Contains(r.steps, "$MUSL") {
		if _, err := os.Stat(w.variables["MUSL"]); err != nil {
			w.Skip("needs musl-gcc; run .ci/setup musl")
		}
		r.read += " $MUSL"
	}
	w.addNeighbours()
	w.launch(r.launch)
	if strings.Contains(r.launch, "node_modules") {
		w.plan.Package = sandbox.Package{}
	}
	change := sandbox.Change{Read: w.expandAll(r.read), Write: w.expandAll(r.write)}
	if r.network != "" {
		network, err := sandbox.ParseNetwork(r.network)
		must(w, err)
		change.Network = &network
	}
	w.grant(change)

	_, err := w.try(r.steps)
	denials := w.log.Open()
	lastStep := r.steps[strings.LastIndex(r.steps, "; ")+1:]
	switch {
	case w.abi == 0 || r.denied == "":
		if err != nil || len(denials) > 0 {
			w.Fatalf("with Landlock %d: %v; denials: %v", w.abi, err, denials)
		}
		return
	case err == nil || !strings.Contains(err.Error(), strings.TrimSpace(lastStep)+": "):
		w.Fatalf("with Landlock %d the last step was not the one to fail: %v", w.abi, err)
	case r.denied == unnamed:
		return
	}
	i := slices.IndexFunc(denials, func(d sandbox.Denial) bool { return d.String() == w.expand(r.denied) })
	if i < 0 || denials[i].Grant != w.expand(r.grant) {
		w.Fatalf("with Landlock %d the denials are %#v; want %q, offering %q", w.abi, denials, r.denied, r.grant)
	}
	if r.grant != "" {
		w.grant(denials[i].Change())
		if _, err := w.try(r.steps); err != nil {
			w.Fatalf("with Landlock %d, after the grant that was offered: %v", w.abi, err)
		}
	}
}

func TestReading(t *testing.T) {
	checkRows(t,
		row{steps: "read /etc/passwd; run /bin/true; read /dev/null; read /proc/cpuinfo; read /proc/self/status; read /etc/mtab"},
		row{steps: "read $REAL/.nvm/versions/node/v24/lib/x.js; read $PACKAGE/index.js"},
		row{steps: "list .; read main.go; read $PROJECT/src/cart.go"},
		row{launch: "$REAL/tool/dist/server.js", steps: "read $REAL/tool/package.json"},
		row{launch: "$REAL/lib/node_modules/memory/index.js", steps: "read $REAL/lib/node_modules/helper/index.js"},
		row{steps: "read $REAL/.ssh/id", denied: "reading $REAL/.ssh/id", grant: "$REAL/.ssh/id"},
		row{steps: "read ../Documents/letter", denied: "reading $REAL/Documents/letter", grant: "$REAL/Documents/letter"},
		row{steps: "list $TOP/elsewhere", denied: "reading $TOP/elsewhere", grant: "$TOP/elsewhere"},
		row{steps: "symlink $REAL/.ssh/id $TMPDIR/key; read $TMPDIR/key", denied: unnamed},
		row{steps: "link $REAL/.ssh/id $TMPDIR/key", denied: unnamed},
	)
}

func TestWriting(t *testing.T) {
	const changes = "write %[1]s/new; chmod %[1]s/new; fchmod %[1]s/new; chown %[1]s/new; touch %[1]s/new; truncate %[1]s/new; " +
		"mkdir %[1]s/a/b; rename %[1]s/new %[1]s/a/b/c; read %[1]s/a/b/c; link %[1]s/a/b/c %[1]s/d; symlink d %[1]s/e; " +
		"read %[1]s/e; list %[1]s/a; remove %[1]s/a/b/c; remove %[1]s/a/b"
	checkRows(t,
		row{steps: fmt.Sprintf(changes, "~")},
		row{steps: fmt.Sprintf(changes, "$TMPDIR")},
		row{launch: ".", steps: fmt.Sprintf(changes, "$PROJECT") + "; write src/cart.go; write main.go"},
		row{launch: ".", steps: "rename src old; mkdir src; write src/cart.go; rename main.go src/main.go; read old/cart.go"},
		row{launch: "--root=$REAL/Documents", steps: fmt.Sprintf(changes, "$REAL/Documents")},
		row{launch: "--out $REAL/not/yet", steps: "mkdir $REAL/not/yet; write $REAL/not/yet/file"},
		row{write: "${workspaceFolder}/src", steps: "write src/new.go"},
		row{launch: "sqlite://$REAL/data/app.db", steps: "write $REAL/data/app.db-journal; write $REAL/data/app.db.1.tmp; " +
			"rename $REAL/data/app.db.1.tmp $REAL/data/app.db; read $REAL/data/app.db; remove $REAL/data/app.db-journal; list $REAL/data"},
		row{launch: "$REAL/data/app.db", steps: "write $REAL/data/other.db", denied: "writing $REAL/data/other.db", grant: "$REAL/data/other.db"},
		row{steps: "write /dev/shm/$UNIQUE; read /dev/shm/$UNIQUE; remove /dev/shm/$UNIQUE"},
		row{steps: "write main.go", denied: "writing $PROJECT/main.go", grant: "$PROJECT"},
		row{steps: "write $TOP/elsewhere/new", denied: "writing $TOP/elsewhere/new", grant: "$TOP/elsewhere"},
		row{steps: "mkdir $REAL/Documents/new", denied: "writing $REAL/Documents/new", grant: "$REAL/Documents"},
		row{launch: "$REAL/Documents", read: "$REAL/Documents", steps: "write $REAL/Documents/letter",
			denied: "writing $REAL/Documents/letter", grant: "$REAL/Documents/letter"},
		row{launch: "$REAL/tool/dist/server.js", steps: "write $REAL/tool/dist/server.js",
			denied: "writing $REAL/tool/dist/server.js", grant: "$REAL/tool/dist/server.js"},
		row{steps: "rename main.go $TMPDIR/taken", denied: "writing $PROJECT/main.go", grant: "$PROJECT"},
		row{steps: "empty main.go", denied: unnamed},
	)
	for _, verb := range []string{"chmod", "fchmod", "chown", "touch", "truncate", "remove"} {
		checkRows(t, row{steps: verb + " src/cart.go", denied: "writing $PROJECT/src/cart.go", grant: "$PROJECT"})
	}
}

func TestItsPackageTakesDataButNoCode(t *testing.T) {
	const unpinned = "$REAL/lib/node_modules/memory"
	checkRows(t,
		row{steps: "write $PACKAGE/memory.jsonl; write $PACKAGE/memory.jsonl; mkdir $PACKAGE/data; write $PACKAGE/data/a; " +
			"rename $PACKAGE/data/a $PACKAGE/memory.jsonl; remove $PACKAGE/memory.jsonl"},
		row{steps: "write $PACKAGE/index.js", denied: "writing $PACKAGE/index.js"},
		row{steps: "write $PACKAGE/schema.json", denied: "writing $PACKAGE/schema.json"},
		row{steps: "write $PACKAGE/extra.js", denied: "writing $PACKAGE/extra.js"},
		row{steps: "write $PACKAGE/index", denied: "writing $PACKAGE/index"},
		row{steps: "write $PACKAGE/a; rename $PACKAGE/a $PACKAGE/schema.json", denied: "writing $PACKAGE/schema.json"},
		row{launch: unpinned + "/index.js", steps: "write " + unpinned + "/memory.jsonl; write " + unpinned + "/memory.jsonl"},
		row{launch: unpinned + "/index.js", steps: "write " + unpinned + "/README",
			denied: "writing " + unpinned + "/README", grant: unpinned + "/README"},
	)
}

func TestAGrantOfHomeCoversWhatIsVisible(t *testing.T) {
	for _, granted := range []string{"$REAL", "$TOP", "/"} {
		checkRows(t,
			row{write: granted, steps: "list $REAL; read $REAL/notes.txt; write $REAL/new; write $REAL/Documents/letter; read ~/notes.txt"},
			row{write: granted, steps: "read $REAL/.ssh/id", denied: "reading $REAL/.ssh/id", grant: "$REAL/.ssh/id"},
			row{write: granted, steps: "list $REAL/.ssh", denied: unnamed},
			row{write: granted, steps: "write $REAL/.bashrc", denied: "writing $REAL/.bashrc", grant: "$REAL/.bashrc"},
			row{write: granted, steps: "write $REAL/.profile", denied: "writing $REAL/.profile", grant: "$REAL/.profile"},
			row{write: granted, steps: "rename $REAL/notes.txt $REAL/.profile", denied: unnamed},
			row{write: granted, steps: "rename $REAL/.ssh $REAL/keys", denied: unnamed},
			row{write: granted, steps: "read $REAL/.token", denied: unnamed},
			row{write: granted, steps: "read $TOP/.dot", denied: unnamed},
		)
	}
	checkRows(t, row{write: "/", steps: "read /proc/$OTHER/cmdline", denied: unnamed})
}

func TestNoGrantCoversWhatIsProtected(t *testing.T) {
	checkRows(t,
		row{write: "$REAL/.mcptray", steps: "read $REAL/.mcptray/state.db", denied: "reading $REAL/.mcptray/state.db"},
		row{write: "$REAL/.mcptray/control.sock", steps: "dial unix $REAL/.mcptray/control.sock",
			denied: "using the socket $REAL/.mcptray/control.sock"},
		row{write: "$REAL/.mcp", steps: "read $REAL/.mcp/other.md; write $REAL/.mcp/new.md", denied: "writing $REAL/.mcp/new.md"},
		row{write: "$REAL/bin", steps: "write $REAL/bin/other; write $REAL/bin/mcptray", denied: "writing $REAL/bin/mcptray"},
		row{write: "$REAL", steps: "rename $REAL/bin $REAL/old", denied: "writing $REAL/bin"},
		row{write: "$REAL/bin", steps: "link $REAL/bin/mcptray $REAL/bin/alias", denied: unnamed},
		row{write: "$REAL/.cursor", steps: "write $REAL/.cursor/rules; read $REAL/.cursor/mcp.json", denied: "reading $REAL/.cursor/mcp.json"},
		row{write: "$REAL/.codex", steps: "mkdir $REAL/.codex; write $REAL/.codex/config.toml", denied: "writing $REAL/.codex/config.toml"},
		row{launch: ".", steps: "read .mcp.json", denied: "reading $PROJECT/.mcp.json"},
		row{launch: ".", steps: "rename main.go .mcp.json", denied: "writing $PROJECT/.mcp.json"},
		row{launch: ".", steps: "mkdir .vscode; write .vscode/tasks; write .vscode/mcp.json", denied: "writing $PROJECT/.vscode/mcp.json"},
		row{launch: ".", steps: "rename src .cursor", denied: "writing $PROJECT/.cursor"},
		row{launch: ".", steps: "symlink src .cursor", denied: "writing $PROJECT/.cursor"},
		row{launch: ".", steps: "write src/.mcp.json", denied: "writing $PROJECT/src/.mcp.json"},
	)
}

func TestUnixSockets(t *testing.T) {
	checkRows(t,
		row{steps: "listen unix $TMPDIR/own; dial unix $TMPDIR/own"},
		row{launch: "--socket $TOP/bus", steps: "dial unix $TOP/bus"},
		row{steps: "dial unix $TOP/bus", denied: "using the socket $TOP/bus", grant: "$TOP/bus"},
		row{write: "$TOP", steps: "dial unix $TOP/bus", denied: "using the socket $TOP/bus", grant: "$TOP/bus"},
		row{steps: "symlink $TOP/bus $TMPDIR/near; dial unix $TMPDIR/near", denied: unnamed},
		row{steps: "dial unix @$UNIQUE", denied: "using the socket @$UNIQUE"},
		row{steps: "listen unix @$UNIQUE-own", denied: "listening on @$UNIQUE-own"},
		row{steps: "send unixgram $TOP/log", denied: unnamed},
	)
}

func TestOtherProcesses(t *testing.T) {
	checkRows(t,
		row{steps: "stop-child"},
		row{steps: "read /proc/$OTHER/cmdline", denied: "reading other processes in /proc", grant: "/proc"},
		row{steps: "read /proc/$OTHER/environ", denied: unnamed},
		row{read: "/proc", steps: "read /proc/$OTHER/environ", denied: unnamed},
		row{read: "/proc", steps: "read /proc/$OTHER/maps", denied: unnamed},
		row{steps: "signal $OTHER", denied: "signalling process $OTHER"},
		row{steps: "limit $OTHER", denied: unnamed},
		row{steps: "own-keyring", denied: unnamed},
		row{steps: "shared-memory", denied: unnamed},
	)
}

func TestNetwork(t *testing.T) {
	const glibc = "run getent ahosts "
	checkRows(t,
		row{steps: "get https://api.test; get https://six.test; get http://listed.test; listen tcp :0; send udp 127.0.0.1:9; " +
			glibc + "other.test; run $MUSL other.test"},
		row{network: "off", steps: "get http://127.0.0.1", denied: "connecting to 127.0.0.1:80", grant: "127.0.0.1:80"},
		row{network: "off", steps: "get http://[::1]", denied: "connecting to [::1]:80", grant: "[::1]:80"},
		row{network: "off", steps: "dial tcp [::ffff:127.0.0.2]:80", denied: "connecting to 127.0.0.2:80", grant: "127.0.0.2:80"},
		row{network: "off", steps: "get https://api.test", denied: "connecting to api.test", grant: "api.test"},
		row{network: "off", steps: "send udp 127.0.0.1:9", denied: unnamed},
		row{network: "off", steps: "listen tcp 127.0.0.1:8123", denied: "listening on 127.0.0.1:8123", grant: "localhost"},
		row{network: "localhost", steps: "listen tcp4 :8124", denied: "listening on 0.0.0.0:8124", grant: "any"},
		row{network: "api.test:443,six.test,listed.test,wiki,localhost:80", steps: "get https://api.test; get https://six.test; " +
			"get http://listed.test; get http://wiki; get http://localhost; " + glibc + "api.test; " + glibc + "wiki"},
		row{network: "*.api.test", steps: "get http://eu.api.test; get http://api.test", denied: "connecting to api.test", grant: "api.test"},
		row{network: "api.test:443", steps: "get http://api.test", denied: "connecting to api.test:80", grant: "api.test:80"},
		row{network: "api.test", steps: glibc + "other.test", denied: "connecting to other.test", grant: "other.test"},
		row{network: "api.test", steps: "get http://127.0.0.3", denied: "connecting to 127.0.0.3:80", grant: "127.0.0.3:80"},
		row{network: "listed.test", steps: "get http://unlisted.test", denied: "connecting to unlisted.test", grant: "unlisted.test"},
		row{network: "api.test", steps: "run $MUSL api.test; run $MUSL other.test", denied: unnamed},
	)
}

func TestARefusedNameNeverLeavesTheMachine(t *testing.T) {
	for abi, leaves := range map[int]bool{0: true, 2: false, newest: false} {
		w := newWorld(t, abi)
		w.grant(sandbox.Change{Network: &sandbox.Network{Limited: true, Hosts: []string{"api.test"}}})
		name := w.expand("$UNIQUE.other.test")
		_, _ = w.try("get http://" + name)
		if asked := sandboxtest.StartHosts(t).WasAsked(name); asked != leaves {
			t.Errorf("with Landlock %d the nameserver was asked: %v", abi, asked)
		}
	}
}

func TestUsedHostsAreNotedAndSuffice(t *testing.T) {
	w := newWorld(t, newest)
	const steps = "get https://api.test; get http://six.test; get http://127.0.0.9"
	_, err := w.try(steps)
	must(t, err)
	used := sandbox.NewLog(w.plan.Folder, nil).Hosts.All()
	if want := []string{"127.0.0.9:80", "api.test:443", "six.test:80"}; !slices.Equal(used, want) {
		t.Fatalf("got %v, want %v", used, want)
	}
	w.grant(sandbox.Change{Network: &sandbox.Network{Limited: true, Hosts: used}})
	_, err = w.try(steps)
	must(t, err)
}

func TestThePrivateHomeDoesNotHideTheCause(t *testing.T) {
	checkRows(t,
		row{steps: "read ~/.aws/config", denied: "reading $REAL/.aws/config", grant: "$REAL/.aws"},
		row{steps: "stat ~/.config/gh/hosts.yml", denied: "reading $REAL/.config/gh/hosts.yml", grant: "$REAL/.config/gh"},
		row{steps: "stat ~/.cache/puppeteer/chrome", denied: "reading $REAL/.cache/puppeteer/chrome", grant: "$REAL/.cache/puppeteer"},
		row{steps: "stat ~/.cursor/mcp.json", denied: "reading $REAL/.cursor/mcp.json"},
	)
}
