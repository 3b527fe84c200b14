package wire

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcptray/app/cores"
	"mcptray/app/memory"
)

const (
	// spareLife is how long large buffers wait for the next large message.
	spareLife = 2 * time.Second
	maxSpares = 8
	// roomySpare is the largest buffer that is handed out for less than it holds.
	roomySpare = 8 << 20
	// maxBuffer leaves room to see that a message is too large.
	maxBuffer = MaxMessage + largePiece
)

// A buffer holds a large message, for as long as its reader or any writer needs it.
type buffer struct {
	bytes []byte
	users atomic.Int32
}

var spares struct {
	sync.Mutex
	buffers []*buffer
	expiry  *time.Timer
}

// largerBuffer returns a buffer of more than size bytes.
func largerBuffer(size int) *buffer {
	defer cores.Spread()() // the scan follows within its second
	want := 4 * largePiece
	for want <= size {
		want *= 4
	}
	if want >= MaxMessage {
		want = maxBuffer
	}
	b := takeSpare(want)
	if b == nil {
		b = &buffer{bytes: make([]byte, want)}
	}
	b.users.Store(1)
	return b
}

// takeSpare prefers a roomy buffer, since large messages come in runs and each step up is a copy.
func takeSpare(want int) *buffer {
	spares.Lock()
	defer spares.Unlock()
	var best *buffer
	for _, b := range spares.buffers {
		size := len(b.bytes)
		if size >= want && size <= max(want, roomySpare) && (best == nil || size > len(best.bytes)) {
			best = b
		}
	}
	spares.buffers = slices.DeleteFunc(spares.buffers, func(b *buffer) bool { return b == best })
	return best
}

func (b *buffer) release() {
	if b == nil || b.users.Add(-1) > 0 {
		return
	}
	spares.Lock()
	defer spares.Unlock()
	if len(spares.buffers) == maxSpares {
		spares.buffers = slices.Delete(spares.buffers, 0, 1)
	}
	spares.buffers = append(spares.buffers, b)
	if spares.expiry == nil {
		spares.expiry = time.AfterFunc(spareLife, dropSpares)
	} else {
		spares.expiry.Reset(spareLife)
	}
}

func dropSpares() {
	spares.Lock()
	spares.buffers = nil
	spares.Unlock()
	memory.ReleaseAfter(0)
}
