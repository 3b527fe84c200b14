package handoff

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"mcptray/app/transport/wire"
)

// The record is memory that the gateway writes and the bridge reads once the gateway is gone.
// It is sparse: only the pages in use exist.
//
//	0        how much of the input has been acted on
//	slotsAt  the ids of unanswered requests, each after its length
//	inputAt  input, read straight from stdin and followed by zeros
//
// JSON holds no zero byte, so the end of the input is known even if the gateway
// is killed the moment that a read returns.
const (
	slotSize, slotCount = 256, 8192
	slotsAt             = slotSize
	inputAt             = 4096 + slotCount*slotSize
	readSize            = 256 << 10
	recordSize          = inputAt + 2*(wire.MaxMessage+2*readSize)
)

type record struct {
	memory []byte

	mu   sync.Mutex
	used []int // slots, oldest first
	free []int
}

// store makes a change visible after all that came before it.
func (r *record) store(at, value int) {
	atomic.StoreUint32((*uint32)(unsafe.Pointer(&r.memory[at])), uint32(value))
}

func slotAt(slot int) int { return slotsAt + slot*slotSize }

// idIn returns the id in a slot's bytes, which is empty if the slot is free.
func idIn(slot []byte) []byte { return slot[4 : 4+min(binary.NativeEndian.Uint32(slot), wire.MaxID)] }

// open notes a request. The router refuses requests long before the slots run out.
func (r *record) open(id []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	slot := len(r.used)
	if last := len(r.free) - 1; last >= 0 {
		slot, r.free = r.free[last], r.free[:last]
	}
	if slot < slotCount {
		copy(r.memory[slotAt(slot)+4:], id)
		r.store(slotAt(slot), len(id))
		r.used = append(r.used, slot)
	}
}

// settle notes that a request needs no more reply.
func (r *record) settle(id []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, slot := range r.used {
		if bytes.Equal(idIn(r.memory[slotAt(slot):]), id) {
			r.store(slotAt(slot), 0)
			r.used, r.free = slices.Delete(r.used, i, i+1), append(r.free, slot)
			return
		}
	}
}
