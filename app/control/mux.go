package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"mcptray/app/system/memory"
)

const (
	requestTimeout = 30 * time.Second
	farewell       = time.Second
	// settledAfter is how long after the last call its memory is given back.
	settledAfter = time.Second
)

// Mux answers calls.
type Mux struct {
	// OnBus hears the D-Bus address of each caller that has one.
	OnBus    func(address string)
	handlers map[string]func(context.Context, request, []byte, *stream)
}

// Handle answers a route with a function.
func Handle[In, Out any](m *Mux, route Route[In, Out], answer func(context.Context, In) (Out, error)) {
	if m.handlers == nil {
		m.handlers = map[string]func(context.Context, request, []byte, *stream){}
	}
	m.handlers[string(route)] = func(ctx context.Context, req request, attachment []byte, s *stream) {
		in, attached := any(attachment).(In)
		var err error
		if !attached {
			err = json.Unmarshal(req.Params, &in)
		}
		if err != nil {
			s.fail(fmt.Errorf("malformed %s request: %w", route, err))
		} else if out, err := answer(ctx, in); err != nil {
			s.fail(err)
		} else {
			s.send(reply[Out]{Done: true, Result: out})
		}
	}
}

// Do answers a route that has no result.
func Do[In any](m *Mux, route Route[In, None], act func(context.Context, In) error) {
	Handle(m, route, func(ctx context.Context, in In) (None, error) { return None{}, act(ctx, in) })
}

// Serve answers calls until ctx ends, and returns when the last of them has.
func (m *Mux) Serve(ctx context.Context, l net.Listener) {
	var calls sync.WaitGroup
	defer calls.Wait()
	defer context.AfterFunc(ctx, func() { _ = l.Close() })()
	for {
		conn, err := l.Accept()
		switch {
		case err == nil:
			calls.Go(func() { m.answer(ctx, conn) })
		case ctx.Err() != nil || errors.Is(err, net.ErrClosed):
			return
		default: // out of descriptors, most likely
			time.Sleep(50 * time.Millisecond)
		}
	}
}

func (m *Mux) answer(ctx context.Context, conn net.Conn) {
	defer func() { _ = conn.Close() }()
	s := &stream{lines: json.NewEncoder(conn)}
	ctx, cancel := context.WithCancel(context.WithValue(ctx, streamKey{}, s))
	defer cancel()

	_ = conn.SetReadDeadline(time.Now().Add(requestTimeout))
	// A caller that stopped reading must not hold up a quit.
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now().Add(farewell)) })()
	req, attachment, err := readRequest(conn)
	if err != nil {
		s.fail(err)
		return
	}
	s.inWindow = req.InWindow
	if req.Method == pingMethod {
		s.send(reply[None]{Done: true})
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()

	handler := m.handlers[req.Method]
	if handler == nil || req.API != API && req.Method != string(GetStatus) && req.Method != string(Quit) {
		s.fail(ErrOtherVersion)
		return
	}
	if req.Bus != "" && m.OnBus != nil {
		m.OnBus(req.Bus)
	}
	if req.Method != string(Events) {
		defer memory.ReleaseAfter(settledAfter)
	}
	handler(context.WithValue(ctx, envKey{}, req.Env), req, attachment, s)
}

func readRequest(conn net.Conn) (req request, attachment []byte, err error) {
	line := json.NewDecoder(io.LimitReader(conn, maxRequest))
	if err := line.Decode(&req); err != nil {
		return req, nil, fmt.Errorf("a request is one JSON object of at most %d MiB: %w", maxRequest>>20, err)
	}
	if err := req.check(); err != nil || req.Size == 0 {
		return req, nil, err
	}
	attachment = make([]byte, len("\n")+req.Size)
	_, err = io.ReadFull(io.MultiReader(line.Buffered(), conn), attachment)
	return req, attachment[len("\n"):], err
}

type envKey struct{}

// CallerEnv returns the environment of the program whose call ctx belongs to, as NAME=VALUE.
// The gateway's own says nothing of the user's terminal.
func CallerEnv(ctx context.Context) []string {
	env, _ := ctx.Value(envKey{}).([]string)
	return env
}

type streamKey struct{}

type stream struct {
	inWindow bool

	mu    sync.Mutex
	lines *json.Encoder
}

// send ignores failure, since a caller that left has cancelled the call.
func (s *stream) send(line any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.lines.Encode(line)
}

func (s *stream) fail(err error) { s.send(reply[None]{Error: toRemote(err, s.inWindow)}) }

// Word gives the text of an error or of an advice.Step, for the caller whose call ctx belongs to.
func Word(ctx context.Context, err error) string {
	s, ok := ctx.Value(streamKey{}).(*stream)
	return word(err, ok && s.inWindow)
}

// Report sends progress to the caller whose call ctx belongs to, if any.
func Report(ctx context.Context, p Progress) { emit(ctx, reply[None]{Progress: &p}) }

// Emit sends an event to the watcher whose call ctx belongs to.
func Emit(ctx context.Context, e Event) { emit(ctx, reply[None]{Event: &e}) }

func emit(ctx context.Context, line reply[None]) {
	if s, ok := ctx.Value(streamKey{}).(*stream); ok {
		s.send(line)
	}
}
