//go:build linux

package differential

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"
)

const (
	uiCapabilities = `{"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}`
	monitorPackage = "@modelcontextprotocol/server-system-monitor"
)

// uiOf returns a listed tool's _meta.ui.
func (c *client) uiOf(name string) (ui struct {
	ResourceURI string
	Visibility  []string
},
) {
	c.Helper()
	var list struct {
		Tools []struct {
			Name string
			Meta struct{ UI json.RawMessage } `json:"_meta"`
		}
	}
	must(c, json.Unmarshal([]byte(c.request("tools/list", "{}")), &list))
	for _, tool := range list.Tools {
		if tool.Name == c.prefix+name {
			must(c, json.Unmarshal(tool.Meta.UI, &ui))
			return ui
		}
	}
	c.Fatalf("%s is not listed", name)
	return ui
}

// page returns the type and text of the page that a tool names, as a host fetches it.
func (c *client) page(tool string) string {
	c.Helper()
	var read struct {
		Contents []struct{ MimeType, Text string }
	}
	answer := c.request("resources/read", fmt.Sprintf(`{"uri":%q}`, c.uiOf(tool).ResourceURI))
	if json.Unmarshal([]byte(answer), &read) != nil || len(read.Contents) != 1 {
		c.Fatalf("the page of %s: %.300s", tool, answer)
	}
	return read.Contents[0].MimeType + "\n" + read.Contents[0].Text
}

func TestARealAppWorksThroughBothEndpoints(t *testing.T) {
	u := newUser(t)
	u.makeProject("shop")
	server := u.npm(monitorPackage, "--stdio")
	u.approve("monitor", server)
	want := u.launch("shop", uiCapabilities, server).page("get-system-info")
	wantIn(t, want, "text/html;profile=mcp-app", "poll-system-stats")

	for _, way := range []route{ownEndpoint, merged} {
		c := u.connect(way, "monitor", "shop", uiCapabilities)
		if c.page("get-system-info") != want {
			t.Errorf("%s: the page differs from the server's own", way)
		}
		wantIn(t, c.call("get-system-info", "{}"), `"structuredContent"`)
		wantIn(t, fmt.Sprint(c.uiOf("poll-system-stats").Visibility), "[app]")
		// The page knows only the name that its own server gave the tool.
		wantIn(t, c.request("tools/call", `{"name":"poll-system-stats","arguments":{}}`), `"structuredContent"`)
	}

	u.approve("twin", u.npm(monitorPackage, "--stdio", "--twin"))
	if u.connect(merged, "twin", "shop", uiCapabilities).page("get-system-info") != want {
		t.Error("a page whose address two servers use differs from the server's own")
	}
}

func TestAModelCannotFindOrCallAnAppsOwnTool(t *testing.T) {
	u := newUser(t)
	u.makeProject("shop")
	u.approve("monitor", u.npm(monitorPackage, "--stdio"))
	u.mcptray("clients", "profile", "cursor", "--mode", "search")
	c := u.connect(merged, "mcptray", "shop", uiCapabilities, "--client", "cursor")
	found := c.call("find_tools", `{"query":"poll system stats info"}`)
	wantIn(t, found, "get-system-info")
	wantNotIn(t, found, "monitor__poll-system-stats")
	wantIn(t, c.call("call", `{"name":"monitor__get-system-info","arguments":{}}`), `"structuredContent"`)
	wantNotIn(t, c.call("call", `{"name":"monitor__poll-system-stats","arguments":{}}`), `"structuredContent"`)
}

func TestUIToolsAreListedOnlyToAClientWithAUI(t *testing.T) {
	u := newUser(t)
	u.makeProject("shop")
	script, err := filepath.Abs("testdata/weather.cjs")
	must(t, err)
	u.approve("weather", entry{Command: "node", Args: []string{script}, Env: map[string]string{"NODE_PATH": u.modules}})
	for _, way := range []route{ownEndpoint, merged} {
		withUI, plain := u.connect(way, "weather", "shop", uiCapabilities), u.connect(way, "weather", "shop", "{}")
		wantIn(t, withUI.page("show-dashboard"), "<p>rain</p>")
		wantIn(t, withUI.call("show-dashboard", "{}"), "shown")
		wantIn(t, plain.call("forecast", "{}"), "rain")
		wantNotIn(t, plain.request("tools/list", "{}"), "show-dashboard")
	}
}
