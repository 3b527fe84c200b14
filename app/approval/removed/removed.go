// Package removed takes descriptors out of their folder so that they can be put back. Get the place with Beside,
// make a Plan, which changes nothing, and Do it. The package has no state, and so no lock.
//
// The files are kept beside the descriptor folder and not with our state, since they are the user's and may hold secrets.
package removed

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcptray/app/system/atomicfile"
	"mcptray/discovery"
)

// stamp starts the name of a kept file. It makes the name new, and sorts the files by age.
const stamp = "20060102-150405.000-"

// Place is where the files that are removed from one folder are kept.
type Place struct{ descriptors, kept string }

// Beside returns the place for a descriptor folder. Being at the same depth, it keeps relative links working.
func Beside(descriptors string) Place { return Place{descriptors, descriptors + "-removed"} }

// Plan is one removal.
type Plan struct {
	// Others counts the servers that stay in the file. If there are none, the whole file goes.
	Others int

	place         Place
	path          string
	before, after []byte
}

// Plan works out how to remove the server that a file has under a key.
func (p Place) Plan(path, key string) (Plan, error) {
	plan := Plan{place: p, path: path}
	// A file that cannot be read stands for one server, and goes whole.
	if content, err := discovery.Load(path); err == nil {
		if servers := discovery.Parse(path, content).Servers; len(servers) > 1 {
			plan.Others, plan.before = len(servers)-1, content
			if plan.after, err = withoutEntry(path, content, servers, key); err != nil {
				return Plan{}, err
			}
		}
	}
	return plan, os.MkdirAll(p.kept, 0o700)
}

// Do returns where the file, or its copy, is kept.
func (p Plan) Do() (keptAt string, err error) {
	keptAt = filepath.Join(p.place.kept, time.Now().Format(stamp)+filepath.Base(p.path))
	if p.Others == 0 {
		return keptAt, move(p.path, keptAt)
	}
	if now, err := discovery.Load(p.path); err != nil || !bytes.Equal(now, p.before) {
		return "", errors.New("the file has just changed; try again")
	}
	if err := atomicfile.Create(keptAt, p.before, 0o600); err != nil {
		return "", err
	}
	return keptAt, atomicfile.Write(p.path, p.after, 0o600)
}

// PutBack returns a kept file to the descriptor folder, and says where it is now.
func (p Place) PutBack(keptAt string) (string, error) {
	name := filepath.Base(keptAt)
	if filepath.Dir(keptAt) != p.kept || len(name) <= len(stamp) || strings.HasPrefix(name[len(stamp):], "..") {
		return "", fmt.Errorf("%s is no removed file; those are in %s", keptAt, p.kept)
	}
	path := filepath.Join(p.descriptors, name[len(stamp):])
	return path, move(keptAt, path)
}

// move never replaces a file. It copies where the two folders are on different disks.
func move(from, to string) error {
	if _, err := os.Lstat(to); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is in the way; move it, and try again", to)
	}
	renameErr := os.Rename(from, to)
	if renameErr == nil {
		return nil
	} else if info, err := os.Stat(from); err != nil || !info.Mode().IsRegular() {
		return renameErr
	}
	content, err := os.ReadFile(from)
	if err == nil {
		err = atomicfile.Create(to, content, 0o600)
	}
	if err != nil {
		return err
	}
	if err = os.Remove(from); err != nil {
		_ = os.Remove(to)
	}
	return err
}
