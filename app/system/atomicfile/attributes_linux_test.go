package atomicfile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// readableByOneMore is u::rw,u:1234:r,g::-,m::r,o::- as the kernel stores it.
const readableByOneMore = "\x02\x00\x00\x00" +
	"\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x04\x00\xd2\x04\x00\x00" + "\x04\x00\x00\x00\xff\xff\xff\xff" +
	"\x10\x00\x04\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff"

func TestWriteKeepsTheAccessList(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, errors.Join(os.WriteFile("with", nil, 0o600), os.WriteFile("without", nil, 0o640)))
	err := unix.Setxattr("with", accessList, []byte(readableByOneMore), 0)
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip("this file system has no access lists")
	}
	must(t, err)
	got := make([]byte, len(readableByOneMore))

	must(t, Write("with", []byte("new"), 0o600))
	if _, err := unix.Getxattr("with", accessList, got); !bytes.Equal(got, []byte(readableByOneMore)) {
		t.Errorf("the list became %q: %v", got, err)
	}

	must(t, unix.Setxattr(".", "system.posix_acl_default", []byte(readableByOneMore), 0))
	must(t, Write("without", []byte("new"), 0o600))
	if _, err := unix.Getxattr("without", accessList, got); !errors.Is(err, unix.ENODATA) {
		t.Errorf("the file took its folder's list: %v", err)
	}
}

func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, Write(path, []byte("old"), 0o600))
	var limit unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	const room = 1 << 20
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: room, Max: limit.Max}))
	err := Write(path, make([]byte, room+1), 0o600)
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &limit))
	if !errors.Is(err, unix.EFBIG) {
		t.Errorf("got %v", err)
	}
	wantContent(t, path, "old")
}
