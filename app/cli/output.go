package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"

	"mcptray/app/control/plain"
)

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
func (p *program) prose() io.Writer {
	if p.asJSON {
		return os.Stderr
	}
	return &p.stdout
}

// say prints a line of the result.
func (p *program) say(format string, args ...any) { fmt.Fprintln(p.prose(), harmless(format, args...)) }

// note prints a line that is no part of the result.
func note(format string, args ...any) { fmt.Fprintln(os.Stderr, harmless(format, args...)) }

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

// sayBlock prints text of several lines, each after the margin.
func (p *program) sayBlock(margin, text string) {
	var block strings.Builder // a tool's result may have a million lines
	for line := range strings.Lines(plain.Text(text)) {
		block.WriteString(margin + strings.TrimSuffix(line, "\n") + "\n")
	}
	fmt.Fprint(p.prose(), block.String())
}

// sayList prints items under a heading, or nothing if there are none.
func (p *program) sayList(heading string, items []string) {
	if len(items) > 0 {
		p.say("\n%s:", heading)
	}
	for _, item := range items {
		p.say("  %s", item)
	}
}

// report prints a command's result: the value as JSON, or else the text.
func (p *program) report(value any, text func()) error {
	if !p.asJSON {
		text()
		return nil
	}
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		p.writeJSON(encoded)
	}
	return err
}

// done reports a result that is no more than a sentence.
func (p *program) done(format string, args ...any) error {
	result := struct {
		Message string `json:"message"`
	}{harmless(format, args...)}
	return p.report(result, func() { p.say("%s", result.Message) })
}

// writeJSON also escapes the hidden characters that JSON allows, since a terminal obeys some.
func (p *program) writeJSON(encoded []byte) {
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

// orEmpty makes a nil list encode as [] rather than null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// table holds rows of untrusted text.
type table [][]string

func (t *table) row(cells ...any) {
	shown := make([]string, len(cells))
	for i, cell := range cells {
		shown[i] = plain.Line(fmt.Sprint(cell))
	}
	*t = append(*t, shown)
}

// field adds a labelled value, unless it is empty.
func (t *table) field(label string, value any) {
	if fmt.Sprint(value) != "" {
		t.row("  "+label, value)
	}
}

func (p *program) sayTable(t table) {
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

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// only returns text if the condition holds.
func only(condition bool, text string) string { return either(condition, text, "") }

// joined puts commas between the parts that are not empty.
func joined(parts ...string) string {
	var present []string
	for _, part := range parts {
		if part != "" {
			present = append(present, part)
		}
	}
	return strings.Join(present, ", ")
}
