// Package discovery turns the files in ~/.mcp into descriptions of servers. It runs nothing and stores nothing.
//
// Watch follows the folder, Read and Parse take one file, and FromText takes what a user pasted. In a Markdown file,
// several readers propose launches, and the table in rules.go ranks them. Normalize turns each launch's
// secrets and placeholders into references, which Launch.Expand fills in when the server is started.
//
// The only lock is that of a Watcher, which holds it while it scans and calls back.
package discovery

import "time"

// File is what one descriptor says.
type File struct {
	Path string `json:"path"`
	// Digest is the SHA-256 of the file's bytes. It stays in memory, since the file may hold secrets.
	Digest   string   `json:"-"`
	Servers  []Server `json:"servers,omitempty"`
	Problems []string `json:"problems,omitempty"`
	// Foreign marks another tool's file, such as JSON of no known shape, which is not even listed.
	Foreign bool `json:"foreign,omitempty"`
}

// Server is one server in a descriptor.
type Server struct {
	// ID is the file's stem as a slug or, in client-style JSON, the entry's key as a slug.
	ID string `json:"id"`
	// FallbackID is "<stem>-<key>" for an entry of client-style JSON, for when ID is taken.
	FallbackID string `json:"-"`
	Profile
	// Disabled is set when the file itself switches the server off.
	Disabled bool `json:"disabled,omitempty"`
	// Proposals holds every way to reach the server that the file offers, best first. It is never empty.
	Proposals []Proposal `json:"proposals"`
}

// Profile is what a descriptor says about a server, apart from how to reach it.
type Profile struct {
	Name         string   `json:"name,omitempty"`
	Description  string   `json:"description,omitempty"`
	DeclaredID   string   `json:"declared_id,omitempty"`
	Version      string   `json:"version,omitempty"`
	APIVersion   string   `json:"api_version,omitempty"`
	SpecVersion  string   `json:"spec_version,omitempty"`
	Capabilities []string `json:"capabilities,omitempty"`
	Regions      []Region `json:"regions,omitempty"`
	Metadata     []Field  `json:"metadata,omitempty"`
}

// Region is a place where a server runs.
type Region struct {
	Name  string   `json:"name"`
	Zones []string `json:"zones,omitempty"`
}

// Field is one labelled value.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Proposal is a launch with the place that it came from.
type Proposal struct {
	Launch
	Line int `json:"line,omitempty"`
	// Source names the form that it was read from, such as "JSON block".
	Source string `json:"source,omitempty"`
	// Unstated lists the parts of a language model's answer that the file does not hold.
	Unstated []string `json:"unstated,omitempty"`
	Access   *Access  `json:"access,omitempty"`
}

// Launch is all that an approval covers. It has a command, a URL, or both
// (start the command, then connect to the URL).
//
// Its strings never hold a secret. They may hold these references:
//
//	${keyring:NAME}     a secret input
//	${input:NAME}       any other input
//	${env:NAME}         a variable of the user's environment, also ${env:NAME:-default}
//	${userHome}         the user's home folder
//	${workspaceFolder}  the client's working folder
type Launch struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Dir     string            `json:"dir,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// EnvFile is a dotenv file that is read at each start. Env prevails over it.
	EnvFile   string            `json:"env_file,omitempty"`
	URL       string            `json:"url,omitempty"`
	Transport Transport         `json:"transport,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`
	OAuth     *OAuth            `json:"oauth,omitempty"`
	Health    *HealthCheck      `json:"health,omitempty"`
	// Bundle is set if the code comes in an .mcpb file.
	Bundle *Bundle `json:"bundle,omitempty"`
	// Inputs has one entry for each keyring or input reference.
	Inputs []Input `json:"inputs,omitempty"`
	// Literal names the settings in which nothing is taken for a secret, a placeholder or a client's variable.
	Literal []string `json:"literal,omitempty"`
}

// Transport is how a URL is spoken to. The zero value means to find out by trying.
type Transport string

// The transports that a descriptor can name.
const (
	StreamableHTTP Transport = "http"
	SSE            Transport = "sse"
)

// OAuth is what a descriptor says about signing in. Any part may be missing.
type OAuth struct {
	ClientID string `json:"client_id,omitempty"`
	// ClientSecret is a reference, never the value.
	ClientSecret string `json:"client_secret,omitempty"`
	TokenURL     string `json:"token_url,omitempty"`
	AuthURL      string `json:"auth_url,omitempty"`
	DeviceURL    string `json:"device_url,omitempty"`
	// RedirectURL is where the browser must come back to, for an issuer that accepts only a registered address.
	RedirectURL string   `json:"redirect_url,omitempty"`
	Scopes      []string `json:"scopes,omitempty"`
	// Grant is "client_credentials", "authorization_code", "device_code" or empty.
	Grant string `json:"grant,omitempty"`
}

// HealthCheck is a path or URL to poll.
type HealthCheck struct {
	Endpoint string        `json:"endpoint"`
	Interval time.Duration `json:"interval,omitempty"`
}

// Input is a value that a launch refers to by name.
type Input struct {
	Name     string `json:"name"`
	Secret   bool   `json:"secret,omitempty"`
	Optional bool   `json:"optional,omitempty"`
	// Hint is the placeholder or description that the file gave.
	Hint string `json:"hint,omitempty"`
	// Value is a secret that the file holds in plain text. It is never encoded.
	Value string `json:"-"`
}
