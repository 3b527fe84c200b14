// Package words has the small pieces that the command line builds its sentences from.
package words

import (
	"fmt"
	"strings"
	"time"
)

func OrList(words []string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + Only(last > 0, " or ") + words[last]
}

func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func When(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func Either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// Only returns text if the condition holds.
func Only(condition bool, text string) string { return Either(condition, text, "") }

// Joined puts commas between the parts that are not empty.
func Joined(parts ...string) string {
	var present []string
	for _, part := range parts {
		if part != "" {
			present = append(present, part)
		}
	}
	return strings.Join(present, ", ")
}
