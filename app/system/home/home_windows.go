package home

import (
	"os"
	"strings"

	"golang.org/x/sys/windows"
)

func (h Home) address(name string) string {
	return `\\.\pipe\mcptray-` + digest(strings.ToLower(canonical(h.State))) + "-" + name
}

// Pipes have a namespace of their own, and need no folder.
func (Home) ensureSocketDir() error { return nil }
func (Home) removeSocketDir() error { return nil }

// makePrivate leaves one access rule, for this user, which all that is inside inherits.
func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	me, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	descriptor, err := windows.SecurityDescriptorFromString("D:P(A;OICI;FA;;;" + me.User.Sid.String() + ")")
	if err != nil {
		return err
	}
	rules, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	return windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT,
		windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, rules, nil)
}
