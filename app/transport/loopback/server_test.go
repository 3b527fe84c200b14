package loopback

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"mcptray/app/transport/wire"
)

// serve starts a server that passes on each exchange, and panics at the path /panic.
func serve(t *testing.T) (server *Server, address string, exchanges chan *Exchange, hungUp chan *Exchange) {
	exchanges, hungUp = make(chan *Exchange, 2), make(chan *Exchange, 2)
	server = &Server{Token: "t", Handle: func(x *Exchange) {
		x.OnHangUp(func() { hungUp <- x })
		if x.URL.Path == "/panic" {
			panic("on purpose")
		}
		if err := x.ReadMessage(func(*wire.Message) { exchanges <- x }); err != nil {
			t.Error(err)
		}
	}}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	served := make(chan error)
	go func() { served <- server.Serve(listener) }()
	t.Cleanup(func() {
		_ = server.Close()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return server, listener.Addr().String(), exchanges, hungUp
}

// post sends a request for each path on one connection, without waiting for answers.
func post(t *testing.T, address string, paths ...string) *bufio.Reader {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	for _, path := range paths {
		fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: [::1]:1\r\nAuthorization: bearer t\r\n"+
			"Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n", path)
	}
	return bufio.NewReader(conn)
}

// nextAnswer returns the status and the body, or "broken".
func nextAnswer(answers *bufio.Reader) string {
	resp, err := http.ReadResponse(answers, nil)
	if err != nil {
		return "broken"
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return "broken"
	}
	return fmt.Sprintf("%d %s", resp.StatusCode, body)
}

func wantAnswer(t *testing.T, answers *bufio.Reader, want string) {
	t.Helper()
	if got := nextAnswer(answers); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASlowAnswerShowsLifeAndKeepsItsPlaceInLine(t *testing.T) {
	_, address, exchanges, _ := serve(t)
	answers := post(t, address, "/mcp", "/mcp")
	slow := <-exchanges
	slow.showLife()
	if len(exchanges) > 0 {
		t.Fatal("a request was taken before the one ahead of it was answered")
	}
	slow.Finish(http.StatusNotFound, wire.NewResult([]byte("1"), nil).Frame())
	(<-exchanges).Finish(http.StatusAccepted, nil)
	wantAnswer(t, answers, "200 :\n\nevent: message\ndata: {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n\n")
	wantAnswer(t, answers, "202 ")
}

func TestAPanicEndsOnlyItsOwnRequest(t *testing.T) {
	log.SetOutput(io.Discard)
	defer log.SetOutput(os.Stderr)
	_, address, exchanges, hungUp := serve(t)
	other := post(t, address, "/mcp")
	waiting := <-exchanges
	wantAnswer(t, post(t, address, "/panic"), "broken")
	if x := <-hungUp; x == waiting {
		t.Error("the other request was hung up on")
	}
	waiting.Finish(http.StatusAccepted, nil)
	wantAnswer(t, other, "202 ")
}

func TestAClientThatStopsReadingIsDroppedAndBlocksNobody(t *testing.T) {
	_, address, exchanges, hungUp := serve(t)
	post(t, address, "/mcp")
	x := <-exchanges
	f := wire.NewNotification("big", wire.With("text", wire.Quote(strings.Repeat("x", 7<<20)))).Frame()
	for sent := 0; x.Event(f); sent += f.Len() {
		if sent > 3*wire.MaxBacklog {
			t.Fatal("the backlog has no bound")
		}
	}
	<-hungUp
}

func TestCloseDeliversWhatIsAnsweredAndHangsUpOnTheRest(t *testing.T) {
	server, address, exchanges, hungUp := serve(t)
	unanswered := post(t, address, "/mcp")
	<-exchanges
	answered := post(t, address, "/mcp")
	(<-exchanges).Finish(http.StatusAccepted, nil)
	_ = server.Close()
	wantAnswer(t, answered, "202 ")
	wantAnswer(t, unanswered, "broken")
	<-hungUp
}
