//go:build linux

package survival

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mcptray/app/control"
	"mcptray/app/system/home"
	"mcptray/app/tests/built"
)

const busVariable = "DBUS_SESSION_BUS_ADDRESS"

// A world is one user's scratch home, and the programs that run in it.
type world struct {
	*testing.T
	home, state string
	// journal is outside the home, whose disk a test may fill.
	journal string
	env     []string
	// residents has one client of each gateway, by the gateway's pid.
	residents map[int]*client
}

// scratch is short enough for a socket, which t.TempDir may not be.
func scratch(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "survival")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	return dir
}

func newWorld(t *testing.T) *world { return worldAt(t, scratch(t)) }

// worldAt has a keyring only on a desktop of the test's own: the real one is never touched.
func worldAt(t *testing.T, dir string) *world {
	t.Helper()
	program(t) // built now, so that no wait includes that
	w := &world{T: t, home: dir, state: filepath.Join(dir, ".mcptray"), journal: filepath.Join(t.TempDir(), "journal")}
	w.residents = map[int]*client{}
	bus := "unix:path=" + filepath.Join(filepath.Dir(w.journal), "no-bus")
	if built.IsInside() && os.Getenv("DESKTOP_DIR") != "" {
		bus = os.Getenv(busVariable)
	}
	w.env = []string{"HOME=" + dir, "PATH=/usr/bin:/bin", "SHELL=/bin/sh", busVariable + "=" + bus}
	must(t, os.MkdirAll(filepath.Join(dir, ".mcp"), 0o700))
	w.write(w.journal, "")
	t.Cleanup(w.leave)
	return w
}

// withState is the same user with another state folder.
func (w *world) withState(dir string) *world {
	other := *w
	other.state, other.env = dir, append([]string{home.EnvVar + "=" + dir}, w.env...)
	w.Cleanup(other.leave)
	return &other
}

func (w *world) leave() {
	defer w.killStuckGateway()
	if _, err := w.try("", "quit"); err != nil {
		w.Error(err)
	}
	if w.Failed() {
		for _, name := range []string{"gateway.log", "crash.log"} {
			log, _ := os.ReadFile(filepath.Join(w.state, name))
			w.Logf("%s ends with:\n%s", name, log[max(0, len(log)-1500):])
		}
	}
}

// killStuckGateway ends whatever still listens in this home, and removes the folder of its sockets.
func (w *world) killStuckGateway() {
	socket := w.places().ControlSocket()
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC|syscall.SOCK_NONBLOCK, 0)
	must(w, err)
	defer func() { _ = syscall.Close(fd) }()
	if syscall.Connect(fd, &syscall.SockaddrUnix{Name: socket}) == nil {
		listener, err := syscall.GetsockoptUcred(fd, syscall.SOL_SOCKET, syscall.SO_PEERCRED)
		must(w, err)
		kill(w, int(listener.Pid))
		w.Error("the gateway did not quit")
	}
	_ = os.RemoveAll(filepath.Dir(socket))
}

func (w *world) places() home.Home { return home.Home{User: w.home, State: w.state} }

func (w *world) control() control.Client { return control.Client{Socket: w.places().ControlSocket()} }

func (w *world) read(path string) string {
	w.Helper()
	data, err := os.ReadFile(path)
	must(w, err)
	return string(data)
}

func (w *world) write(path, text string) {
	w.Helper()
	must(w, os.MkdirAll(filepath.Dir(path), 0o700))
	must(w, os.WriteFile(path, []byte(text), 0o600))
}

func (w *world) command(ctx context.Context, args ...string) *exec.Cmd {
	w.Helper()
	command := exec.CommandContext(ctx, program(w), args...)
	command.Env, command.Dir = w.env, "/"
	return command
}

// try runs the CLI. Any failure but an orderly one, with status 1, ends the test.
func (w *world) try(stdin string, args ...string) (stdout string, err error) {
	w.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stderr bytes.Buffer
	command := w.command(ctx, args...)
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("mcptray %s: %w: %s", strings.Join(args, " "), err, &stderr)
		if command.ProcessState.ExitCode() != 1 {
			w.Fatal(err)
		}
	}
	return string(output), err
}

func (w *world) run(args ...string) string {
	w.Helper()
	output, err := w.try("", args...)
	must(w, err)
	return output
}

func (w *world) fail(args ...string) error {
	w.Helper()
	_, err := w.try("", args...)
	return err
}

func report[T any](w *world, args ...string) (value T) {
	w.Helper()
	must(w, json.Unmarshal([]byte(w.run(append(args, "--json")...)), &value))
	return value
}

func (w *world) server(id string) control.Server {
	w.Helper()
	return report[control.Server](w, "show", id)
}

func (w *world) endpoint() control.Endpoint {
	w.Helper()
	return report[control.Endpoint](w, "endpoint", "--show-token")
}

func (w *world) pid() int {
	w.Helper()
	return report[control.Status](w, "status").PID
}

// approve approves a server that needs no secret, whose launch is named like it.
func (w *world) approve(id string) {
	w.Helper()
	w.describe(descriptor{id: id, launch: id})
	w.run("approve", id, "--yes")
	equal(w, "the state of "+id, w.server(id).State, control.Ready)
}

func (w *world) approveWithSecret(id, secret string) {
	w.Helper()
	w.describe(descriptor{id: id, launch: id, keyed: true})
	w.run("approve", id, "--yes")
	must(w, w.setSecret(id, secret))
	equal(w, "the state of "+id, w.server(id).State, control.Ready)
}

func (w *world) setSecret(id, secret string) error {
	w.Helper()
	_, err := w.try(secret, "secret", "set", id, secretName)
	return err
}

// approveWith reviews and approves as the window does, with the secret in the same call.
func (w *world) approveWith(choice control.Choice, secret string) error {
	review, err := control.GetReview.Call(w.Context(), w.control(), choice)
	if err == nil {
		request := control.ApproveRequest{Choice: review.Choice, Token: review.Token, Values: map[string]string{secretName: secret}}
		_, err = control.Approve.Call(w.Context(), w.control(), request)
	}
	return err
}

// crash kills this home's gateway, and waits until its last thread has gone, and with it its files.
func (w *world) crash() {
	w.Helper()
	pid := w.pid()
	kill(w, pid)
	eventually(w, "the gateway's end", func() bool {
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		return len(threads) <= 1 && !running(pid)
	})
}
