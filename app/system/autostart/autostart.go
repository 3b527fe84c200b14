// Package autostart starts a program when the user logs in.
package autostart

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Entry is a program to start at login.
type Entry struct {
	ID         string // reverse-DNS name; one entry is kept for each
	Name       string // shown in the system's settings
	Executable string // absolute
	Args       []string
}

// Enabled reports whether the entry exists and has not been switched off in the system's settings.
// It goes by e.ID alone.
func Enabled(e Entry) (bool, error) {
	on, err := enabled(e)
	if err != nil {
		return false, fmt.Errorf("cannot tell whether %s starts at login: %w", e.Name, err)
	}
	return on, nil
}

// Set writes or removes the entry. It takes effect at the next login, and starts or stops nothing.
func Set(e Entry, on bool) error {
	var err error
	switch {
	case e.ID == "" || strings.ContainsAny(e.ID, `/\`):
		err = fmt.Errorf("%q is not a valid id", e.ID)
	case !on:
		err = disable(e)
	case !filepath.IsAbs(e.Executable):
		err = fmt.Errorf("the path %q is not absolute", e.Executable)
	case slices.ContainsFunc(append(e.command(), e.Name), unwritable):
		err = errors.New("its path or arguments hold a control character or invalid UTF-8; move it to a plainer path")
	default:
		err = enable(e)
	}
	if err != nil {
		return fmt.Errorf("cannot change whether %s starts at login: %w", e.Name, err)
	}
	return nil
}

func (e Entry) command() []string { return append([]string{e.Executable}, e.Args...) }

func unwritable(text string) bool {
	return !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
