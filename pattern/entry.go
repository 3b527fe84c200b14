package pattern

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"mcptray/auth/redact"
)

const (
	maxEntry = 1 << 20
	// maxCount is the largest integer that every JSON reader holds exactly.
	maxCount   = 1<<53 - 1
	maxRelayed = 256
	maxVia     = 16
)

var (
	reversibilities = []string{"safe_config", "reversible_code", "risky_infra", "security_critical"}
	breadcrumbTypes = []string{"navigation", "http", "error", "info", "query", "ui", "user"}
)

// entry is a finding as others write it: a resource, a warning or a learned pattern.
// Fields that do not decide what a finding is are raw, so that a bad one costs only itself.
type entry struct {
	figuresEntry
	Fingerprint      jsontext.Value `json:"fingerprint"`
	EventFingerprint jsontext.Value `json:"event.fingerprint"`
	Event            jsontext.Value `json:"event"`
	Namespace        jsontext.Value `json:"namespace"`
	Message          string         `json:"message"`
	Pattern          jsontext.Value `json:"pattern"`
	PatternID        jsontext.Value `json:"pattern_id"`
	Category         jsontext.Value `json:"category"`
	Detail           jsontext.Value `json:"detail"`
	Action           jsontext.Value `json:"action"`
	Reversibility    jsontext.Value `json:"reversibility"`
	Tags             jsontext.Value `json:"tags"`
	Evidence         jsontext.Value `json:"evidence"`
	Breadcrumbs      jsontext.Value `json:"breadcrumbs"`
	Sources          jsontext.Value `json:"sources"`
	Meta             jsontext.Value `json:"_meta"`
}

type figuresEntry struct {
	Severity      string         `json:"severity"`
	Impact        jsontext.Value `json:"impact"`
	Level         jsontext.Value `json:"level"`
	Status        string         `json:"status"`
	FirstSeen     string         `json:"first_seen"`
	LastSeen      string         `json:"last_seen"`
	Count         jsontext.Value `json:"count"`
	EvidenceCount jsontext.Value `json:"supporting_evidence_count"`
}

// figures is what a source says of a finding's occurrences. Zero fields were not given.
type figures struct {
	count       int64
	first, last instant
	severity    Severity
	status      Status
}

// claim is what a source says of a finding: an entry that has been checked, masked and bounded.
type claim struct {
	uri URI
	figures
	description
	breadcrumbs []Breadcrumb
	// relayed is set if the entry is another mcptray's merged finding.
	relayed []relayedClaim
}

type relayedClaim struct {
	name string
	via  []string
	figures
}

func decodeEntry(text []byte) (*entry, error) {
	if len(text) > maxEntry {
		return nil, fmt.Errorf("it is larger than %d MiB", maxEntry>>20)
	}
	if jsontext.Value(text).Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	e := new(entry)
	return e, explain(json.Unmarshal(text, e, jsontext.AllowInvalidUTF8(true)))
}

// explain words a decoding error without Go's type names.
func explain(err error) error {
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("%s has the wrong type", cmp.Or(strings.TrimPrefix(string(wrong.JSONPointer), "/"), "it"))
	}
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("invalid JSON: %w", broken.Err)
	}
	return err
}

// optional decodes a value that may be absent or of another shape, in which case it gives the zero value.
func optional[T any](value jsontext.Value) T {
	var decoded, zero T
	if len(value) == 0 || json.Unmarshal(value, &decoded, jsontext.AllowInvalidUTF8(true)) != nil {
		return zero
	}
	return decoded
}

func (e *entry) claim(uri URI) (claim, error) {
	figures, err := e.parse()
	if err != nil {
		return claim{}, err
	}
	label := scalarText(e.Pattern)
	c := claim{uri: uri, figures: figures, breadcrumbs: parseBreadcrumbs(e.Breadcrumbs), description: description{
		Message:       clean(cmp.Or(e.Message, label), maxText),
		PatternID:     clean(cmp.Or(scalarText(e.PatternID), label), maxName),
		Level:         oneOf(scalarText(e.Level), "", levels...),
		Category:      oneOf(scalarText(e.Category), "general", categories...),
		Detail:        clean(scalarText(e.Detail), maxText),
		Action:        clean(scalarText(e.Action), maxText),
		Reversibility: oneOf(scalarText(e.Reversibility), "", reversibilities...),
		Tags:          parseTags(e.Tags),
		Evidence:      cleanObject(e.Evidence, maxEvidence),
	}}
	if label != "" && c.Reversibility == "" {
		c.Reversibility = "risky_infra"
	}
	if c.Message == noMessage {
		c.Message = ""
	}
	return c, nil
}

func (e figuresEntry) parse() (f figures, err error) {
	if f.severity, err = parseSeverity(e.Severity); err != nil {
		return f, err
	}
	impact, level := Severity(fold(scalarText(e.Impact))), fold(scalarText(e.Level))
	f.severity = cmp.Or(f.severity, severities[rank(severities, impact)], severities[rank(levels, level)])
	if f.status, err = parseStatus(e.Status); err != nil {
		return f, err
	}
	if f.first, err = parseTime("first_seen", e.FirstSeen); err != nil {
		return f, err
	}
	if f.last, err = parseTime("last_seen", e.LastSeen); err != nil {
		return f, err
	}
	if !given(e.Count) {
		f.count, _ = parseCount(e.EvidenceCount) // A pattern may rest on no evidence.
		return f, nil
	}
	f.count, err = parseCount(e.Count)
	return f, err
}

func given(value jsontext.Value) bool {
	return len(value) > 0 && value.Kind() != 'n' && string(value) != `""`
}

func parseCount(value jsontext.Value) (int64, error) {
	count, err := strconv.ParseFloat(strings.TrimSpace(scalarText(value)), 64)
	if err != nil || count < 1 || count > maxCount || count != math.Trunc(count) {
		return 0, fmt.Errorf("count %s is not a whole number from 1 to 2^53-1", clean(string(value), maxName))
	}
	return int64(count), nil
}

// parseTime reads RFC 3339. The profile's times are in UTC, so a zone may be left out.
func parseTime(field, text string) (instant, error) {
	spelled := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	if spelled == "" {
		return 0, nil
	}
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, spelled); err == nil && t.UTC().Year() <= 9999 {
			return instantOf(t), nil
		}
	}
	return 0, fmt.Errorf("%s %q is not an RFC 3339 time such as 2026-01-31T09:30:00Z", field, clean(text, maxName))
}

func parseTags(value jsontext.Value) map[string]string {
	all := optional[map[string]jsontext.Value](value)
	names := slices.Sorted(maps.Keys(all))
	tags := map[string]string{}
	for _, name := range names[:min(len(names), maxTags)] {
		text := clean(scalarText(all[name]), maxShortText)
		if redact.SecretName(name) {
			text = redact.Mask
		}
		tags[clean(name, maxName)] = text
	}
	return tags
}

// parseBreadcrumbs leaves out those that have no time, since they cannot be merged.
func parseBreadcrumbs(value jsontext.Value) []Breadcrumb {
	type crumbEntry struct {
		Timestamp string         `json:"timestamp"`
		Type      string         `json:"type"`
		Category  string         `json:"category"`
		Message   string         `json:"message"`
		Level     string         `json:"level"`
		Data      jsontext.Value `json:"data"`
	}
	var crumbs []Breadcrumb
	for _, raw := range optional[[]jsontext.Value](value) {
		e := optional[crumbEntry](raw)
		if at, _ := parseTime("timestamp", e.Timestamp); at != 0 {
			crumbs = append(crumbs, Breadcrumb{
				Timestamp: at.time(),
				Type:      oneOf(e.Type, "default", breadcrumbTypes...),
				Category:  clean(e.Category, maxName),
				Message:   clean(e.Message, maxShortText),
				Level:     oneOf(e.Level, "", levels...),
				Data:      cleanObject(e.Data, maxCrumbData),
			})
		}
	}
	return latestBreadcrumbs(crumbs, maxBreadcrumbs)
}

// parseRelayed reads the sources of another mcptray's finding, less those that came through
// this home. The result is nil if they are not such sources, and empty if all are our own.
func parseRelayed(value jsontext.Value, home string) ([]relayedClaim, error) {
	type sourceEntry struct {
		figuresEntry
		Server string   `json:"server"`
		Via    []string `json:"via"`
	}
	sources := optional[[]sourceEntry](value)
	if len(sources) == 0 || slices.ContainsFunc(sources, func(s sourceEntry) bool { return len(s.Via) == 0 }) {
		return nil, nil
	}
	relayed := []relayedClaim{}
	for _, source := range sources[:min(len(sources), maxRelayed)] {
		figures, err := source.parse()
		if err != nil {
			return nil, fmt.Errorf("a source's %w", err)
		}
		isNoMark := func(text string) bool { return len(text) != homeMarkLength || !isHex(text) }
		if slices.ContainsFunc(source.Via, isNoMark) {
			return nil, errors.New("a source's via is not a list of homes")
		}
		name := clean(source.Server[strings.LastIndexByte(source.Server, '/')+1:], 2*maxName)
		repeated := slices.ContainsFunc(relayed, func(r relayedClaim) bool { return r.name == name })
		if !repeated && len(source.Via) <= maxVia && !slices.Contains(source.Via, home) {
			relayed = append(relayed, relayedClaim{name, source.Via, figures})
		}
	}
	return relayed, nil
}
