// Package iconwindow finds the hidden window that systray keeps for its icon, and does not give out.
package iconwindow

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Find returns the window of this process. Other programs use systray too.
func Find() (windows.HWND, error) {
	find := windows.NewLazySystemDLL("user32.dll").NewProc("FindWindowExW")
	class := windows.StringToUTF16Ptr("SystrayClass")
	for window := uintptr(0); ; {
		if window, _, _ = find.Call(0, window, uintptr(unsafe.Pointer(class)), 0); window == 0 {
			return 0, errors.New("the tray icon has no window")
		}
		var process uint32
		_, err := windows.GetWindowThreadProcessId(windows.HWND(window), &process)
		if err == nil && process == windows.GetCurrentProcessId() {
			return windows.HWND(window), nil
		}
	}
}
