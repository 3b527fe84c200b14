package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mcptray/app/system/home"
)

// No space or quote follows a quote: behind a batch file, Go would read that unlike the C runtime.
var awkwardArgs = []string{"", "a b", `"`, `a"&b`, `C:\dir\`, `\"`, "%PATH%", "100%", "!x!", "^<>|()", "$HOME", "a=b,c;d", "日本"}

func TestChildGetsOnlyWhatItShould(t *testing.T) {
	user := scratchHome(t)
	for _, name := range []string{"OPENAI_API_KEY", "LC_SECRET", "HTTPS_PROXY", "NODE_EXTRA_CA_CERTS", "TZ"} {
		t.Setenv(name, "ours")
	}
	c := role(t, append([]string{"report"}, awkwardArgs...)...)
	c.Env = map[string]string{"TOKEN": "a=b c", "TZ": "approved"}
	got := readReport(t, mustStart(t, NewSpawner(t.TempDir()), c).Stdout)

	if !slices.Equal(got.Args, awkwardArgs) {
		t.Errorf("arguments: got %q", got.Args)
	}
	if want, _ := filepath.EvalSymlinks(user); got.Dir != want && got.Dir != user {
		t.Errorf("ran in %s, want %s", got.Dir, want)
	}
	env := parseEnvironment(got.Env)
	for name, want := range map[string]string{
		"OPENAI_API_KEY": "", "LC_SECRET": "", "HTTPS_PROXY": "ours", "NODE_EXTRA_CA_CERTS": "ours",
		"TZ": "approved", "TOKEN": "a=b c", "HOME": user,
	} {
		if env[name] != want {
			t.Errorf("%s is %q, want %q", name, env[name], want)
		}
	}
}

func TestStartErrorsNameTheCause(t *testing.T) {
	user := scratchHome(t)
	s := NewSpawner(t.TempDir())
	self := role(t).Path
	for want, c := range map[string]Command{
		`"npx" was not found; install Node.js`: {Path: "npx", Env: map[string]string{"PATH": user}},
		"correct its path":                     {Path: "./absent"},
		"no command":                           {},
		"working folder":                       {Path: self, Dir: "absent"},
		`variable "A=B"`:                       {Path: self, Env: map[string]string{"A=B": ""}},
		"was not found":                        {Path: filepath.Base(self), Dir: filepath.Dir(self), Env: map[string]string{"PATH": "."}},
	} {
		if _, err := s.Start(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := s.LookPath("no-such-program"); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("LookPath gave %v", err)
	}
}

func TestStopClosesStdinFirst(t *testing.T) {
	scratchHome(t)
	ledger := t.TempDir()
	p := mustStart(t, NewSpawner(ledger), role(t, "cat"))
	_, err := p.Stdin.WriteString("7\n")
	must(t, err)
	_, err = io.ReadFull(p.Stdout, make([]byte, 2))
	must(t, errors.Join(err, p.Err()))
	stderr := make(chan []byte)
	go func() {
		text, _ := io.ReadAll(p.Stderr)
		stderr <- text
	}()
	p.Stop()
	<-p.Done()
	if got := string(<-stderr); got != "last words" || p.Err().Error() != "exited with status 3" {
		t.Errorf("wrote %q and %v", got, p.Err())
	}
	if left, _ := os.ReadDir(ledger); len(left) != 0 {
		t.Errorf("the ledger still holds %v", left)
	}
}

func TestStopEndsAProgramThatHasStoppedReading(t *testing.T) {
	scratchHome(t)
	p := mustStart(t, NewSpawner(t.TempDir()), role(t, "stubborn"))
	written := make(chan error)
	go func() {
		_, err := p.Stdin.Write(make([]byte, 8<<20))
		written <- err
	}()
	pid := readPid(t, p)
	if p.Stop(); alive(pid) || <-written == nil {
		t.Error("the program must end, and the write fail")
	}
}

func TestStopEndsTheWholeTree(t *testing.T) {
	scratchHome(t)
	s := NewSpawner(t.TempDir())
	bystander := mustStart(t, s, role(t, "cat"))
	// Each case leaves one tie by which the grandchild can be found.
	cases := [][]string{{"session", "environment", "stderr"}, {"parent", "environment", "stderr"}, {"parent", "session", "stderr"}}
	if runtime.GOOS != "darwin" {
		cases = append(cases, []string{"parent", "session", "environment"})
	}
	for _, cut := range cases {
		t.Run("without "+strings.Join(cut, " "), func(t *testing.T) {
			t.Parallel()
			p := mustStart(t, s, role(t, append([]string{"parent"}, cut...)...))
			grandchild := readPid(t, p)
			if cut[0] == "parent" {
				<-p.Done()
			}
			p.Stop()
			if alive(grandchild) || alive(p.Pid) || !alive(bystander.Pid) {
				t.Errorf("alive: grandchild %v, child %v, bystander %v", alive(grandchild), alive(p.Pid), alive(bystander.Pid))
			}
		})
	}
}

func TestJoinPaths(t *testing.T) {
	root := t.TempDir()
	path := func(folders string) string {
		list := strings.Fields(folders)
		for i, folder := range list {
			if folder != "." {
				list[i] = filepath.Join(root, folder)
			}
		}
		return strings.Join(list, string(filepath.ListSeparator))
	}
	for _, c := range [][3]string{
		{"usr bin", "nvm usr", "nvm usr bin"},
		{"venv nvm usr", "nvm usr", "venv nvm usr"},
		{"usr . usr", "", "usr"},
		{"", "nvm .", "nvm"},
	} {
		if got := joinPaths(path(c[0]), path(c[1])); got != path(c[2]) {
			t.Errorf("%q gave %s", c, got)
		}
	}
}

func TestDetach(t *testing.T) {
	user := scratchHome(t)
	t.Chdir(user)
	t.Setenv(home.EnvVar, "relative")
	log, err := os.Create("log")
	must(t, err)
	defer log.Close()
	c := role(t, "report")
	cmd, err := Detach(c.Path, c.Args, log)
	must(t, err)
	must(t, cmd.Wait())
	_, err = log.Seek(0, io.SeekStart)
	must(t, err)
	got := readReport(t, log)
	if state := parseEnvironment(got.Env)[home.EnvVar]; state != filepath.Join(user, "relative") || filepath.Dir(got.Dir) != got.Dir {
		t.Errorf("ran in %s with the home %s", got.Dir, state)
	}
}
