package wire

import (
	"bufio"
	"io"
)

// LineWriter writes whole lines, and waits for the peer to take each. It has no lock.
type LineWriter struct {
	dst      io.Writer
	buffered *bufio.Writer
	pipe     pipe
}

// NewLineWriter returns a writer to dst.
func NewLineWriter(dst io.Writer) *LineWriter {
	return &LineWriter{dst: dst, buffered: bufio.NewWriter(dst)}
}

// Write adds the line's end.
func (w *LineWriter) Write(line []byte) error {
	if len(line) > 2*largePiece {
		w.pipe.widen(w.dst)
	}
	_, _ = w.buffered.Write(line) // Flush repeats the error
	_ = w.buffered.WriteByte('\n')
	return w.buffered.Flush()
}
