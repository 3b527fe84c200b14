package proc

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Fields of /proc/PID/stat, counted from the one after the command's name; see proc_pid_stat(5).
const (
	statState   = 0
	statParent  = 1
	statSession = 3
	statThreads = 17
	statStart   = 19
)

func processTable() []processInfo {
	entries, _ := os.ReadDir("/proc")
	var table []processInfo
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if info, alive := describeProcess(pid); alive {
				table = append(table, info)
			}
		}
	}
	return table
}

func describeProcess(pid int) (info processInfo, alive bool) {
	stat, _ := os.ReadFile(procPath(pid, "stat"))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= statStart {
		return info, false
	}
	info.Pid = pid
	info.parent, _ = strconv.Atoi(fields[statParent])
	info.session, _ = strconv.Atoi(fields[statSession])
	info.Start, _ = strconv.ParseUint(fields[statStart], 10, 64)
	// A process whose first thread has exited looks like a zombie while the others run.
	return info, fields[statState] != "Z" || fields[statThreads] != "1"
}

func readSigns(pid int) []string {
	environment, _ := os.ReadFile(procPath(pid, "environ"))
	signs := marksIn(environment)
	for _, output := range []string{"fd/1", "fd/2"} {
		if name, err := os.Readlink(procPath(pid, output)); err == nil {
			signs = append(signs, name)
		}
	}
	return signs
}

func pipeNames(pipes ...*os.File) []string {
	var names []string
	for _, pipe := range pipes {
		if info, err := pipe.Stat(); err == nil {
			names = append(names, fmt.Sprintf("pipe:[%d]", info.Sys().(*syscall.Stat_t).Ino))
		}
	}
	return names
}

// bootID tells boots apart, as start times count from the boot.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// Kin returns the parent and the session of a process or thread, also of one that has exited and is not yet reaped.
func Kin(pid int) (parent, session int, found bool) {
	info, _ := describeProcess(pid)
	return info.parent, info.session, info.Pid != 0
}
