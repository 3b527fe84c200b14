package proc

import "golang.org/x/sys/unix"

// shedSystemInheritance leaves the background band, in which macOS throttles a process's disk and network.
func shedSystemInheritance() {
	const darwinProcess = 4 // PRIO_DARWIN_PROCESS
	_ = unix.Setpriority(darwinProcess, 0, 0)
}

// ConfinementOf finds none, since macOS has no namespaces and does not show another process's limits.
func ConfinementOf(int) Confinement { return Confinement{} }
