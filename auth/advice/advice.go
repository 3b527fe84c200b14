// Package advice words the next step of an error twice: for a terminal, and for the window and the tray, where a
// command is of no use.
//
// Wrap a Step into the error with %w. The error's text then has the terminal's words, and InWindow gives the others.
package advice

import "strings"

// Step is what the user can do about an error.
type Step struct{ Terminal, Window string }

func (s Step) Error() string { return s.Terminal }

// InWindow returns the error's text with the window's words for each step in it.
func InWindow(err error) string { return reword(err.Error(), err) }

func reword(text string, err error) string {
	switch err := err.(type) { //nolint:errorlint // this walks the tree, where errors.As would stop at the first step
	case Step:
		return strings.ReplaceAll(text, err.Terminal, err.Window)
	case interface{ Unwrap() error }:
		return reword(text, err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, part := range err.Unwrap() {
			text = reword(text, part)
		}
	}
	return text
}
