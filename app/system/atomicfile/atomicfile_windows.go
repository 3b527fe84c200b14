package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A virus scanner or an indexer may hold either file open for a moment.
const (
	moveAttempts = 40
	movePause    = 25 * time.Millisecond
)

// openLike creates temp with target's access list, and its owner where we may assign that.
func openLike(temp, target string, _ fs.FileInfo) (*os.File, error) {
	file, err := openWithSecurity(temp, target, windows.DACL_SECURITY_INFORMATION|windows.OWNER_SECURITY_INFORMATION)
	if errors.Is(err, windows.ERROR_INVALID_OWNER) {
		return openWithSecurity(temp, target, windows.DACL_SECURITY_INFORMATION)
	}
	return file, err
}

func openWithSecurity(temp, target string, parts windows.SECURITY_INFORMATION) (*os.File, error) {
	descriptor, err := windows.GetNamedSecurityInfo(target, windows.SE_FILE_OBJECT, parts)
	if err != nil {
		return nil, err
	}
	name, err := windows.UTF16PtrFromString(temp)
	if err != nil {
		return nil, err
	}
	security := windows.SecurityAttributes{SecurityDescriptor: descriptor}
	security.Length = uint32(unsafe.Sizeof(security))
	handle, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, &security, windows.CREATE_NEW, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(handle), temp), nil
}

func rename(from, to string) error { return move(from, to, windows.MOVEFILE_REPLACE_EXISTING) }

func renameNew(from, to string) error { return move(from, to, 0) }

func move(from, to string, flags uint32) error {
	source, err := windows.UTF16PtrFromString(from)
	if err != nil {
		return err
	}
	destination, err := windows.UTF16PtrFromString(to)
	if err != nil {
		return err
	}
	for range moveAttempts {
		err = windows.MoveFileEx(source, destination, flags|windows.MOVEFILE_WRITE_THROUGH)
		if !errors.Is(err, windows.ERROR_ACCESS_DENIED) && !errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
			break
		}
		time.Sleep(movePause)
	}
	return err
}

// The move was written through, and Windows cannot sync a folder.
func syncDir(string) error { return nil }
