package autostart

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

func entryPath(id string) (string, error) {
	config, err := os.UserConfigDir()
	return filepath.Join(config, "autostart", id+".desktop"), err
}

// Desktops switch an entry off by adding a key to it.
func switchedOff(content []byte) bool {
	return regexp.MustCompile(`(?m)^(Hidden *= *true|X-GNOME-Autostart-enabled *= *false)\s*$`).Match(content)
}

func render(e Entry) string {
	words := e.command()
	// GLib looks for the program before it turns %% back into %.
	if strings.Contains(e.Executable, "%") {
		words = append([]string{"/usr/bin/env"}, words...)
	}
	for i, word := range words {
		words[i] = quote(word)
	}
	// A value's backslashes are doubled again, on top of the quoting of Exec.
	return strings.ReplaceAll(`[Desktop Entry]
Type=Application
Name=`+e.Name+`
Icon=`+e.ID+`
Exec=`+strings.Join(words, " ")+`
Terminal=false
`, `\`, `\\`)
}

// quote follows "The Exec key" in the Desktop Entry Specification.
func quote(word string) string {
	word = strings.ReplaceAll(word, "%", "%%")
	if word != "" && !strings.ContainsAny(word, " \"'\\><~|&;$*?#()`") {
		return word
	}
	return `"` + strings.NewReplacer(`"`, `\"`, "`", "\\`", `$`, `\$`, `\`, `\\`).Replace(word) + `"`
}
