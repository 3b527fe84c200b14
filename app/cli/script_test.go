//go:build unix

package cli_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/zalando/go-keyring"

	"mcptray/app/cli"
	"mcptray/app/control"
	"mcptray/app/tests/fakeserver"
)

const patience = time.Minute

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"mcptray": func() {
			keyring.MockInit() // lasts as long as the gateway's process
			identity := control.Identity{Name: "mcptray", AppID: "test.mcptray", Version: "2.0.0"}
			headless := cli.Tray{Available: func() error { return errors.New("there is no display") }}
			os.Exit(cli.Main(func() control.Identity { return identity }, headless))
		},
		"fakeserver":   func() { os.Exit(fakeserver.Main(os.Args[1:])) },
		"sdkserver":    peer(sdkServer),
		"mcpclient":    peer(mcpClient),
		"desktop":      peer(desktop),
		"browser":      peer(browser),
		"othergateway": peer(otherGateway),
	})
}

// TestScripts runs each file in testdata with its work folder as the user's home.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: setup,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":      exits,
			"eventually": eventually,
			"capture":    capture,
			"signal":     signal,
			"converse":   converse,
			"web":        func(ts *testscript.TestScript, _ bool, args []string) { web(t, ts, args[0]) },
		},
		Condition: func(name string) (bool, error) {
			if name != "root" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return os.Geteuid() == 0, nil
		},
	})
}

func setup(env *testscript.Env) error {
	program, err := exec.LookPath("mcptray")
	env.Setenv("HOME", env.WorkDir)
	env.Setenv("PATH", filepath.Dir(program)+":/usr/bin:/bin")
	// A gateway that a command starts finds programs as the login shell does.
	env.Setenv("SHELL", "/bin/sh")
	profile := fmt.Appendf(nil, "export PATH=%q\n", env.Getenv("PATH"))
	err = errors.Join(err, os.WriteFile(filepath.Join(env.WorkDir, ".profile"), profile, 0o600))
	env.Setenv("BIN", filepath.Dir(program))
	env.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+filepath.Join(env.WorkDir, "no-bus"))
	env.Setenv("GORACE", "atexit_sleep_ms=0")
	env.Values[environment{}] = env.Vars
	env.Defer(func() {
		for _, state := range []string{".mcptray", "other"} {
			quit := exec.Command(program, "quit", "--home", filepath.Join(env.WorkDir, state))
			quit.Env = env.Vars
			if output, err := quit.CombinedOutput(); err != nil {
				env.T().Fatal("quit:", err, string(output))
			}
		}
	})
	return err
}

// environment is the key of a script's first environment.
type environment struct{}

// exits STATUS COMMAND... is exec for a command that must end with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	checkStatus(ts, ts.Exec(args[1], args[2:]...), args[0])
}

func checkStatus(ts *testscript.TestScript, err error, want string) {
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(got) != want {
		ts.Fatalf("exit status %d, want %s", got, want)
	}
}

// eventually PATTERN COMMAND... runs the command until its stdout matches.
func eventually(ts *testscript.TestScript, _ bool, args []string) {
	wanted := regexp.MustCompile("(?m)" + args[0])
	for began := time.Now(); time.Since(began) < patience; time.Sleep(20*time.Millisecond + time.Since(began)/10) {
		if _ = ts.Exec(args[1], args[2:]...); wanted.MatchString(ts.ReadFile("stdout")) {
			return
		}
	}
	ts.Fatalf("the output never matched")
}

// capture NAME PATTERN sets a variable to the pattern's group in stdout.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match in stdout")
	}
	ts.Setenv(args[0], strings.TrimSpace(match[1]))
}

// signal NAME signals the command that was put in the background last.
func signal(ts *testscript.TestScript, _ bool, args []string) {
	running := ts.BackgroundCmds()
	ts.Check(running[len(running)-1].Process.Signal(map[string]syscall.Signal{"TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "INT": syscall.SIGINT}[args[0]]))
}
