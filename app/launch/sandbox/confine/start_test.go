//go:build linux && (amd64 || arm64)

package confine

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mcptray/app/launch/sandbox"
	"mcptray/app/launch/sandbox/sandboxtest"
)

func (w *world) wantOutput(steps, want string) {
	w.Helper()
	if got, err := w.try(steps); err != nil || got != want {
		w.Fatalf("%s gave %q, %v; want %q", steps, got, err, want)
	}
}

func TestThePrivateFoldersLastAndSurviveAGrant(t *testing.T) {
	w := newWorld(t, newest)
	w.wantOutput("mkdir ~/.aws; write ~/.aws/config; write $TMPDIR/kept", "")
	w.wantOutput("read $TMPDIR/kept; read ~/.aws/config", "written")
	w.grant(sandbox.Change{Read: w.expandAll("$REAL/.aws")})
	w.wantOutput("read ~/.aws/config", "dummy")
	w.grant(sandbox.Change{Withdraw: w.expandAll("$REAL/.aws")})
	w.wantOutput("read ~/.aws/config", "written")
}

func TestAPlantedLinkWidensNothingAtTheNextStart(t *testing.T) {
	w := newWorld(t, newest)
	w.launch("$REAL/Documents $REAL/Documents/keys ./cloned")
	must(t, os.Symlink("../.ssh", w.expand("$PROJECT/cloned")))
	w.wantOutput("symlink ../.ssh $REAL/Documents/keys; symlink $TOP/elsewhere ~/.config", "")
	w.grant(sandbox.Change{Read: w.expandAll("$REAL/.config/gh")})
	if _, err := w.try("read $REAL/.ssh/id"); err == nil {
		t.Error("a link led a grant to ~/.ssh")
	}
	if _, err := os.Lstat(w.expand("$TOP/elsewhere/gh")); err == nil {
		t.Error("a link in the private home led the gateway's own writing out of it")
	}
}

func TestAnInheritedVariableGrantsOnlyWhatItIsFor(t *testing.T) {
	w := newWorld(t, newest)
	w.variables["SSL_CERT_FILE"], w.variables["SSL_CERT_DIR"] = w.expand("$REAL/.ssh/id"), w.expand("$REAL/.ssh")
	w.variables["PATH"] += w.expand(":$REAL/.ssh")
	if _, err := w.try("read $REAL/.ssh/id"); err == nil {
		t.Error("a variable led to ~/.ssh")
	}
}

func TestAForeignSocketMovedIntoItsHomeStaysShut(t *testing.T) {
	w := newWorld(t, 2)
	w.grant(sandbox.Change{Write: w.expandAll("$TOP/elsewhere")})
	// The listener must be another process than the supervisor's.
	listener := exec.Command(os.Args[0], tryFlag, w.expand("listen unix $TOP/elsewhere/agent; read /dev/stdin"))
	input, err := listener.StdinPipe()
	must(t, errors.Join(err, listener.Start()))
	defer func() { _, _ = input.Close(), listener.Wait() }()
	for began := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		if _, err = sandboxtest.Try(w.expand("dial unix $TOP/elsewhere/agent")); err == nil || time.Since(began) > time.Minute {
			break
		}
	}
	must(t, err)
	if _, err := w.try("rename $TOP/elsewhere/agent ~/agent; dial unix ~/agent"); err == nil || !strings.Contains(err.Error(), "permission denied") {
		t.Fatalf("got %v", err)
	}
}

func TestItFailsClosed(t *testing.T) {
	w := newWorld(t, 1)
	trace := w.expand("$TOP/ran")
	if err := w.start(exec.Command("/usr/bin/touch", trace)); !errors.Is(err, ErrUnavailable) {
		t.Errorf("with too old a kernel: %v", err)
	}
	w.abi, w.plan.Folder = newest, w.expand("$REAL/notes.txt/below")
	if err := w.start(exec.Command("/usr/bin/touch", trace)); err == nil {
		t.Error("it started with no private home")
	}
	if _, err := os.Stat(trace); err == nil {
		t.Error("the program ran")
	}
}

func TestAHelperWhoseGatewayDiesEndsAndRunsNothing(t *testing.T) {
	w := newWorld(t, newest)
	command := exec.Command("/usr/bin/true")
	h, err := startHelper(command, false, w.abi)
	must(t, err)
	_, err = h.rules.add([]sandbox.Rule{{Path: "/", Access: sandbox.Read}})
	must(t, err)
	_, err = h.awaitConfined(nil)
	must(t, err)
	h.close()
	defer time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }).Stop()
	if err := command.Wait(); command.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %v, want the status 1 of a refused exec", err)
	}
}

func TestTheSupervisorEndsWithTheLastProcess(t *testing.T) {
	listens := func() bool {
		files, _ := filepath.Glob("/proc/self/fd/*")
		return slices.ContainsFunc(files, func(file string) bool {
			target, _ := os.Readlink(file)
			return strings.Contains(target, "seccomp")
		})
	}
	for _, abi := range []int{4, newest} {
		command := exec.Command("/bin/cat")
		input, err := command.StdinPipe()
		must(t, errors.Join(err, newWorld(t, abi).start(command)))
		if !listens() {
			t.Fatal("a running process has no supervisor")
		}
		must(t, errors.Join(input.Close(), command.Wait()))
		for began := time.Now(); listens(); time.Sleep(5 * time.Millisecond) {
			if time.Since(began) > time.Minute {
				t.Fatalf("at version %d of Landlock the supervisor goes on", abi)
			}
		}
	}
}

func TestAMissingInterpreterIsReportedAsWithoutASandbox(t *testing.T) {
	w := newWorld(t, newest)
	script := w.expand("$REAL/tool/run")
	must(t, os.WriteFile(script, []byte("#!/no/such/program\n"), 0o700))
	err := w.start(exec.Command(script))
	if failure, ok := errors.AsType[*fs.PathError](err); !ok || failure.Path != script || !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("got %v", err)
	}
}

func TestItBecomesTheServerWithItsVariablesAndNoOtherFiles(t *testing.T) {
	w := newWorld(t, newest)
	var output strings.Builder
	command := exec.Command("/bin/sh", "-c", `echo "$$ $0 $ODD"; ls /proc/$$/fd`, "name")
	command.Stdout = &output
	w.variables["ODD"] = "a\xe9=b"
	must(t, w.start(command))
	must(t, command.Wait())
	w.variables["PID"] = strconv.Itoa(command.Process.Pid)
	if want := w.expand("$PID name $ODD\n0\n1\n2\n"); output.String() != want {
		t.Fatalf("got %q, want %q", &output, want)
	}
}
