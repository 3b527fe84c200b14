//go:build !linux

package proc

// AdoptSessionBus does nothing, as only Linux has a session bus.
func AdoptSessionBus() {}
