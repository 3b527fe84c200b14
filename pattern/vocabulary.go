package pattern

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const day = 24 * time.Hour

// The table contribution stores positions in these lists, so changing one takes a migration.
var (
	// severities and levels pair up by position. The first of each means "not given".
	severities = []Severity{"", Info, Low, Medium, High, Critical}
	levels     = []string{"", "debug", "info", "warning", "error", "fatal"}
	// Where sources disagree, the earlier status and the earlier category win.
	statuses   = []Status{Unresolved, Muted, Ignored, Resolved}
	categories = []string{"security", "infra", "compliance", "performance", "seo", "content", "quality", "general", ""}
	// freshDays pairs up with categories.
	freshDays = []int{7, 14, 14, 30, 30, 30, 30, 21, 21}
)

// freshFor is how long a finding stays in view after it was last seen, by the rank of its category.
func freshFor(category int) time.Duration { return time.Duration(freshDays[category]) * day }

// rank gives the position of a word in the list, or zero if it is not there.
func rank[T comparable](list []T, word T) int { return max(0, slices.Index(list, word)) }

// firstIn returns whichever of two words comes first in the list.
func firstIn[T comparable](list []T, a, b T) T { return list[min(rank(list, a), rank(list, b))] }

func higher(a, b Severity) Severity { return severities[max(rank(severities, a), rank(severities, b))] }

func fold(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

// oneOf returns the word if it is in the list, and otherwise the fallback.
func oneOf(word, fallback string, list ...string) string {
	if word = fold(word); slices.Contains(list, word) {
		return word
	}
	return fallback
}

// parseSeverity also takes the words for levels, which reports use for their own severity.
func parseSeverity(word string) (Severity, error) {
	word = fold(word)
	if slices.Contains(severities, Severity(word)) {
		return Severity(word), nil
	}
	if i := slices.Index(levels, word); i >= 0 {
		return severities[i], nil
	}
	return "", fmt.Errorf("severity %q is not critical, high, medium, low or info", clean(word, maxName))
}

// parseStatus also takes the statuses of learned patterns.
func parseStatus(word string) (Status, error) {
	switch word = fold(word); word {
	case "", "active":
		return Unresolved, nil
	case "solved":
		return Resolved, nil
	case "obsolete":
		return Ignored, nil
	}
	if !slices.Contains(statuses, Status(word)) {
		return "", fmt.Errorf("status %q is not unresolved, resolved, ignored or muted", clean(word, maxName))
	}
	return Status(word), nil
}

// instant is microseconds since 1970. Zero means "not given".
type instant int64

const second = instant(time.Second / time.Microsecond)

func instantOf(t time.Time) instant { return instant(max(0, t.UnixMicro())) }

func (i instant) add(d time.Duration) instant { return i + instant(d.Microseconds()) }

func (i instant) time() time.Time {
	if i == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(i)).UTC()
}

// day counts whole days since 1970, in UTC.
func (i instant) day() int64 { return int64(i) / day.Microseconds() }

// earliest returns the earlier of the instants that are given.
func earliest(a, b instant) instant {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
