//go:build unix

package network

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

func systemProxies(lookup Lookup) proxies {
	if runtime.GOOS == "darwin" {
		return macProxies(ask("/usr/sbin/scutil", "--proxy"))
	}
	if desktop, _ := lookup("XDG_CURRENT_DESKTOP"); strings.Contains(desktop, "KDE") {
		home, _ := lookup("HOME")
		config, _ := lookup("XDG_CONFIG_HOME")
		file, _ := os.ReadFile(filepath.Join(cmp.Or(config, filepath.Join(home, ".config")), "kioslaverc")) // absent until used
		return kdeProxies(string(file))
	}
	return gnomeProxies(ask("gsettings", "list-recursively", "org.gnome.system.proxy"))
}

// ask returns what a program of the system prints, or "" if it is missing or fails.
func ask(program string, arguments ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, program, arguments...)
	command.WaitDelay = time.Second
	output, _ := command.Output()
	return string(output)
}
