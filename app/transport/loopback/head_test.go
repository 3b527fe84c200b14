package loopback

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// transcript describes each request that read gives, until one fails.
func transcript(read func() (*http.Request, error)) (lines []string, repeats int) {
	for {
		req, err := read()
		if err != nil {
			return lines, repeats
		}
		if _, ok := req.Body.(*sizedBody); ok {
			repeats++
		}
		body, err := io.ReadAll(req.Body)
		header := req.Header.Clone()
		header.Del("Content-Length")
		lines = append(lines, fmt.Sprint(req.Method, req.URL, req.Proto, req.Host, header, req.Close, req.ContentLength, string(body), err != nil))
		if err != nil {
			return lines, repeats
		}
	}
}

func readBothWays(t *testing.T, stream string) (repeats int) {
	plain := bufio.NewReader(strings.NewReader(stream))
	want, _ := transcript(func() (*http.Request, error) { return http.ReadRequest(plain) })
	r := requestReader{in: bufio.NewReader(strings.NewReader(stream))}
	got, repeats := transcript(func() (*http.Request, error) {
		_, _ = r.in.Peek(1)
		return r.read()
	})
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%q\n got %q\nwant %q", stream, got, want)
	}
	return repeats
}

func post(lines, body string) string {
	return fmt.Sprintf("POST /mcp HTTP/1.1\r\nHost: localhost\r\n"+lines+"\r\n\r\n%[2]s", len(body), body)
}

const usualLines = "content-length: %d\r\nAuthorization: Bearer a"

func TestARepeatedHeadIsNotParsedAgain(t *testing.T) {
	stream := post(usualLines, "one") + post(usualLines, "a longer one") + post(usualLines+"b", "other") + post(usualLines+"b", "")
	if repeats := readBothWays(t, stream); repeats != 2 {
		t.Errorf("%d heads were taken as repeats, want 2", repeats)
	}
}

func FuzzRequestsAreThoseOfNetHTTP(f *testing.F) {
	for _, lines := range []string{
		usualLines, "Content-Length: %d\r\nContent-Length: 3", "Content-Length: %d\r\nTransfer-Encoding: chunked", "X: y\n\nContent-Length: %d",
		"X: \u0130\r\nContent-Length: %d", "Content-Length: %d\r\n ", "Content-Length: +%d", "X: y\r\n Content-Length: %d",
	} {
		f.Add(lines, "one", "three", "")
	}
	f.Fuzz(func(t *testing.T, lines, first, second, tail string) {
		stream := post(lines, first) + post(lines, second) + post(lines, first)
		readBothWays(t, stream+tail)
		readBothWays(t, stream[:len(stream)-len(first)/2])
	})
}
