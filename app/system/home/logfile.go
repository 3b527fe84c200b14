package home

import (
	"errors"
	"io"
	"os"
	"sync"
)

const maxLogSize = 1 << 20

// Log returns the writer of the gateway's own log.
func (h Home) Log() io.Writer { return &logFile{path: h.Path("gateway.log")} }

// logFile appends to a file, and keeps one older file of the same size.
// Entries are rare, so it is opened for each, which lets anyone delete it.
type logFile struct {
	mu   sync.Mutex
	path string
}

func (l *logFile) Write(entry []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if info, err := os.Stat(l.path); err == nil && info.Size() > maxLogSize {
		_ = os.Rename(l.path, l.path+".1") // on failure the log only grows
	}
	file, err := os.OpenFile(l.path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	n, err := file.Write(entry)
	return n, errors.Join(err, file.Close())
}
