package tray

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"mcptray/app/control"
	"mcptray/app/system/home"
)

const (
	// programVar gives the built program to a test that runs inside a desktop of its own.
	programVar = "MCPTRAY_TEST_DESKTOP_PROGRAM"
	// installedVar names an installed mcptray to test in place of a new build.
	installedVar = "MCPTRAY_TEST_INSTALLED"
	npmVar       = "MCPTRAY_TEST_NPM"
	patience     = time.Minute
)

var buildFolder string

func TestMain(m *testing.M) {
	m.Run()
	if buildFolder != "" {
		_ = os.RemoveAll(buildFolder)
	}
}

// build makes the program, and beside it a stand-in for the window that records how it was started.
var build = sync.OnceValues(func() (program string, err error) {
	if installed := os.Getenv(installedVar); installed != "" {
		return exec.LookPath(installed)
	}
	if buildFolder, err = os.MkdirTemp("", "tray"); err != nil {
		return "", err
	}
	program = filepath.Join(buildFolder, "mcptray")
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", program, "..")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return program, os.WriteFile(filepath.Join(buildFolder, windowProgram), []byte("#!/bin/sh\necho \"window $*\" >>\"$HOME/opened\"\n"), 0o700)
})

// desktop is a real panel, notification server and keyring, with an empty home.
type desktop struct {
	*testing.T
	program string
	home    home.Home
	control control.Client
}

// onDesktop runs the calling test again inside a new desktop, and there calls test.
func onDesktop(t *testing.T, test func(*desktop), flags ...string) {
	if program := os.Getenv(programVar); program != "" {
		t.Setenv(home.EnvVar, "")
		place, err := home.Resolve("")
		d := &desktop{t, program, place, control.Client{Socket: place.ControlSocket()}}
		d.must(err)
		d.must(place.Ensure())
		t.Cleanup(d.report)
		test(d)
		return
	}
	for _, tool := range []string{"Xvfb", "xfce4-panel", "dunst", "gnome-keyring-daemon", "busctl"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skipf("%s is missing; run .ci/setup desktop", tool)
		}
	}
	t.Parallel()
	program, err := build()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("../.ci/desktop/with-desktop", append(flags, os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")...)
	cmd.Env = append(os.Environ(), programVar+"="+program)
	output, err := cmd.CombinedOutput()
	if err != nil || !bytes.Contains(output, []byte("--- PASS: "+t.Name())) {
		t.Fatalf("%v\n%s", err, output)
	}
}

func (d *desktop) report() {
	if d.Failed() {
		log, _ := os.ReadFile(d.home.Path("gateway.log"))
		d.Logf("the menu:\n%s\nthe log:\n%s", d.menu(), log)
	}
}

func (d *desktop) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desktop) await(what string, holds func() bool) {
	d.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.Fatal("timed out waiting for", what)
		}
	}
}

func (d *desktop) run(program string, args ...string) string {
	d.Helper()
	var complaints bytes.Buffer
	cmd := exec.CommandContext(d.Context(), program, args...)
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		d.Fatalf("%s %q: %v\n%s%s", program, args, err, output, &complaints)
	}
	return string(output)
}

// process is a program in the background. The desktop ends it if the test does not.
type process struct {
	*exec.Cmd
	ended chan struct{}
}

func (d *desktop) start(program string, args ...string) process {
	d.Helper()
	p := process{exec.Command(program, args...), make(chan struct{})}
	p.Stderr = os.Stderr
	d.must(p.Start())
	go func() {
		_ = p.Wait()
		close(p.ended)
	}()
	return p
}

func (d *desktop) awaitExit(p process) int {
	d.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		d.Fatal(p.Path, "does not end")
	}
	return p.ProcessState.ExitCode()
}

func (d *desktop) status() control.Status {
	status, _ := control.GetStatus.Call(d.Context(), d.control, control.None{})
	return status
}

func (d *desktop) startTray() process {
	d.Helper()
	p := d.start(d.program)
	d.awaitMenu("Quit")
	return p
}

func (d *desktop) write(path, text string) {
	d.Helper()
	d.must(os.MkdirAll(filepath.Dir(path), 0o700))
	d.must(os.WriteFile(path, []byte(text), 0o700))
}

func (d *desktop) drop(id, text string) { d.write(filepath.Join(d.home.Descriptors, id+".md"), text) }

func descriptor(name, command string, args ...string) string {
	launch, _ := json.Marshal(struct {
		Command string   `json:"command"`
		Args    []string `json:"args,omitempty"`
	}{command, args})
	return "```json\n{\"mcpServers\": {\"" + name + "\": " + string(launch) + "}}\n```\n"
}

func (d *desktop) state(id string) control.State {
	detail, _ := control.ShowServer.Call(d.Context(), d.control, id)
	return detail.State
}

func (d *desktop) awaitState(id string, want control.State) {
	d.Helper()
	d.await(id+" to be "+string(want), func() bool { return d.state(id) == want })
}

func (d *desktop) menu() string {
	tree, _ := exec.Command("tray-menu", "list").Output()
	return string(tree)
}

// awaitMenu returns a whole menu that holds the text.
func (d *desktop) awaitMenu(text string) (tree string) {
	d.Helper()
	d.await(fmt.Sprintf("%q in the menu", text), func() bool {
		tree = d.menu()
		return strings.Contains(tree, text) && strings.Contains(tree, "Add or manage…") && strings.HasSuffix(tree, "Quit\n")
	})
	return tree
}

func (d *desktop) click(labels ...string) {
	d.Helper()
	d.awaitMenu(labels[max(0, len(labels)-2)])
	d.run("tray-menu", append([]string{"click"}, labels...)...)
}

type notification struct {
	// Message is the markup that dunst drew.
	Summary, Message struct{ Data string }
}

func (d *desktop) awaitNotification() {
	d.Helper()
	d.await("a notification", func() bool { return d.run("dunstctl", "count", "displayed") != "0\n" })
}

// notifications closes those on show, and returns all there have been, newest first.
func (d *desktop) notifications() []notification {
	d.Helper()
	d.run("dunstctl", "close-all")
	var history struct{ Data [][]notification }
	d.must(json.Unmarshal([]byte(d.run("dunstctl", "history")), &history))
	return history.Data[0]
}

func (d *desktop) awaitNotice(title string) (all []notification) {
	d.Helper()
	d.await(fmt.Sprintf("a notification that says %q", title), func() bool {
		all = d.notifications()
		return slices.ContainsFunc(all, func(n notification) bool { return strings.Contains(n.Summary.Data, title) })
	})
	return all
}

// awaitOpened waits for a stand-in for the window or an opener to have been started so.
func (d *desktop) awaitOpened(line string) {
	d.Helper()
	d.await(line, func() bool {
		opened, _ := os.ReadFile(filepath.Join(d.home.User, "opened"))
		return strings.Contains(string(opened), line+"\n")
	})
}

// stopService ends the process of this desktop that owns the bus name.
func (d *desktop) stopService(name string) {
	d.Helper()
	owner := []string{"--user", "call", "org.freedesktop.DBus", "/", "org.freedesktop.DBus", "GetConnectionUnixProcessID", "s", name}
	var pid int
	_, err := fmt.Sscanf(d.run("busctl", owner...), "u %d", &pid)
	d.must(err)
	d.must(syscall.Kill(pid, syscall.SIGTERM))
	d.await(name+" to stop", func() bool { return exec.Command("busctl", owner...).Run() != nil })
}
