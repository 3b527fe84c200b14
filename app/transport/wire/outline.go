package wire

import (
	"bytes"
	"sort"
	"sync"
)

// A large message is mostly a few long strings, on which jsontext spends several cycles a byte.
// So those are checked here, and jsontext reads an outline of the message in which they are empty.

const (
	longString = 512
	// maxShortRun is how many short strings in a row show that an outline is not worth making.
	maxShortRun = 512
)

// A cut is the inside of a string that the outline leaves out.
type cut struct {
	at      int // in the outline
	removed int // by this cut and all before it
}

// outline returns text without the insides of its valid strings of at least long bytes.
func outline(text []byte, long int) ([]byte, []cut) {
	var cuts []cut
	removed := 0
	for at, shortRun := 0, 0; shortRun < maxShortRun; shortRun++ {
		quote := bytes.IndexByte(text[at:], '"')
		if quote < 0 {
			break
		}
		at += quote + 1
		length := stringLength(text[at:])
		if length < 0 {
			break // jsontext will say what is wrong
		}
		if length >= long {
			cuts, removed, shortRun = append(cuts, cut{at - removed, removed + length}), removed+length, 0
		}
		at += length + 1
	}
	if removed < len(text)/2 {
		return text, nil
	}
	kept, from := make([]byte, 0, len(text)-removed), 0
	for _, c := range cuts {
		kept, from = append(kept, text[from:from+c.at-len(kept)]...), c.at+c.removed
	}
	return append(kept, text[from:]...), cuts
}

// uncut returns the place in the whole text of a place in its outline that is outside any string.
func uncut(cuts []cut, at int) int {
	if n := sort.Search(len(cuts), func(i int) bool { return cuts[i].at > at }); n > 0 {
		return at + cuts[n-1].removed
	}
	return at
}

// The states of reading a string. Each is the place of its successor in a row of the table.
const (
	inText = 6 * iota
	inEscape
	inHex4
	inHex3
	inHex2
	inHex1
	ended
	invalid

	stateMask = 63
)

// transitions has a row for each byte, so that a step is one shift and never a branch.
var transitions = sync.OnceValue(func() (table *[256]uint64) {
	table = new([256]uint64)
	for b := range table {
		for state := uint64(inText); state <= invalid; state += 6 {
			table[b] |= step(state, byte(b)) << state
		}
	}
	return table
})

func step(state uint64, b byte) uint64 {
	oneOf := func(set string) bool { return bytes.IndexByte([]byte(set), b) >= 0 }
	switch {
	case state >= ended:
		return state
	case state == inText && b == '"':
		return ended
	case state == inText && b == '\\':
		return inEscape
	case state == inText && b >= ' ', state == inEscape && oneOf(`"\/bfnrt`):
		return inText
	case state == inEscape && b == 'u':
		return inHex4
	case state >= inHex4 && oneOf("0123456789abcdefABCDEF"):
		return (state + 6) % ended
	}
	return invalid
}

// stringLength returns how many bytes come before the quote that ends a string, or -1 if it is invalid.
func stringLength(text []byte) int {
	table, state, rest := transitions(), uint64(inText), text
	for ; len(rest) >= 8; rest = rest[8:] {
		next := table[rest[0]] >> (state & stateMask)
		next = table[rest[1]] >> (next & stateMask)
		next = table[rest[2]] >> (next & stateMask)
		next = table[rest[3]] >> (next & stateMask)
		next = table[rest[4]] >> (next & stateMask)
		next = table[rest[5]] >> (next & stateMask)
		next = table[rest[6]] >> (next & stateMask)
		next = table[rest[7]] >> (next & stateMask)
		if next&stateMask >= ended {
			break
		}
		state = next
	}
	for i, b := range rest {
		if state = table[b] >> (state & stateMask); state&stateMask == ended {
			return len(text) - len(rest) + i
		} else if state&stateMask == invalid {
			break
		}
	}
	return -1
}
