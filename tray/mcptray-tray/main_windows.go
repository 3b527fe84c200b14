// Mcptray-tray starts the mcptray.exe beside it with no console, for shortcuts and start at login.
// It is built with -H windowsgui, which mcptray.exe cannot be, as that is also the CLI.
package main

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"

	"mcptray/app/system/proc"
)

func main() {
	self, err := os.Executable()
	if err == nil {
		_, err = proc.Detach(filepath.Join(filepath.Dir(self), "mcptray.exe"), os.Args[1:], nil)
	}
	if err != nil {
		text := windows.StringToUTF16Ptr(err.Error() + "\n\nUnpack the whole zip into one folder, then try again.")
		_, _ = windows.MessageBox(0, text, windows.StringToUTF16Ptr("mcptray"), windows.MB_ICONERROR)
		os.Exit(1)
	}
}
