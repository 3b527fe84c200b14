package debugcmd

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"mcptray/app/cli/background"
	"mcptray/app/cli/terminal"
	"mcptray/app/control"
	"mcptray/app/system/home"
	"mcptray/auth/redact"
)

const (
	gatewayLog = "gateway.log"
	// reportedLogBytes is how much of the end of each log a bug report holds.
	reportedLogBytes = 256 << 10
)

type reportedFile struct {
	Name    string    `json:"name"`
	Bytes   int64     `json:"bytes"`
	Changed time.Time `json:"changed"`
}

func (r *bugReport) readStateFolder(h home.Home) {
	entries, err := os.ReadDir(h.State)
	r.has("state folder", err)
	r.Files = []reportedFile{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			r.Files = append(r.Files, reportedFile{entry.Name(), info.Size(), info.ModTime()})
		}
	}
	r.GatewayLog, err = endOfLog(h.Path(gatewayLog))
	r.has(gatewayLog, err)
	r.CrashLog, err = endOfLog(h.Path(background.CrashLog))
	r.has(background.CrashLog, err)
}

// endOfLog returns whole lines, since half a secret is no longer recognised. A log that is not there is empty.
func endOfLog(path string) (string, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	start := max(0, info.Size()-reportedLogBytes)
	end, err := io.ReadAll(io.NewSectionReader(file, start, reportedLogBytes))
	text := string(end)
	if start > 0 {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text, err
}

// makePublic takes out what must not be posted, and the user's name with their home folder.
func (r *bugReport) makePublic(userDir string) {
	// A trace shows the first words of each function's arguments in hex, and after a signal the registers.
	rawMemory := regexp.MustCompile(`(?m)\((0x|\{)[^()\n]*\)$|^\w+ +0x[0-9a-f]+\n`)
	quotedUserDir := strings.Trim(strconv.Quote(userDir), `"`) // as the log writes a path of Windows
	public := func(text string) string {
		text = redact.Text(text)
		if userDir == filepath.Dir(userDir) { // a root, which names nobody
			return text
		}
		return strings.NewReplacer(userDir, "~", quotedUserDir, "~").Replace(text)
	}
	r.GatewayLog = public(r.GatewayLog)
	r.CrashLog = public(rawMemory.ReplaceAllLiteralString(r.CrashLog, ""))
	r.Goroutines = public(rawMemory.ReplaceAllLiteralString(r.Goroutines, ""))
	r.Missing = terminal.OrEmpty(r.Missing)
	for i, reason := range r.Missing {
		r.Missing[i] = public(reason)
	}
	for i, check := range r.Checks {
		// These quote a server's last words, or a line of a client's file.
		if strings.HasPrefix(check.Name, "server ") || strings.HasPrefix(check.Name, "client ") {
			check.Detail = ""
		}
		r.Checks[i] = control.Check{Name: check.Name, Verdict: check.Verdict, Detail: public(check.Detail)}
	}
}
