//go:build linux

package survival

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcptray/app/tests/fakeserver"
)

const (
	serverRole = "be-a-server"
	secretName = "API_KEY"

	// A stubborn server has a child, and neither ends with its input or at SIGTERM.
	stubborn      = "stubborn"
	stubbornChild = "stubborn-child"
)

// A start is what a server notes in the journal before it does anything else.
type start struct {
	pid, parent int
	// launch is the word that tells one version of a descriptor from the next.
	launch string
	// secret is a digest.
	secret string
}

func digest(secret string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(secret))) }

// serve takes the journal, the launch's word, and flags for the fake server. It does not return.
func serve(args []string) {
	journal, launch := args[0], args[1]
	if launch == stubborn || launch == stubbornChild {
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	}
	file, err := os.OpenFile(journal, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		panic(err)
	}
	fmt.Fprintln(file, os.Getpid(), os.Getppid(), launch, digest(os.Getenv(secretName)))
	if launch == stubborn {
		child := exec.Command(os.Args[0], serverRole, journal, stubbornChild)
		child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if err := child.Start(); err != nil {
			panic(err)
		}
	}
	status := fakeserver.Main(args[2:])
	if launch == stubborn || launch == stubbornChild {
		time.Sleep(3 * patience)
	}
	syscall.Exit(status) // os.Exit would give the race detector a second to report
}

// A descriptor describes a server that is this test binary.
type descriptor struct {
	id, launch string
	// keyed servers take a secret, and need it unless it is optional.
	keyed, optional bool
	flags           []string
}

func (w *world) describe(d descriptor) {
	w.Helper()
	must(w, w.writeDescriptor(d))
}

// writeDescriptor saves as an editor does, by renaming.
func (w *world) writeDescriptor(d descriptor) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	entry := struct {
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env,omitempty"`
	}{Command: self, Args: append([]string{serverRole, w.journal, d.launch}, d.flags...)}
	if d.optional {
		entry.Env = map[string]string{secretName: "<optional key>"}
	} else if d.keyed {
		entry.Env = map[string]string{secretName: "${keyring:" + secretName + "}"}
	}
	block, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	draft := filepath.Join(w.home, ".mcp", "."+d.id)
	text := fmt.Appendf(nil, "# %s\n\n```json\n{\"mcpServers\": {%[1]q: %s}}\n```\n", d.id, block)
	if err := os.WriteFile(draft, text, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, filepath.Join(w.home, ".mcp", d.id+".md"))
}

// starts reads the journal, oldest first.
func (w *world) starts() []start {
	w.Helper()
	var starts []start
	for line := range strings.Lines(w.read(w.journal)) {
		var s start
		if _, err := fmt.Sscan(line, &s.pid, &s.parent, &s.launch, &s.secret); err == nil && strings.HasSuffix(line, "\n") {
			starts = append(starts, s)
		}
	}
	return starts
}

func (w *world) startsOf(launch string) []start {
	w.Helper()
	return slices.DeleteFunc(w.starts(), func(s start) bool { return s.launch != launch })
}

// reach calls a server as a client does, and says which process answered.
func (c *client) reach(id string) (start, error) {
	c.Helper()
	pid, err := c.callTool(id + "__pid")
	if err != nil {
		return start{}, err
	}
	for _, s := range slices.Backward(c.starts()) {
		if fmt.Sprint(s.pid) == pid {
			return s, nil
		}
	}
	c.Fatalf("%s answered %q, which is no process in the journal", id, pid)
	return start{}, nil
}

// reach does so as a client that stays connected to the socket, and so keeps its processes.
func (w *world) reach(id string) (start, error) {
	w.Helper()
	gateway := w.pid()
	if w.residents[gateway] == nil {
		w.residents[gateway] = w.socketClient()
	}
	return w.residents[gateway].reach(id)
}

func (w *world) mustReach(id string) start {
	w.Helper()
	s, err := w.reach(id)
	must(w, err)
	return s
}

// running is false for a process that has ended, even if nobody has collected it.
func running(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func kill(t testing.TB, pid int) {
	t.Helper()
	if pid <= 1 {
		t.Fatalf("%d is no process of this test", pid)
	}
	must(t, syscall.Kill(pid, syscall.SIGKILL))
}
