package notify

import (
	"context"
	"fmt"
	"sync/atomic"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"

	"mcptray/app/control"
	"mcptray/tray/iconwindow"
)

// What systray gives its icon. A notification belongs to an icon.
const (
	iconID      = 100
	iconMessage = wmUser + 1
)

const (
	wmUser              = 0x400
	ninBalloonUserClick = wmUser + 5
	nimModify           = 1
	nifInfo             = 0x10
	niifRespectQuiet    = 0x80
	gwlpWndProc         = ^uintptr(3) // -4
)

// notifyIconData is NOTIFYICONDATAW.
type notifyIconData struct {
	size               uint32
	window             windows.HWND
	id, flags, message uint32
	icon               windows.Handle
	tip                [128]uint16
	state, stateMask   uint32
	info               [256]uint16
	version            uint32
	infoTitle          [64]uint16
	infoFlags          uint32
	guid               windows.GUID
	balloonIcon        windows.Handle
}

// Run shows notices until ctx ends. Each replaces the one before. The tray icon must exist.
func (n *Notifier) Run(ctx context.Context) error {
	user32 := windows.NewLazySystemDLL("user32.dll")
	notifyIcon := windows.NewLazySystemDLL("shell32.dll").NewProc("Shell_NotifyIconW")
	window, err := iconwindow.Find()
	if err != nil {
		return err
	}
	var latest atomic.Pointer[control.Notice]
	onBalloonClick(user32, window, func() {
		if notice := latest.Load(); notice != nil {
			n.clicked(notice.Open)
		}
	})
	show := func(_ context.Context, notice control.Notice) error {
		data := notifyIconData{window: window, id: iconID, flags: nifInfo, infoFlags: niifRespectQuiet}
		data.size = uint32(unsafe.Sizeof(data))
		if !notice.Withdrawn { // an empty text takes the notification away
			fill(data.infoTitle[:], notice.Title)
			fill(data.info[:], notice.Body+" ")
		} else if shown := latest.Load(); shown == nil || shown.Tag != notice.Tag {
			return nil
		}
		if ok, _, err := notifyIcon.Call(nimModify, uintptr(unsafe.Pointer(&data))); ok == 0 {
			return fmt.Errorf("the taskbar refused it: %w", err)
		}
		latest.Store(&notice)
		return nil
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-n.wake:
			n.flush(ctx, show)
		}
	}
}

// fill copies whole characters, and leaves room for the final NUL.
func fill(field []uint16, text string) {
	var units []uint16
	for _, r := range text {
		if len(units)+utf16.RuneLen(r) >= len(field) {
			break
		}
		units = utf16.AppendRune(units, r)
	}
	copy(field, units)
}

// onBalloonClick listens ahead of systray's window procedure, which ignores such clicks.
func onBalloonClick(user32 *windows.LazyDLL, window windows.HWND, clicked func()) {
	pass := user32.NewProc("CallWindowProcW")
	original, _, _ := user32.NewProc("GetWindowLongPtrW").Call(uintptr(window), gwlpWndProc)
	procedure := windows.NewCallback(func(window, message, wParam, lParam uintptr) uintptr {
		if uint32(message) == iconMessage && lParam == ninBalloonUserClick {
			clicked()
		}
		result, _, _ := pass.Call(original, window, message, wParam, lParam)
		return result
	})
	_, _, _ = user32.NewProc("SetWindowLongPtrW").Call(uintptr(window), gwlpWndProc, procedure)
}
