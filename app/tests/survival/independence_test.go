//go:build linux

package survival

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"mcptray/app/control"
)

// launchThrough starts a bridge by a command of the client's own, in a process group of its own.
// The client's ends of stdin and stdout stay open until the test ends.
func (w *world) launchThrough(folder string, env []string, words ...string) *client {
	w.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.Env, command.Stderr = folder, slices.Concat(w.env, env), os.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	in, err := command.StdinPipe()
	must(w, err)
	out, err := command.StdoutPipe()
	must(w, err)
	must(w, command.Start())
	w.Cleanup(func() {
		cancel()
		_ = command.Wait() // it was killed
	})
	c := &client{world: w, WriteCloser: in, replies: bufio.NewReader(out), bridgePID: command.Process.Pid}
	c.initialize()
	return c
}

// statusOf returns one field of what the kernel says of a process.
func (w *world) statusOf(pid int, field string) string {
	w.Helper()
	return regexp.MustCompile(`(?m)^` + field + `:\s*(.*)$`).FindStringSubmatch(w.read(fmt.Sprintf("/proc/%d/status", pid)))[1]
}

func needs(t *testing.T, words ...string) (path string) {
	t.Helper()
	command := exec.Command(words[0], words[1:]...)
	if output, err := command.CombinedOutput(); err != nil {
		t.Skipf("needs %s: %v %s", words, err, output)
	}
	return command.Path
}

// A Perl program that spoils all that a process passes on, and then becomes its arguments.
const spoiler = `use POSIX; umask 0; setpriority 0, 0, 19; $SIG{$_} = "IGNORE" for qw(HUP INT TSTP);
sigprocmask SIG_BLOCK, POSIX::SigSet->new(SIGUSR1);
exec "sh", "-c", 'ulimit -S -t 5000; ulimit -S -f 900000; ulimit -S -n 100; exec "$@"', "sh", @ARGV`

func TestNothingOfTheFirstClientReachesAnothersServer(t *testing.T) {
	t.Parallel()
	perl := needs(t, "perl", "-MPOSIX", "-e", "")
	w := newWorld(t)
	w.approve("plain")
	w.run("quit")
	project := filepath.Join(w.home, "first")
	must(t, os.Mkdir(project, 0o700))
	first := w.launchThrough(project, []string{
		"PATH=" + project + "/.venv/bin:/usr/bin:/bin", "VIRTUAL_ENV=" + project + "/.venv", "TMPDIR=" + project,
		"HTTPS_PROXY=http://first.invalid", "DATABASE_URL=postgres://first",
	}, perl, "-e", spoiler, program(t), "connect")
	second := w.bridgeClient()
	server, err := second.reach("plain")
	must(t, err)

	gateway := w.pid()
	for _, pid := range []int{gateway, server.pid} {
		process := fmt.Sprint("/proc/", pid)
		folder, err := os.Readlink(process + "/cwd")
		must(t, err)
		if kept := folder + w.read(process+"/environ"); strings.Contains(kept, "first") {
			t.Errorf("it has something of the first client: %q", kept)
		}
		equal(t, "the umask", w.statusOf(pid, "Umask"), "0022")
		// glibc keeps signals 32 and 33 for itself, and ignores them in all that posix_spawn starts, as make does.
		const ownedByGlibc = 1<<31 | 1<<32
		ignored, err := strconv.ParseUint(w.statusOf(pid, "SigIgn"), 16, 64)
		must(t, err)
		equal(t, "the ignored signals", ignored&^ownedByGlibc, 0)
		if limits := w.read(process + "/limits"); regexp.MustCompile(` (5000|460800000|921600000|100) `).MatchString(limits) {
			t.Errorf("it has the first client's limits:\n%s", limits)
		}
	}
	// A thread blocks everything for the moment that it handles a signal.
	eventually(t, "no blocked signal", func() bool { return w.statusOf(server.pid, "SigBlk") == "0000000000000000" })
	// Where the system refuses a higher priority, the user is told.
	priority, err := syscall.Getpriority(syscall.PRIO_PROCESS, server.pid)
	must(t, err)
	if diagnosis, _ := w.try("", "doctor"); priority != 20 && !strings.Contains(diagnosis, "lower priority") {
		t.Errorf("the server's niceness is %d, and doctor says:\n%s", 20-priority, diagnosis)
	}

	eventually(t, "the gateway to leave the client's tree", func() bool {
		for pid := gateway; pid > 1; _, _ = fmt.Sscan(w.statusOf(pid, "PPid"), &pid) {
			if pid == first.bridgePID {
				return false
			}
		}
		return true
	})
	must(t, syscall.Kill(-first.bridgePID, syscall.SIGKILL))
	again, err := second.reach("plain")
	must(t, err)
	equal(t, "the second client's server", again, server)
}

func TestServersHaveTheUmaskOfTheUsersProfile(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(filepath.Join(w.home, ".profile"), "umask 077\n")
	w.approve("plain")
	server, err := w.bridgeClient().reach("plain")
	must(t, err)
	equal(t, "the umask", w.statusOf(server.pid, "Umask"), "0077")
}

func TestDoctorNamesAGatewayInAClientsNetwork(t *testing.T) {
	t.Parallel()
	unshare := needs(t, "unshare", "--net", "true")
	w := newWorld(t)
	firstCheck := func() control.Check {
		var diagnosis control.Diagnosis
		output, _ := w.try("", "doctor", "--json")
		must(t, json.Unmarshal([]byte(output), &diagnosis))
		return diagnosis.Checks[0]
	}
	w.launchThrough("/", nil, unshare, "--net", program(t), "connect")
	equal(t, "the verdict", firstCheck().Verdict, control.Problem)
	equal(t, "the namespace is named", strings.Contains(firstCheck().Detail, "network namespace"), true)
	w.run("quit")
	equal(t, "the namespace is named after a restart", strings.Contains(firstCheck().Detail, "namespace"), false)
}

// The launcher shares its stdio with the bridge. Each spawn makes that blocking, and its own use of it the opposite.
const nodeLauncher = `
const { spawn, spawnSync } = require("child_process");
spawn(process.argv[1], ["connect"], { stdio: "inherit" });
const step = (act, name) => () => { act(); require("fs").writeFileSync(name, ""); };
process.on("SIGUSR2", step(() => spawnSync("true", { stdio: "inherit" }), "blocking"));
process.on("SIGHUP", step(() => [process.stdin, process.stdout], "non-blocking"));
`

func TestALauncherThatSharesItsStdioHarmsNobody(t *testing.T) {
	t.Parallel()
	node := needs(t, "node", "-e", "")
	w := newWorld(t)
	w.approve("plain")
	other := w.bridgeClient()
	launched := w.launchThrough(w.home, nil, node, "-e", nodeLauncher, program(t))
	for _, step := range []struct {
		signal syscall.Signal
		name   string
	}{{syscall.SIGHUP, "non-blocking"}, {syscall.SIGUSR2, "blocking"}} {
		eventually(t, "the launcher's handlers", func() bool {
			var caught uint64
			_, err := fmt.Sscanf(w.statusOf(launched.bridgePID, "SigCgt"), "%x", &caught)
			return err == nil && caught>>(step.signal-1)&1 == 1
		})
		must(t, syscall.Kill(launched.bridgePID, step.signal))
		eventually(t, step.name+" stdio", func() bool {
			_, err := os.Stat(filepath.Join(w.home, step.name))
			return err == nil
		})
		for _, c := range []*client{launched, other, launched, other} {
			text, err := c.awaitText(c.send("tools/call", `{"name":"plain__blob","arguments":{"count":500000}}`))
			must(t, err)
			equal(t, "a whole result", len(text) >= 500000, true)
		}
	}
}

func TestAClientThatEndsItsBridgeAndKeepsThePipesHarmsNobody(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.approve("plain")
	other := w.bridgeClient()
	for range 40 {
		leaving := w.bridgeClient()
		leaving.send("tools/list", "{}")
		leaving.say(`{"jsonrpc":"2.0","id":`)
		must(t, syscall.Kill(leaving.bridgePID, syscall.SIGTERM))
		_, err := other.reach("plain")
		must(t, err)
	}
	eventually(t, "the clients to be gone", func() bool { return report[control.Status](w, "status").Clients == 1 })
}

func TestCommandsSayThatTheGatewayIsSuspended(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.approve("plain")
	gateway := w.pid()
	must(t, syscall.Kill(gateway, syscall.SIGSTOP))
	eventually(t, "the gateway to stop", func() bool { return strings.HasPrefix(w.statusOf(gateway, "State"), "T") })
	var commands sync.WaitGroup
	for _, words := range []string{"list", "doctor", "status", "approve plain --yes", "logs plain -f", "serve", "quit"} {
		commands.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			output, err := w.command(ctx, strings.Fields(words)...).CombinedOutput()
			if err == nil || !strings.Contains(string(output), fmt.Sprint("kill -CONT ", gateway)) {
				t.Errorf("%s gave %v: %s", words, err, output)
			}
		})
	}
	commands.Wait()
	must(t, syscall.Kill(gateway, syscall.SIGCONT))
	equal(t, "the gateway afterwards", w.pid(), gateway)
}

func TestABridgeStartsTheUpgradedProgram(t *testing.T) {
	t.Parallel()
	// A package manager links to the program itself, or to a folder above it.
	for link, within := range map[string]string{"bin/mcptray": "bin/mcptray", "current": "."} {
		t.Run(link, func(t *testing.T) {
			w := newWorld(t)
			w.approve("plain")
			w.run("quit")
			link := filepath.Join(w.home, link)
			install := func(version string) {
				copyProgram(t, filepath.Join(w.home, version, "bin/mcptray"))
				must(t, os.MkdirAll(filepath.Dir(link), 0o700))
				must(t, os.RemoveAll(link))
				must(t, os.Symlink(filepath.Join(w.home, version, within), link))
			}
			install("1.0")
			rest, _ := filepath.Rel(within, "bin/mcptray")
			c := w.launchThrough("/", nil, filepath.Join(link, rest), "connect")
			install("2.0")
			must(t, os.RemoveAll(filepath.Join(w.home, "1.0")))
			w.crash()
			_, err := c.reach("plain")
			must(t, err)
			running, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", w.pid()))
			must(t, err)
			equal(t, "the gateway's program", running, filepath.Join(w.home, "2.0/bin/mcptray"))
		})
	}
}

// copyProgram leaves the writing to cp: a file that we had open while another test forks could not be run.
func copyProgram(t *testing.T, to string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(to), 0o700))
	must(t, exec.Command("cp", program(t), to).Run())
}
