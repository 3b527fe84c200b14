package auth

import (
	"bytes"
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
	"golang.org/x/oauth2"

	"mcptray/auth/advice"
)

const (
	deviceGrantType = "urn:ietf:params:oauth:grant-type:device_code"
	// lastPlausibleSecond is in the year 5000. A later expiry was given in milliseconds, or means never.
	lastPlausibleSecond = 1e11
)

// clientRecord ties a client to its issuer: one that mcptray registered, or
// the descriptor's if that states no token endpoint.
type clientRecord struct {
	// Binding is a digest of all that must be the same for the record to apply.
	Binding string    `json:"binding"`
	Issuer  string    `json:"issuer"`
	Client  identity  `json:"client,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
}

// identify picks the client for a sign-in. An empty redirect means the device flow.
func (ic *issuerCaller) identify(ctx context.Context, p *provider, redirect string, scopes []string) (identity, error) {
	switch {
	case ic.server.config.OAuth.ID != "":
		return ic.statedClient(ctx, p)
	case ic.server.config.MetadataURL != "" && p.ClientIDMetadataDocumentSupported:
		if u, err := parseWebURL(ic.server.config.MetadataURL); err != nil || u.Scheme != "https" || len(u.Path) < 2 {
			return identity{}, errors.New("the client metadata document needs an https URL with a path; correct the setting")
		}
		return identity{ID: ic.server.config.MetadataURL, Style: oauth2.AuthStyleInParams}, nil
	case p.RegistrationEndpoint == "":
		return identity{}, fmt.Errorf("%.200q does not register clients by itself; %w", p.Issuer, ic.server.otherWaysIn(p))
	}
	binding := digest(ic.server.binding(), p.Issuer, p.TokenEndpoint, redirect, strings.Join(scopes, " "))
	record, err := load[clientRecord](ctx, ic.entries, ClientEntry)
	if err != nil {
		return identity{}, err
	}
	if record.Binding != binding || passed(record.Expires) {
		if record, err = ic.register(ctx, p, redirect, scopes); err != nil {
			return identity{}, err
		}
		record.Binding = binding
		err = save(ctx, ic.entries, ClientEntry, record)
	}
	ic.secrets.keep(record.Client.Secret)
	return record.Client, err
}

// statedClient returns the descriptor's client. Unless the descriptor says where
// the secret goes, the first issuer found is the only one ever to get it.
func (ic *issuerCaller) statedClient(ctx context.Context, p *provider) (identity, error) {
	stated := ic.server.config.OAuth
	client := identity{ID: stated.ID, Style: authStyle(p, stated.Secret)}
	if stated.Secret == "" || stated.TokenURL != "" {
		return client, nil
	}
	binding := digest(stated.ID, stated.Secret)
	record, err := load[clientRecord](ctx, ic.entries, ClientEntry)
	if err == nil && record.Binding != binding {
		record = &clientRecord{Binding: binding, Issuer: p.Issuer}
		err = save(ctx, ic.entries, ClientEntry, record)
	}
	if err != nil {
		return client, fmt.Errorf("the server's file states no token endpoint, so the service that issued its secret must be recorded: %w", err)
	}
	if record.Issuer != p.Issuer {
		return client, ic.server.secretNeeded(fmt.Sprintf("the stored one belongs to %.200q, and the server now names %.200q", record.Issuer, p.Issuer))
	}
	return client, nil
}

// otherWaysIn tells what a user can do at an issuer that will not register mcptray.
func (s *approvedServer) otherWaysIn(p *provider) error {
	ways := fmt.Errorf("create a client there with the redirect URL %s and add its client id to the server's file, or, if the "+
		"service gives out tokens, add the header `Authorization: Bearer ${keyring:TOKEN}` to the server's file", s.redirectURL())
	if !p.ClientIDMetadataDocumentSupported {
		return ways
	}
	return fmt.Errorf("it takes client metadata documents, so publish one and %w, or %w", advice.Step{
		Terminal: "run `mcptray settings set client-metadata-url URL`",
		Window:   "enter its URL under Settings, Services",
	}, ways)
}

// register creates a client at the issuer (RFC 7591).
func (ic *issuerCaller) register(ctx context.Context, p *provider, redirect string, scopes []string) (*clientRecord, error) {
	if err := ic.server.checkEndpoint(p.RegistrationEndpoint); err != nil {
		return nil, err
	}
	request := oauthex.ClientRegistrationMetadata{
		ClientName:              "mcptray",
		ApplicationType:         "native",
		RedirectURIs:            []string{cmp.Or(redirect, ic.server.redirectURL())},
		GrantTypes:              []string{GrantAuthorizationCode, "refresh_token"},
		ResponseTypes:           []string{"code"},
		TokenEndpointAuthMethod: registrationMethods(p)[0],
		Scope:                   strings.Join(scopes, " "),
	}
	if redirect == "" {
		request.GrantTypes = append(request.GrantTypes, deviceGrantType)
	}
	answer, firstErr := ic.postRegistration(ctx, p.RegistrationEndpoint, request)
	for err := firstErr; err != nil; {
		if !ic.simplifyRegistration(&request, p, err) {
			return nil, fmt.Errorf("cannot register with %.200q: %w; %w", p.Issuer, firstErr, ic.server.otherWaysIn(p))
		}
		answer, err = ic.postRegistration(ctx, p.RegistrationEndpoint, request)
	}
	record := &clientRecord{Issuer: p.Issuer, Client: answer.identity(p, request.TokenEndpointAuthMethod)}
	if seconds, _ := answer.SecretExpires.Float64(); seconds > 0 && seconds < lastPlausibleSecond {
		record.Expires = time.Unix(int64(seconds), 0)
	}
	if request.RedirectURIs[0] != redirect {
		record.Client.Redirect = request.RedirectURIs[0]
	}
	return record, nil
}

// simplifyRegistration changes a request that was refused, and reports whether there was anything left to change.
func (ic *issuerCaller) simplifyRegistration(request *oauthex.ClientRegistrationMetadata, p *provider, err error) bool {
	r, ok := errors.AsType[*refusal](err)
	if !ok || r.status >= http.StatusInternalServerError || r.status == http.StatusTooManyRequests {
		return false
	}
	named := strings.Replace(request.RedirectURIs[0], "//127.0.0.1:", "//localhost:", 1)
	refresh := slices.Index(request.GrantTypes, "refresh_token")
	methods := registrationMethods(p)
	otherMethods := methods[slices.Index(methods, request.TokenEndpointAuthMethod)+1:]
	switch {
	case strings.Contains(r.Error(), "redirect") && named != request.RedirectURIs[0] && ic.server.config.OAuth.RedirectURL == "":
		request.RedirectURIs = []string{named}
	case r.status != http.StatusBadRequest && r.status != http.StatusUnauthorized:
		return false
	case len(otherMethods) > 0 && (r.status == http.StatusUnauthorized || strings.Contains(r.description, "method")):
		request.TokenEndpointAuthMethod = otherMethods[0]
	case request.Scope != "":
		request.Scope = ""
	case refresh >= 0 && len(p.GrantTypesSupported) > 0 && !slices.Contains(p.GrantTypesSupported, "refresh_token"):
		request.GrantTypes = slices.Delete(request.GrantTypes, refresh, refresh+1)
	case len(otherMethods) > 0:
		request.TokenEndpointAuthMethod = otherMethods[0]
	default:
		return false
	}
	return true
}

// registrationMethods lists the kinds of client to ask for, a public one first. Those that the issuer lists go before
// the others, since its list is of its token endpoint, and often not what it will register.
func registrationMethods(p *provider) []string {
	all := []string{"none", "client_secret_basic", "client_secret_post"}
	isUnlisted := func(method string) bool { return !slices.Contains(p.TokenEndpointAuthMethodsSupported, method) }
	return union(slices.DeleteFunc(slices.Clone(all), isUnlisted), all)
}

// registration is the little that is needed of an issuer's answer. oauthex reads all of it, and fails on any slip.
type registration struct {
	ID            string      `json:"client_id"`
	Secret        string      `json:"client_secret"`
	SecretExpires json.Number `json:"client_secret_expires_at"`
	Method        string      `json:"token_endpoint_auth_method"`
	oauthex.ClientRegistrationError
}

func (r *registration) identity(p *provider, askedMethod string) identity {
	client := identity{ID: r.ID, Secret: r.Secret, Style: authStyle(p, r.Secret), Public: cmp.Or(r.Method, askedMethod) == "none"}
	if r.Method == "none" || r.Method == "client_secret_post" {
		client.Style = oauth2.AuthStyleInParams
	}
	if r.Method == "none" && r.Secret != "" {
		client.Withheld = slices.Equal(p.TokenEndpointAuthMethodsSupported, []string{"none"})
	}
	return client
}

func (ic *issuerCaller) postRegistration(ctx context.Context, endpoint string, request oauthex.ClientRegistrationMetadata) (*registration, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}}
	resp, err := ic.client().Do(req)
	if err != nil {
		return nil, ic.secrets.issuerError(endpoint, err)
	}
	defer resp.Body.Close()
	body, _ = io.ReadAll(io.LimitReader(resp.Body, maxResponseSize)) // what is cut off does not decode
	var answer registration
	switch readable := decodeLeniently(body, &answer); {
	case resp.StatusCode/100 != 2 || answer.ErrorCode != "":
		return nil, ic.secrets.refusal(resp.StatusCode, answer.ErrorCode, answer.ErrorDescription)
	case !readable || answer.ID == "":
		return nil, errors.New("the answer cannot be read")
	}
	return &answer, nil
}
