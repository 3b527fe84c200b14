// Package ui has the window's theme, layouts and widgets. It knows nothing of the gateway.
// Every string that it draws is plain text, with hidden characters spelled out.
package ui

import (
	"bytes"
	"encoding/binary"
	"image/color"
	"sync"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"golang.org/x/image/font/gofont/gomono"
)

// Tone is the colour of a text, badge or notice.
type Tone = fyne.ThemeColorName

// The tones.
const (
	Normal Tone = theme.ColorNameForeground
	Muted  Tone = theme.ColorNamePlaceHolder
	Accent Tone = theme.ColorNamePrimary
	Good   Tone = theme.ColorNameSuccess
	Warn   Tone = theme.ColorNameWarning
	Bad    Tone = theme.ColorNameError
)

// The steps of spacing.
const (
	Tight float32 = 4
	Gap   float32 = 8
	Wide  float32 = 16
	Loose float32 = 24
)

const (
	radius = 6
	// tintAlpha is how much of a tone shows behind text of that tone.
	tintAlpha = 0x22
)

// Theme is the window's look: "light", "dark", or empty to follow the system.
type Theme string

// Color implements fyne.Theme.
func (t Theme) Color(name fyne.ThemeColorName, variant fyne.ThemeVariant) color.Color {
	switch t {
	case "light":
		variant = theme.VariantLight
	case "dark":
		variant = theme.VariantDark
	}
	pick := func(light, dark uint32) color.Color {
		rgba := dark
		if variant == theme.VariantLight {
			rgba = light
		}
		return color.NRGBA{R: uint8(rgba >> 24), G: uint8(rgba >> 16), B: uint8(rgba >> 8), A: uint8(rgba)}
	}
	switch name {
	case theme.ColorNameBackground, theme.ColorNameForegroundOnPrimary, theme.ColorNameForegroundOnError:
		return pick(0xffffffff, 0x1b1d21ff)
	case theme.ColorNameOverlayBackground:
		return pick(0xffffffff, 0x212429ff)
	case theme.ColorNameMenuBackground:
		return pick(0xffffffff, 0x343841ff)
	case theme.ColorNameHeaderBackground:
		return pick(0xf4f5f7ff, 0x15171aff)
	case theme.ColorNameInputBackground, theme.ColorNameDisabledButton:
		return pick(0xf6f7f9ff, 0x272a30ff)
	case theme.ColorNameButton:
		return pick(0x10204018, 0xffffff1c)
	case theme.ColorNameInputBorder:
		return pick(0x858d99ff, 0x79818dff) // it is all that shows of an empty check box
	case theme.ColorNameSeparator:
		return pick(0xe1e4e9ff, 0x30343bff)
	case theme.ColorNameHover:
		return pick(0x1020400d, 0xffffff0d)
	case theme.ColorNameSelection:
		return pick(0x2456c41f, 0x8fb4ff26)
	case theme.ColorNameFocus:
		return pick(0x2456c433, 0x8fb4ff33)
	case theme.ColorNameScrollBar:
		return pick(0x10204055, 0xffffff55)
	case theme.ColorNameScrollBarBackground:
		return color.Transparent
	case theme.ColorNameShadow:
		return pick(0x10204030, 0x00000070)
	case theme.ColorNameDisabled:
		return pick(0x9097a2ff, 0x737a86ff)
	case Normal:
		return pick(0x1c2027ff, 0xe8eaeeff)
	case Muted:
		return pick(0x525a67ff, 0xaab1bcff)
	case Accent:
		return pick(0x2456c4ff, 0x8fb4ffff)
	case Good:
		return pick(0x14672fff, 0x6fd08fff)
	case Warn:
		return pick(0x7f4d00ff, 0xf0bc5eff)
	case Bad:
		return pick(0xad1f1fff, 0xff9a92ff)
	}
	return theme.DefaultTheme().Color(name, variant)
}

// Size implements fyne.Theme.
func (Theme) Size(name fyne.ThemeSizeName) float32 {
	switch name {
	case theme.SizeNameText:
		return 13
	case theme.SizeNameCaptionText:
		return 12
	case theme.SizeNameSubHeadingText:
		return 16
	case theme.SizeNameHeadingText:
		return 20
	case theme.SizeNameInlineIcon:
		return 18
	case theme.SizeNameInnerPadding:
		return 7
	case theme.SizeNameInputRadius, theme.SizeNameSelectionRadius:
		return radius
	case theme.SizeNameScrollBar:
		return 10
	}
	return theme.DefaultTheme().Size(name)
}

// Font implements fyne.Theme.
func (Theme) Font(style fyne.TextStyle) fyne.Resource {
	if style.Monospace {
		return monospace()
	}
	return theme.DefaultTheme().Font(style)
}

// monospace is Go Mono with a line gap. Fyne's rounding cuts a pixel or two off the foot of a line,
// which takes the underscore from its own font for code, and would here make a g look like a q.
var monospace = sync.OnceValue(func() fyne.Resource {
	const offsetInRecord, lineGapInTable, lineGap = 8, 8, 300 // of the OpenType table "hhea"; the gap is in 2048ths of the size
	ttf := bytes.Clone(gomono.TTF)
	table := binary.BigEndian.Uint32(ttf[bytes.Index(ttf, []byte("hhea"))+offsetInRecord:])
	binary.BigEndian.PutUint16(ttf[table+lineGapInTable:], lineGap)
	return fyne.NewStaticResource("Go-Mono.ttf", ttf)
})

// Icon implements fyne.Theme.
func (Theme) Icon(name fyne.ThemeIconName) fyne.Resource {
	icon := theme.DefaultTheme().Icon(name)
	if name == theme.IconNameArrowDropDown {
		// Fyne redraws an icon only when it is given another, so a list that was hidden while
		// the theme changed would keep an arrow in the colour of its new background.
		return theme.NewThemedResource(icon)
	}
	return icon
}

// tint is the background for text of a tone, whose colour is c.
func tint(tone Tone, c color.Color) color.Color {
	if tone == Warn { // a yellow that is dark enough to read makes a muddy tint
		c = color.NRGBA{R: 0xff, G: 0xaa, A: 0xff}
	}
	return faint(c, tintAlpha)
}

func faint(c color.Color, alpha uint8) color.Color {
	seeThrough := color.NRGBAModel.Convert(c).(color.NRGBA)
	seeThrough.A = alpha
	return seeThrough
}
