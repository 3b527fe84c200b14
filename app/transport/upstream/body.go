package upstream

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/andybalholm/brotli"

	"mcptray/app/transport/wire"
)

// A rereadBody reads a response's body through something else, and closes the original.
type rereadBody struct {
	io.Reader
	io.Closer
}

// decompress undoes the encodings that a server or its CDN applies unasked. net/http asks for gzip, and undoes that.
func decompress(resp *http.Response) (err error) {
	encoding := resp.Header.Get("Content-Encoding")
	if encoding == "" || resp.ContentLength == 0 {
		return nil
	}
	var reader io.Reader = resp.Body
	for _, name := range slices.Backward(strings.SplitN(strings.ToLower(encoding), ",", 3)) {
		switch name = strings.TrimSpace(name); name {
		case "gzip", "x-gzip":
			reader, err = gzip.NewReader(reader)
		case "deflate":
			reader, err = inflate(bufio.NewReader(reader))
		case "br":
			reader = brotli.NewReader(reader)
		case "zstd", "compress":
			err = fmt.Errorf("mcptray did not ask for %s, and cannot read it", name)
		} // any other name, such as "utf-8", is no compression
		if err != nil {
			return fmt.Errorf("the server's answer is compressed, and %w: %w", errUnusable, err)
		}
	}
	resp.Body, resp.ContentLength = rereadBody{reader, resp.Body}, -1
	return nil
}

// inflate reads "deflate" with the zlib wrapper that it should have, or without.
func inflate(body *bufio.Reader) (io.Reader, error) {
	const zlibMethod = 8
	if first, _ := body.Peek(1); len(first) == 1 && first[0]&0x0f == zlibMethod {
		return zlib.NewReader(body)
	}
	return flate.NewReader(body), nil
}

const byteOrderMark = "\ufeff"

// holdsEvents tells an event stream from plain JSON by its start, since servers label each as the other.
// It takes a byte order mark off the body, as fetch does.
func holdsEvents(resp *http.Response) bool {
	start := make([]byte, 16)
	n, _ := io.ReadAtLeast(resp.Body, start, len(byteOrderMark)+1) // the next read meets the error again
	start = bytes.TrimPrefix(start[:n], []byte(byteOrderMark))
	resp.Body = rereadBody{io.MultiReader(bytes.NewReader(start), resp.Body), resp.Body}
	text := strings.TrimSpace(string(start))
	if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		return false
	}
	return isEventStream(resp) || strings.HasPrefix(text, "event:") || strings.HasPrefix(text, "data:")
}

// withValidText replaces the bytes that are not UTF-8, at which strict clients hang or drop the connection.
func withValidText(m *wire.Message) *wire.Message {
	if utf8.Valid(m.Raw) {
		return m
	}
	valid := wire.Parse(bytes.ToValidUTF8(m.Raw, []byte(string(utf8.RuneError))))
	if m.IsReply() {
		valid.ID = m.ID // the transport may have supplied it
	}
	return valid
}
