package proc

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

func shedSystemInheritance() {
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil)
	var everyCore unix.CPUSet
	everyCore.Fill()
	_ = unix.SchedSetaffinity(0, &everyCore)
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("0"), 0) // Electron marks its children as the first to be killed
}

// ConfinementOf compares another process of this user with ours.
func ConfinementOf(pid int) Confinement {
	return Confinement{Network: inOwnNetwork(pid), Limits: hasLowerLimits(pid)}
}

func inOwnNetwork(pid int) bool {
	process := fmt.Sprint("/proc/", pid)
	ours, ourErr := os.Readlink("/proc/self/ns/net")
	theirs, theirErr := os.Readlink(process + "/ns/net")
	if ourErr != nil || theirErr != nil || ours == theirs {
		return false
	}
	weAreCutOff := !hasRoutes("/proc/self") && hasRoutes(process)
	return !weAreCutOff
}

func hasRoutes(process string) bool {
	table, _ := os.ReadFile(process + "/net/route")
	return strings.Count(string(table), "\n") > 1 // the first line names the columns
}

func hasLowerLimits(pid int) bool {
	for resource := range usualLimits() {
		var ours, theirs unix.Rlimit
		known := unix.Getrlimit(resource, &ours) == nil && unix.Prlimit(pid, resource, nil, &theirs) == nil
		if known && theirs.Max < ours.Max {
			return true
		}
	}
	// The system call gives 20 less the niceness.
	ours, ourErr := unix.Getpriority(unix.PRIO_PROCESS, 0)
	theirs, theirErr := unix.Getpriority(unix.PRIO_PROCESS, pid)
	return ourErr == nil && theirErr == nil && theirs < min(ours, 20)
}
