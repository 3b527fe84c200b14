package sandboxtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const (
	stageVariable = "MCPTRAY_TEST_SANDBOX_STAGE"
	ordinaryUser  = 54321
)

// noNamespaces is why the tests could not be isolated.
var noNamespaces error

// Isolate runs the tests and returns their exit status. Before that, prepare may put programs into the folder that
// Program reads, since the ordinary user may not reach the place where they were built.
func Isolate(m *testing.M, prepare func(folder string) error) int {
	var err error
	switch os.Getenv(stageVariable) {
	case "inside":
		return m.Run()
	case "owner":
		// A container, or a kernel that restricts user namespaces, may make them and then allow nothing in them.
		if err = becomeOrdinary(); noNamespaces != nil {
			return m.Run()
		}
	default:
		if err = enterNamespaces(prepare); noNamespaces != nil {
			return m.Run()
		}
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

// Need skips a test that could not be isolated.
func Need(t testing.TB) {
	if noNamespaces != nil {
		t.Skipf("needs namespaces of its own: %v", noNamespaces)
	}
}

// Program returns the path of a program that prepare made.
func Program(name string) string { return filepath.Join(filepath.Dir(os.Args[0]), name) }

func enterNamespaces(prepare func(folder string) error) error {
	folder, err := os.MkdirTemp("/tmp", "isolated")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	self, err := os.ReadFile("/proc/self/exe")
	copied := filepath.Join(folder, "tests")
	if err = errors.Join(err, os.Chmod(folder, 0o755), os.WriteFile(copied, self, 0o755), prepare(folder)); err != nil {
		return err
	}
	command := rerun(copied, "owner", &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS})
	if os.Getuid() != 0 {
		asUser(command, 0)
	}
	if noNamespaces = command.Start(); noNamespaces != nil {
		return noNamespaces
	}
	return command.Wait()
}

func rerun(program, stage string, attributes *syscall.SysProcAttr) *exec.Cmd {
	isForCache := func(argument string) bool { return strings.HasPrefix(argument, "-test.testlogfile") }
	command := exec.Command(program, slices.DeleteFunc(slices.Clone(os.Args[1:]), isForCache)...)
	command.Dir, command.SysProcAttr = "/", attributes
	command.Env = append(os.Environ(), stageVariable+"="+stage, "TMPDIR=/tmp")
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	return command
}

// asUser gives the command that number in a user namespace of its own.
func asUser(command *exec.Cmd, id int) {
	command.SysProcAttr.Cloneflags = unix.CLONE_NEWUSER
	command.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getuid(), Size: 1}}
	command.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getgid(), Size: 1}}
}

func becomeOrdinary() error {
	noNamespaces = errors.Join(
		raiseLoopback(),
		os.Mkdir(Program("shared"), 0o777), os.Chmod(Program("shared"), 0o777),
		os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0),
		standIn("/etc/resolv.conf", "nameserver "+nameserver+"\nsearch office.test\n"),
		standIn("/etc/hosts", "127.0.0.1 localhost\n::1 localhost\n127.0.0.7 listed.test\n127.0.0.7 unlisted.test\n"),
	)
	if noNamespaces != nil {
		return noNamespaces
	}
	command := rerun(os.Args[0], "inside", &syscall.SysProcAttr{})
	if users, _ := os.ReadFile("/proc/self/uid_map"); slices.Contains(strings.Fields(string(users)), "4294967295") {
		command.SysProcAttr.Credential = &syscall.Credential{Uid: ordinaryUser, Gid: ordinaryUser}
	} else {
		asUser(command, ordinaryUser)
	}
	if noNamespaces = command.Start(); noNamespaces != nil {
		return noNamespaces
	}
	return command.Wait()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// standIn covers a system file, in this mount namespace only.
func standIn(file, text string) error {
	ours := Program(filepath.Base(file))
	return errors.Join(os.WriteFile(ours, []byte(text), 0o644), unix.Mount(ours, file, "", unix.MS_BIND, ""))
}
