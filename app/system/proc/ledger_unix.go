//go:build unix

package proc

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

const recordSuffix = ".tree"

// ledger keeps a file for each running tree, named by its mark.
// The files are not synced, as no process outlives the machine.
type ledger struct {
	dir   string
	ours  sync.Map // marks
	table tableReader
}

func newLedger(dir string) *ledger { return &ledger{dir: dir} }

func command(path string, args []string) (*exec.Cmd, error) {
	return exec.Command(path, args...), nil
}

func (l *ledger) startTree(cmd *exec.Cmd, start func(*exec.Cmd) error) (*tree, error) {
	r := record{Mark: rand.Text(), Boot: bootID(), Outputs: pipeNames(cmd.Stdout.(*os.File), cmd.Stderr.(*os.File))}
	cmd.Env = append(cmd.Env, markVar+"="+r.Mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}

	// The name alone finds the tree, should we be killed before the rest is written.
	// A full disk must not stop servers from running, so failures here are let pass.
	l.ours.Store(r.Mark, true)
	_ = os.MkdirAll(l.dir, 0o700)
	_ = os.WriteFile(l.path(r.Mark), nil, 0o600)
	if err := start(cmd); err != nil {
		l.forget(r.Mark)
		return nil, err
	}
	leader, _ := describeProcess(cmd.Process.Pid)
	r.Leader = identity{cmd.Process.Pid, leader.Start}
	if data, err := json.Marshal(r); err == nil {
		_ = os.WriteFile(l.path(r.Mark), data, 0o600)
	}
	return newTree(r, l), nil
}

func (l *ledger) endOrphans() {
	files, _ := os.ReadDir(l.dir)
	var ending sync.WaitGroup
	for _, file := range files {
		mark, isRecord := strings.CutSuffix(file.Name(), recordSuffix)
		if _, ours := l.ours.Load(mark); isRecord && !ours {
			ending.Go(func() { newTree(l.read(mark), l).end(func() {}) })
		}
	}
	ending.Wait()
}

// read trusts pids and pipes only from this boot.
func (l *ledger) read(mark string) record {
	var r record
	data, err := os.ReadFile(l.path(mark))
	if err != nil || json.Unmarshal(data, &r) != nil || r.Boot != bootID() || r.Mark != mark {
		return record{Mark: mark}
	}
	return r
}

func (l *ledger) forget(mark string) {
	_ = os.Remove(l.path(mark))
	l.ours.Delete(mark)
}

func (l *ledger) path(mark string) string { return filepath.Join(l.dir, mark+recordSuffix) }
