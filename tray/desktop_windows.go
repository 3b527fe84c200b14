package tray

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"time"
	"unsafe"

	"fyne.io/systray"
	"golang.org/x/sys/windows"

	"mcptray/app/control"
	"mcptray/assets"
	"mcptray/tray/iconwindow"
)

var user32 = windows.NewLazySystemDLL("user32.dll")

// Available says why no desktop session can be reached.
func Available() error {
	var session uint32
	if windows.ProcessIdToSessionId(windows.GetCurrentProcessId(), &session) == nil && session == 0 {
		return errors.New("this is a service or SSH session, which has no desktop")
	}
	return nil
}

// Host says why no icon can be shown.
func Host() error {
	class := windows.StringToUTF16Ptr("Shell_TrayWnd")
	if taskbar, _, _ := user32.NewProc("FindWindowW").Call(uintptr(unsafe.Pointer(class)), 0); taskbar == 0 {
		return errors.New("there is no taskbar")
	}
	return nil
}

var errIconRefused = errors.New("the taskbar refuses the icon")

const (
	// At login the taskbar comes late, and may then be too busy to take an icon for a minute.
	iconAttempts = 60
	iconPause    = time.Second
)

func withScreen(ctx context.Context, identity control.Identity, use func(context.Context, screen) error) error {
	runtime.LockOSThread() // a window's messages go to the thread that made it
	defer runtime.UnlockOSThread()
	for attempts := 0; attempts < iconAttempts; {
		if Host() == nil {
			if err := runLoop(ctx, messageLoop, identity, use); !errors.Is(err, errIconRefused) {
				return err
			}
			attempts++
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(iconPause):
		}
	}
	return errIconRefused
}

// messageLoop stands in for systray.Run, which tells nobody of a refused icon and then waits for ever.
func messageLoop(ready, ended func()) error {
	shown := make(chan struct{})
	systray.Register(func() { close(shown) }, ended)
	select {
	case <-shown:
		ready()
		dispatchMessages()
		return nil
	case <-time.After(iconPause): // Register has finished, so only a goroutine's start was waited for
	}
	// On closing its window, systray gives up its window class too, and so can start again.
	if window, err := iconwindow.Find(); err == nil {
		const wmClose = 0x10
		_, _, _ = user32.NewProc("PostMessageW").Call(uintptr(window), wmClose, 0, 0)
		dispatchMessages()
	}
	return errIconRefused
}

// dispatchMessages returns once the icon's window has closed.
func dispatchMessages() {
	get, dispatch := user32.NewProc("GetMessageW"), user32.NewProc("DispatchMessageW")
	message := new([6]uint64) // MSG, which only Windows reads
	for {
		if got, _, _ := get.Call(uintptr(unsafe.Pointer(message)), 0, 0, 0); int32(got) <= 0 {
			return
		}
		_, _, _ = dispatch.Call(uintptr(unsafe.Pointer(message)))
	}
}

func setIcon(state assets.State) { systray.SetIcon(state.ICO()) }

// literal keeps an ampersand from being read as a mnemonic.
func literal(label string) string { return strings.ReplaceAll(label, "&", "&&") }
