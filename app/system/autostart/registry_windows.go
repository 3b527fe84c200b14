package autostart

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

const (
	runKey = `Software\Microsoft\Windows\CurrentVersion\Run`
	// approvedKey holds the switches of Settings and Task Manager: an odd first byte means off.
	approvedKey = `Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run`
	// maxCommandLine is the documented limit on a value under runKey.
	maxCommandLine = 260
)

func enabled(e Entry) (bool, error) {
	err := withKey(runKey, func(key registry.Key) error {
		_, _, err := key.GetStringValue(e.ID)
		return err
	})
	if err != nil {
		return false, ignoreMissing(err)
	}
	var state []byte
	err = withKey(approvedKey, func(key registry.Key) (err error) {
		state, _, err = key.GetBinaryValue(e.ID)
		return err
	})
	return len(state) == 0 || state[0]%2 == 0, ignoreMissing(err)
}

func enable(e Entry) error {
	// A console program would open a console at each login, so its launcher is used if it has one.
	launcher := strings.TrimSuffix(e.Executable, filepath.Ext(e.Executable)) + "-tray.exe"
	if _, err := os.Stat(launcher); err == nil {
		e.Executable = launcher
	}
	line := windows.ComposeCommandLine(e.command())
	if len(utf16.Encode([]rune(line))) > maxCommandLine {
		return fmt.Errorf("its command line is over the %d characters that Windows allows; move it to a shorter path", maxCommandLine)
	}
	key, _, err := registry.CreateKey(registry.CURRENT_USER, runKey, registry.SET_VALUE)
	if err != nil {
		return err
	}
	defer key.Close()
	return errors.Join(key.SetStringValue(e.ID, line), deleteValue(approvedKey, e.ID))
}

func disable(e Entry) error {
	return errors.Join(deleteValue(runKey, e.ID), deleteValue(approvedKey, e.ID))
}

func deleteValue(path, name string) error {
	return ignoreMissing(withKey(path, func(key registry.Key) error { return key.DeleteValue(name) }))
}

func withKey(path string, use func(registry.Key) error) error {
	key, err := registry.OpenKey(registry.CURRENT_USER, path, registry.QUERY_VALUE|registry.SET_VALUE)
	if err != nil {
		return err
	}
	defer key.Close()
	return use(key)
}
