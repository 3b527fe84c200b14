package discovery

import (
	"archive/zip"
	"cmp"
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
)

// BundleFolder stands in a bundle's launch for the folder that it is unpacked in. Expand leaves it as it is.
const BundleFolder = "${__dirname}"

// Limits on a bundle, far above real use.
const (
	MaxBundleSize    = 1 << 30
	maxUnpackedSize  = 4 << 30
	maxBundleEntries = 200_000
)

// Bundle is the .mcpb file that holds a launch's code.
type Bundle struct {
	// File is its name in the folder of descriptors. One that a registry names has none, see Launch.BundleURL.
	// What that one runs is known only once it has been fetched, after approval.
	File   string `json:"file,omitempty"`
	SHA256 string `json:"sha256"`

	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// UsesUV is set if its dependencies are not in it, but listed in its pyproject.toml.
	UsesUV bool `json:"uses_uv,omitempty"`
	// Settings describes each of the launch's inputs, by name.
	Settings map[string]BundleSetting `json:"settings,omitempty"`
}

// IsBundleName reports whether a file's name, or a URL's path, is that of a bundle.
func IsBundleName(name string) bool { return strings.EqualFold(filepath.Ext(name), ".mcpb") }

// UsesBundleFolder reports whether the launch names a file of its bundle.
func (l Launch) UsesBundleFolder() (uses bool) {
	l.each(func(_ slot, value string) { uses = uses || strings.Contains(value, BundleFolder) })
	return uses
}

// staysInBundle reports whether a value is one path in the launch's bundle, whose code the approval covers.
func (l Launch) staysInBundle(value string) bool {
	name, ok := strings.CutPrefix(value, BundleFolder+"/")
	return ok && l.Bundle != nil && fs.ValidPath(name) && !strings.ContainsAny(name, `:;$\ `)
}

// InBundleFolder returns the launch with dir in the place of BundleFolder.
func (l Launch) InBundleFolder(dir string) Launch {
	return l.rewrite(func(_ slot, value string) string { return strings.ReplaceAll(value, BundleFolder, dir) })
}

// ReadBundle reads a bundle's manifest as a descriptor. It unpacks nothing else.
func ReadBundle(path string) (file File) {
	file.Path = path
	defer func() {
		if recover() != nil {
			file.Servers, file.Problems = nil, []string{readerFault}
		}
	}()
	opened, err := OpenBundle(path)
	if opened != nil {
		defer opened.Close()
		file.Digest = opened.SHA256
	}
	var server Server
	if err == nil {
		server, err = opened.server(filepath.Base(path))
	}
	if err != nil {
		file.Problems = []string{err.Error()}
		return file
	}
	server.tidyProfile()
	file.Servers = []Server{server}
	return file
}

// OpenedBundle is a bundle whose list of files has been checked: it is within the limits, and no name leads outside.
type OpenedBundle struct {
	*zip.Reader
	SHA256 string
	file   *os.File
}

// Close closes the bundle's file.
func (b *OpenedBundle) Close() error { return b.file.Close() }

// OpenBundle gives a bundle to close, with its SHA256, also if the error is about its content.
func OpenBundle(path string) (*OpenedBundle, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, readError(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("it is a folder, pipe or device; give an ordinary file")
	case info.Size() > MaxBundleSize:
		return nil, errors.New("the bundle is over 1 GiB and was not read; ask its author for a smaller one")
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // Not blocking, in case it has become a pipe.
	if err != nil {
		return nil, readError(err)
	}
	hash := sha256.New()
	size, err := io.Copy(hash, io.NewSectionReader(file, 0, info.Size()))
	opened := &OpenedBundle{SHA256: hex.EncodeToString(hash.Sum(nil)), file: file}
	if err != nil {
		return opened, readError(err)
	}
	if opened.Reader, err = zip.NewReader(file, size); err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return opened, errors.New("the bundle is not a ZIP file, or is cut short; download it again")
	}
	return opened, opened.check()
}

// EntryPath gives the name of an entry with slashes, which tools on Windows do not always write.
func EntryPath(entry *zip.File) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.ReplaceAll(entry.Name, `\`, "/"), "./"), "/")
}

func (b *OpenedBundle) check() error {
	if len(b.File) > maxBundleEntries {
		return fmt.Errorf("the bundle holds over %d files; ask its author for a smaller one", maxBundleEntries)
	}
	var total uint64
	for _, entry := range b.File {
		// The reader fails on an entry that holds more than it declares.
		if total += min(entry.UncompressedSize64, maxUnpackedSize+1); total > maxUnpackedSize {
			return errors.New("the bundle would unpack to over 4 GiB; ask its author for a smaller one")
		}
		if name := cmp.Or(EntryPath(entry), "."); !fs.ValidPath(name) || !filepath.IsLocal(name) {
			return fmt.Errorf("the bundle holds %.100q, which would be written outside its folder; do not use it", entry.Name)
		}
	}
	return nil
}
