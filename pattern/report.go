package pattern

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxReport is the size in bytes of the largest report that Import takes.
const MaxReport = 256 << 20

const maxSkipped = 100

var agentName = lazyRegexp(`^[a-z][a-z0-9_-]{0,63}$`)

type reportFile struct {
	Agent  string         `json:"agent"`
	Site   jsontext.Value `json:"site_id"`
	Report *struct {
		Warnings entryList `json:"warnings"`
	} `json:"report"`
	Memory struct {
		Recurring entryList `json:"recurring_issues"`
		Patterns  entryList `json:"learned_patterns"`
	} `json:"memory"`
}

var errTooMany = errors.New("the report has more findings than one source may hold: split it between agents or sites")

// entryList stops reading at the limit, since tiny entries take far more memory than text.
type entryList []jsontext.Value

func (l *entryList) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '[' {
		return json.UnmarshalDecode(decoder, (*[]jsontext.Value)(l))
	}
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != ']' {
		if int64(len(*l)) == defaultShare.findings {
			return errTooMany
		}
		var text jsontext.Value
		text, err = decoder.ReadValue()
		*l = append(*l, text.Clone())
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

type reportClaim struct {
	claim
	via []string
	// uncounted is set on the first claim of a finding that has neither a count nor a last_seen.
	uncounted bool
}

// report is an ARP report that has been read.
type report struct {
	ImportResult
	claims  []reportClaim
	skipped int
	// digest identifies the report, if it has uncounted claims.
	digest uint64
}

func parseReport(data []byte, home string) (*report, error) {
	if len(data) > MaxReport {
		return nil, fmt.Errorf("the report is larger than %d MiB: split it", MaxReport>>20)
	}
	data, _, err := transform.Bytes(textunicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil || !utf8.Valid(data) {
		return nil, errors.New("the report is not Unicode text: save it as UTF-8")
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("the report is empty")
	}
	var file reportFile
	// A finding with a repeated field is refused later, by itself.
	err = json.Unmarshal(data, &file, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + bytes.Count(data[:min(broken.ByteOffset, int64(len(data)))], []byte("\n"))
		return nil, fmt.Errorf("line %d of the report: %w", line, explain(err))
	}
	file.Agent = fold(file.Agent)
	switch {
	case errors.Is(err, errTooMany):
		return nil, errTooMany
	case err != nil:
		return nil, fmt.Errorf("this is not an ARP report: %w", explain(err))
	case file.Agent == "" || file.Report == nil:
		return nil, errors.New(`this is not an ARP report: it needs "agent" and "report" at the top`)
	case !agentName().MatchString(file.Agent):
		return nil, fmt.Errorf("the agent %q must be a letter and up to 63 letters, digits, - or _",
			clean(file.Agent, maxName))
	}
	r := &report{ImportResult: ImportResult{Source: sourceName(file.Agent, scalarText(file.Site))}}
	r.read("report.warnings", file.Report.Warnings, file.Agent, home)
	r.read("memory.recurring_issues", file.Memory.Recurring, file.Agent, home)
	r.read("memory.learned_patterns", file.Memory.Patterns, file.Agent, home)
	r.finish(data)
	if int64(r.Findings) > defaultShare.findings {
		return nil, errTooMany
	}
	return r, nil
}

func sourceName(agent, site string) string {
	if site = clean(site, maxName); site == "" {
		return Reports + agent
	}
	return Reports + agent + "@" + strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '_' {
			return r
		}
		return '-'
	}, site)
}

func (r *report) read(list string, entries []jsontext.Value, agent, home string) {
	for i, text := range entries {
		c, err := parseReportEntry(text, agent, home)
		switch {
		case err != nil:
			r.skipped++
			if r.skipped <= maxSkipped {
				r.Skipped = append(r.Skipped, fmt.Sprintf("%s[%d]: %v", list, i, err))
			}
		case c.relayed != nil && len(c.relayed) == 0:
			r.Own++
		default:
			r.claims = append(r.claims, c)
		}
	}
}

// finish puts the claims in an order that does not depend on the file's, and counts them.
func (r *report) finish(data []byte) {
	slices.SortFunc(r.claims, func(a, b reportClaim) int {
		return cmp.Or(cmp.Compare(a.uri.Fingerprint, b.uri.Fingerprint), cmp.Compare(a.uri.Namespace, b.uri.Namespace),
			cmp.Compare(b.last, a.last), cmp.Compare(b.count, a.count))
	})
	r.Findings = r.Own
	for i := range r.claims {
		if c := &r.claims[i]; i == 0 || c.uri != r.claims[i-1].uri {
			r.Findings++
			c.uncounted = c.last == 0 && c.count == 0
		}
	}
	if slices.ContainsFunc(r.claims, func(c reportClaim) bool { return c.uncounted }) {
		r.digest = digest(data)
	}
	if r.skipped > maxSkipped {
		r.Skipped = append(r.Skipped, fmt.Sprintf("and %d more", r.skipped-maxSkipped))
	}
}

// digest sums the hashes of the values in valid JSON, each with its name,
// so that saving a report with another layout or order does not make it a new one.
func digest(data []byte) (sum uint64) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for name := ""; ; {
		token, err := decoder.ReadToken()
		if err != nil {
			return sum
		}
		text := token.String()
		if token.Kind() == '0' {
			number, _ := strconv.ParseFloat(text, 64) // One that is too large becomes infinity.
			text = fmt.Sprint(number)
		}
		if inside, position := decoder.StackIndex(decoder.StackDepth()); inside == '{' && position%2 == 1 {
			name = text
			continue
		}
		hashed := sha256.Sum256([]byte(name + "\x00" + text))
		sum, name = sum+binary.LittleEndian.Uint64(hashed[:]), ""
	}
}

func parseReportEntry(text jsontext.Value, agent, home string) (reportClaim, error) {
	e, err := decodeEntry(text)
	if err != nil {
		return reportClaim{}, err
	}
	c, err := e.claim(URI{})
	if err != nil {
		return reportClaim{}, err
	}
	if strings.TrimSpace(e.Message+scalarText(e.Pattern)) == "" {
		return reportClaim{}, errors.New(`it has neither a "message" nor a "pattern"`)
	}
	ours := optional[exportMeta[jsontext.Value]](e.Meta).Ours
	namespace := cmp.Or(ours.Namespace, vendorNamespace(scalarText(e.Namespace)))
	if c.uri, err = e.reportURI(namespace, func() string { return reportFingerprint(agent, c.Message) }); err != nil {
		return reportClaim{}, err
	}
	c.relayed, err = parseRelayed(ours.Sources, home)
	if c.relayed == nil {
		return reportClaim{claim: c}, err
	}
	// Another home's export counts as one source, less what it had from this home.
	var sum tally
	var via []string
	for _, source := range c.relayed {
		sum.add(source.count, source.first, source.last)
		via = append(via, source.via...)
	}
	c.count, c.first, c.last = sum.Count, sum.First, sum.Last
	slices.Sort(via)
	via = slices.Compact(via)
	return reportClaim{claim: c, via: via[:min(len(via), maxVia)]}, nil
}

func (e *entry) reportURI(namespace string, byDefault func() string) (URI, error) {
	event := optional[struct {
		Fingerprint jsontext.Value `json:"fingerprint"`
	}](e.Event)
	for _, supplied := range [...]jsontext.Value{e.Fingerprint, e.EventFingerprint, event.Fingerprint} {
		if given(supplied) {
			return parseFingerprint(supplied, namespace, sync.OnceValue(byDefault))
		}
	}
	return newURI(byDefault(), namespace)
}
