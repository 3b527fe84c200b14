package store

import (
	"database/sql"
	"errors"
	"fmt"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

var stateSchema = Schema{Verify: true, Connections: 1, Migrations: []string{`
	CREATE TABLE servers  (key TEXT PRIMARY KEY, value BLOB NOT NULL);
	CREATE TABLE listings (key TEXT PRIMARY KEY, value BLOB NOT NULL);
	CREATE TABLE profiles (key TEXT PRIMARY KEY, value BLOB NOT NULL);
	CREATE TABLE answers  (key TEXT PRIMARY KEY, value BLOB NOT NULL);
	CREATE TABLE globals  (key TEXT PRIMARY KEY, value BLOB NOT NULL);
	CREATE TABLE activity (last INTEGER PRIMARY KEY, calls BLOB NOT NULL);
	CREATE TABLE totals   (server TEXT PRIMARY KEY, calls INTEGER NOT NULL, errors INTEGER NOT NULL)`,
	// Format 2 keeps credentials apart from decisions. Each kind of record reads only its own members of the former one.
	`ALTER TABLE listings RENAME TO listings_1;
	CREATE TABLE listings (key TEXT PRIMARY KEY, value BLOB NOT NULL);
	CREATE TABLE accounts (key TEXT PRIMARY KEY, value BLOB NOT NULL);
	INSERT INTO accounts SELECT key, value FROM servers`,
}}

// Store is the state database. A change is on the disk when its call returns.
type Store struct {
	db   *sql.DB
	path string
}

// Table holds JSON documents of one type by key.
type Table[T any] string

// Global is one JSON document.
type Global[T any] string

// The tables and documents.
const (
	Servers   Table[Server]   = "servers"
	Listings  Table[Listing]  = "listings"
	Listings1 Table[Listing1] = "listings_1"
	Accounts  Table[Account]  = "accounts"
	Profiles  Table[Profile]  = "profiles"
	// Answers is keyed by file name.
	Answers Table[Answer] = "answers"

	ThisInstallation Global[Installation] = "installation"
	Settings         Global[Preferences]  = "settings"
	// Told lists the matters that the user was notified of, and Offered the clients not to offer again.
	Told    Global[[]string] = "told"
	Offered Global[[]string] = "offered"
)

// Open opens or creates the state database.
func Open(path string) (*Store, error) {
	db, err := OpenDB(path, stateSchema)
	if err != nil {
		return nil, err
	}
	return &Store{db, path}, nil
}

// Close folds the journal into the database.
func (s *Store) Close() error { return s.db.Close() }

// Change is one write.
type Change func(*sql.Tx) error

// Apply makes all of the changes or none.
func (s *Store) Apply(changes ...Change) error {
	err := transact(s.db, func(tx *sql.Tx) error {
		for _, change := range changes {
			if err := change(tx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("the change was not saved: %w", Explain(s.path, err))
	}
	return nil
}

// CheckWritable makes a change that means nothing, to see whether one can be saved.
func (s *Store) CheckWritable() error { return s.Apply(Global[time.Time]("checked").Put(time.Now())) }

// Unsaved is the error of a change that has taken effect although it could not be saved.
type Unsaved struct{ Cause error }

func (u Unsaved) Error() string {
	return fmt.Sprintf("it is in effect, but only until mcptray stops, since %v", u.Cause)
}

func (u Unsaved) Unwrap() error { return u.Cause }

// codec reads and writes as encoding/json does, but leaves the bytes of servers' own JSON alone.
func codec() jsonv2.Options {
	return jsonv2.JoinOptions(jsonv1.FormatDurationAsNano(true), jsonv1.OmitEmptyWithLegacySemantics(true), jsonv2.FormatNilSliceAsNull(true),
		jsontext.PreserveRawStrings(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// Put adds or replaces a document.
func (t Table[T]) Put(key string, value T) Change {
	return func(tx *sql.Tx) error {
		data, err := jsonv2.Marshal(value, codec())
		if err == nil {
			_, err = tx.Exec("REPLACE INTO "+string(t)+" VALUES (?, ?)", key, data)
		}
		return err
	}
}

// Delete removes a document, if it is there.
func (t Table[T]) Delete(key string) Change {
	return func(tx *sql.Tx) error {
		_, err := tx.Exec("DELETE FROM "+string(t)+" WHERE key = ?", key)
		return err
	}
}

// Load reads every document.
func (t Table[T]) Load(s *Store) (map[string]T, error) {
	all := map[string]T{}
	return all, s.each("SELECT key, value FROM "+string(t), func(rows *sql.Rows) error {
		var key string
		var data sql.RawBytes
		var value T
		if err := rows.Scan(&key, &data); err != nil {
			return err
		}
		if err := jsonv2.Unmarshal(data, &value, codec()); err != nil {
			return fmt.Errorf("the database's record %q in %s is damaged (%w); restore the database from a backup", key, t, err)
		}
		all[key] = value
		return nil
	})
}

// Put replaces the document.
func (g Global[T]) Put(value T) Change { return Table[T]("globals").Put(string(g), value) }

// Load reads the document, or gives the zero value if there is none.
func (g Global[T]) Load(s *Store) (value T, err error) {
	var data []byte
	err = s.db.QueryRow("SELECT value FROM globals WHERE key = ?", string(g)).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) {
		return value, nil
	} else if err != nil {
		return value, err
	}
	return value, jsonv2.Unmarshal(data, &value, codec())
}

func (s *Store) each(query string, visit func(*sql.Rows) error) error {
	rows, err := s.db.Query(query)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
