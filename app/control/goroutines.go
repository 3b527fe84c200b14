package control

import (
	"context"
	"runtime"
)

// GetGoroutines returns the stack of each of the gateway's goroutines, as a crash would print them.
const GetGoroutines Route[None, string] = "goroutines"

const maxStacks = 16 << 20

// Goroutines answers GetGoroutines. It takes no lock, so it works while the rest of the gateway is deadlocked.
func Goroutines(context.Context, None) (string, error) {
	// runtime/pprof would print the same, but every bridge would pay for linking it.
	for size := 256 << 10; ; size *= 2 {
		stacks := make([]byte, size)
		if n := runtime.Stack(stacks, true); n < size || size >= maxStacks {
			return string(stacks[:n]), nil
		}
	}
}
