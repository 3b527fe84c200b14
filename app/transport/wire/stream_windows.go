package wire

// HungUp reports whether a peer whose input has ended is gone altogether. A named pipe has no halves, so it is.
func HungUp(any) bool { return true }

// neverBlocks is false here, since a write to a pipe always waits. Every frame takes the queue.
func neverBlocks(any) bool { return false }

func writeNow(any, []byte) int { return 0 }
