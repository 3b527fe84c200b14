package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// zombie is SZOMB of <sys/proc.h>.
const zombie = 5

func processTable() []processInfo {
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	var table []processInfo
	for i := range rows {
		if info, alive := describeRow(&rows[i]); alive {
			table = append(table, info)
		}
	}
	return table
}

func describeProcess(pid int) (info processInfo, alive bool) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return info, false
	}
	return describeRow(row)
}

func describeRow(row *unix.KinfoProc) (info processInfo, alive bool) {
	info.Pid = int(row.Proc.P_pid)
	info.Start = uint64(row.Proc.P_starttime.Nano())
	info.parent = int(row.Eproc.Ppid)
	info.session, _ = unix.Getsid(info.Pid)
	return info, row.Proc.P_stat != zombie
}

// The environment follows the arguments.
func readSigns(pid int) []string {
	arguments, _ := unix.SysctlRaw("kern.procargs2", pid)
	return marksIn(arguments)
}

// Another process's pipes cannot be read without cgo.
func pipeNames(...*os.File) []string { return nil }

func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}
