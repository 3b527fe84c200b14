package tray

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/control"
	"mcptray/auth/authtest"
)

func withNPM(t *testing.T) {
	if os.Getenv(npmVar) == "" {
		t.Skip(npmVar + " is not set; `make test` sets it")
	}
}

func npmProgram(name string) string {
	return filepath.Join(os.Getenv(npmVar), "node_modules", ".bin", name)
}

// callTool uses the MCP Inspector, which reaches the socket through the bridge.
func (d *desktop) callTool(name string, args ...string) string {
	d.Helper()
	d.Setenv("PATH", npmProgram("")+":"+os.Getenv("PATH"))
	return d.run(npmProgram("mcp-inspector"), append([]string{"--cli", d.program, "connect", "--method", "tools/call", "--tool-name", name}, args...)...)
}

func TestDroppedServerIsApprovedInTheMenuAndUsed(t *testing.T) {
	withNPM(t)
	onDesktop(t, func(d *desktop) {
		folder := filepath.Join(d.home.User, "notes")
		d.write(filepath.Join(folder, "note.txt"), "the tide turns at six")
		d.startTray()
		d.drop("files", "# Filesystem\n\n"+descriptor("files", npmProgram("node"), npmProgram("mcp-server-filesystem"), folder))
		d.awaitNotice("New MCP server: files")
		if tree := d.awaitMenu("Approve"); !strings.Contains(tree, folder) || d.state("files") != control.Pending {
			d.Fatal("the review lacks the command, or the server is", d.state("files"))
		}

		d.click("Review files", "Approve")
		d.awaitMenu("[x] files: ready")
		if read := d.callTool("files__read_text_file", "--tool-arg", "path="+filepath.Join(folder, "note.txt")); !strings.Contains(read, "the tide turns at six") {
			d.Error("the Inspector read", read)
		}

		d.click("Servers", "files: ready")
		d.awaitMenu("[ ] files: off")
		d.click("Servers", "files: off")
		d.awaitMenu("[x] files: ready")
		d.click("Pause all")
		d.awaitMenu("[x] files: paused")
		d.click("Pause all")
		d.awaitState("files", control.Ready)
		if all := d.notifications(); len(all) != 1 {
			d.Error("the notifications were", all)
		}
	})
}

// protectedServer serves one tool to those whom the issuer knows.
func (d *desktop) protectedServer(issuer *authtest.Issuer) (url string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "vault", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "open"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "the vault is open"}}}, nil, nil
	})
	site := httptest.NewServer(issuer.Protect(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)))
	d.Cleanup(func() {
		_, _ = control.Quit.Call(context.Background(), d.control, control.None{})
		site.CloseClientConnections()
		site.Close()
	})
	return site.URL + "/mcp"
}

func TestSecretRestsInTheKeyringAlone(t *testing.T) {
	withNPM(t)
	onDesktop(t, func(d *desktop) {
		const secret = "q7Zk2mW9xR4tB8nL5vC3"
		issuer := authtest.New(d, authtest.Options{ClientID: "tray-client", ClientSecret: secret})
		url, keyring := d.protectedServer(issuer), authtest.OpenKeyring(d)
		d.startTray()
		d.drop("vault", fmt.Sprintf("# Vault\n\n## Basic Information\n\n- **URL**: %s\n\n## Authentication\n\n- **Type**: oauth2\n"+
			"- **Client ID**: tray-client\n- **Client Secret**: %s\n- **Token Endpoint**: %s\n", url, secret, issuer.TokenURL))
		d.awaitNotice("New MCP server")
		tree := d.awaitMenu("Approve")
		if strings.Contains(tree, secret) || !strings.Contains(tree, "Credential ") || !strings.Contains(tree, issuer.TokenURL) {
			d.Error("the review must say where the secret goes, and not what it is")
		}
		if len(keyring.Entries("")) > 0 || issuer.Count("client_credentials") > 0 {
			d.Error("the secret was used before the approval")
		}

		d.click("Review vault", "Approve")
		d.awaitState("vault", control.Ready)
		if result := d.callTool("vault__open"); !strings.Contains(result, "the vault is open") {
			d.Error("the Inspector got", result)
		}
		if !strings.Contains(strings.Join(keyring.Entries(""), "\n"), secret) {
			d.Error("the keyring lacks the secret")
		}
		d.must(filepath.WalkDir(d.home.State, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			content, err := os.ReadFile(path)
			for _, hidden := range append(issuer.Tokens(), secret) {
				if bytes.Contains(content, []byte(hidden)) {
					d.Error(path, "holds a secret")
				}
			}
			return err
		}))

		d.run(d.program, "revoke", "vault")
		if left := keyring.Entries(""); len(left) > 0 {
			d.Error("after revoking, the keyring holds", left)
		}
	})
}

func TestBrowserOpensOnTheClickToSignIn(t *testing.T) {
	onDesktop(t, func(d *desktop) {
		browser, visited := filepath.Join(d.home.User, "browser"), filepath.Join(d.home.User, "visited")
		d.write(browser, "#!/bin/sh\necho \"$1\" >>"+visited+"\n")
		d.Setenv("BROWSER", browser)
		pages := func() []string {
			lines, _ := os.ReadFile(visited)
			return strings.Fields(string(lines))
		}
		url := d.protectedServer(authtest.New(d, authtest.Options{}))
		d.startTray()
		d.drop("vault", "# Vault\n\n- **URL**: "+url+"\n")
		d.click("Review vault", "Approve")
		d.awaitNotice("Sign in to")
		if len(pages()) > 0 {
			d.Error("the browser opened unasked")
		}
		// The user closes the first page, and clicks again.
		for clicks := 1; clicks <= 2; clicks++ {
			d.click("Sign in to vault…")
			d.await("the browser", func() bool { return len(pages()) == clicks })
		}
		d.must(authtest.Browse(d.Context(), pages()[1]))
		d.awaitMenu("[x] vault: ready, 1 tool")
	})
}

func TestACallIsAllowedInTheMenu(t *testing.T) {
	withNPM(t)
	onDesktop(t, func(d *desktop) {
		folder := filepath.Join(d.home.User, "notes")
		d.write(filepath.Join(folder, "note.txt"), "old")
		d.startTray()
		d.drop("files", descriptor("files", npmProgram("node"), npmProgram("mcp-server-filesystem"), folder))
		d.click("Review files", "Approve")
		d.awaitState("files", control.Ready)
		d.run(d.program, "configure", "files", "--ask", "writes")
		d.awaitNotice("New MCP server") // which also closes it
		for _, step := range [][2]string{{"Refuse", "old"}, {"Allow once", "new"}} {
			caller := d.start(d.program, "call", "files", "write_file", "path="+filepath.Join(folder, "note.txt"), "content=new")
			d.awaitMenu(`"content": "new"`)
			d.awaitNotification()
			d.click("Allow write_file of files?", step[0])
			d.awaitExit(caller)
			d.await("the question to be withdrawn", func() bool { return strings.TrimSpace(d.run("dunstctl", "count", "displayed")) == "0" })
			d.awaitMenu("1 server is ready")
			if note, _ := os.ReadFile(filepath.Join(folder, "note.txt")); string(note) != step[1] {
				d.Errorf("after %s the note says %q", step[0], note)
			}
		}
	})
}
