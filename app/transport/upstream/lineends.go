package upstream

import (
	"bytes"
	"io"
)

// lineEnds turns each bare CR, which may end a line of an event stream, into LF.
type lineEnds struct {
	io.Reader
	// afterCR is set when a read ended in CR. That line cannot wait to see whether LF follows.
	afterCR bool
	// A stream whose first lines end in LF is not searched further, which spares large messages a pass.
	usesCR, usesLF bool
}

func (l *lineEnds) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	if n == 0 || l.usesLF {
		return n, err
	}
	if l.afterCR && p[0] == '\n' {
		n = copy(p, p[1:n])
	}
	l.afterCR = n > 0 && p[n-1] == '\r'
	for rest := p[:n]; ; {
		at := bytes.IndexByte(rest, '\r')
		if at < 0 {
			l.usesLF = !l.usesCR && bytes.IndexByte(p[:n], '\n') >= 0
			return n, err
		}
		if at+1 == len(rest) || rest[at+1] != '\n' {
			rest[at], l.usesCR = '\n', true
		}
		rest = rest[at+1:]
	}
}
