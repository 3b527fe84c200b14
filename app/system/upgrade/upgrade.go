// Package upgrade puts a new version's files in place of an old one's, also while those run. Windows neither
// overwrites nor deletes a running program, and every open client runs ours, but it lets one be renamed.
// The package has no state or lock.
package upgrade

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcptray/app/system/atomicfile"
)

const sparePrefix, spareSuffix = ".mcptray-", ".spare"

// Replace copies the named files from one folder into another. If one fails, all stay as they were.
// An old program that still runs stays under another name, until the next Replace deletes it.
func Replace(from, to string, names []string) error {
	var moves []move
	var spares []string
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			deleteAll(spares)
			return fmt.Errorf("%w; unpack the whole zip, then try again", err)
		}
		target, incoming := filepath.Join(to, name), spareIn(to)
		if err := atomicfile.Create(incoming, data, 0o755); err != nil {
			deleteAll(spares)
			return fmt.Errorf("%w; free some space, or run this as a user who may write there", err)
		}
		spares = append(spares, incoming)
		if _, err := os.Lstat(target); !errors.Is(err, fs.ErrNotExist) {
			moves = append(moves, move{target, spareIn(to)})
		}
		moves = append(moves, move{incoming, target})
	}
	if err := moveAll(moves); err != nil {
		deleteAll(spares)
		return fmt.Errorf("%w; close the program that has this file open, then try again", err)
	}
	deleteAll(sparesIn(to))
	return nil
}

type move struct{ from, to string }

// moveAll undoes the earlier moves if one fails.
func moveAll(moves []move) error {
	for i, m := range moves {
		err := atomicfile.Rename(m.from, m.to)
		if err == nil {
			continue
		}
		for _, done := range slices.Backward(moves[:i]) {
			err = errors.Join(err, atomicfile.Rename(done.to, done.from))
		}
		return err
	}
	return nil
}

func spareIn(folder string) string { return filepath.Join(folder, sparePrefix+rand.Text()+spareSuffix) }

func sparesIn(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder) // then they stay until the next time
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), sparePrefix) && strings.HasSuffix(entry.Name(), spareSuffix) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

func deleteAll(paths []string) {
	for _, path := range paths {
		_ = os.Remove(path) // it may still run
	}
}
