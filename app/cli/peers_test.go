//go:build unix

package cli_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"mcptray/app/control"
	"mcptray/app/system/home"
	"mcptray/app/system/ipc"
	"mcptray/auth/authtest"
)

// peer makes a program that scripts can run.
func peer(run func(ctx context.Context, args []string) error) func() {
	return func() {
		if err := run(context.Background(), os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

// newServer has one tool, which tells what it was given without giving a secret away.
func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "whoami", Description: "Says what it runs with"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		token := os.Getenv("API_TOKEN")
		fmt.Fprintln(os.Stderr, "asked who I am \x1b[2J", token)
		text := fmt.Sprintf("args=%v region=%s token=%d:%.4x", os.Args[1:], os.Getenv("REGION"), len(token), sha256.Sum256([]byte(token)))
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
	})
	return server
}

func sdkServer(ctx context.Context, _ []string) error {
	return newServer().Run(ctx, &mcp.StdioTransport{})
}

// mcpClient TOOL [FLAG...] calls a tool through the bridge. The tool "list" lists them instead.
func mcpClient(ctx context.Context, args []string) error {
	bridge := exec.Command("mcptray", append([]string{"connect"}, args[1:]...)...)
	bridge.Stderr = os.Stderr
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(ctx, &mcp.CommandTransport{Command: bridge}, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	var result any
	if args[0] == "list" {
		result, err = session.ListTools(ctx, nil)
	} else {
		result, err = session.CallTool(ctx, &mcp.CallToolParams{Name: args[0]})
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}

func browser(ctx context.Context, args []string) error { return authtest.Browse(ctx, args[0]) }

// otherGateway VERSION OFFSET is a gateway whose API number is that far from ours.
func otherGateway(_ context.Context, args []string) error {
	offset, _ := strconv.Atoi(args[1])
	h, _ := home.Resolve("")
	if err := h.Ensure(); err != nil {
		return err
	}
	unlock, err := h.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	listener, err := ipc.Listen(h.ControlSocket())
	if err != nil {
		return err
	}
	ctx, quit := context.WithCancel(context.Background())
	defer quit()
	var mux control.Mux // which answers any other call with ErrOtherVersion
	control.Handle(&mux, control.GetStatus, func(context.Context, control.None) (control.Status, error) {
		return control.Status{PID: os.Getpid(), Identity: control.Identity{Version: args[0]}, API: control.API + offset}, nil
	})
	control.Do(&mux, control.Quit, func(context.Context, control.None) error { quit(); return nil })
	mux.Serve(ctx, listener)
	return nil
}

// web KIND serves on loopback, at $WEB: "files" from the folder web, or an MCP server behind "oauth".
func web(t *testing.T, ts *testscript.TestScript, kind string) {
	folder := http.FileServer(http.Dir(ts.MkAbs("web")))
	var handler http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path += ".json"; r.Method == http.MethodPost {
			r.Method = http.MethodGet
		}
		r.URL.RawPath = ""
		folder.ServeHTTP(w, r)
	})
	if kind == "oauth" || kind == "oauth-unrevoking" {
		issuer := authtest.New(t, authtest.Options{FailsToRevoke: kind != "oauth"})
		handler = issuer.Protect(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return newServer() }, nil))
	}
	server := httptest.NewServer(handler)
	ts.Defer(func() {
		server.CloseClientConnections()
		server.Close()
	})
	ts.Setenv("WEB", server.URL)
}
