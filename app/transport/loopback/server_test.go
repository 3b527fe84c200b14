package loopback

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"

	"mcptray/app/transport/wire"
)

func TestASlowAnswerShowsLifeAndKeepsItsPlaceInLine(t *testing.T) {
	exchanges := make(chan *Exchange, 2)
	server := &Server{Token: "t", Handle: func(x *Exchange) {
		if err := x.ReadMessage(func(*wire.Message) { exchanges <- x }); err != nil {
			t.Error(err)
		}
	}}
	client, conn := net.Pipe()
	defer client.Close()
	go server.ServeConn(t.Context(), conn)
	const request = "POST /mcp HTTP/1.1\r\nHost: [::1]:1\r\nAuthorization: bearer t\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n"
	fmt.Fprint(client, request+request)

	slow := <-exchanges
	server.showLife()
	server.showLife()
	if len(exchanges) > 0 {
		t.Fatal("a request was taken before the one ahead of it was answered")
	}
	slow.Finish(http.StatusNotFound, wire.NewResult([]byte("1"), nil).Frame())
	(<-exchanges).Finish(http.StatusAccepted, nil)

	answers := bufio.NewReader(client)
	for _, want := range []string{"200 :\n\nevent: message\ndata: {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n\n", "202 "} {
		resp, err := http.ReadResponse(answers, nil)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(resp.Body)
		_ = resp.Body.Close()
		if got := fmt.Sprintf("%d %s", resp.StatusCode, body); got != want || err != nil {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}
