package clients

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcptray/app/clients/configfile"
	"mcptray/app/system/atomicfile"
)

// draft is a client's file with the edits that are not yet saved.
type draft struct {
	site
	// read is nil if there was no file.
	read []byte
	// start is what the edits began from, and file what they led to.
	start, file *configfile.File
	hunks       []hunk
	// unlink is set if saving deletes the file.
	unlink bool
	// secrets adds to those that the file shows by itself, and putBack has the removed entries that it now holds.
	secrets []string
	putBack []original
}

// hunk is text that an edit takes out and puts in.
type hunk struct {
	line           int
	removed, added string
}

// checkSize refuses what would block or fill the memory.
func checkSize(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", path)
	case info.Size() > configfile.MaxSize:
		return fmt.Errorf("%s is larger than %d MiB", path, configfile.MaxSize>>20)
	}
	return nil
}

func readFile(path string) ([]byte, error) {
	if err := checkSize(path); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// open is for a quick look, which may catch the client in the middle of a save.
func open(s site) (*draft, error) { return openWith(s, os.ReadFile) }

// openSettled waits for such a save to end, and is for anything that leads to an edit.
func openSettled(s site) (*draft, error) { return openWith(s, atomicfile.ReadSettled) }

func openWith(s site, read func(path string) ([]byte, error)) (*draft, error) {
	var data []byte
	err := checkSize(s.path)
	if err == nil {
		data, err = read(s.path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := configfile.Parse(s.format, data)
	if err == nil && file.Blank() && s.header != "" {
		file, err = configfile.Parse(s.format, append(bytes.TrimSpace(data), s.header...))
	}
	if err != nil {
		return nil, s.refuse(err)
	}
	servers, _ := file.Get(s.container())
	if err := configfile.CheckContainer(s.container(), servers, s.entryShape().inList()); err != nil {
		return nil, s.refuse(err)
	}
	return &draft{site: s, read: data, start: file, file: file}, nil
}

func (s site) refuse(cause error) error {
	return fmt.Errorf("%s: %w; the file is unchanged, so correct it and try again", s.path, cause)
}

// checkReadable fails if the file means something to us, but the client itself would not load it.
func (d *draft) checkReadable() error {
	if d.refuses == 0 {
		return nil
	}
	found := d.file.Liberties()
	for _, kind := range []struct {
		liberty
		line int
		name string
	}{
		{byteOrderMarks, found.ByteOrderMark, "a byte order mark"},
		{comments, found.Comment, "a comment"},
		{trailingCommas, found.TrailingComma, "a comma before a closing bracket"},
	} {
		if d.refuses&kind.liberty != 0 && kind.line > 0 {
			return d.refuse(fmt.Errorf("line %d: %s does not accept %s", kind.line, d.name, kind.name))
		}
	}
	return nil
}

func (d *draft) own() (fields, bool) {
	value, found := d.file.Get(d.entryPath("", entryKey))
	own, _ := value.(map[string]any)
	return own, found
}

// apply takes the results of an edit to d.file.
func (d *draft) apply(next *configfile.File, edit configfile.Edit, err error) (configfile.Edit, error) {
	if err != nil {
		return edit, d.refuse(err)
	}
	for _, splice := range edit.Splices {
		line := d.file.Line(splice.At)
		removed, added := string(splice.Old), string(splice.New)
		if strings.HasPrefix(strings.TrimLeft(removed+added, " \t\r"), "\n") {
			line++
		}
		d.hunks = append(d.hunks, hunk{line, removed, added})
	}
	d.file = next
	return edit, nil
}

// changeEntry makes several edits inside one entry, and shows them as one. It changes the draft only if all succeed.
func (d *draft) changeEntry(
	origin Origin, edit func(part *configfile.File, entry configfile.Path) (*configfile.File, error),
) (configfile.Rewrite, error) {
	next, rewrite, err := d.file.Within(d.entryPath(origin.Project, origin.Key), edit)
	if err != nil {
		return rewrite, err
	}
	h := hunk{rewrite.Line, rewrite.Before, rewrite.After}
	if origin.Removed {
		h.removed = "" // the file did not have the entry when it was read
	}
	d.file, d.hunks = next, append(d.hunks, h)
	return rewrite, nil
}

func (d *draft) changed() bool { return d.file != d.start }

// change describes the edits. Its diff has no context lines, since those are other servers' secrets.
func (d *draft) change(note string) Change {
	change := Change{Client: d.id, Path: d.path}
	if !d.changed() {
		return change
	}
	mask := d.masker()
	diff := fmt.Sprintf("--- %s\n+++ %[1]s\n", d.path)
	for _, h := range d.hunks {
		if body := marked("-", mask(h.removed)) + marked("+", mask(h.added)); body != "" {
			diff += fmt.Sprintf("@@ line %d @@\n%s", h.line, body)
		}
	}
	change.Diff, change.Note = diff, strings.TrimSpace("Restart "+d.name+" if it is running. "+note)
	return change
}

// marked puts a sign before each line, leaving out the commas and blank lines between entries.
func marked(sign, text string) string {
	var lines strings.Builder
	for line := range strings.Lines(text) {
		if strings.Trim(line, ", \t\r\n") != "" {
			lines.WriteString(sign + strings.TrimRight(line, "\r\n") + "\n")
		}
	}
	return lines.String()
}

// save backs the file up and replaces it. It fails with atomicfile.ErrBusy if the client has saved it since it was read.
func (fk *fileKeeper) save(d *draft) (backup string, err error) {
	if err := d.file.Verify(); err != nil {
		return "", d.refuse(err)
	}
	if d.read != nil {
		backup, err = fk.backUp(d)
	} else {
		err = os.MkdirAll(filepath.Dir(d.path), 0o700)
	}
	if err != nil {
		return "", err
	}
	atomicfile.Sweep(d.path)
	if d.unlink {
		err = atomicfile.RemoveUnchanged(d.path, d.read)
	} else {
		err = atomicfile.Swap(d.path, d.read, d.file.Bytes(), 0o600)
	}
	switch {
	case err == nil:
		fk.dropOldBackups(d)
		return backup, nil
	case errors.Is(err, atomicfile.ErrBusy):
		_ = os.Remove(backup) // so that attempts do not crowd out the copies from before real edits
	case !errors.Is(err, atomicfile.ErrHardLinked):
		err = fmt.Errorf("%w; make it, or the file that it links to, writable and try again", err)
	}
	return "", err
}

// retry runs an edit again if the client wrote its file in the meantime.
func retry(edit func() (Change, error)) (Change, error) {
	for began := time.Now(); ; {
		if change, err := edit(); !errors.Is(err, atomicfile.ErrBusy) || time.Since(began) > atomicfile.Patience {
			return change, err
		}
	}
}
