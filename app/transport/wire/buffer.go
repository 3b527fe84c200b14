package wire

import (
	"sync"
	"time"

	"mcptray/app/system/memory"
)

const (
	smallestBuffer = 2 << 10
	// largestBuffer leaves room to see that a message is too large.
	largestBuffer = MaxMessage + largePiece
	// spareLife is how long large buffers wait for the next large message.
	spareLife = 2 * time.Second
)

// spares holds the buffers that nobody uses, by size: each class is four times the one before.
// Fresh memory costs more than the rest of relaying a large message, since the system hands it out page by page.
var spares [9]sync.Pool

// A buffer has one user at a time, who takes it with newBuffer and gives it back with free.
type buffer struct {
	bytes []byte
	class int
}

// newBuffer returns an empty buffer with room for size bytes.
func newBuffer(size int) *buffer {
	class, room := 0, smallestBuffer
	for room < size && class < len(spares)-1 {
		class, room = class+1, room*4
	}
	if b, ok := spares[class].Get().(*buffer); ok {
		return b
	}
	if room == MaxMessage {
		room = largestBuffer
	}
	return &buffer{bytes: make([]byte, 0, room), class: class}
}

func (b *buffer) room() int { return cap(b.bytes) - len(b.bytes) }

func (b *buffer) free() {
	if cap(b.bytes) > largePiece {
		memory.ReleaseAfter(spareLife)
	}
	b.bytes = b.bytes[:0]
	spares[b.class].Put(b)
}
