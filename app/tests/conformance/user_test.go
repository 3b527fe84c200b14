package conformance

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/zalando/go-keyring"

	"mcptray/app/catalog"
	"mcptray/app/gateway"
	"mcptray/app/launch"
	"mcptray/app/pool"
	"mcptray/app/store"
	"mcptray/app/store/activity"
	"mcptray/app/system/ipc"
	"mcptray/app/transport/hello"
	"mcptray/app/transport/socket"
	"mcptray/app/transport/upstream"
	"mcptray/auth"
	"mcptray/auth/authtest"
)

const (
	serverID = "suite"
	// metadataURL is the client id that the suite expects. Nothing fetches it.
	metadataURL = "https://conformance-test.local/client-metadata.json"
	maxSignIns  = 3
)

// user has approved the suite's server, accepts its tools, and signs in when an error says so.
type user struct {
	*gateway.Gateway
	session *auth.Session
	signIns int
}

func newUser(url string, given setup) (*user, error) {
	keyring.MockInit()
	u := &user{session: auth.NewSession(auth.Config{
		Server: serverID, URL: url, MetadataURL: metadataURL, Vault: auth.NewVault(url),
		OAuth: auth.Client{ID: given.ClientID, Secret: given.ClientSecret},
	})}
	db, err := store.Open(scratchFile(".db"))
	if err != nil {
		return nil, err
	}
	lists, err := catalog.Open(db, func() { u.CatalogChanged() })
	servers := pool.New(pool.Options{Catalog: lists, Observer: u, Info: []byte(`{"name":"mcptray","version":"1"}`)})
	u.Gateway = gateway.New(gateway.Options{
		Catalog: lists, Pool: servers, ProjectOf: func(string) string { return "" }, Called: func(activity.Call) {},
	})
	lists.Serve(catalog.Policy{ID: serverID, FollowChanges: true})
	u.restart()
	return u, err
}

func scratchFile(ending string) string {
	return filepath.Join(os.Getenv("HOME"), fmt.Sprint(os.Getpid(), ending))
}

func (u *user) restart() {
	target := launch.Target{Target: upstream.Target{URL: u.session.Endpoint(), Client: u.session.Client()}}
	u.Pool.Set(pool.Spec{
		ID: serverID, Generation: uint64(u.signIns), WaitsForUser: true,
		Launch: func(context.Context, launch.Caller, func(string)) (launch.Target, error) { return target, nil },
	})
}

func (*user) Changed(string)                   {}
func (*user) Failed(string, error, int)        {}
func (*user) Worked(string)                    {}
func (*user) FoundWell(string)                 {}
func (*user) FellIll(string, string)           {}
func (*user) Published(string, []pool.Finding) {}

func (u *user) Logged(server string) {
	lines := u.Pool.Logs(server)
	fmt.Fprintln(os.Stderr, lines[len(lines)-1].Text)
}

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
		u.restart()
	}
}

// startClient connects go-sdk's client as `mcptray connect --server` would. A
// socket has no headers, so all that the suite sees of HTTP is the gateway's.
func (u *user) startClient(ctx context.Context, revision string) (*mcp.ClientSession, error) {
	address := scratchFile(".sock")
	listener, err := ipc.Listen(address)
	if err != nil {
		return nil, err
	}
	go func() { _ = socket.Serve(ctx, listener, u.Gateway) }()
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
