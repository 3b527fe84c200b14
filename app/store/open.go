// Package store keeps the gateway's state in SQLite, as JSON records of its own types.
// Load a Table or Global at the start, and Apply its changes as they happen. SQLite does the locking.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"mcptray/app/system/home"
)

// Schema describes a database. Its version is the number of migrations that it has had.
type Schema struct {
	// Migrations is only ever appended to.
	Migrations []string
	// Verify reads every page before use, which suits a database that stays small.
	Verify      bool
	Connections int
	// CacheKiB is how much of the file each connection keeps. SQLite's allocator holds on to that memory.
	CacheKiB int
}

// minCacheKiB suits a database that is read once, at the start.
const minCacheKiB = 64

func (s Schema) cacheOption() string {
	return fmt.Sprintf("_pragma=cache_size(-%d)", max(s.CacheKiB, minCacheKiB))
}

// maxPath is what SQLite takes on Unix, once links are followed: 512 bytes less its journal's suffix.
const maxPath = 504

var errDamaged = errors.New("damaged")

// OpenDB opens or creates a database and migrates it. One that is damaged, or
// that a newer release wrote, is refused before anything is written to it.
func OpenDB(path string, schema Schema) (*sql.DB, error) {
	db, err := open(path, schema)
	switch {
	case err == nil:
		return db, nil
	case isDamage(err):
		return nil, Explain(path, err)
	}
	return nil, fmt.Errorf("cannot use the database %s: %w", path, Explain(path, err))
}

// Explain adds the next step to an error of the database at path or of its disk. Any other stays as it is.
func Explain(path string, err error) error {
	switch {
	case isDamage(err):
		return fmt.Errorf("the database %s is damaged (%w) and was left as it is; restore it from a backup, or move it away to start afresh", path, err)
	case hasCode(err, codes.SQLITE_FULL, codes.SQLITE_IOERR, codes.SQLITE_READONLY, codes.SQLITE_CANTOPEN), errors.As(err, new(*fs.PathError)):
		return fmt.Errorf("%w; make sure that %s is writable and its disk has free space", err, filepath.Dir(path))
	}
	return err
}

func isDamage(err error) bool {
	return errors.Is(err, errDamaged) || hasCode(err, codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB)
}

func hasCode(err error, primaryCodes ...int) bool {
	fault, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains(primaryCodes, fault.Code()&0xff)
}

func open(path string, schema Schema) (*sql.DB, error) {
	folder, _ := filepath.EvalSymlinks(filepath.Dir(path)) // opening the file reports any failure
	if runtime.GOOS != "windows" && len(filepath.Join(folder, filepath.Base(path))) > maxPath {
		return nil, fmt.Errorf("its path is over SQLite's limit of %d bytes; set %s to a shorter one", maxPath, home.EnvVar)
	}
	// SQLite would create it readable by all, and gives its journal the same mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	version, err := inspect(path, schema)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", address(path, "_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"+
		"&_pragma=foreign_keys(ON)&_pragma=journal_size_limit(1048576)&"+schema.cacheOption()))
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(schema.Connections)
	for ; err == nil && version < len(schema.Migrations); version++ {
		err = transact(db, func(tx *sql.Tx) error {
			_, err := tx.Exec(fmt.Sprintf("%s; PRAGMA user_version = %d", schema.Migrations[version], version+1))
			return err
		})
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// inspect returns the version of a usable database, through a connection that cannot write.
func inspect(path string, schema Schema) (version int, err error) {
	db, err := sql.Open("sqlite", address(path, "mode=ro&"+schema.cacheOption()))
	if err != nil {
		return 0, err
	}
	defer func() { _ = db.Close() }()
	var tables int
	err = db.QueryRow("SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version").Scan(&version, &tables)
	var fault *sqlite.Error
	switch {
	case errors.As(err, &fault) && fault.Code() == codes.SQLITE_READONLY_ROLLBACK:
		// Only the first switch to WAL has a rollback journal: the crash came while the file was being created.
		return 0, nil
	case err != nil:
		return 0, err
	case version > len(schema.Migrations):
		return 0, fmt.Errorf("a newer mcptray wrote it (format %d; this one reads up to %d), so it was left as it is; install the newer mcptray",
			version, len(schema.Migrations))
	case version < 0 || (version == 0) != (tables == 0):
		return 0, fmt.Errorf("%w or another program's", errDamaged)
	case !schema.Verify:
		return version, nil
	}
	var verdict string
	if err := db.QueryRow("PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return 0, err
	} else if verdict != "ok" {
		return 0, fmt.Errorf("%w: %s", errDamaged, strings.ReplaceAll(verdict, "\n", " "))
	}
	return version, nil
}

func address(path, options string) string {
	path = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=busy_timeout(10000)&" + options}).String()
}

func transact(db *sql.DB, change func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}
