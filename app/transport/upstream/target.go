// Package upstream starts and connects to the servers behind the gateway.
package upstream

import "net/http"

// Target says how to reach one server, with every reference filled in.
// With both a command and a URL, the command is started and the URL is then spoken to.
type Target struct {
	Command string
	Args    []string
	Dir     string
	// Env holds the approved variables. The rest comes from the login shell.
	Env map[string]string

	URL string
	// SSE skips the attempt at Streamable HTTP.
	SSE bool
	// Client adds the approved headers and token, and keeps them on their origin.
	Client *http.Client

	// Mask hides the server's secrets in text that is logged or returned as our own error.
	Mask func(string) string
	// MaskJSON hides them in a part of a relayed error, and changes no other byte. It may be nil.
	MaskJSON func([]byte) []byte
}
