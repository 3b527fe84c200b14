package discovery

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size in bytes past which a file is refused unread.
const MaxSize = 1 << 20

// Limits on what one file may hold, far above real use.
const (
	maxServers    = 1000
	maxCandidates = 300
	maxProposals  = 12
	maxInputs     = 200
	maxLaunchSize = 64 << 10
	// maxMarkupSize is for all of a page's YAML and TOML.
	maxMarkupSize = 128 << 10
	maxValues     = 1000
)

const readerFault = "mcptray failed while reading the file; please report it, " +
	"and keep only the part that describes the server"

var errTooLarge = errors.New("the file is over 1 MiB and was not read; keep only the part that describes the server")

// Read reads a descriptor from disk. What goes wrong is in the File's Problems.
func Read(path string) File {
	if IsBundleName(path) {
		return ReadBundle(path)
	}
	data, err := Load(path)
	if err != nil {
		return File{Path: path, Problems: []string{err.Error()}}
	}
	return Parse(path, data)
}

// Load gives a descriptor's bytes. It follows links, and refuses all but an ordinary file of at most MaxSize.
func Load(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, readError(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("it is a folder, pipe or device; give an ordinary file")
	case info.Size() > MaxSize:
		return nil, errTooLarge
	}
	// Not blocking, in case it has just been swapped for a pipe.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, readError(err)
	}
	defer func() { _ = file.Close() }()
	if opened, err := file.Stat(); err != nil || !opened.Mode().IsRegular() {
		return nil, errors.New("the file was replaced while it was being opened; try again")
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return nil, readError(err)
	}
	return data, nil
}

func readError(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("the file, or the file that it links to, does not exist; check the path")
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("the file cannot be read (%w); check its permissions", err)
}

// Parse reads a descriptor's bytes. The name gives the id and says whether it is JSON.
func Parse(name string, data []byte) File { return parse(name, data, rankingRules()) }

func parse(name string, data []byte, rules []rule) (file File) {
	file.Path = name
	// Any program can put a file into the folder, and none may take the gateway down.
	defer func() {
		if recover() != nil {
			file.Servers, file.Problems = nil, []string{readerFault}
		}
	}()
	if len(data) > MaxSize {
		file.Problems = []string{errTooLarge.Error()}
		return file
	}
	file.Digest = digest(data)
	text, extension := Text(data), filepath.Ext(name)
	stem := strings.TrimSuffix(filepath.Base(name), extension)
	switch {
	case oneOf(strings.ToLower(extension), ".json", ".jsonc"):
		file.readJSON(stem, text)
	case strings.Contains(text, "\x00"):
		file.Problems = []string{"the file is not text, or is UTF-16 without a byte order mark; save it as UTF-8"}
	default:
		file.readMarkdown(stem, text, rules)
	}
	for i := range file.Servers {
		file.Servers[i].tidyProfile()
	}
	return file
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Text decodes a descriptor's bytes, by their byte order mark or else as UTF-8, with "\n" ending each line.
func Text(data []byte) string {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // Bad bytes become U+FFFD.
	// Text copied from a web page has no-break spaces.
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\u202f", " ").Replace(string(decoded))
}
