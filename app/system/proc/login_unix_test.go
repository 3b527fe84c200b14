//go:build unix

package proc

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func withProfile(t *testing.T, profile string) (user string, s *Spawner) {
	t.Helper()
	user = scratchHome(t)
	t.Setenv("SHELL", "/bin/bash")
	must(t, os.WriteFile(filepath.Join(user, ".bash_profile"), []byte(profile), 0o600))
	return user, NewSpawner(t.TempDir())
}

func TestNoisyLoginShell(t *testing.T) {
	user, s := withProfile(t, `
		echo asked >> ~/count
		printf 'Welcome\0NOISE=1\0no newline'; echo warning >&2
		read -r answer
		sleep 100 &
		trap 'echo goodbye' EXIT
		export PATH=~/tools:$PATH SHELL_SECRET=$'two\nlines' BOTH=shell https_proxy=proxy`)
	t.Setenv("BOTH", "ours")
	must(t, os.Mkdir(filepath.Join(user, "tools"), 0o700))
	c := role(t, "report")
	must(t, os.Symlink(c.Path, filepath.Join(user, "tools", "my-server")))
	c.Path = "my-server"

	if got, _ := s.LookupEnv("BOTH"); got != "ours" {
		t.Errorf("BOTH is %q", got)
	}
	if _, err := os.Stat(filepath.Join(user, "count")); err == nil {
		t.Error("the shell was asked before it was needed")
	}
	env := parseEnvironment(readReport(t, mustStart(t, s, c).Stdout).Env)
	if env["https_proxy"] != "proxy" || env["SHELL_SECRET"] != "" {
		t.Errorf("the child got %v", env)
	}
	if got, _ := s.LookupEnv("SHELL_SECRET"); got != "two\nlines" {
		t.Errorf("SHELL_SECRET is %q", got)
	}
	if _, found := s.LookupEnv("NOISE"); found {
		t.Error("noise was read as a variable")
	}
	if count, _ := os.ReadFile(filepath.Join(user, "count")); string(count) != "asked\n" {
		t.Errorf("the shell was %q", count)
	}
}

func TestHangingLoginShell(t *testing.T) {
	user, s := withProfile(t, `
		export FROM_PROFILE=yes
		case $- in *i*) sleep 100 & echo $! > ~/pid; wait ;; esac`)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Start(ctx, role(t, "cat")); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled start gave %v", err)
	}
	if got, _ := s.LookupEnv("FROM_PROFILE"); got != "yes" {
		t.Errorf("FROM_PROFILE is %q", got)
	}
	text, err := os.ReadFile(filepath.Join(user, "pid"))
	must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(t, err)
	if !poll(killGrace, func() bool { return !alive(pid) }) {
		t.Error("what hung is still running")
	}
}

func TestALoginShellThatFailedOnceIsAskedAgain(t *testing.T) {
	_, s := withProfile(t, `test -e ~/mended || exit; export FROM_PROFILE=yes`)
	if _, found := s.LookupEnv("FROM_PROFILE"); found {
		t.Fatal("the shell answered")
	}
	must(t, os.WriteFile(filepath.Join(os.Getenv("HOME"), "mended"), nil, 0o600))
	s.login.at = s.login.at.Add(-loginRetry)
	if got, _ := s.LookupEnv("FROM_PROFILE"); got != "yes" {
		t.Errorf("FROM_PROFILE is %q", got)
	}
}

func TestMissingLoginShell(t *testing.T) {
	t.Setenv("SHELL", filepath.Join(scratchHome(t), "absent"))
	if _, err := NewSpawner(t.TempDir()).LookPath("sh"); err != nil {
		t.Error(err)
	}
}
