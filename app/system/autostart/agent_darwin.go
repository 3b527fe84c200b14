package autostart

import (
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

func entryPath(id string) (string, error) {
	user, err := os.UserHomeDir()
	return filepath.Join(user, "Library", "LaunchAgents", id+".plist"), err
}

// The switch under Login Items is kept where only the system can read it, so only this key is seen.
func switchedOff(content []byte) bool {
	return regexp.MustCompile(`<key>Disabled</key>\s*<true\s*/>`).Match(content)
}

// Without ProcessType, launchd would throttle the gateway and every server that it starts.
func render(e Entry) string {
	var arguments strings.Builder
	for _, word := range e.command() {
		arguments.WriteString("\t\t<string>" + html.EscapeString(word) + "</string>\n")
	}
	return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key>
	<string>` + html.EscapeString(e.ID) + `</string>
	<key>ProgramArguments</key>
	<array>
` + arguments.String() + `	</array>
	<key>RunAtLoad</key>
	<true/>
	<key>LimitLoadToSessionType</key>
	<string>Aqua</string>
	<key>ProcessType</key>
	<string>Interactive</string>
</dict>
</plist>
`
}
