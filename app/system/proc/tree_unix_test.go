//go:build unix

package proc

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func alive(pid int) bool {
	_, alive := describeProcess(pid)
	return alive
}

func TestEndOrphans(t *testing.T) {
	scratchHome(t)
	ledger := t.TempDir()
	killed, next := NewSpawner(ledger), NewSpawner(ledger)
	leader := readPid(t, mustStart(t, killed, role(t, "stubborn")))
	daemon := readPid(t, mustStart(t, killed, role(t, "parent", "parent", "session", "stderr")))
	// One was killed before its record was whole.
	records, err := filepath.Glob(filepath.Join(ledger, "*"))
	must(t, err)
	must(t, os.Truncate(records[0], 5))
	ours := mustStart(t, next, role(t, "cat"))

	next.EndOrphans()
	if alive(leader) || alive(daemon) || !alive(ours.Pid) {
		t.Errorf("alive: leader %v, daemon %v, our own %v", alive(leader), alive(daemon), alive(ours.Pid))
	}
	if left, _ := os.ReadDir(ledger); len(left) != 1 {
		t.Errorf("the ledger holds %v", left)
	}
}

func TestEndOrphansSparesAReusedPid(t *testing.T) {
	scratchHome(t)
	innocent := mustStart(t, NewSpawner(t.TempDir()), role(t, "cat"))
	now := innocent.tree.Leader
	s := NewSpawner(t.TempDir())
	for _, r := range []record{
		{Mark: "EARLIER", Boot: bootID(), Leader: identity{now.Pid, now.Start - 1}},
		{Mark: "REBOOTED", Boot: "another boot", Leader: now},
	} {
		data, err := json.Marshal(r)
		must(t, errors.Join(err, os.WriteFile(s.ledger.path(r.Mark), data, 0o600)))
	}
	s.EndOrphans()
	if !alive(innocent.Pid) {
		t.Error("an unrelated process was ended")
	}
}

func TestPipesTakeDeadlinesAndSignalsAreNamed(t *testing.T) {
	scratchHome(t)
	p := mustStart(t, NewSpawner(t.TempDir()), role(t, "cat"))
	must(t, errors.Join(p.Stdin.SetDeadline(time.Now()), p.Stdout.SetDeadline(time.Now())))
	if _, err := p.Stdout.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the read gave %v", err)
	}
	must(t, syscall.Kill(p.Pid, syscall.SIGKILL))
	<-p.Done()
	if got := p.Err().Error(); got != "was ended by signal 9 (killed)" {
		t.Error(got)
	}
}

func TestScriptsThatCannotRun(t *testing.T) {
	user := scratchHome(t)
	must(t, os.WriteFile(filepath.Join(user, "crlf"), []byte("#!/bin/sh\r\n"), 0o700))
	must(t, os.WriteFile(filepath.Join(user, "text"), []byte("#!/bin/sh\n"), 0o600))
	ledger := t.TempDir()
	s := NewSpawner(ledger)
	for path, want := range map[string]string{"~/crlf": "interpreter is missing", "./text": "must be an executable file"} {
		if _, err := s.Start(t.Context(), Command{Path: path}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", path, err)
		}
	}
	if left, _ := os.ReadDir(ledger); len(left) != 0 {
		t.Errorf("the ledger holds %v", left)
	}
}

// BenchmarkQuit starts 200 servers, then stops them all at once.
func BenchmarkQuit(b *testing.B) {
	b.Setenv("HOME", b.TempDir())
	s := NewSpawner(b.TempDir())
	for b.Loop() {
		var stops []func()
		for range 200 {
			p, err := s.Start(b.Context(), Command{Path: "cat"})
			if err != nil {
				b.Fatal(err)
			}
			stops = append(stops, p.Stop)
		}
		var stopping sync.WaitGroup
		for _, stop := range stops {
			stopping.Go(stop)
		}
		stopping.Wait()
	}
}
