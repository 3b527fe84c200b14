package packages

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

// Lock names every file of a package and of its dependencies, by hash. It holds no secret.
// It is stored with approvals, so its JSON must stay readable.
type Lock struct {
	Kind    Kind   `json:"kind"`
	Name    string `json:"name"`
	Version string `json:"version"`
	// Dependencies counts the other packages.
	Dependencies int `json:"dependencies,omitempty"`
	// Scripts names the packages that run code as they are installed: an install script, or a build from source.
	Scripts []string `json:"scripts,omitempty"`
	// Digest is the same for two locks that install the same files.
	Digest string `json:"digest"`
	// AsOf is the time up to which releases were considered.
	AsOf time.Time `json:"as_of,omitzero"`
	// File is the installer's own lock file, compressed, since every approval's stays in memory.
	File []byte `json:"file,omitempty"`
	// Earlier is the launcher's copy, whose data the first tree takes over. EarlierDigest is that copy's lock.
	Earlier       string `json:"earlier,omitempty"`
	EarlierDigest string `json:"earlier_digest,omitempty"`
}

// release is one package of a lock.
type release struct {
	name, version string
	// content stands for its files: a hash, or a commit.
	content string
}

func compress(file []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(file) // A buffer takes everything.
	_ = writer.Close()
	return packed.Bytes()
}

func newLock(kind Kind, name string, file []byte, scripts []string) (Lock, error) {
	lock := Lock{Kind: kind, Name: name, File: compress(file), Scripts: slices.Compact(slices.Sorted(slices.Values(scripts)))}
	releases, err := lock.releases()
	if err != nil {
		return Lock{}, err
	}
	var lines []string
	for _, r := range releases {
		if lines = append(lines, r.name+" "+r.version+" "+r.content); r.name == name && lock.Version == "" {
			lock.Version = r.version
		}
	}
	if lock.Version == "" {
		return Lock{}, fmt.Errorf("the installer's lock does not list %s; check the package's name", name)
	}
	lines = slices.Compact(slices.Sorted(slices.Values(lines)))
	lock.Dependencies, lock.Digest = len(lines)-1, digest([]byte(strings.Join(lines, "\n")))
	return lock, nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (l Lock) file() ([]byte, error) {
	var file []byte
	reader, err := gzip.NewReader(bytes.NewReader(l.File))
	if err == nil {
		file, err = io.ReadAll(reader)
	}
	if err != nil {
		return nil, fmt.Errorf("the lock of %s is damaged (%w); revoke the server and approve it again", l.Name, err)
	}
	return file, nil
}

// releases lists the packages, with the top-level ones first.
func (l Lock) releases() ([]release, error) {
	if l.Kind == Bundle {
		return nil, nil
	}
	file, err := l.file()
	if err != nil {
		return nil, err
	}
	if l.Kind == Python {
		return readRequirements(file), nil
	}
	parsed, err := readNPMLock(file)
	return parsed.releases(), err
}

// Change is what an update does to one package. A package that is there in several versions lists them all.
type Change struct {
	Name string `json:"name"`
	// From is empty for a new package, and To for one that goes. They are equal if only the files differ.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// RunsScript is set if the new version runs code as it is installed, and NewScript if the old one did not.
	RunsScript bool `json:"runs_script,omitempty"`
	NewScript  bool `json:"new_script,omitempty"`
}

// Changes compares two locks. The server's own package comes first, and the rest by name.
func Changes(from, to Lock) ([]Change, error) {
	before, err := from.byName()
	if err != nil {
		return nil, err
	}
	after, err := to.byName()
	if err != nil {
		return nil, err
	}
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	var changes []Change
	for _, name := range slices.Compact(names) {
		if slices.Equal(before[name], after[name]) {
			continue
		}
		change := Change{Name: name, From: versionsOf(before[name]), To: versionsOf(after[name])}
		change.RunsScript = slices.Contains(to.Scripts, name)
		change.NewScript = change.RunsScript && !slices.Contains(from.Scripts, name)
		if name == to.Name {
			changes = slices.Insert(changes, 0, change)
		} else {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func (l Lock) byName() (map[string][]release, error) {
	releases, err := l.releases()
	slices.SortFunc(releases, func(a, b release) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.version, b.version), cmp.Compare(a.content, b.content))
	})
	named := map[string][]release{}
	for _, r := range slices.Compact(releases) {
		named[r.name] = append(named[r.name], r)
	}
	return named, err
}

func versionsOf(releases []release) string {
	var versions []string
	for _, r := range releases {
		versions = append(versions, r.version)
	}
	return strings.Join(slices.Compact(versions), ", ")
}
