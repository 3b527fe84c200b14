//go:build linux

package migration

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/tests/built"
)

func TestMigration(t *testing.T) {
	if !built.Inside(t, built.OwnDesktop) {
		return
	}
	for name, check := range map[string]func(*user){
		"each client gets only what it should":         (*user).checkAudiences,
		"an own entry runs as the client would run it": (*user).checkOwnEntry,
		"an env file serves every client":              (*user).checkEnvFile,
		"the client says where its workspace is":       (*user).checkWorkspace,
		"secrets reach no client, output or file":      (*user).checkSecrets,
		"a remote server's key stays in the keyring":   (*user).checkRemote,
		"a revoked server offers its original":         (*user).checkRevoked,
		"a server that was off says how to enable it":  (*user).checkSwitchedOff,
		"originals come back without the database":     (*user).checkLostState,
		"search is offered and never entered unasked":  (*user).checkToolCap,
		"doctor notices an entry that was deleted":     (*user).checkDeletedEntry,
	} {
		t.Run(name, func(t *testing.T) { check(newUser(t)) })
	}
}

const cursorFile = ".cursor/mcp.json"

func (u *user) checkAudiences() {
	u.write(".claude.json", `{"mcpServers": {"db": {"command": "database", "args": ["all"]}}, "projects": {
		"HOME/shop": {"mcpServers": {"pg": {"command": "database", "args": ["production"]}}, "disabledMcpServers": ["db"]},
		"HOME/blog": {"mcpServers": {"pg": {"command": "database", "args": ["scratch"]}}}}}`)
	u.write(".claude/settings.json", `{"permissions": {"deny": ["mcp__db__drop_*"]}}`)
	u.write("blog/.mcp.json", `{"mcpServers": {"theirs": {"command": "other"}}}`)
	u.expectIn(u.migrate(), "only in "+u.path("shop"), "not in "+u.path("shop"), "drop_*", u.path("blog/.mcp.json"))

	u.connect("blog", "--client claude-code").expectTools("")
	u.connect("blog", "--client claude-code --server db").expectTools("drop_table query")
	u.connect("shop", "--client cursor").expectTools("pg-shop__drop_table pg-shop__query")
	u.connect(".", "--client cursor --server db").expectTools("query")
	other := u.connect("blog", "--client cursor")
	other.expectTools("db__query pg-blog__drop_table pg-blog__query")
	u.expect("blog's pg", fmt.Sprint(other.query("pg-blog__query").Args), "[scratch]")
	for _, tool := range []string{"pg-shop__drop_table", "db__drop_table"} {
		if text, err := other.call(tool, nil); err == nil {
			u.Errorf("from blog, %s answered %s", tool, text)
		}
	}

	u.run("clients", "profile", "cursor", "--mode", "search")
	for tool, wanted := range map[string]bool{"db__drop_table": false, "pg-blog__drop_table": true} {
		text, err := u.connect("blog", "--client cursor").call("mcptray__call", map[string]string{"name": tool})
		if (text == "dropped") != wanted {
			u.Errorf("in search mode, %s answered %q, %v", tool, text, err)
		}
	}
}

func (u *user) checkOwnEntry() {
	u.write(".codex/config.toml", "[mcp_servers.db]\ncommand = 'database'\nenv_vars = ['AWS_PROFILE', 'UNSET']\nenv.PASS = 'letmein'\n")
	u.migrate()
	got := u.connect("shop", "--client codex --server db", "AWS_PROFILE=work", "KUBECONFIG=/k").query("query")
	_, hasUnset := got.Env["UNSET"]
	u.expect("the start", fmt.Sprint([]any{got.Folder, got.Env["AWS_PROFILE"], got.Env["KUBECONFIG"], got.Env["PASS"], hasUnset}),
		fmt.Sprint([]any{u.path("shop"), "work", "/k", "letmein", false}))
}

func (u *user) checkEnvFile() {
	const key = "Zq7xK2mw9LpT4zRb8NcY5hJd"
	u.write("db.env", "API_KEY="+key+"\nZONE=north\n")
	original := u.write(cursorFile, `{"mcpServers": {"db": {"command": "database", "envFile": "HOME/db.env", "env": {"ZONE": "south"}}}}`)
	u.expectIn(u.migrate(), u.path("db.env"))
	u.expectIn(u.read(cursorFile), `"--server", "db"`, `"envFile"`)
	u.run("quit") // so that the key is learnt anew

	own := u.connect("shop", "--client cursor --server db", "API_KEY="+key, "ZONE=north") // as the client reads the file
	for _, c := range []struct {
		*client
		prefix string
	}{{own, ""}, {u.connect("shop", ""), "db__"}} {
		env := c.query(c.prefix + "query").Env
		u.expect("the variables", env["API_KEY"]+" "+env["ZONE"], key+" south")
		if echoed, err := c.call(c.prefix+"echo", nil); err != nil || strings.Contains(echoed+u.ourFiles(), "Zq7x") {
			u.Errorf("the key is in a file, or in %q, %v", echoed, err)
		}
	}
	u.run("uninstall", "--yes")
	u.expect("the file", u.read(cursorFile), original)
}

func (u *user) checkWorkspace() {
	u.write(cursorFile, `{"mcpServers": {"db": {"command": "database", "args": ["${workspaceFolder}"], "cwd": "HOME/blog"}}}`)
	u.migrate()
	u.expectIn(u.read(cursorFile), `"MCPTRAY_WORKSPACE": "${workspaceFolder}"`)
	told := "MCPTRAY_WORKSPACE=" + u.path("shop")
	got := u.connect("blog", "--client cursor --server db", told).query("query")
	u.expect("the start", got.Folder+" "+got.Args[0], u.path("blog")+" "+u.path("shop"))
	u.expect("another client's workspace", u.connect("blog", "", told).query("db__query").Args[0], u.path("blog"))
}

// Each secret holds "Zq7x".
func (u *user) checkSecrets() {
	const first, second, project = "Zq7xK2mw9LpT4zRb&8NcY5hJd", "Zq7xW4tn6BvH1sQe&3MfU7gKa", "9f8e7d6c5b4a32109f8e7d6c"
	u.write(cursorFile, `{"mcpServers": {"db": {"command": "database",
		"args": ["postgres://me:Zq7x/cd@host/db", "-p", "Zq7xsun", "https://api.test/Zq7x9k2m4p/mcp"],
		"env": {"API_KEY": "`+first+`", "PROJECT_ID": "`+project+`", "PGPASSWORD": "postgres",
			"DATABASE_URL": "${env:DATABASE_URL}", "ALERTS": "https://hooks.chat.test/services/T1/Zq7xhook"}}}}`)
	const address = "DATABASE_URL=postgres://me:Zq7xenv@host/db"
	u.write(".profile", u.read(".profile")+"export "+address+"\n")
	told := u.run("clients", "add", "cursor", "--yes") + u.migrate()

	use := func(key string) {
		own := u.connect("shop", "--client cursor --server db", address)
		started := own.query("query")
		u.expect("the key", started.Env["API_KEY"], key)
		u.expect("the arguments", fmt.Sprint(started.Args), "[postgres://me:Zq7x/cd@host/db -p Zq7xsun https://api.test/Zq7x9k2m4p/mcp]")
		for prefix, c := range map[string]*client{"": own, "db__": u.connect("shop", "", address)} {
			_, descriptions := c.tools()
			echoed, _ := c.call(prefix+"echo", nil)
			_, failure := c.call(prefix+"fail", nil)
			told += fmt.Sprintln(descriptions, echoed, failure)
			u.expectIn(echoed, "[redacted]", " in "+project+" as postgres") // data that is no credential stays
		}
		for _, command := range []string{"show db", "show db --json", "logs db", "activity --json", "list --json", "findings"} {
			told += u.run(strings.Fields(command)...)
		}
	}
	use(first)
	u.setKey("db", "API_KEY", second)
	use(second)
	u.run("quit")
	for what, text := range map[string]string{"what was said": told, "a file": u.ourFiles(), "the client's file": u.read(cursorFile)} {
		for _, mark := range []string{"Zq7x", base64.StdEncoding.EncodeToString([]byte(first[:6])), base64.StdEncoding.EncodeToString([]byte(second[:6]))} {
			if at := strings.Index(text, mark); at >= 0 {
				u.Errorf("%s holds a secret: %q", what, text[max(0, at-200):min(len(text), at+50)])
			}
		}
	}
}

func (u *user) checkRemote() {
	const key, path = "Zq7xK2mw9LpT4zRb8NcY5hJd", "/Zq7x9k2m4p/mcp"
	server := mcp.NewServer(&mcp.Implementation{Name: "remote", Version: "1"}, nil)
	addTool(server, "echo", "", false, "your key is "+key)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == path && r.Header.Get("X-Acme") == key {
			handler.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer web.Close()
	defer u.run("quit")
	original := u.write(cursorFile, `{"mcpServers": {"far": {"url": "`+web.URL+path+`", "headers": {"X-Acme": "`+key+`"}}}}`)
	told := u.migrate() + u.run("show", "far")
	echoed, err := u.connect("shop", "--client cursor --server far").call("echo", nil)
	u.must(err)
	u.expect("the echo", echoed, "your key is [redacted]")
	if strings.Contains(told+u.ourFiles()+u.read(cursorFile), "Zq7x") {
		u.Errorf("a secret is in a file, or in\n%s", told)
	}
	u.run("uninstall", "--yes")
	u.expect("the file", u.read(cursorFile), original)
}

const twoServers = `{"mcpServers": {
	"db": {"command": "database", "env": {"DB_PASSWORD": "first-key"}}, // mine
	"logs": {"command": "database", "args": ["logs"]}
}}`

// refusal is what a client hears through its own entry for a server that is gone.
func (u *user) refusal(server string) string {
	c, err := u.dial(u.command("shop", "connect", "--client", "cursor", "--server", server))
	if err == nil {
		_, err = c.session.ListTools(u.Context(), nil)
	}
	return fmt.Sprint(err)
}

func (u *user) checkRevoked() {
	u.write(cursorFile, twoServers)
	u.migrate()
	u.setKey("db", "DB_PASSWORD", "second-key")
	u.expectIn(u.run("revoke", "db"), "mcptray clients restore --only db")
	u.must(os.Remove(u.path(".mcp/logs.md")))
	diagnosis, err := u.try("", "doctor")
	if u.expectIn(diagnosis, "mcptray clients restore cursor --only db,logs"); err == nil {
		u.Error("doctor saw no problem")
	}
	u.expectIn(u.refusal("db"), "mcptray clients restore cursor --only db")
	u.expectIn(u.refusal("logs"), "mcptray clients restore cursor --only logs")

	u.run("clients", "restore", "cursor", "--only", "db")
	u.expectIn(u.read(cursorFile), "second-key", `"--server", "logs"`)
	u.run("uninstall", "--yes")
	u.expect("the file", u.read(cursorFile), strings.Replace(twoServers, "first-key", "second-key", 1))
}

func (u *user) checkSwitchedOff() {
	u.write(cursorFile, `{"mcpServers": {"db": {"command": "database", "disabled": true}}}`)
	u.migrate()
	u.expectIn(u.refusal("db"), "mcptray enable db")
	u.run("enable", "db")
	u.connect("shop", "--client cursor --server db").expectTools("drop_table query")
}

func (u *user) checkLostState() {
	for name, lose := range map[string]func(database string) error{
		"moved away": func(database string) error { return os.Rename(database, database+".damaged") },
		"emptied":    func(database string) error { return os.Truncate(database, 0) },
		"damaged":    func(database string) error { return os.WriteFile(database, []byte(twoServers), 0o600) },
	} {
		u.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.write(cursorFile, twoServers)
			u.migrate()
			u.setKey("db", "DB_PASSWORD", "second-key")
			u.run("quit")
			u.must(lose(u.path(".mcptray/state.db")))
			diagnosis, err := u.try("", "doctor")
			if u.expectIn(diagnosis, "state.db"); err == nil {
				u.Error("doctor saw no problem")
			}
			u.run("clients", "restore")
			u.run("clients", "remove", "cursor", "--yes")
			u.expect("the file", u.read(cursorFile), strings.Replace(twoServers, "first-key", "second-key", 1))
		})
	}
}

func (u *user) checkToolCap() {
	u.write(cursorFile, `{"mcpServers": {"db": {"command": "database", "env": {"TOOLS": "100"}}}}`)
	u.write(".codeium/windsurf/mcp_config.json", "{}")
	u.migrate()
	const offer = "mcptray clients profile windsurf --mode search"
	diagnosis, _ := u.try("", "doctor")
	u.expectIn(diagnosis, offer)
	u.expectIn(u.run("clients", "list"), offer)
	names, _ := u.connect("shop", "--client windsurf").tools()
	u.expectIn(names, "db__tool99")
	u.run(strings.Fields(offer)[1:]...)
	if listed := u.run("clients", "list"); strings.Contains(listed, offer) {
		u.Error(listed)
	}
}

func (u *user) checkDeletedEntry() {
	u.write(cursorFile, twoServers)
	u.run("clients", "import", "cursor", "--only", "logs", "--yes")
	u.write(cursorFile, "{}")
	u.run("clients", "add", "cursor", "--yes")
	diagnosis, _ := u.try("", "doctor")
	u.expectIn(diagnosis, "no entry for logs", "doctor --fix")
	u.connect("shop", "--client cursor").expectTools("")
	u.run("doctor", "--fix")
	u.connect("shop", "--client cursor").expectTools("logs__drop_table logs__query")
}
