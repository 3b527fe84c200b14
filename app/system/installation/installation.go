// Package installation is what sets one home apart: its id, its HTTP port and token, and its session bus.
// Load it once at the start. Only the bus changes afterwards, under its lock.
package installation

import (
	"cmp"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"mcptray/app/store"
)

const (
	// StateFile and ProcessesFolder lie in the state folder.
	StateFile       = "state.db"
	ProcessesFolder = "processes"
	// Ports come from below the range that systems give to outgoing connections, which would take ours now and then.
	firstPort, portCount = 20000, 12000
	busVariable          = "DBUS_SESSION_BUS_ADDRESS"
)

// Installation is this home's identity.
type Installation struct {
	store *store.Store
	mu    sync.Mutex
	store.Installation
}

// Load reads the identity of the home in folder, or makes one.
func Load(db *store.Store, folder string) (*Installation, error) {
	stored, err := store.ThisInstallation.Load(db)
	if err != nil {
		return nil, err
	}
	i := &Installation{store: db, Installation: stored}
	copied := stored.ID != "" && isCopy(folder, stored.Path)
	if copied {
		// The processes that a copied ledger names are the original's.
		if err := os.RemoveAll(filepath.Join(folder, ProcessesFolder)); err != nil {
			return nil, err
		}
	}
	if stored.ID == "" || copied {
		i.Installation = store.Installation{ID: strings.ToLower(rand.Text()[:16]), Token: newToken(), MarkKey: cmp.Or(stored.MarkKey, rand.Text())}
	}
	if i.Path = folder; i.Installation != stored {
		err = db.Apply(store.ThisInstallation.Put(i.Installation))
	}
	return i, err
}

// isCopy tells a copied home, which must leave the original's keyring entries and port alone, from a moved one.
func isCopy(folder, lastUsedAt string) bool {
	here, _ := os.Stat(filepath.Join(folder, StateFile))
	there, err := os.Stat(filepath.Join(lastUsedAt, StateFile))
	return err == nil && !os.SameFile(here, there)
}

func newToken() string { return rand.Text() + rand.Text() }

// Listen takes the home's port. If something else has it, another serves for this run only,
// and the token is replaced, since clients may have sent it to that program.
func (i *Installation) Listen() (l net.Listener, taken bool, err error) {
	at := func(port int) (net.Listener, error) { return net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(port)) }
	if i.Port != 0 {
		if l, err := at(i.Port); err == nil {
			return l, false, nil
		}
	}
	for range 20 {
		port := firstPort + mathrand.N(portCount)
		if l, err = at(port); err != nil {
			continue
		}
		if taken = i.Port != 0; taken {
			i.Token = newToken()
		} else {
			i.Port = port
		}
		if err := i.store.Apply(store.ThisInstallation.Put(i.Installation)); err != nil {
			_ = l.Close()
			return nil, false, err
		}
		return l, taken, nil
	}
	return nil, false, fmt.Errorf("no loopback port is free: %w", err)
}

// UseBus keeps a working session bus for the keyring. A client starts the gateway with hardly
// any environment, so the address comes from a later caller or from an earlier run.
func (i *Installation) UseBus(address string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if current := os.Getenv(busVariable); busExists(current) {
		address = current
	} else if busExists(address) {
		_ = os.Setenv(busVariable, address)
	} else {
		return
	}
	if address != i.Bus {
		i.Bus = address
		_ = i.store.Apply(store.ThisInstallation.Put(i.Installation)) // only a later run would miss it
	}
}

// busExists can judge only a bus that is a socket file, and believes in any other.
func busExists(address string) bool {
	path, isFile := strings.CutPrefix(address, "unix:path=")
	if !isFile {
		return address != ""
	}
	path, _, _ = strings.Cut(path, ",")
	path, _ = url.PathUnescape(path)
	_, err := os.Stat(path)
	return err == nil
}
