package conformance

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/zalando/go-keyring"

	"mcptray/app/gateway"
	"mcptray/app/system/ipc"
	"mcptray/app/transport/hello"
	"mcptray/app/transport/upstream"
	"mcptray/auth"
	"mcptray/auth/authtest"
	"mcptray/auth/redact"
)

const (
	serverID = "suite"
	// metadataURL is the client id that the suite expects. Nothing fetches it.
	metadataURL = "https://conformance-test.local/client-metadata.json"
	maxSignIns  = 3
)

// user has approved the suite's server, accepts its tools, and signs in when an
// error says so. It is the gateway's host.
type user struct {
	session   *auth.Session
	gateway   *gateway.Gateway
	catalogue atomic.Pointer[gateway.Catalogue]
	signIns   int
}

func newUser(url string, given setup) *user {
	keyring.MockInit()
	u := &user{session: auth.NewSession(auth.Config{
		Server: serverID, URL: url, MetadataURL: metadataURL, Vault: auth.NewVault(url),
		OAuth: auth.Client{ID: given.ClientID, Secret: given.ClientSecret},
	})}
	u.gateway = gateway.New(gateway.Options{Version: "1", Host: u})
	u.serve()
	return u
}

func (u *user) serve() {
	u.gateway.Set(gateway.Backend{
		ID: serverID, Sharing: gateway.Shared, Catalogue: u.catalogue.Load(),
		Resolve: func(context.Context, string) (upstream.Target, error) {
			return upstream.Target{URL: u.session.Endpoint(), Client: u.session.Client(), Mask: redact.Text}, nil
		},
	})
}

func (u *user) Listed(_ string, _ uint64, live gateway.Catalogue) {
	u.catalogue.Store(&live)
	u.serve()
}

func (*user) StatusChanged(string, uint64, gateway.Status) {}
func (*user) Isolate(string, gateway.Sharing, string)      {}
func (*user) Called(gateway.Call)                          {}
func (*user) Logged(_, line string)                        { fmt.Fprintln(os.Stderr, line) }
func (*user) Profile(string) gateway.Profile               { return gateway.Profile{} }

// try repeats step after each sign-in that it asks for.
func (u *user) try(ctx context.Context, step func() error) error {
	for {
		err := step()
		if err == nil || !strings.Contains(err.Error(), "mcptray login "+serverID) || u.signIns == maxSignIns {
			return err
		}
		u.signIns++
		if err := u.session.Login(ctx, func(p auth.Prompt) {
			if err := authtest.Browse(ctx, p.URL); err != nil {
				fmt.Fprintln(os.Stderr, err)
			}
		}); err != nil {
			return err
		}
		u.gateway.Restart(serverID)
	}
}

// startClient connects go-sdk's client as `mcptray connect --server` would. A
// socket has no headers, so all that the suite sees of HTTP is the gateway's.
func (u *user) startClient(ctx context.Context, revision string) (*mcp.ClientSession, error) {
	address := filepath.Join(os.Getenv("HOME"), fmt.Sprint(os.Getpid(), ".sock"))
	listener, err := ipc.Listen(address)
	if err != nil {
		return nil, err
	}
	go func() { _ = u.gateway.ServeSocket(listener) }()
	conn, err := ipc.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Write(hello.Hello{Server: serverID}.Line()); err != nil {
		return nil, err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "conformance", Version: "1"}, &mcp.ClientOptions{ElicitationHandler: accept})
	return client.Connect(ctx, &mcp.IOTransport{Reader: conn, Writer: conn}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
}
