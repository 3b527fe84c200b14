package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

const maxSecret = 1 << 20

var errDeclined = errors.New("nothing was changed")

// Asker reads what the user types or pipes in.
type Asker struct {
	// Ctx ends a wait for input.
	Ctx context.Context
	// Yes is the flag --yes.
	Yes bool
}

// IsAttached reports whether stdin is a terminal.
func IsAttached() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// Interactive says whether questions may be asked.
func (a *Asker) Interactive() bool { return !a.Yes && IsAttached() }

func (a *Asker) AddYesFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&a.Yes, "yes", "y", false, "go ahead without asking")
}

// Confirm fails unless the user agrees, now or by --yes.
func (a *Asker) Confirm(format string, args ...any) error {
	if a.Yes {
		return nil
	}
	if !IsAttached() {
		return Misusef("there is no terminal to ask on, so nothing was changed; add --yes to go ahead")
	}
	answer, err := a.Line("\n"+format+" [y/N] ", args...)
	if answer = strings.ToLower(answer); err == nil && answer != "y" && answer != "yes" {
		return errDeclined
	}
	return err
}

// Offer asks about an extra step, which --yes does not stand for.
func (a *Asker) Offer(format string, args ...any) bool {
	return a.Interactive() && a.Confirm(format, args...) == nil
}

// Line asks for one line.
func (a *Asker) Line(format string, args ...any) (string, error) {
	fmt.Fprint(os.Stderr, harmless(format, args...))
	line, err := interruptible(a.Ctx, readTyped)
	if err != nil {
		fmt.Fprintln(os.Stderr)
	}
	return line, err
}

// Hidden uses raw mode, because a terminal's own line editing, which term.ReadPassword
// relies on, silently cuts a line at 1,024 or 4,096 bytes. Real tokens are longer.
func (a *Asker) Hidden(format string, args ...any) (string, error) {
	fd := int(os.Stdin.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", fmt.Errorf("cannot hide what you type: %w; pass the value on stdin instead", err)
	}
	fmt.Fprint(os.Stderr, harmless(format, args...))
	line, err := interruptible(a.Ctx, func() (string, error) { return readKeys(os.Stdin, "\r\n") })
	_ = term.Restore(fd, before)
	fmt.Fprintln(os.Stderr)
	return line, err
}

func readTyped() (string, error) { return readKeys(os.Stdin, "\n") }

// readKeys reads a line, and no further. It does the editing that a raw terminal leaves to us.
func readKeys(keyboard io.Reader, lineEnds string) (string, error) {
	const ctrlC, ctrlD, ctrlU, del = 0x03, 0x04, 0x15, 0x7f
	var line []byte
	for key := make([]byte, 1); ; {
		_, err := io.ReadFull(keyboard, key)
		switch {
		case errors.Is(err, io.EOF), key[0] == ctrlC, key[0] == ctrlD:
			return "", context.Canceled
		case err != nil:
			return "", err
		case strings.IndexByte(lineEnds, key[0]) >= 0:
			return strings.TrimSpace(string(line)), nil
		case key[0] == del, key[0] == '\b':
			_, size := utf8.DecodeLastRune(line)
			line = line[:len(line)-size]
		case key[0] == ctrlU:
			line = nil
		default:
			line = append(line, key[0])
		}
	}
}

// Secret takes a value from a hidden prompt or, with no terminal, from stdin.
func (a *Asker) Secret(name string) (value string, err error) {
	if IsAttached() {
		value, err = a.Hidden("%s (hidden): ", name)
	} else {
		var piped []byte
		piped, err = a.File("-", maxSecret)
		value = strings.TrimPrefix(string(piped), "\uFEFF") // PowerShell writes one
		if line, ended := strings.CutSuffix(value, "\n"); ended {
			value = strings.TrimSuffix(line, "\r")
		}
	}
	switch {
	case err != nil:
		return "", err
	case value == "":
		return "", errors.New("the value is empty, so nothing was stored; type it at the prompt, or pass it on stdin")
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		return "", errors.New("the value is not UTF-8 text, so nothing was stored; save it as UTF-8")
	}
	return value, nil
}

// File reads a file, or stdin if the path is "-".
func (a *Asker) File(path string, limit int) ([]byte, error) {
	return interruptible(a.Ctx, func() ([]byte, error) {
		source, name := os.Stdin, "stdin"
		if path != "-" {
			file, err := os.Open(path)
			if err != nil {
				return nil, err
			}
			defer file.Close()
			source, name = file, path
		}
		data, err := io.ReadAll(io.LimitReader(source, int64(limit)+1))
		if len(data) > limit {
			return nil, fmt.Errorf("%s holds more than the limit of %d MiB; check that it is the right input", name, limit>>20)
		}
		return data, err
	})
}

// interruptible gives up on a read that nothing can cancel. The process ends soon after.
func interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	finished := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		finished <- err
	}()
	select {
	case err := <-finished:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
