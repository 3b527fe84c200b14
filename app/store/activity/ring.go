package activity

import "strings"

// ring keeps the latest items, and grows only as far as it is filled.
type ring[T any] struct {
	slots  []T
	oldest int
}

func (r *ring[T]) add(limit int, item T) {
	if len(r.slots) < limit {
		r.slots = append(r.slots, item)
		return
	}
	r.slots[r.oldest] = item
	r.oldest = (r.oldest + 1) % limit
}

func (r *ring[T]) items() []T {
	return append(append(make([]T, 0, len(r.slots)), r.slots[r.oldest:]...), r.slots[:r.oldest]...)
}

func cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}
