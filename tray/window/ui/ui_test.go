package ui

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/software"
	"fyne.io/fyne/v2/test"
	"fyne.io/fyne/v2/theme"
	"pgregory.net/rapid"

	"mcptray/app/control/plain"
)

func show(t *testing.T, content Object) fyne.Canvas {
	test.NewTempApp(t).Settings().SetTheme(Theme("light"))
	window := test.NewTempWindow(t, content)
	window.Resize(fyne.NewSize(400, 300))
	return window.Canvas()
}

func press(name fyne.KeyName) { screen().Focused().TypedKey(&fyne.KeyEvent{Name: name}) }

func TestWrappingHidesNothing(t *testing.T) {
	show(t, Text(""))
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("ab W-/é界  \n\u202e\x00")), 0, 200, -1).Draw(t, "text")
		width := float32(rapid.IntRange(20, 400).Draw(t, "width"))
		label := Code(text)
		heightAt(label, width)
		lines := label.fitted()
		if got, want := strings.Join(lines, ""), strings.ReplaceAll(plain.Text(text), "\n", ""); got != want {
			t.Fatalf("shows %q, want %q", got, want)
		}
		for _, line := range lines {
			if label.font.width(line) > width || plain.HasHidden(line) {
				t.Fatalf("%q is too wide or holds a hidden character", line)
			}
		}
	})
}

func TestCodeHasRoomForItsTails(t *testing.T) {
	show(t, Text(""))
	const tail = 0.211 // Go Mono's descent, for a size of 1
	code := codeFont()
	size := theme.Size(code.size)
	bounds, baseline := fyne.CurrentApp().Driver().RenderedTextSize("g_", size, code.style, nil)
	for _, scale := range []float64{1, 1.25, 1.5, 2} {
		// As Fyne's painter rounds them.
		if room := math.Round(float64(bounds.Height)*scale) - math.Ceil(float64(baseline)*scale); room < tail*float64(size)*scale {
			t.Errorf("at a scale of %v there are only %v pixels below the baseline", scale, room)
		}
	}
}

func TestColumnMakesRoomForWrappedText(t *testing.T) {
	slot, below := NewSlot(), Text("below")
	show(t, Column(0, slot.Box, below))
	long := Text(strings.Repeat("word ", 60))
	slot.Set(Card(Fact("Name", long)))
	if len(long.fitted()) < 4 || below.Position().Y < long.MinSize().Height {
		t.Errorf("%d lines of height %v, but the next label is at %v", len(long.fitted()), long.MinSize().Height, below.Position().Y)
	}
}

func TestTextIsLegibleInBothThemes(t *testing.T) {
	test.NewTempApp(t)
	for _, look := range []Theme{"light", "dark"} {
		paint := func(name fyne.ThemeColorName) color.Color { return look.Color(name, 0) }
		for _, back := range []fyne.ThemeColorName{
			theme.ColorNameBackground, theme.ColorNameOverlayBackground, theme.ColorNameHeaderBackground, theme.ColorNameInputBackground,
		} {
			for _, tone := range []Tone{Normal, Muted, Accent, Good, Warn, Bad} {
				if ratio := contrast(paint(tone), over(tint(tone, paint(tone)), paint(back))); ratio < 4.5 {
					t.Errorf("%s: a %s badge on %s has a contrast of %.1f", look, tone, back, ratio)
				}
			}
		}
		if ratio := contrast(paint(theme.ColorNameForegroundOnPrimary), paint(Accent)); ratio < 4.5 {
			t.Errorf("%s: a primary button has a contrast of %.1f", look, ratio)
		}
	}
}

func over(top, bottom color.Color) color.Color {
	tr, tg, tb, alpha := top.RGBA()
	br, bg, bb, _ := bottom.RGBA()
	mix := func(t, b uint32) uint16 { return uint16(t + b*(0xffff-alpha)/0xffff) }
	return color.RGBA64{R: mix(tr, br), G: mix(tg, bg), B: mix(tb, bb), A: 0xffff}
}

// contrast is the ratio that WCAG 2 defines.
func contrast(a, b color.Color) float64 {
	luminance := func(c color.Color) float64 {
		linear := func(v uint32) float64 { return math.Pow((float64(v)/0xffff+0.055)/1.055, 2.4) }
		r, g, b, _ := c.RGBA()
		return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b) + 0.05
	}
	return max(luminance(a)/luminance(b), luminance(b)/luminance(a))
}

func TestUnderscoresAreDrawnAtEveryScale(t *testing.T) {
	test.NewTempApp(t).Settings().SetTheme(Theme("light"))
	for _, scale := range []float32{1, 1.1, 1.25, 1.5, 2} {
		for _, label := range []*Label{Code("___"), Text("___"), Hint("___"), Strong("___")} {
			canvas := software.NewCanvas()
			canvas.SetScale(scale)
			canvas.SetContent(label.Whole())
			picture, strongest := canvas.Capture(), 0.0
			for y := range picture.Bounds().Dy() {
				strongest = max(strongest, contrast(picture.At(picture.Bounds().Dx()/2, y), color.White))
			}
			if strongest < 1.5 {
				t.Errorf("%v at scale %v draws no underscore", label.font, scale)
			}
		}
	}
}

func TestFocusOutlivesARebuild(t *testing.T) {
	slot := NewSlot()
	canvas := show(t, slot.Box)
	var pressed []string
	build := func(edition string, enabled bool) {
		slot.Set(Row(NewButton("Other", nil), NewButton("Go", func() { pressed = append(pressed, edition) }).If(enabled)))
	}
	build("old", true)
	canvas.FocusPrevious()
	build("new", true)
	press(fyne.KeyReturn)
	if !slices.Equal(pressed, []string{"new"}) {
		t.Errorf("pressed %v", pressed)
	}
	if build("off", false); canvas.Focused() != nil {
		t.Error("a button that is gone still has the keyboard")
	}
}

func TestKeyboardScrollsToWhatItReaches(t *testing.T) {
	last := NewButton("Last", nil)
	pane := Scroll(Column(0, NewButton("First", nil), Sized(0, 2000, Grow(nil)), last))
	canvas := show(t, pane)
	canvas.FocusNext()
	canvas.FocusNext()
	bottom := pane.Offset.Y
	if bottom+pane.Size().Height < last.Position().Y+last.Size().Height {
		t.Errorf("the pane is at %v, and the button at %v", bottom, last.Position().Y)
	}
	if press(fyne.KeyPageUp); pane.Offset.Y >= bottom {
		t.Error("Page Up did not scroll")
	}
}

func TestEscapeClosesTheDialogInFront(t *testing.T) {
	show(t, Text(""))
	behind := NewDialog("Behind", Text("one"))
	front := NewDialog("Front", Field(NewEntry("Name", "").Lines(2), ""))
	if press(fyne.KeyEscape); !front.Closed() || behind.Closed() {
		t.Errorf("closed: front %v, behind %v", front.Closed(), behind.Closed())
	}
}

func TestClickActsOnWhatTheRowShowed(t *testing.T) {
	list := NewList("List")
	canvas := show(t, list)
	var switched string
	list.OnSwitch = func(key string, on bool) { switched = fmt.Sprint(key, " ", on) }
	items := []Item{{Key: "shown", Switch: true}}
	list.SetItems(items)
	items[0] = Item{Key: "not drawn yet", Switch: true, On: true}
	if test.TapCanvas(canvas, fyne.NewPos(380, 20)); switched != "shown true" {
		t.Errorf("switched %q", switched)
	}
}

func TestListAsksOnlyForRowsInView(t *testing.T) {
	list := NewList("List")
	show(t, list).Focus(list)
	asked := map[int]bool{}
	list.SetSource(100_000, func(i int) Item { asked[i] = true; return Item{Key: fmt.Sprint(i)} })
	press(fyne.KeyEnd)
	press(fyne.KeyUp)
	if list.Selected != "99998" || len(asked) > 30 {
		t.Errorf("selected %s after asking for %d rows", list.Selected, len(asked))
	}
}

func TestLogFollowsItsEndUntilScrolledAway(t *testing.T) {
	log := NewLog()
	show(t, log).Focus(log)
	log.SetLines(slices.Repeat([]string{"line"}, 100))
	if log.GetScrollOffset() != log.end() {
		t.Errorf("at %v of %v", log.GetScrollOffset(), log.end())
	}
	press(fyne.KeyHome)
	if log.SetLines(slices.Repeat([]string{"line"}, 200)); log.GetScrollOffset() != 0 {
		t.Errorf("new lines moved the log to %v", log.GetScrollOffset())
	}
}

func BenchmarkWrapLongArgument(b *testing.B) {
	test.NewTempApp(b).Settings().SetTheme(Theme("light"))
	for i := 0; b.Loop(); i++ {
		var text strings.Builder
		for n := 0; text.Len() < 64<<10; n++ {
			fmt.Fprintf(&text, "%x", i<<20+n)
		}
		heightAt(Code(text.String()), 500)
	}
}

func TestLongNamesAreToldApartInARow(t *testing.T) {
	test.NewTempApp(t)
	const stem = "team-server-with-a-long-name-"
	first, second := codeFont().shorten(stem+"01", 150), codeFont().shorten(stem+"02", 150)
	if first == second || !strings.HasPrefix(first, "team") || codeFont().width(first) > 150 {
		t.Errorf("they are shown as %q and %q", first, second)
	}
}
