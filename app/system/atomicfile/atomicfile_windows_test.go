package atomicfile

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

func TestWriteBelowAJunction(t *testing.T) {
	junction, target := filepath.Join(t.TempDir(), "junction"), t.TempDir()
	output, _ := exec.Command("cmd", "/c", "mklink", "/J", junction, target).CombinedOutput()
	if _, err := os.Readlink(junction); err != nil {
		t.Skipf("no junction can be made here: %s", output)
	}
	must(t, Write(filepath.Join(junction, "file"), []byte("new"), 0o600))
	wantContent(t, filepath.Join(target, "file"), "new")
}

func TestReadWaitsForAWriterThatSharesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	handle, err := windows.CreateFile(windows.StringToUTF16Ptr(path), windows.GENERIC_WRITE, 0, nil, windows.CREATE_NEW, 0, 0)
	must(t, err)
	writer := os.NewFile(uintptr(handle), path)
	time.AfterFunc(100*time.Millisecond, func() {
		_, _ = writer.WriteString("saved") // what is read shows whether it worked
		_ = writer.Close()
	})
	if got, err := ReadSettled(path); err != nil || string(got) != "saved" {
		t.Errorf("read %q, %v", got, err)
	}
}
