//go:build linux

package field

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"mcptray/app/control"
	"mcptray/app/tests/built"
	"mcptray/app/tests/oddlists"
)

func listsTools(tools ...string) quirk {
	return on("tools/list", 200, `{"jsonrpc":"2.0","id":$ID,"result":{"tools":[`+strings.Join(tools, ",")+`]}}`)
}

// A listing is what the TypeScript clients got: the names in each list, and what JSON Schema 2020-12 refuses.
type listing struct {
	Tools, Prompts, Resources, ResourceTemplates []string
	Invalid                                      []string
}

// listWithTypeScript fails the test if the client of either major version refuses a list.
func (u user) listWithTypeScript(bridgeArgs ...string) (got listing) {
	u.Helper()
	packages := os.Getenv("MCPTRAY_TEST_NPM")
	if packages == "" {
		u.Skip("needs the npm packages; run make test")
	}
	script, err := filepath.Abs("testdata/list.cjs")
	must(u, err)
	node := u.command(filepath.Join(packages, "node_modules/.bin/node"), append([]string{script, built.Program(u), "connect"}, bridgeArgs...)...)
	node.Env = append(node.Env, "NODE_PATH="+filepath.Join(packages, "node_modules"))
	output, err := node.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		u.Fatalf("%.4000s", failure.Stderr)
	}
	must(u, err)
	must(u, json.Unmarshal(output, &got))
	return got
}

func TestReportedSchemasCostNoTool(t *testing.T) {
	t.Parallel()
	schemas := map[string]string{
		"truth":      `"inputSchema":{"type":"object","properties":{"data":true}}`,
		"empty-list": `"inputSchema":{"type":"object"},"outputSchema":{"type":"object","properties":[]}`,
		"int":        `"inputSchema":{"type":"object","properties":{"n":{"type":"int"}}}`,
		// https://github.com/google-labs-code/stitch-sdk/issues/367
		"dangling": `"inputSchema":{"type":"object"},"outputSchema":{"type":"object","properties":{"a":{"$ref":"#/$defs/Screen"}}}`,
		// https://github.com/anomalyco/opencode/pull/35662
		"python-pattern": `"inputSchema":{"type":"object"},"outputSchema":{"type":"object","properties":{"a":{"pattern":"(?P<id>.+)"}}}`,
		// https://github.com/langchain-ai/langchainjs/issues/11351
		"needless-escape": `"inputSchema":{"type":"object","properties":{"a":{"pattern":"^https\\:\\/\\/"}}}`,
		// https://github.com/opentokenz/mcpx/issues/28
		"untyped-output": `"inputSchema":{"type":"object"},"outputSchema":{"$id":"result.v1"}`,
		// https://github.com/makenotion/notion-mcp-server/issues/340
		"alternatives": `"inputSchema":{"type":"object","anyOf":[{"properties":{"content":{}}},{"properties":{"source_url":{}}}]}`,
	}
	tools := []string{`{"name":"unclear","inputSchema":{"type":"object","properties":{"a":{"type":"Money"}}}}`}
	for name, members := range schemas {
		tools = append(tools, `{"name":"`+name+`",`+members+`}`)
	}
	u := newUser(t)
	u.approveURL("odd", serve(t, &site{quirk: listsTools(tools...)}).URL)
	says(t, u.run("show", "odd"), "unclear", `"Money" is no type`)
	says(t, u.connect().ask("tools/list", "{}"), `{"n":{"type":"integer"}}`, `"properties":{"content":{},"source_url":{}}`)
	got := u.listWithTypeScript()
	for name := range schemas {
		equal(t, name+" is listed", slices.Contains(got.Tools, "odd__"+name), true)
	}
	equal(t, "what a model API would refuse", strings.Join(got.Invalid, "\n"), "")
}

// The seed is RAPID_SEED's. One list holds every case, since one bad entry would fail them all.
func TestNoEntryMakesAClientRefuseAList(t *testing.T) {
	t.Parallel()
	const tools, others = 600, 150
	seed, _ := strconv.Atoi(os.Getenv("RAPID_SEED"))
	generate := func(count int, entry func(t *rapid.T, name string) string) string {
		entries := make([]string, count)
		for i := range entries {
			entries[i] = rapid.Custom(func(t *rapid.T) string { return entry(t, fmt.Sprint("odd", i)) }).Example(seed*tools + i)
		}
		return "[" + strings.Join(entries, ",") + "]"
	}
	results := map[string]string{
		"initialize":   `{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"prompts":{},"resources":{}},"serverInfo":{"name":"odd","version":"1"}}`,
		"tools/list":   `{"tools":` + generate(tools, oddlists.Tool) + `}`,
		"prompts/list": `{"prompts":` + generate(others, oddlists.Prompt) + `}`,
		"resources/list": `{"resources":` + generate(others, func(t *rapid.T, name string) string {
			return oddlists.Resource(t, "uri", "odd://"+name)
		}) + `}`,
		"resources/templates/list": `{"resourceTemplates":` + generate(others, func(t *rapid.T, name string) string {
			return oddlists.Resource(t, "uriTemplate", "odd://"+name+"/{part}")
		}) + `}`,
	}
	u := newUser(t)
	u.approveURL("sound", serve(t, &site{}).URL)
	u.approveURL("odd", serve(t, &site{quirk: func(e *exchange) bool {
		result, listed := results[e.message.Method]
		return listed && e.answer(200, e.result(result))
	}}).URL)

	got := u.listWithTypeScript()
	equal(t, "what a model API would refuse", strings.Join(got.Invalid, "\n"), "")
	equal(t, "the other server's tool is listed", slices.Contains(got.Tools, "sound__work"), true)
	t.Logf("kept %d tools, %d prompts, %d resources and %d templates", len(got.Tools), len(got.Prompts), len(got.Resources), len(got.ResourceTemplates))
	if len(got.Tools) < tools/2 || min(len(got.Prompts), len(got.Resources), len(got.ResourceTemplates)) < others/2 {
		t.Error("most entries can be mended, and were not")
	}
	u.listWithTypeScript("--server", "odd")
	u.listWithGo()
}

func (u user) listWithGo() {
	client := mcp.NewClient(&mcp.Implementation{Name: "field", Version: "1"}, nil)
	session, err := client.Connect(u.Context(), &mcp.CommandTransport{Command: u.command(built.Program(u), "connect")}, nil)
	must(u, err)
	defer session.Close()
	_, toolsErr := session.ListTools(u.Context(), nil)
	_, promptsErr := session.ListPrompts(u.Context(), nil)
	_, resourcesErr := session.ListResources(u.Context(), nil)
	_, templatesErr := session.ListResourceTemplates(u.Context(), nil)
	must(u, errors.Join(toolsErr, promptsErr, resourcesErr, templatesErr))
}

func TestPinsCompareMeaning(t *testing.T) {
	t.Parallel()
	var schema atomic.Value
	u := newUser(t)
	schema.Store(`"required":["a","b"],"properties":{"a":{"enum":["x","y"]},"b":{"maximum":10}}`)
	u.approveURL("sets", serve(t, &site{quirk: func(e *exchange) bool {
		return listsTools(fmt.Sprintf(`{"name":"work","inputSchema":{"type":"object",%s}}`, schema.Load()))(e)
	}}).URL)

	schema.Store(`"properties":{"b":{"maximum":10.0},"a":{"enum":["y","x"]}},"required":["b","a"]`)
	u.run("restart", "sets")
	says(t, u.connect().call("sets"), done)
	equal(t, "state", u.server("sets").State, control.Ready)

	schema.Store(`"required":["a"],"properties":{"a":{"enum":["x","y"]},"b":{"maximum":10}}`)
	u.try("restart", "sets")
	equal(t, "a changed tool was called", strings.Contains(u.connect().call("sets"), done), false)
}

func TestCursors(t *testing.T) {
	page := func(tool, cursor string) string {
		return `{"jsonrpc":"2.0","id":$ID,"result":{"tools":[` + tool + `],"nextCursor":` + cursor + `}}`
	}
	eachSite(t, map[string]quirk{
		// https://github.com/modelcontextprotocol/java-sdk/issues/575
		"empty-ends": on("tools/list", 200, page(workTool, `""`)),
		// https://github.com/gensecaihq/Wazuh-MCP-Server/issues/75
		"null-ends": on("tools/list", 200, page(workTool, `null`)),
		// https://github.com/PrefectHQ/fastmcp/pull/5026
		"empty-goes-on": func(e *exchange) bool {
			if e.Params.Cursor == nil {
				return on("tools/list", 200, page(strings.Replace(workTool, "work", "first", 1), `""`))(e)
			}
			return false
		},
	}, func(t *testing.T, s *site, c *client, id string) {
		worksTwice(t, s, c, id)
		equal(t, "a complaint is shown", strings.Contains(c.run("show", id), "tools/list"), false)
	})
}
