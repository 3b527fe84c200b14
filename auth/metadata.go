package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// oauthex has the types, but its fetchers refuse a resource that differs by a
// slash or a query and an issuer without PKCE even for client credentials, and
// drop the device endpoint.

const (
	metadataTimeout = 10 * time.Second
	maxResponseSize = 1 << 20
)

type issuerMetadata struct {
	oauthex.AuthServerMeta
	DeviceEndpoint string   `json:"device_authorization_endpoint"`
	PromptValues   []string `json:"prompt_values_supported"`
	// CloudInstance is published by Microsoft Entra alone.
	CloudInstance string `json:"cloud_instance_name"`
	// askedAs is the name by which the metadata was found, if it names another issuer.
	askedAs string
}

// fetchResourceMetadata returns the zero value if the server has none (RFC 9728).
func (f *issuerFinder) fetchResourceMetadata(ctx context.Context, named string) (none oauthex.ProtectedResourceMetadata, err error) {
	root := rootOf(f.server.url) + "/.well-known/oauth-protected-resource"
	var addresses []string
	if named != "" {
		addresses = append(addresses, named)
	}
	for _, path := range append(f.server.endpointPaths(), "") {
		addresses = append(addresses, root+strings.TrimSuffix(path, "/"))
		if len(path) > 1 { // the slash that ends a longer path is a part of it
			addresses = append(addresses, root+path)
		}
	}
	metadata, err := fetchFirst(ctx, f, addresses, func(m oauthex.ProtectedResourceMetadata) bool { return m.Resource != "" })
	if errors.Is(err, errNoMetadata) {
		return none, nil
	} else if err != nil {
		return none, err
	}
	resource, err := parseWebURL(metadata.Resource)
	if err != nil {
		return none, fmt.Errorf("the server's metadata names no usable resource: %w; state the sign-in service's token endpoint in the server's file", err)
	}
	covers := func(path string) bool {
		return strings.HasPrefix(path+"/", strings.TrimSuffix(resource.EscapedPath(), "/")+"/")
	}
	if !sameOrigin(resource, f.server.url) || !slices.ContainsFunc(f.server.endpointPaths(), covers) {
		return none, fmt.Errorf("the server's metadata is for another resource, %.200q; check the URL in the server's file", withoutSecrets(resource))
	}
	return metadata, nil
}

// endpointPaths lists where the server may speak MCP. For a URL that names only
// a host, that includes the customary path.
func (s *approvedServer) endpointPaths() []string {
	if len(s.url.Path) <= 1 {
		return []string{s.url.Path, "/mcp"}
	}
	return []string{s.url.EscapedPath()}
}

// fetchIssuerMetadata tries RFC 8414 and OpenID Connect in the order that MCP gives.
func (f *issuerFinder) fetchIssuerMetadata(ctx context.Context, issuer string) (issuerMetadata, error) {
	u, err := parseWebURL(issuer)
	if err != nil {
		return issuerMetadata{}, fmt.Errorf("the server's metadata names no usable sign-in service: %w", err)
	}
	const oauth, connect = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	root, path := rootOf(u), strings.TrimSuffix(u.EscapedPath(), "/")
	metadata, err := fetchFirst(ctx, f, []string{root + oauth + path, root + connect + path, root + path + connect},
		func(m issuerMetadata) bool { return m.TokenEndpoint != "" })
	if err != nil || strings.TrimSuffix(metadata.Issuer, "/") == strings.TrimSuffix(issuer, "/") {
		return metadata, err
	}
	metadata.askedAs = issuer
	if fitsIssuer(metadata.Issuer, issuer) {
		return metadata, nil
	}
	// RFC 8414 refuses such metadata lest it pose as an issuer, and collect the codes and secrets meant for that one.
	// It cannot, if they go to the very issuer that it names, or to where the user said.
	named, stated := strings.TrimSuffix(metadata.Issuer, "/")+"/", f.server.config.OAuth.TokenURL
	isOwnEndpoint := sameOriginText(named, metadata.TokenEndpoint) && strings.HasPrefix(metadata.TokenEndpoint, named)
	if !isOwnEndpoint && !sameEndpoint(metadata.TokenEndpoint, stated) {
		return metadata, fmt.Errorf("the metadata of %.200q names another issuer, %.200q; if that is right, state the authorization and "+
			"token endpoints in the server's file: it gives %.200q and %.200q",
			issuer, metadata.Issuer, metadata.AuthorizationEndpoint, metadata.TokenEndpoint)
	}
	if !sameOriginText(metadata.RevocationEndpoint, metadata.TokenEndpoint) {
		metadata.RevocationEndpoint = ""
	}
	return metadata, nil
}

// fitsIssuer compares an issuer with the name that metadata gives. For many tenants, Entra's has "{tenantid}" in its path.
func fitsIssuer(named, issuer string) bool {
	before, after, isTemplate := strings.Cut(named, "/{tenantid}")
	if !isTemplate || originOfText(before) == "" {
		return named == issuer
	}
	rest, begins := strings.CutPrefix(issuer, before+"/")
	tenant, ends := strings.CutSuffix(rest, after)
	return begins && ends && tenant != "" && !strings.Contains(tenant, "/")
}

// decodeLeniently leaves out a member of the wrong type, since few of a document's members are needed.
func decodeLeniently[T any](body []byte, document *T) bool {
	err := json.Unmarshal(body, document)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mistyped
}

// fetchFirst returns the first document that is of the wanted kind. Many
// servers answer any path with a page, or with a 401.
func fetchFirst[T any](ctx context.Context, f *issuerFinder, addresses []string, wanted func(T) bool) (none T, failure error) {
	unreachable := ""
	for _, address := range union(addresses) {
		if sameOriginText(address, unreachable) {
			continue
		}
		status, body, err := f.fetchDocument(ctx, address)
		if err != nil {
			// A server behind a proxy often names its own inner address.
			failure, unreachable = err, address
			continue
		}
		var document T
		if status == http.StatusOK && decodeLeniently(body, &document) && wanted(document) {
			return document, nil
		}
		if status > http.StatusNotImplemented || status == http.StatusTooManyRequests {
			failure = fmt.Errorf("%s answers %d when asked for its metadata; try again later", originOfText(address), status)
		}
	}
	return none, cmp.Or(failure, errNoMetadata)
}

func (f *issuerFinder) fetchDocument(ctx context.Context, address string) (status int, body []byte, err error) {
	if err := f.server.checkEndpoint(address); err != nil {
		return 0, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, nil, withoutURL(err)
	}
	req.Header.Set("Accept", "application/json")
	// No credential leaves the approved origin, so the request may go wherever a link could.
	client := http.Client{Transport: f.server.signInTransport(), CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) >= maxRedirects || f.server.checkEndpoint(next.URL.String()) != nil {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	resp, err := client.Do(req)
	if err != nil {
		return 0, nil, f.secrets.issuerError(address, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK && !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		body, err = io.ReadAll(io.LimitReader(resp.Body, maxResponseSize))
	}
	return resp.StatusCode, body, err
}
