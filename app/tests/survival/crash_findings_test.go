//go:build linux

package survival

import (
	"fmt"
	"math/rand/v2"

	"mcptray/app/control"
	"mcptray/pattern"
)

// A reporter imports reports, and ignores the first finding of some.
type reporter struct {
	*world
	random  *rand.Rand
	reports []imported
	// checked counts the reports that have been seen after a crash.
	checked int
	// cutOff is the size of a report whose import was not acknowledged.
	cutOff int
}

type imported struct {
	findings int
	// ignored is set once that was acknowledged, and ignoring once it was asked for.
	ignored, ignoring bool
}

func (r *reporter) act() (string, error) {
	if last := len(r.reports) - 1; last >= r.checked && !r.reports[last].ignoring {
		r.reports[last].ignoring = true
		_, err := control.MarkFinding.Call(r.Context(), r.control(), control.MarkRequest{Finding: fingerprint(last, 0), Status: pattern.Ignored})
		r.reports[last].ignored = err == nil
		return "ignore finding", err
	}
	// A report that was cut off is imported again, which must not count anything twice.
	if r.cutOff == 0 {
		r.cutOff = 1 + r.random.IntN(10)
	}
	_, err := control.ImportFindings.Call(r.Context(), r.control(), arpReport(len(r.reports), r.cutOff))
	if err == nil {
		r.reports, r.cutOff = append(r.reports, imported{findings: r.cutOff}), 0
	}
	return "import", err
}

func (r *reporter) check() {
	for ; r.checked < len(r.reports); r.checked++ {
		for _, n := range []int{0, r.reports[r.checked].findings - 1} {
			finding, err := control.GetFinding.Call(r.Context(), r.control(), fingerprint(r.checked, n))
			must(r, err)
			r.compare(finding, r.checked, n)
		}
	}
}

// checkAll goes through the search index, where check reads single findings.
func (r *reporter) checkAll() {
	all := map[string]pattern.Finding{}
	for query := (pattern.Query{All: true}); ; {
		page, err := control.SearchFindings.Call(r.Context(), r.control(), query)
		must(r, err)
		for _, finding := range page.Findings {
			all[finding.Fingerprint] = finding
		}
		if query.Cursor = page.Next; page.Next == "" {
			break
		}
	}
	for i, report := range r.reports {
		for n := range report.findings {
			r.compare(all[fingerprint(i, n)], i, n)
		}
	}
}

func (r *reporter) compare(finding pattern.Finding, report, n int) {
	equal(r, "the message", finding.Message, fmt.Sprintf("finding %d of report %d", n, report))
	equal(r, "the count of "+finding.Message, finding.Count, 7)
	if model := r.reports[report]; n > 0 || model.ignored == model.ignoring {
		equal(r, finding.Message+" is ignored", finding.Status == pattern.Ignored, n == 0 && model.ignored)
	}
}
