package pattern

import "testing"

func TestOrdinaryMistakesAreNoFindings(t *testing.T) {
	for message, findings := range map[string]int{
		"ENOENT: no such file or directory, open '/srv/shop/config/token'": 0,
		"[Errno 2] No such file or directory: 'browser notes'":             0,
		"File not found: config.yaml":                                      0,
		"The system cannot find the file specified.":                       0,
		"Access denied - path outside allowed directories: /etc":           0,
		`relation "orders" does not exist`:                                 0,
		"A branch named 'main' already exists":                             0,
		"Invalid arguments for tool read: path is required":                0,
		"1 validation error for fetchArguments":                            0,

		"spawn git ENOENT":                          1,
		"sh: 1: pandoc: command not found":          1,
		"Executable doesn't exist at /opt/chrome":   1,
		"getaddrinfo ENOTFOUND db.example.com":      1,
		"API key not found":                         1,
		"rate limit exceeded":                       1,
		"connection refused":                        1,
		"EACCES: permission denied, open '/data/x'": 1,
	} {
		f := inMemory(t, "home")
		for range 2 {
			f.Observe(Event{Server: "a", Kind: ToolError, Message: message})
		}
		same(t, message, f.count(), findings)
	}
	f := inMemory(t, "home")
	f.Observe(Event{Server: "a", Kind: CrashLoop, Message: "no such file"})
	same(t, "a crash with the same words", f.count(), 1)
}
