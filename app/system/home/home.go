// Package home knows where mcptray keeps things, and keeps other users out of them.
package home

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"

	"github.com/gofrs/flock"
)

// EnvVar names the environment variable that moves the state folder.
const EnvVar = "MCPTRAY_HOME"

const stateName, lockName = ".mcptray", "gateway.lock"

// ErrLocked reports that another gateway already runs for this home.
var ErrLocked = errors.New("mcptray is already running")

// Home holds absolute paths.
type Home struct {
	User        string // the user's home folder
	State       string // database, logs and sockets
	Descriptors string // ~/.mcp
}

// Resolve takes the state folder from flag, then MCPTRAY_HOME, then the default. It creates nothing.
func Resolve(flag string) (Home, error) {
	userDir, err := UserDir()
	if err != nil {
		return Home{}, err
	}
	h := Home{User: userDir, State: filepath.Join(userDir, stateName), Descriptors: filepath.Join(userDir, ".mcp")}
	if flag == "" {
		flag = os.Getenv(EnvVar)
	}
	if flag != "" {
		if h.State, err = filepath.Abs(Expand(flag, userDir)); err != nil {
			return Home{}, fmt.Errorf("cannot find the state folder %s: %w", flag, err)
		}
	}
	return h, nil
}

// UserDir returns the user's home folder, also where a client has emptied the environment.
func UserDir() (string, error) {
	dir, err := os.UserHomeDir()
	if err != nil {
		account, lookupErr := user.Current()
		if lookupErr != nil || account.HomeDir == "" {
			return "", fmt.Errorf("cannot find your home folder: %w", err)
		}
		dir = account.HomeDir
	}
	return filepath.Abs(dir)
}

// Expand replaces a leading ~ with userDir, for paths that no shell has seen.
func Expand(path, userDir string) string {
	if path == "~" || len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1]) {
		return filepath.Join(userDir, path[1:])
	}
	return path
}

// Path returns a path inside the state folder.
func (h Home) Path(elem ...string) string {
	return filepath.Join(h.State, filepath.Join(elem...))
}

// DefaultState returns the state folder that is used unless another is named.
func (h Home) DefaultState() string { return filepath.Join(h.User, stateName) }

// Custom reports whether the state folder is not the default one.
func (h Home) Custom() bool {
	return canonical(h.State) != canonical(h.DefaultState())
}

// Socket returns the ipc address on which MCP is served.
func (h Home) Socket() string { return h.address("mcp") }

// ControlSocket returns the ipc address of the control API.
func (h Home) ControlSocket() string { return h.address("control") }

// Ensure creates the folders for the owner only, and tightens a looser state folder.
// An existing descriptor folder is shared with other tools, and is left as it is.
func (h Home) Ensure() error {
	if err := makePrivate(h.State); err != nil {
		return fmt.Errorf("cannot use %s for mcptray's state: %w; set %s to a folder of your own", h.State, err, EnvVar)
	}
	if _, err := os.Lstat(h.Descriptors); errors.Is(err, fs.ErrNotExist) {
		if err := makePrivate(h.Descriptors); err != nil {
			return fmt.Errorf("cannot create the descriptor folder: %w; make %s writable, or create the folder yourself", err, h.User)
		}
	}
	return h.ensureSocketDir()
}

// Lock claims the home for one gateway, until unlock is called or the process ends.
// It fails with ErrLocked if the home is taken. Call Ensure first.
func (h Home) Lock() (unlock func(), err error) {
	lock := flock.New(h.Path(lockName))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the state folder: %w; make it writable, or set %s to another", err, EnvVar)
	}
	if !locked {
		return nil, ErrLocked
	}
	return func() { _ = lock.Unlock() }, nil
}

// canonical gives every spelling of a folder the same name, before and after it is created.
func canonical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(canonical(parent), filepath.Base(path))
}

func digest(path string) string {
	sum := sha256.Sum256([]byte(path))
	return hex.EncodeToString(sum[:10])
}

// Within reports whether path is the folder or lies in it. It follows no link.
func Within(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
