package bridge

import "os"

// A stdio is stdin or stdout. Here it always blocks.
type stdio struct{ *os.File }
