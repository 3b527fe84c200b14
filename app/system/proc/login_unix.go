//go:build unix

package proc

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"mcptray/app/system/home"
)

const (
	interactiveTimeout = 5 * time.Second
	profileTimeout     = 2 * time.Second
	maxShellOutput     = 16 << 20
)

// loginEnvironment returns what a new terminal would have, or nothing if the shell does not answer.
func loginEnvironment() environment {
	shell := loginShell()
	// Version managers are mostly set up for interactive shells only. That is also where start-up
	// files hang or hand over to tmux, and the profile alone is then the next best.
	env := askShell(shell, interactiveTimeout, "-i")
	if env == nil {
		env = askShell(shell, profileTimeout)
	}
	adoptUmask(env[umaskVar])
	delete(env, umaskVar)
	return env
}

// umaskVar carries the login shell's umask to us, among its variables.
const umaskVar = "MCPTRAY_UMASK"

// adoptUmask makes our files, and so our servers' files, at least as private as the user's profile wants them.
func adoptUmask(octal string) {
	if wanted, err := strconv.ParseUint(octal, 8, 9); err == nil {
		ours := syscall.Umask(0o077) // reading it takes setting it
		syscall.Umask(ours | int(wanted)&0o077)
	}
}

func loginShell() string {
	if shell := os.Getenv("SHELL"); shell != "" {
		return shell
	}
	// Both print the account's passwd line, from a directory service too.
	query := []string{"/usr/bin/getent", "passwd", strconv.Itoa(os.Getuid())}
	if runtime.GOOS == "darwin" {
		query = []string{"/usr/bin/id", "-P"}
	}
	ctx, cancel := context.WithTimeout(context.Background(), profileTimeout)
	defer cancel()
	line, _ := exec.CommandContext(ctx, query[0], query[1:]...).Output()
	if shell := strings.TrimSpace(string(line[strings.LastIndexByte(string(line), ':')+1:])); filepath.IsAbs(shell) {
		return shell
	}
	return "/bin/sh"
}

func askShell(shell string, timeout time.Duration, flags ...string) environment {
	// The script is one that every shell reads alike, fish, tcsh and nushell included.
	fence := rand.Text()
	script := `/bin/sh -c 'printf "\000%s\000" ` + fence + `; ` +
		umaskVar + `=$(umask) /usr/bin/env -0; printf "%s\000" ` + fence + `'`
	cmd := exec.Command(shell, append(flags, "-c", script)...)
	cmd.Args[0] = "-" + filepath.Base(shell) // as login(1) does; tcsh refuses -l beside -c
	cmd.Dir, _ = home.UserDir()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	output, input, err := os.Pipe()
	if err != nil {
		return nil
	}
	defer closeAll(output)
	cmd.Stdout = input
	err = cmd.Start()
	closeAll(input)
	if err != nil {
		return nil
	}
	defer func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	}()
	if output.SetReadDeadline(time.Now().Add(timeout)) != nil {
		return nil
	}
	return readFenced(io.LimitReader(output, maxShellOutput), fence)
}

// readFenced stops at the second fence, as a program that the shell started may keep the pipe open.
func readFenced(output io.Reader, fence string) environment {
	reader := bufio.NewReader(output)
	var entries []string
	for inside := false; ; {
		entry, err := reader.ReadString(0)
		if err != nil {
			return nil
		}
		switch entry = entry[:len(entry)-1]; {
		case entry == fence && inside:
			return parseEnvironment(entries)
		case entry == fence:
			inside = true
		case inside:
			entries = append(entries, entry)
		}
	}
}
