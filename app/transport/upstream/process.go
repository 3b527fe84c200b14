package upstream

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"mcptray/app/system/proc"
)

const (
	// maxLogLine is how much of a line is logged. maskedLine is masked first, so no secret is cut in two.
	maxLogLine, maskedLine = 2000, 32 << 10
	quotedLines            = 3
	// lastWords is how long the output of an ended process may take to arrive.
	lastWords = 500 * time.Millisecond
)

// EndedError tells how a process ended, and the end of its output.
type EndedError struct {
	How       error
	LastLines []string
}

func (e *EndedError) Error() string {
	return fmt.Sprintf("%v; it last said: %s", e.How, strings.Join(e.LastLines, " | "))
}

func (e *EndedError) Unwrap() error { return e.How }

// A process is a server that we started.
type process struct {
	*proc.Process
	conn *Conn
	// lastLines is the end of its output, without the indented lines of a stack trace.
	lastLines atomic.Pointer[[]string]
	logged    chan struct{} // closed at the end of stderr
}

func (c *Conn) startProcess(ctx context.Context) (*process, error) {
	started, err := c.target.Start(ctx)
	if err != nil {
		return nil, err
	}
	p := &process{Process: started, conn: c, logged: make(chan struct{})}
	go func() {
		defer close(p.logged)
		p.logLines(p.Stderr)
	}()
	return p, nil
}

func (p *process) stop() {
	p.Stop()
	waitBriefly(p.logged)
}

func (p *process) logLines(output io.Reader) {
	lines := bufio.NewReader(output)
	var line []byte
	var last []string
	for {
		piece, more, err := lines.ReadLine()
		if len(line) < maskedLine {
			line = append(line, piece...)
		}
		if !more {
			if text := p.conn.log("", line); text != "" && text[0] != ' ' && text[0] != '\t' {
				said := slices.Concat(last[max(0, len(last)-quotedLines+1):], []string{fmt.Sprintf("%.200s", text)})
				last = said
				p.lastLines.Store(&said)
			}
			line = nil
		}
		if err != nil {
			return
		}
	}
}

// log passes a line on, and returns it as it was logged.
func (c *Conn) log(prefix string, line []byte) string {
	text := c.excerpt(line, maxLogLine)
	if text != "" {
		c.receiver.Log(prefix + text)
	}
	return text
}

// excerpt returns the masked start of a server's text.
func (c *Conn) excerpt(text []byte, limit int) string {
	masked := c.Mask(strings.TrimRight(string(text[:min(len(text), maskedLine)]), " \t\r\n"))
	return strings.ToValidUTF8(masked[:min(len(masked), limit)], "")
}

// ending says how the process ended, once its output or the process itself has.
func (p *process) ending() error {
	waitBriefly(p.Done())
	waitBriefly(p.logged)
	err := errors.New("the server closed its output")
	if exit := p.Err(); exit != nil {
		err = fmt.Errorf("the server %w", exit)
	}
	if lines := p.lastLines.Load(); lines != nil {
		return &EndedError{How: err, LastLines: *lines}
	}
	return err
}

func waitBriefly(done <-chan struct{}) {
	select {
	case <-done:
	case <-time.After(lastWords):
	}
}
