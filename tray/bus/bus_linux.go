// Package bus reaches the desktop's D-Bus session.
package bus

import (
	"errors"
	"fmt"

	"github.com/godbus/dbus/v5"

	"mcptray/app/system/proc"
)

const daemon = "org.freedesktop.DBus"

// ErrLost reports that the bus has gone, as at logout.
var ErrLost = errors.New("the desktop session has ended")

// Connect opens a connection of the caller's own, and never starts a bus. Signals must not be
// asked for on the shared connection, where systray and go-keyring each take any for their own.
func Connect() (*dbus.Conn, error) {
	proc.AdoptSessionBus()
	conn, err := dbus.ConnectSessionBus(dbus.WithSignalHandler(dbus.NewSequentialSignalHandler()))
	if err != nil {
		return nil, fmt.Errorf("there is no D-Bus session: %w", err)
	}
	return conn, nil
}

// WatchOwner asks for a signal whenever the service of that name starts or stops.
func WatchOwner(conn *dbus.Conn, name string) error {
	return conn.AddMatchSignal(dbus.WithMatchSender(daemon), dbus.WithMatchMember("NameOwnerChanged"), dbus.WithMatchArg(0, name))
}

// OwnerChange reads such a signal. Both results are false for any other.
func OwnerChange(signal *dbus.Signal) (left, came bool) {
	var name, before, after string
	if signal.Name != daemon+".NameOwnerChanged" || dbus.Store(signal.Body, &name, &before, &after) != nil {
		return false, false
	}
	return before != "", after != ""
}
