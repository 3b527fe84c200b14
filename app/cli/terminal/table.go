package terminal

import (
	"fmt"

	"mcptray/app/control/plain"
)

// Table holds rows of untrusted text.
type Table [][]string

func (t *Table) Row(cells ...any) {
	shown := make([]string, len(cells))
	for i, cell := range cells {
		shown[i] = plain.Line(fmt.Sprint(cell))
	}
	*t = append(*t, shown)
}

// Field adds a labelled value, unless it is empty.
func (t *Table) Field(label string, value any) {
	if fmt.Sprint(value) != "" {
		t.Row("  "+label, value)
	}
}
