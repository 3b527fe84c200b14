// Package registry looks servers up in an MCP registry.
package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcptray/auth/redact"
	"mcptray/discovery"
	"mcptray/discovery/internal/fetch"
)

// DefaultURL is the official registry.
const DefaultURL = "https://registry.modelcontextprotocol.io"

const (
	defaultLimit = 30
	largestPage  = 100
	mostPages    = 100
	timeout      = 30 * time.Second
)

// Client reads one registry. Its zero value reads the official one.
type Client struct {
	BaseURL string
	HTTP    *http.Client
}

// Entry is a search result. Its text is untrusted.
type Entry struct {
	Name        string `json:"name"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	Version     string `json:"version,omitempty"`
	// Status is "deprecated", or empty for a server in good standing.
	Status string `json:"status,omitempty"`
}

// Summary is the description, led by the status if there is one.
func (e Entry) Summary() string {
	if e.Status == "" {
		return e.Description
	}
	return "(" + e.Status + ") " + e.Description
}

// listing is an entry as the API wraps it. Older revisions listed it bare.
type listing struct {
	Entry
	Server *Entry `json:"server"`
	Meta   struct {
		Official struct {
			Status   string `json:"status"`
			IsLatest *bool  `json:"isLatest"`
		} `json:"io.modelcontextprotocol.registry/official"`
	} `json:"_meta"`
}

// entry takes the status from the registry's own record or, in older revisions, from the server's.
func (l listing) entry() Entry {
	entry := *cmp.Or(l.Server, &l.Entry)
	entry.Status = cmp.Or(l.Meta.Official.Status, entry.Status)
	if entry.Status != "deprecated" && entry.Status != "deleted" {
		entry.Status = ""
	}
	return entry
}

type page struct {
	Servers  []listing `json:"servers"`
	Metadata struct {
		Next    string `json:"nextCursor"`
		OldNext string `json:"next_cursor"`
	} `json:"metadata"`
}

var namePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9-]*(\.[a-zA-Z0-9-]+)+/[a-zA-Z0-9][\w.-]*$`)
})

// IsName reports whether text has the form of a registry's name, such as io.github.owner/server.
func IsName(text string) bool { return namePattern().MatchString(text) }

// Search gives the latest version of up to limit servers whose names contain query.
func (c Client) Search(ctx context.Context, query string, limit int) ([]Entry, error) {
	if limit <= 0 {
		limit = defaultLimit
	}
	values := url.Values{"version": {"latest"}, "limit": {strconv.Itoa(min(limit, largestPage))}}
	if query = strings.TrimSpace(query); query != "" {
		values.Set("search", query)
	}
	var entries []Entry
	names, cursors := map[string]bool{}, map[string]bool{"": true}
	for range mostPages {
		body, err := c.get(ctx, "/servers?"+values.Encode())
		if err != nil {
			return nil, err
		}
		var got page
		if json.Unmarshal(body, &got) != nil || got.Servers == nil && !strings.Contains(string(body), `"servers"`) {
			return nil, errNoRegistry
		}
		for _, item := range got.Servers {
			entry, latest := item.entry(), item.Meta.Official.IsLatest
			if entry.Name == "" || names[entry.Name] || entry.Status == "deleted" || latest != nil && !*latest {
				continue
			}
			if names[entry.Name], entries = true, append(entries, entry); len(entries) == limit {
				return entries, nil
			}
		}
		cursor := cmp.Or(got.Metadata.Next, got.Metadata.OldNext)
		if cursors[cursor] {
			break
		}
		cursors[cursor] = true
		values.Set("cursor", cursor)
	}
	return entries, nil
}

var errNoRegistry = errors.New("the answer is not that of an MCP registry; check the registry's URL")

// Get reads the latest version of a server. Its id is the part of the name after the slash.
func (c Client) Get(ctx context.Context, name string) (discovery.Server, error) {
	if !IsName(name) {
		return discovery.Server{}, errors.New("a registry's names look like io.github.owner/server; find one with \"mcptray search\"")
	}
	body, err := c.get(ctx, "/servers/"+url.PathEscape(name)+"/versions/latest")
	if refusal, ok := errors.AsType[*fetch.StatusError](err); ok && refusal.Code == http.StatusNotFound {
		return discovery.Server{}, fmt.Errorf("the registry has no server named %s; find its name with \"mcptray search\"", name)
	} else if err != nil {
		return discovery.Server{}, err
	}
	var item listing
	switch {
	case json.Unmarshal(body, &item) != nil || !strings.EqualFold(item.entry().Name, name):
		return discovery.Server{}, errNoRegistry
	case item.entry().Status == "deleted":
		return discovery.Server{}, fmt.Errorf("%s was deleted from the registry; look for another with \"mcptray search\"", name)
	}
	file := discovery.Parse(stem(name)+".json", body)
	if file.Foreign || len(file.Problems) == 0 && len(file.Servers) == 0 {
		return discovery.Server{}, fmt.Errorf("the registry lists no package or URL for %s; see the server's own page for how to start it", name)
	} else if len(file.Servers) == 0 {
		return discovery.Server{}, fmt.Errorf("%s cannot be used: %s", name, strings.Join(file.Problems, "; "))
	}
	return file.Servers[0], nil
}

// stem gives the part of a name that says most: com.stripe/mcp is "stripe".
func stem(name string) string {
	namespace, own, _ := strings.Cut(name, "/")
	if own == "mcp" || own == "server" || own == "mcp-server" {
		return namespace[strings.LastIndexByte(namespace, '.')+1:]
	}
	return own
}

func (c Client) get(ctx context.Context, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	base := strings.TrimRight(cmp.Or(c.BaseURL, DefaultURL), "/")
	if !strings.HasSuffix(base, "/v0") && !strings.HasSuffix(base, "/v0.1") {
		base += "/v0.1"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base+path, nil)
	if err != nil {
		return nil, errors.New("the registry's URL is not valid; write it as https://HOST")
	}
	body, err := fetch.JSON(cmp.Or(c.HTTP, http.DefaultClient), request)
	if refusal, ok := errors.AsType[*fetch.StatusError](err); ok {
		return nil, fmt.Errorf("cannot read the registry: %w%s; %s", err, statedReason(refusal.Body), advice(refusal.Code))
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the registry: %w; check its URL and the network, or try later", err)
	}
	return body, nil
}

func advice(status int) string {
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return "it does not let anonymous readers in, and mcptray cannot sign in to one; save the server.json into ~/.mcp"
	case status == http.StatusProxyAuthRequired:
		return "your proxy wants a user and password; put them into HTTPS_PROXY"
	case status == http.StatusTooManyRequests:
		return "it was asked too often; wait a minute and try again"
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity || status == http.StatusRequestURITooLong:
		return "it does not accept the request; try a shorter or plainer name"
	case status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		return "the fault is on its side; try later"
	}
	return "no MCP registry answers at that address; check the setting registry-url"
}

// statedReason quotes what a refusal says of its cause, in the form of RFC 9457 or as a plain "error" or "message".
func statedReason(body []byte) string {
	var problem struct {
		Detail, Message, Error string
		Errors                 []struct{ Message, Location string }
	}
	_ = json.Unmarshal(body, &problem) // What does not fit stays empty.
	reason := cmp.Or(problem.Detail, problem.Message, problem.Error)
	for _, cause := range problem.Errors {
		reason += " " + strings.TrimSpace(cause.Location+" "+cause.Message)
	}
	if reason = strings.TrimSpace(redact.Text(reason)); reason == "" {
		return ""
	}
	return fmt.Sprintf(", saying %.300q", reason)
}
