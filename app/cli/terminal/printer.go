// Package terminal prints for a person or a script, and asks a person. All that it is given to print counts as
// untrusted text, which must not steer the terminal.
//
// A command has one Printer and one Asker, and uses them from one goroutine. Note may be called from any.
package terminal

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	"mcptray/app/control/plain"
)

// ErrorPrefix starts the last line of a command that fails.
const ErrorPrefix = "mcptray: "

// Printer writes a command's result to stdout.
type Printer struct {
	// AsJSON is the flag --json.
	AsJSON bool
	stdout stickyWriter
}

// NewPrinter returns a printer of text.
func NewPrinter() *Printer { return &Printer{stdout: stickyWriter{to: os.Stdout}} }

// Err says why some of the output was lost, if any was.
func (p *Printer) Err() error { return p.stdout.err }

// stickyWriter remembers its first error, so that a command whose output was lost fails.
type stickyWriter struct {
	to  io.Writer
	err error
}

func (w *stickyWriter) Write(b []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.to.Write(b)
	}
	return n, w.err
}

// prose is where text for a person goes. It leaves stdout to the JSON, if that was asked for.
func (p *Printer) prose() io.Writer {
	if p.AsJSON {
		return os.Stderr
	}
	return &p.stdout
}

// Say prints a line of the result.
func (p *Printer) Say(format string, args ...any) { fmt.Fprintln(p.prose(), harmless(format, args...)) }

// Note prints a line that is no part of the result.
func Note(format string, args ...any) { fmt.Fprintln(os.Stderr, harmless(format, args...)) }

// harmless is Sprintf that takes every argument for untrusted text.
func harmless(format string, args ...any) string {
	shown := make([]any, len(args))
	for i, arg := range args {
		shown[i] = arg
		if value := reflect.ValueOf(arg); !value.CanInt() && !value.CanFloat() {
			shown[i] = plain.Line(fmt.Sprint(arg))
		}
	}
	return fmt.Sprintf(format, shown...)
}

// Block prints text of several lines, each after the margin.
func (p *Printer) Block(margin, text string) {
	var block strings.Builder // a tool's result may have a million lines
	for line := range strings.Lines(plain.Text(text)) {
		block.WriteString(margin + strings.TrimSuffix(line, "\n") + "\n")
	}
	fmt.Fprint(p.prose(), block.String())
}

// List prints items under a heading, or nothing if there are none.
func (p *Printer) List(heading string, items []string) {
	if len(items) > 0 {
		p.Say("\n%s:", heading)
	}
	for _, item := range items {
		p.Say("  %s", item)
	}
}

// Report prints a command's result: the value as JSON, or else the text.
func (p *Printer) Report(value any, text func()) error {
	if !p.AsJSON {
		text()
		return nil
	}
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		p.JSON(encoded)
	}
	return err
}

// Done reports a result that is no more than a sentence.
func (p *Printer) Done(format string, args ...any) error {
	result := struct {
		Message string `json:"message"`
	}{harmless(format, args...)}
	return p.Report(result, func() { p.Say("%s", result.Message) })
}

// JSON also escapes the hidden characters that JSON allows, since a terminal obeys some.
func (p *Printer) JSON(encoded []byte) {
	out := bufio.NewWriter(&p.stdout)
	for _, r := range strings.TrimSpace(string(encoded)) + "\n" {
		if r < unicode.MaxASCII || !plain.HasHidden(string(r)) {
			_, _ = out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
	}
	_ = out.Flush()
}

// OrEmpty makes a nil list encode as [] rather than null.
func OrEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func (p *Printer) Table(t Table) {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range t {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush()
	out := bufio.NewWriter(p.prose())
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
	_ = out.Flush()
}
