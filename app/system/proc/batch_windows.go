package proc

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

// command runs a batch file, such as npx.cmd, with a command line made for cmd.exe.
// The usual quoting would let an argument run commands there.
func command(path string, args []string) (*exec.Cmd, error) {
	cmd := exec.Command(path, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	// Windows ignores dots and spaces at the end of a name.
	if ext := strings.ToLower(filepath.Ext(strings.TrimRight(path, ". "))); ext != ".cmd" && ext != ".bat" {
		return cmd, nil
	}
	words := []string{quoteForBatch(path)}
	for i, arg := range args {
		if strings.ContainsAny(arg, "\r\n\x00") {
			return nil, fmt.Errorf("argument %d has a line break, which the batch file %s cannot receive", i+1, path)
		}
		words = append(words, quoteForBatch(arg))
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return nil, err
	}
	cmd.Path = filepath.Join(system, "cmd.exe")
	// No AutoRun commands, no echo into the output, no !variables!, and the outer quotes are all that is stripped.
	cmd.SysProcAttr.CmdLine = `cmd.exe /d /q /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`
	return cmd, nil
}

// quoteForBatch makes a word that both cmd.exe and the program behind the batch file read as arg.
func quoteForBatch(arg string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:/@"
	if arg != "" && strings.Trim(arg, safe) == "" {
		return arg
	}
	var word strings.Builder
	word.WriteByte('"')
	backslashes := 0
	for _, r := range arg {
		switch r {
		case '"':
			// Doubled, it leaves cmd.exe inside quotes, where & | < > ^ are plain text.
			// The C runtime, and so Node and Python, read the pair as one quote.
			word.WriteString(strings.Repeat(`\`, backslashes) + `""`)
		case '%':
			// Nothing escapes % on a command line, but an empty slice of %cd% keeps it from naming a variable.
			word.WriteString(`%%cd:~,%`)
		default:
			word.WriteRune(r)
		}
		if backslashes++; r != '\\' {
			backslashes = 0
		}
	}
	return word.String() + strings.Repeat(`\`, backslashes) + `"`
}
