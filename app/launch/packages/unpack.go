package packages

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"runtime"
	"strings"
	"time"

	"mcptray/discovery"
)

// Download fetches a bundle into a new file, which it deletes again unless it has the SHA-256 that is wanted.
func Download(ctx context.Context, client *http.Client, address, wanted, destination string) error {
	const longest = 30 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.New("the bundle's address is not valid; tell its author")
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("cannot download the bundle: %w; check the network", failure.Err) // The URL may hold a key.
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("cannot download the bundle: its host answered %d; try later, or tell its author", response.StatusCode)
	}
	return SaveBundle(response.Body, wanted, destination)
}

// SaveBundle is Download for a bundle from anywhere.
func SaveBundle(source io.Reader, wanted, destination string) error {
	file, err := os.OpenFile(destination, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(file, hash), io.LimitReader(source, discovery.MaxBundleSize))
	err = errors.Join(err, file.Sync(), file.Close())
	if got := hex.EncodeToString(hash.Sum(nil)); err == nil && got != wanted {
		err = fmt.Errorf("the bundle's SHA-256 is %s, and should be %s; do not use it, and tell its author", got, wanted)
	}
	if err != nil {
		_ = os.Remove(destination)
	}
	return err
}

// unzip writes through a root, so that nothing lands outside dir, whatever the names and links say.
func unzip(ctx context.Context, bundlePath, wanted, dir string) error {
	bundle, err := discovery.OpenBundle(bundlePath)
	if bundle != nil {
		defer bundle.Close()
	}
	if err != nil {
		return err
	}
	if bundle.SHA256 != wanted {
		return errors.New("the bundle is no longer the file that was approved; review it again")
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var links []string
	var refused []*os.LinkError
	for _, entry := range bundle.File {
		if err := ctx.Err(); err != nil {
			return err
		}
		name := discovery.EntryPath(entry)
		err := unpackEntry(root, entry, name)
		if link, ok := errors.AsType[*os.LinkError](err); ok && runtime.GOOS == "windows" {
			refused = append(refused, link)
		} else if err != nil {
			return fmt.Errorf("cannot unpack %.100q: %w", name, err)
		}
		if entry.Mode()&fs.ModeSymlink != 0 {
			links = append(links, name)
		}
	}
	// Windows lets few users make symbolic links. A hard link will do for a file, once that has been unpacked.
	for _, link := range refused {
		if root.Link(path.Join(path.Dir(link.New), link.Old), link.New) != nil {
			return fmt.Errorf("cannot make the bundle's link %.100q: %w; turn on Developer Mode in Settings", link.New, link.Err)
		}
	}
	for _, name := range links {
		if _, err := root.Stat(name); err != nil {
			return fmt.Errorf("the bundle's link %.100q leads to nothing in the bundle; do not use it", name)
		}
	}
	return nil
}

func unpackEntry(root *os.Root, entry *zip.File, name string) error {
	if name == "" || entry.Mode().IsDir() || strings.HasSuffix(entry.Name, `\`) {
		return root.MkdirAll(path.Clean(name), 0o700)
	}
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if entry.Mode()&fs.ModeSymlink != 0 {
		const longestPath = 4096
		target, err := io.ReadAll(io.LimitReader(content, longestPath))
		if err != nil {
			return err
		}
		return root.Symlink(string(target), name)
	}
	// A name that comes twice is refused, so that the manifest that was reviewed is the one on disk.
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600|entry.Mode()&0o100)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
