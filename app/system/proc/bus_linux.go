package proc

import (
	"os"
	"path/filepath"
	"strconv"

	"github.com/godbus/dbus/v5"
)

// AdoptSessionBus points this process at the user's session bus, if whatever started it did not.
// The address is set even if nothing listens there: with none, godbus would run dbus-launch and
// get a second, empty bus.
func AdoptSessionBus() {
	const variable = "DBUS_SESSION_BUS_ADDRESS"
	if address := os.Getenv(variable); address != "" && address != "autolaunch:" {
		return
	}
	dir := os.Getenv("XDG_RUNTIME_DIR")
	if !filepath.IsAbs(dir) {
		dir = "/run/user/" + strconv.Itoa(os.Getuid())
	}
	_ = os.Setenv(variable, "unix:path="+dbus.EscapeBusAddressValue(filepath.Join(dir, "bus")))
}
