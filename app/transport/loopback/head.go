package loopback

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"unicode"
)

// A requestReader parses the requests of one connection. A client sends the same head with
// each but for the length of the body, so a head that repeats the last one is not parsed again.
type requestReader struct {
	in   *bufio.Reader
	last *http.Request // nil if its head cannot be repeated
	// before and after are the last head on each side of the length's digits.
	before, after []byte
	body          sizedBody
}

// read returns a request whose header and URL may be shared, and whose body lasts until the next read.
func (r *requestReader) read() (*http.Request, error) {
	arrived, _ := r.in.Peek(r.in.Buffered()) // it cannot fail
	if req := r.repeat(arrived); req != nil {
		return req, nil
	}
	head, _, complete := bytes.Cut(arrived, []byte("\r\n\r\n"))
	head = append(bytes.Clone(head), "\r\n\r\n"...)
	req, err := http.ReadRequest(r.in)
	// Bare line feeds may have ended the head earlier.
	if r.last = nil; err == nil && complete && r.in.Buffered() == len(arrived)-len(head) {
		r.remember(req, head)
	}
	return req, err
}

func (r *requestReader) remember(req *http.Request, head []byte) {
	const label = "\r\ncontent-length: "
	digits, folded := strconv.FormatInt(req.ContentLength, 10), bytes.ToLower(head)
	at := bytes.Index(folded, []byte(label+digits+"\r\n")) + len(label)
	if at < len(label) || req.ContentLength <= 0 || bytes.Count(folded, []byte("content-length")) > 1 || bytes.ContainsFunc(head, notASCII) {
		return
	}
	req.Header.Del("Content-Length") // it would not be true of the next
	r.last, r.before, r.after = req, head[:at], head[at+len(digits):]
}

func notASCII(c rune) bool { return c > unicode.MaxASCII }

// repeat returns nil unless the last head has arrived again.
func (r *requestReader) repeat(arrived []byte) *http.Request {
	rest, same := bytes.CutPrefix(arrived, r.before)
	end := bytes.IndexByte(rest, '\r')
	if r.last == nil || !same || end < 0 || !bytes.HasPrefix(rest[end:], r.after) {
		return nil
	}
	length, err := strconv.ParseUint(string(rest[:end]), 10, 63)
	if err != nil {
		return nil
	}
	_, _ = r.in.Discard(len(r.before) + end + len(r.after)) // it has arrived
	req := *r.last
	r.body = sizedBody{io.LimitedReader{R: r.in, N: int64(length)}}
	req.ContentLength, req.Body = int64(length), &r.body
	return &req
}

// A sizedBody fails if the connection ends before it does.
type sizedBody struct{ io.LimitedReader }

func (b *sizedBody) Read(p []byte) (int, error) {
	n, err := b.LimitedReader.Read(p)
	if errors.Is(err, io.EOF) && b.N > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (*sizedBody) Close() error { return nil }
