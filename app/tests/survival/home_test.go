//go:build linux

package survival

import (
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// longHome is four times as long as a socket's path may be.
func longHome(t *testing.T) string {
	return filepath.Join(scratch(t), strings.Repeat("very", 52), strings.Repeat("long", 52))
}

func TestUnusualHomePaths(t *testing.T) {
	t.Parallel()
	for name, dir := range map[string]string{
		"very long":          longHome(t),
		"spaces and accents": filepath.Join(scratch(t), "Zoë d'Été (work) 家"),
		"signs of a URL":     filepath.Join(scratch(t), "a#b?c=100%41&d"),
	} {
		t.Run(name, func(t *testing.T) {
			w := worldAt(t, dir)
			w.approve("plain")
			w.run("findings", "import", w.reportFile(1, 3))
			w.crash()
			w.servesEverywhere("plain")
			equal(t, "findings", w.countFindings(), 3)
			for _, name := range []string{"state.db", "findings.db"} {
				equal(t, name+" is where it belongs", len(w.read(filepath.Join(w.state, name))) > 0, true)
			}
		})
	}
}

func TestHomePathTooLongForADatabase(t *testing.T) {
	t.Parallel()
	w := worldAt(t, filepath.Join(longHome(t), strings.Repeat("more", 52)))
	refused(t, w.fail("list"), "MCPTRAY_HOME", "shorter")
	elsewhere := w.withState(scratch(t))
	elsewhere.approve("plain")
	elsewhere.servesEverywhere("plain")
}

func TestStaleSockets(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.approve("plain")
	sockets := []string{w.places().Socket(), w.places().ControlSocket()}

	w.crash()
	for _, socket := range sockets {
		info, err := os.Lstat(socket)
		must(t, err)
		equal(t, "what the crash left", info.Mode().Type(), os.ModeSocket)
	}
	refused(t, w.fail("status"), "not running")
	w.servesEverywhere("plain")

	// A backup program restores a socket as an empty file.
	w.run("quit")
	for _, socket := range sockets {
		w.write(socket, "")
	}
	w.servesEverywhere("plain")

	w.run("quit")
	w.write(sockets[0], "somebody's data")
	refused(t, w.fail("list"), sockets[0], "move it")
	equal(t, "the file in the way", w.read(sockets[0]), "somebody's data")
}

func TestTakenPort(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.approve("plain")
	usual := w.endpoint()
	address, err := url.Parse(usual.URL)
	must(t, err)
	w.run("quit")

	squatter, err := net.Listen("tcp", address.Host)
	must(t, err)
	defer squatter.Close()
	w.servesEverywhere("plain")
	diagnosis, _ := w.try("", "doctor") // it also finds no keyring
	if !strings.Contains(diagnosis, "port "+address.Port()) {
		t.Errorf("doctor does not name the port:\n%s", diagnosis)
	}

	must(t, squatter.Close())
	w.run("quit")
	again := w.endpoint()
	equal(t, "the address once the port is free", again.URL, usual.URL)
	equal(t, "the answer there", w.greetOverHTTP(again.URL, again.Token), http.StatusOK)
	equal(t, "the token that the squatter may have been sent", w.greetOverHTTP(again.URL, usual.Token), http.StatusUnauthorized)
}
