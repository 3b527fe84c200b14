package ui

import (
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/test"
	"pgregory.net/rapid"
)

// Capitals stand for right-to-left letters, so that the cases can be read.
func withHebrew(text string) string {
	return strings.NewReplacer("A", "א", "B", "ב", "C", "ג").Replace(text)
}

func TestMixedDirectionsAreSetInOrder(t *testing.T) {
	for logical, want := range map[string]string{
		"plain text":      "plain text",
		"A B github C.":   ".C github B A",
		"x A B, C y":      "x C ,B A y",
		"x A 1.5 B (C) y": "x (C) B 1.5 A y",
		"x A 12 y":        "x 12 A y",
	} {
		var got string
		for _, p := range visualOrder(withHebrew(logical), startsRightToLeft(withHebrew(logical))) {
			got += p.text
		}
		if got != withHebrew(want) {
			t.Errorf("%q is set as %+q, want %q", logical, got, want)
		}
	}
}

func TestOrderingDropsNothing(t *testing.T) {
	parts := rapid.SampledFrom([]string{"a", "א", "عالم", " ", "\t", "12", "٣", "(", ")", ".", "\u064e", "👩\u200d💻"})
	rapid.Check(t, func(t *rapid.T) {
		line, size := strings.Join(rapid.SliceOf(parts).Draw(t, "parts"), ""), 0
		for _, p := range visualOrder(line, rapid.Bool().Draw(t, "mirrored")) {
			size += len(p.text)
		}
		if size != len(line) {
			t.Fatalf("%d of %d bytes are drawn", size, len(line))
		}
	})
}

func TestMarksFollowTheirWordsAcrossLines(t *testing.T) {
	test.NewTempApp(t).Settings().SetTheme(Theme("light"))
	label := Highlighted(Good, []Stretch{{Text: "one\ntwo "}, {Text: "three\nfour", Marked: true}, {Text: " five"}})
	label.Resize(fyne.NewSize(300, 100))
	var got [][3]float32
	for _, o := range test.TempWidgetRenderer(t, label).Objects() {
		if shape, ok := o.(*canvas.Rectangle); ok {
			got = append(got, [3]float32{shape.Position().X, shape.Position().Y - 1, shape.Position().X + shape.Size().Width})
		}
	}
	f := label.font
	first, second := [3]float32{f.width("two "), f.lineHeight(), f.width("two three")}, [3]float32{0, 2 * f.lineHeight(), f.width("four")}
	if len(got) != 2 || got[0] != first || got[1] != second {
		t.Errorf("the marks are at %v, want %v and %v", got, first, second)
	}
}
