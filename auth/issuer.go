package auth

import (
	"context"
	"net/http"

	"golang.org/x/oauth2"
)

// issuerCaller makes the requests to a sign-in service: for a registration, a token, a device code or a revocation.
// It has no state of its own.
type issuerCaller struct {
	server  *approvedServer
	secrets *knownSecrets
	entries *vaultEntries
}

func (ic *issuerCaller) client() *http.Client {
	return &http.Client{Transport: ic.server.signInTransport(), CheckRedirect: stayOnOrigin, Timeout: issuerTimeout}
}

// withClient makes x/oauth2 use a client that stays on the endpoint's origin.
func (ic *issuerCaller) withClient(ctx context.Context) context.Context {
	client := ic.client()
	client.Transport = standardTokenAnswers(client.Transport)
	return context.WithValue(ctx, oauth2.HTTPClient, client)
}
