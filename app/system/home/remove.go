package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
)

// removePatience is for a gateway that is still quitting and, on Windows, for the files that it has open.
const removePatience = 10 * time.Second

// Remove deletes the state folder, and never from under a running gateway.
// It spares a folder that the user chose and keeps other things in.
func (h Home) Remove() error {
	entries, err := os.ReadDir(h.State)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(entries, isForeign); i >= 0 && h.Custom() {
		return fmt.Errorf("%s was left, since %s in it is not mcptray's; delete what you do not need there", h.State, entries[i].Name())
	}
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if err = h.remove(); err == nil {
			return nil
		}
		if time.Since(began) > removePatience {
			return fmt.Errorf("%s was left: %w; close your MCP clients, run `mcptray quit` and delete it", h.State, err)
		}
	}
}

func (h Home) remove() error {
	unlock, err := h.Lock()
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(h.State)
	for _, entry := range entries {
		if entry.Name() != lockName {
			err = errors.Join(err, os.RemoveAll(h.Path(entry.Name())))
		}
	}
	err = errors.Join(err, h.removeSocketDir())
	unlock() // Windows cannot delete an open file
	if err != nil {
		return err
	}
	if err := os.Remove(h.Path(lockName)); err != nil {
		return err
	}
	return os.Remove(h.State)
}

func isForeign(entry fs.DirEntry) bool {
	name := entry.Name()
	if strings.HasPrefix(name, ".mcptray-") { // a write that a crash cut short
		return false
	}
	for _, suffix := range []string{"-wal", "-shm", "-journal", ".1"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return !slices.Contains([]string{
		"state.db", "findings.db", "clients.json", "backups", "processes", "no-workspace", "folders", "mcp.sock", "control.sock",
		"packages", "sandboxes", lockName, "start.lock", "clients.lock", "gateway.log", "crash.log", "window.log",
	}, name)
}
