package proc

import "golang.org/x/sys/windows"

// loginEnvironment returns what a new terminal would have: the variables now in the registry.
func loginEnvironment() environment {
	var token windows.Token
	const access = windows.TOKEN_QUERY | windows.TOKEN_DUPLICATE | windows.TOKEN_IMPERSONATE
	if windows.OpenProcessToken(windows.CurrentProcess(), access, &token) != nil {
		return nil
	}
	defer func() { _ = token.Close() }()
	entries, _ := token.Environ(false)
	return parseEnvironment(entries)
}
