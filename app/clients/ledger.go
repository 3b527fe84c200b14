package clients

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"mcptray/app/clients/configfile"
	"mcptray/app/system/atomicfile"
	"mcptray/app/system/home"
)

// ledger records what was done to clients' files, so that it can be undone. It holds no secret.
// It is a file of its own because the database belongs to the gateway, which need not be running.
type ledger struct {
	Connections []connection `json:"connections,omitempty"`
	Replaced    []replaced   `json:"replaced,omitempty"`
	Originals   []original   `json:"originals,omitempty"`
}

// paths lists the files of a client that have been edited.
func (book *ledger) paths(client string) (paths []string) {
	note := func(owner, path string) {
		if owner == client {
			paths = append(paths, path)
		}
	}
	for _, record := range book.Connections {
		note(record.Client, record.Path)
	}
	for _, record := range book.Replaced {
		note(record.Client, record.Path)
	}
	for _, record := range book.Originals {
		note(record.Client, record.Path)
	}
	return paths
}

// connection is a file that our entry was put into.
type connection struct {
	Client string `json:"client"`
	Path   string `json:"path"`
	// Edit is nil if the entry was there already, or if undoing it would leave a file that is not JSON.
	Edit *configfile.Edit `json:"edit,omitempty"`
	// Made lists the file and the folders that did not exist before, innermost first.
	Made []string `json:"made,omitempty"`
}

func (s site) recorded(c connection) bool { return c.Client == s.id && c.Path == s.path }

// fileKeeper saves clients' files, each with a backup and a record in the ledger.
type fileKeeper struct{ home home.Home }

func (fk *fileKeeper) ledgerPath() string { return fk.home.Path("clients.json") }

// readLedger returns an empty ledger along with any error.
func (fk *fileKeeper) readLedger() (*ledger, error) {
	data, err := readFile(fk.ledgerPath())
	if errors.Is(err, fs.ErrNotExist) {
		return &ledger{}, nil
	}
	if err != nil {
		return &ledger{}, err
	}
	var book ledger
	if err := json.Unmarshal(data, &book); err != nil {
		return &ledger{}, fmt.Errorf("%s is damaged (%w); move it away and try again", fk.ledgerPath(), err)
	}
	return &book, nil
}

func (fk *fileKeeper) writeLedger(book *ledger) error {
	data, err := json.MarshalIndent(book, "", "  ")
	if err != nil {
		return err
	}
	atomicfile.Sweep(fk.ledgerPath())
	return atomicfile.Write(fk.ledgerPath(), data, 0o600)
}

// patience bounds the wait for another edit, and for the keyring.
const patience = 2 * time.Minute

// locked runs edit while no other of our processes edits a client's file.
func (fk *fileKeeper) locked(edit func(context.Context, *ledger) error) error {
	if err := fk.home.Ensure(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := flock.New(fk.home.Path("clients.lock"), flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("waiting for another mcptray to finish with a client's file: %w", err)
	}
	defer lock.Close()
	book, err := fk.readLedger()
	if err != nil {
		return err
	}
	return edit(ctx, book)
}

// saveRecorded saves a draft after the ledger that describes it, so that a crash never loses the way back.
func (fk *fileKeeper) saveRecorded(d *draft, book *ledger, next ledger) (backup string, err error) {
	if err := fk.writeLedger(&next); err != nil {
		return "", err
	}
	if backup, err = fk.save(d); err != nil {
		// An error may also come after the file was replaced, and the record must then stay.
		if now, _ := os.ReadFile(d.path); string(now) != string(d.file.Bytes()) {
			return "", errors.Join(err, fk.writeLedger(book))
		}
	}
	*book = next
	return backup, err
}
