//go:build linux

package survival

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"mcptray/app/transport/wire"
)

const (
	// floodSize is past memoryCap, so that a program that kept the flood would pass that too.
	floodSize = 4 * wire.MaxMessage
	memoryCap = 3 * wire.MaxMessage
	// Nesting must cost memory by the byte, not by the level.
	nestingDepth     = 2 << 20
	nestingMemoryCap = wire.MaxMessage

	callStart    = `{"jsonrpc":"2.0","id":77,"method":"tools/call","params":{"name":"plain__echo","arguments":{"text":`
	callEnd      = "}}}\n"
	controlStart = `{"api":1,"method":"findings.import","params":`
)

// A flood is a JSON string of floodSize, between two texts.
type flood struct {
	io.Reader
	sent atomic.Int64
}

type letters struct{ *flood }

var lettersBlock = bytes.Repeat([]byte("A"), 64<<10)

func (l letters) Read(p []byte) (int, error) {
	n := copy(p, lettersBlock)
	l.sent.Add(int64(n))
	return n, nil
}

func newFlood(before, after string) *flood {
	f := new(flood)
	f.Reader = io.MultiReader(strings.NewReader(before+`"`), io.LimitReader(letters{f}, floodSize), strings.NewReader(`"`+after))
	return f
}

func nested(before, after string) []string {
	return []string{
		before + strings.Repeat("[", nestingDepth) + strings.Repeat("]", nestingDepth) + after,
		before + strings.Repeat(`{"":`, nestingDepth) + "0" + strings.Repeat("}", nestingDepth) + after,
	}
}

func (w *world) wantPeakUnder(limit int, pids ...int) {
	w.Helper()
	for _, pid := range pids {
		if pid == 0 {
			continue
		}
		var kib int
		_, line, _ := strings.Cut(w.read(fmt.Sprintf("/proc/%d/status", pid)), "VmHWM:")
		_, err := fmt.Sscan(line, &kib)
		must(w, err)
		if w.Logf("process %d peaked at %d MiB", pid, kib>>10); kib<<10 > limit {
			w.Errorf("that is over %d MiB", limit>>20)
		}
	}
}

// unharmed returns a check that the same gateway and server still serve.
func (w *world) unharmed() (gateway int, check func()) {
	w.Helper()
	w.approve("plain")
	gateway, server := w.pid(), w.mustReach("plain")
	return gateway, func() {
		w.Helper()
		w.servesEverywhere("plain")
		equal(w, "the gateway", w.pid(), gateway)
		equal(w, "the server", w.mustReach("plain"), server)
	}
}

func TestBadInputOnAStream(t *testing.T) {
	t.Parallel()
	for name, connect := range map[string]func(*world) *client{"socket": (*world).socketClient, "bridge": (*world).bridgeClient} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			gateway, check := w.unharmed()
			c := connect(w)
			defer c.Close()
			for _, line := range nested(callStart, callEnd) {
				c.say(line)
				_, err := c.await(77)
				refused(t, err, "depth")
			}
			w.wantPeakUnder(nestingMemoryCap, gateway, c.bridgePID)

			// The refusal does not wait for the end of the line.
			f := newFlood(callStart, callEnd)
			_, err := io.CopyN(c, f, wire.MaxMessage+1<<20)
			must(t, err)
			_, err = c.await(77)
			refused(t, err, "larger than")
			_, err = io.Copy(c, f)
			must(t, err)
			_, err = c.reach("plain")
			must(t, err)
			w.wantPeakUnder(memoryCap, gateway, c.bridgePID)
			check()
		})
	}
}

func TestOversizedInputOnABridgeWithoutAGateway(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.approve("plain")
	c := w.bridgeClient()
	w.crash()
	_, err := io.Copy(c, newFlood(callStart, callEnd))
	must(t, err)
	_, err = c.await(77)
	refused(t, err, "larger than")
	_, err = c.reach("plain")
	must(t, err)
	w.wantPeakUnder(memoryCap, w.pid(), c.bridgePID)
}

func TestBadInputOverHTTP(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	gateway, check := w.unharmed()
	endpoint := w.endpoint()
	post := func(token string, body io.Reader, length int64, want int, says string) {
		t.Helper()
		status, text := w.post(w.dialHTTP(endpoint.URL), endpoint.URL, token, body, length)
		refused(t, errors.New(text), says)
		equal(t, "the status", status, want)
	}
	for _, body := range nested(callStart, callEnd) {
		post(endpoint.Token, strings.NewReader(body), -1, http.StatusBadRequest, "depth")
	}
	// None of these is read.
	post(strings.Repeat("A", 8<<20), strings.NewReader("{}"), -1, http.StatusRequestHeaderFieldsTooLarge, "Header")
	post("wrong", newFlood(callStart, callEnd), -1, http.StatusUnauthorized, "token")
	post(endpoint.Token, newFlood(callStart, callEnd), floodSize, http.StatusRequestEntityTooLarge, "larger than")
	w.wantPeakUnder(nestingMemoryCap, gateway)

	post(endpoint.Token, newFlood(callStart, callEnd), -1, http.StatusRequestEntityTooLarge, "larger than")
	w.wantPeakUnder(memoryCap, gateway)
	check()
}

func TestBadInputOnTheControlSocket(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	gateway, check := w.unharmed()
	send := func(request io.Reader) error {
		conn := w.dial(w.places().ControlSocket())
		defer conn.Close()
		go func() { _, _ = io.Copy(conn, request) }() // a refusal cuts it off
		var reply struct{ Error struct{ Message string } }
		must(t, json.NewDecoder(conn).Decode(&reply))
		return errors.New(reply.Error.Message)
	}
	for _, request := range nested(controlStart, "}\n") {
		refused(t, send(strings.NewReader(request)), "depth")
	}
	w.wantPeakUnder(nestingMemoryCap, gateway)

	f := newFlood(controlStart, "}\n")
	refused(t, send(f), "at most")
	equal(t, "all of it was read", f.sent.Load() == floodSize, false)
	w.wantPeakUnder(memoryCap, gateway)
	check()
}
