package memory

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"
)

func residentPages(t *testing.T) (pages int) {
	text, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(text), new(int), &pages); err != nil {
		t.Fatal(err)
	}
	return pages
}

func TestGarbageGoesBackToTheSystem(t *testing.T) {
	const size = 64 << 20
	garbage := bytes.Repeat([]byte{1}, size)
	goal := residentPages(t) - size/2/os.Getpagesize()
	runtime.KeepAlive(garbage)
	ReleaseAfter(time.Hour)
	ReleaseAfter(0)
	for deadline := time.Now().Add(time.Minute); residentPages(t) > goal; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the memory is still resident")
		}
	}
}
