package sandboxtest

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// listeners keeps the garbage collector from closing them.
var listeners []net.Listener

// Try does steps such as "write ~/a; read ~/a" until one fails, and returns what the last gave.
// A word may begin with ~ for the folder in HOME, and may hold variables.
func Try(steps string) (result string, err error) {
	for step := range strings.SplitSeq(steps, "; ") {
		if result, err = try(strings.Fields(os.ExpandEnv(strings.ReplaceAll(step, " ~", " $HOME")))); err != nil {
			return result, fmt.Errorf("%s: %w", step, err)
		}
	}
	return result, nil
}

func try(words []string) (string, error) {
	padded := slices.Concat(words, []string{"", ""})
	verb, first, second := padded[0], padded[1], padded[2]
	switch verb {
	case "read":
		data, err := os.ReadFile(first)
		return string(data), err
	case "list":
		entries, err := os.ReadDir(first)
		return fmt.Sprint(entries), err
	case "stat":
		_, err := os.Stat(first)
		return "", err
	case "run":
		output, err := exec.Command(first, words[2:]...).CombinedOutput()
		return string(output), err
	case "get":
		return get(first)
	case "dial":
		return dial(first, second)
	case "listen":
		listener, err := net.Listen(first, second)
		listeners = append(listeners, listener)
		return "", err
	case "send": // a datagram, with no connect
		return "", send(first, second)
	case "signal", "limit", "stop-child", "own-keyring", "shared-memory":
		return "", tryProcess(verb, first)
	}
	return "", tryChange(verb, first, second)
}

func tryChange(verb, file, other string) error {
	switch verb {
	case "write":
		return os.WriteFile(file, []byte("written"), 0o600)
	case "mkdir":
		return os.MkdirAll(file, 0o700)
	case "remove":
		return os.Remove(file)
	case "rename":
		return unix.Rename(file, other)
	case "link":
		return os.Link(file, other)
	case "symlink":
		return os.Symlink(file, other)
	case "chmod":
		return os.Chmod(file, 0o700)
	case "chown":
		return os.Chown(file, os.Getuid(), os.Getgid())
	case "touch":
		return os.Chtimes(file, time.Unix(1, 0), time.Unix(1, 0))
	case "truncate":
		return os.Truncate(file, 0)
	case "empty": // while opening for reading
		_, err := os.OpenFile(file, os.O_RDONLY|os.O_TRUNC, 0)
		return err
	case "fchmod":
		opened, err := os.Open(file)
		if err != nil {
			return err
		}
		return opened.Chmod(0o700)
	}
	panic("no such step: " + verb)
}

func tryProcess(verb, number string) error {
	pid, _ := strconv.Atoi(number)
	switch verb {
	case "signal":
		return unix.Kill(pid, unix.SIGWINCH)
	case "limit":
		return unix.Prlimit(pid, unix.RLIMIT_CORE, &unix.Rlimit{}, nil)
	case "own-keyring":
		_, err := unix.AddKey("user", "dummy", []byte("dummy"), unix.KEY_SPEC_PROCESS_KEYRING)
		return err
	case "shared-memory":
		id, err := unix.SysvShmGet(unix.IPC_PRIVATE, 1, unix.IPC_CREAT|0o600)
		if err == nil {
			_, err = unix.SysvShmCtl(id, unix.IPC_RMID, nil)
		}
		return err
	}
	child := exec.Command("sleep", "60")
	child.SysProcAttr = &unix.SysProcAttr{Setsid: true}
	if err := child.Start(); err != nil {
		return err
	}
	_, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", child.Process.Pid))
	return errors.Join(err, child.Process.Kill())
}

func get(address string) (string, error) {
	response, err := (&http.Client{Transport: &http.Transport{}}).Get(address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func dial(network, address string) (string, error) {
	conn, err := net.Dial(network, address)
	if err != nil {
		return "", err
	}
	return "", conn.Close()
}

func send(network, address string) error {
	var to net.Addr = &net.UnixAddr{Net: network, Name: address}
	if network == "udp" {
		to, _ = net.ResolveUDPAddr(network, address)
	}
	conn, err := net.ListenPacket(network, "")
	if err == nil {
		_, err = conn.WriteTo([]byte("dummy"), to)
	}
	return err
}
