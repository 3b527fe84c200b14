package store

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"mcptray/discovery"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	must(0, err)(t)
}

func TestRecordsComeBackAsTheyWent(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "a b #%41 é")
	check(t, os.Mkdir(folder, 0o700))
	path := filepath.Join(folder, "state.db")
	server := Server{File: "a.md", Key: "a", Approval: &Approval{
		Launch: discovery.Launch{URL: "https://a.test", Health: &discovery.HealthCheck{Endpoint: "/up", Interval: time.Minute}},
		At:     time.Unix(1e9, 0).UTC(),
	}}
	listing := Listing{Variants: []Variant{{Tools: []Item{
		{Key: "t", JSON: json.RawMessage(`{"z":18446744073709551617,"a":"\u00e9<\ud800","a":1.50}`)},
	}}}}
	profiles := map[string]Profile{"all": {Client: "all"}, "none": {Client: "none", Servers: []string{}}}

	s := must(Open(path))(t)
	check(t, s.Apply(Servers.Put("a", server), Listings.Put("a", listing), Profiles.Put("all", profiles["all"]), Profiles.Put("none", profiles["none"])))
	check(t, s.Close())
	s = must(Open(path))(t)
	defer func() { check(t, s.Close()) }()

	for _, pair := range [][2]any{
		{must(Servers.Load(s))(t)["a"], server}, {must(Listings.Load(s))(t)["a"], listing}, {must(Profiles.Load(s))(t), profiles},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("got  %+v\nwant %+v", pair[0], pair[1])
		}
	}
}

func TestMigrationsRunOnceAndWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.db")
	steps := []string{"CREATE TABLE a (n); INSERT INTO a VALUES (1)", "UPDATE a SET n = n + 1"}
	check(t, must(OpenDB(path, Schema{Migrations: steps[:1]}))(t).Close())
	if _, err := OpenDB(path, Schema{Migrations: []string{steps[0], "UPDATE a SET n = 9; NONSENSE"}}); err == nil {
		t.Fatal("a broken migration passed")
	}
	for range 2 {
		db := must(OpenDB(path, Schema{Migrations: steps}))(t)
		var n int
		if check(t, db.QueryRow("SELECT n FROM a").Scan(&n)); n != 2 {
			t.Errorf("n = %d, want 2", n)
		}
		check(t, db.Close())
	}
}

func TestUnusableDatabaseIsLeftAsItIs(t *testing.T) {
	const page, versionOffset = 4096, 63
	for name, c := range map[string]struct {
		harm func([]byte) []byte
		want string
	}{
		"newer":     {func(b []byte) []byte { b[versionOffset] = 99; return b }, "a newer mcptray"},
		"foreign":   {func(b []byte) []byte { b[versionOffset] = 0; return b }, "damaged"},
		"text":      {func([]byte) []byte { return bytes.Repeat([]byte("not a database\n"), 100) }, "damaged"},
		"truncated": {func(b []byte) []byte { return b[:2*page+100] }, "damaged"},
		"bad page":  {func(b []byte) []byte { copy(b[3*page:], bytes.Repeat([]byte{0xAA}, page)); return b }, "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "state.db")
			check(t, must(Open(path))(t).Close())
			harmed := c.harm(must(os.ReadFile(path))(t))
			check(t, os.WriteFile(path, harmed, 0o600))
			if _, err := Open(path); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), path) {
				t.Errorf("got %v, want it to name the file and say %q", err, c.want)
			}
			if !bytes.Equal(must(os.ReadFile(path))(t), harmed) {
				t.Error("the file was changed")
			}
		})
	}
}

func TestPathAtSQLitesLimit(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the limit is that of Unix")
	}
	folder := must(filepath.EvalSymlinks(t.TempDir()))(t)
	for len(folder) < maxPath-200 {
		folder = filepath.Join(folder, strings.Repeat("d", 100))
	}
	check(t, os.MkdirAll(folder, 0o700))
	longest := filepath.Join(folder, strings.Repeat("f", maxPath-len(folder)-1))
	check(t, must(Open(longest))(t).Close())
	if _, err := Open(longest + "f"); err == nil || !strings.Contains(err.Error(), "MCPTRAY_HOME") {
		t.Errorf("got %v, want the next step", err)
	}
}

func TestFileThatCannotBeOpenedNamesTheNextStep(t *testing.T) {
	if _, err := Open(t.TempDir()); err == nil || !strings.Contains(err.Error(), "is writable") {
		t.Errorf("got %v", err)
	}
}
