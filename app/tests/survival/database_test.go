//go:build linux

package survival

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"mcptray/pattern"
)

// fingerprint is that of the nth finding of a report. The fake server's own begin with zeros.
func fingerprint(report, n int) string { return fmt.Sprintf("f%031x%032x", report, n) }

// arpReport has findings that were each seen seven times.
func arpReport(report, findings int) []byte {
	warnings := make([]string, findings)
	for n := range warnings {
		warnings[n] = fmt.Sprintf(`{"fingerprint":%q,"message":"finding %d of report %d","severity":"medium","count":7}`, fingerprint(report, n), n, report)
	}
	return fmt.Appendf(nil, `{"agent":"survival","report":{"warnings":[%s]}}`, strings.Join(warnings, ","))
}

func (w *world) reportFile(report, findings int) string {
	path := filepath.Join(w.TempDir(), "report.json")
	w.write(path, string(arpReport(report, findings)))
	return path
}

func (w *world) countFindings() int {
	w.Helper()
	return len(report[pattern.Page](w, "findings", "list").Findings)
}

// harms are the ways in which a database file is spoiled, with what the refusal must say.
var harms = map[string]struct {
	apply func(file []byte) []byte
	says  string
}{
	"newer": {func(file []byte) []byte {
		const userVersion = 60 // its offset in SQLite's header
		binary.BigEndian.PutUint32(file[userVersion:], 999)
		return file
	}, "install the newer"},
	"overwritten": {func(file []byte) []byte { return []byte(strings.Repeat("no database\n", len(file)/12)) }, "damaged"},
	"cut short":   {func(file []byte) []byte { return file[:len(file)/2] }, "damaged"},
	"zeroed pages": {func(file []byte) []byte {
		clear(file[4096:])
		return file
	}, "damaged"},
}

func TestUnusableStateIsRefusedAndLeftAsItIs(t *testing.T) {
	t.Parallel()
	for name, harm := range harms {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.approve("plain")
			w.run("quit")
			path := filepath.Join(w.state, "state.db")
			good, starts := w.read(path), len(w.starts())
			bad := string(harm.apply([]byte(good)))
			w.write(path, bad)

			for _, args := range [][]string{{"serve"}, {"list"}, {"approve", "plain", "--yes"}, {"connect"}} {
				refused(t, w.fail(args...), path, harm.says)
			}
			equal(t, "the file is unchanged", w.read(path) == bad, true)
			equal(t, "starts of the server", len(w.starts()), starts)

			w.write(path, good)
			w.servesEverywhere("plain")
		})
	}
}

func TestUnusableFindingsCostNoApproval(t *testing.T) {
	t.Parallel()
	for name, harm := range harms {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.approve("plain")
			w.run("findings", "import", w.reportFile(1, 5))
			w.run("quit")
			path := filepath.Join(w.state, "findings.db")
			good := w.read(path)
			bad := string(harm.apply([]byte(good)))
			w.write(path, bad)

			refused(t, w.fail("findings", "list"), path, harm.says)
			refused(t, w.fail("findings", "import", w.reportFile(2, 5)), path, harm.says)
			w.servesEverywhere("plain")
			c := w.socketClient()
			defer c.Close()
			_, err := c.await(c.send("resources/list", "{}"))
			must(t, err)
			w.run("quit")
			equal(t, "the file is unchanged", w.read(path) == bad, true)

			w.write(path, good)
			equal(t, "findings", w.countFindings(), 5)
		})
	}
}
