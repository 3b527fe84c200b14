package wire

// HungUp reports whether a peer whose input has ended is gone altogether. A named pipe has no halves, so it is.
func HungUp(any) bool { return true }
