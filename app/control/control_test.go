package control

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"mcptray/app/system/home"
	"mcptray/app/system/ipc"
)

func serve(t *testing.T, mux *Mux) Client {
	h := home.Home{State: t.TempDir(), Descriptors: t.TempDir()}
	if err := h.Ensure(); err != nil {
		t.Fatal(err)
	}
	l, err := ipc.Listen(h.ControlSocket())
	if err != nil {
		t.Fatal(err)
	}
	served := make(chan struct{})
	go func() { mux.Serve(t.Context(), l); close(served) }()
	t.Cleanup(func() { <-served })
	return Client{Socket: h.ControlSocket()}
}

func TestErrorsKeepTheirKind(t *testing.T) {
	var mux Mux
	Do(&mux, Reject, func(_ context.Context, id string) error { return fmt.Errorf("%s: %w", id, ErrStale) })
	client := serve(t, &mux)
	if _, err := Reject.Call(t.Context(), client, "a"); !errors.Is(err, ErrStale) || !strings.HasPrefix(err.Error(), "a: ") {
		t.Errorf("got %v", err)
	}
	if _, err := Revoke.Call(t.Context(), client, "a"); !errors.Is(err, ErrOtherVersion) {
		t.Errorf("an unknown call gave %v", err)
	}
	if _, err := Reject.Call(t.Context(), Client{Socket: client.Socket + "x"}, "a"); !errors.Is(err, ErrNotRunning) {
		t.Errorf("no gateway gave %v", err)
	}
}

func TestEmptyResultIsAResult(t *testing.T) {
	var mux Mux
	Handle(&mux, Uninstall, func(context.Context, bool) ([]string, error) { return nil, nil })
	if done, err := Uninstall.Call(t.Context(), serve(t, &mux), false); err != nil || done != nil {
		t.Errorf("got %v, %v", done, err)
	}
}

func TestLeavingCancelsTheCall(t *testing.T) {
	var mux Mux
	cancelled := make(chan struct{})
	Do(&mux, Logout, func(ctx context.Context, _ string) error {
		Report(ctx, Progress{Text: "working"})
		<-ctx.Done()
		close(cancelled)
		return ctx.Err()
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := Logout.Follow(ctx, serve(t, &mux), "a", func(Progress) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-cancelled
}

func TestRawRequests(t *testing.T) {
	var mux Mux
	Do(&mux, Quit, func(context.Context, None) error { return nil })
	Do(&mux, Reject, func(context.Context, string) error { return nil })
	client := serve(t, &mux)
	for request, want := range map[string]string{
		`{"api":99,"method":"quit","params":{}}`:            `"done"`,
		`{"api":99,"method":"servers.reject","params":"a"}`: `"version"`,
		`{"api":2,"method":"servers.reject","params":7}`:    "malformed",
		`{"params":` + strings.Repeat("[", 10_001):          "depth",
	} {
		conn, err := ipc.Dial(t.Context(), client.Socket)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = conn.Write([]byte(request))
		if line, _ := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(line, want) {
			t.Errorf("%.60s: got %s", request, line)
		}
		_ = conn.Close()
	}
}

func TestFilesTravelBesideTheRequest(t *testing.T) {
	var mux Mux
	const echo Route[[]byte, string] = "echo"
	Handle(&mux, echo, func(_ context.Context, file []byte) (string, error) { return string(file), nil })
	client := serve(t, &mux)
	for _, file := range []string{"", "\n{", strings.Repeat("x", 2*maxRequest)} {
		if got, err := echo.Call(t.Context(), client, []byte(file)); err != nil || got != file {
			t.Errorf("sent %d bytes, got %d, %v", len(file), len(got), err)
		}
	}
	if _, err := Reject.Call(t.Context(), client, strings.Repeat("x", maxRequest)); err == nil || !strings.Contains(err.Error(), "larger than") {
		t.Errorf("a huge request gave %v", err)
	}
}
