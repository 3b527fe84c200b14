package toolsearch

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// realTools lists the tools of six real servers. To install them and run the test:
//
//	npm install --prefix /tmp/servers --ignore-scripts @playwright/mcp@0.0.88 @notionhq/notion-mcp-server@2.5.2 \
//	  @modelcontextprotocol/server-{filesystem@2026.8.31,memory@2026.8.31,github@2025.4.8,slack@2025.4.25}
//	MCPTRAY_TEST_SERVERS=/tmp/servers/node_modules/.bin go test ./app/catalog/toolsearch -run RealTools -v
func realTools(t *testing.T) (docs []Doc) {
	folder := os.Getenv("MCPTRAY_TEST_SERVERS")
	if folder == "" {
		t.Skip("set MCPTRAY_TEST_SERVERS to the node_modules/.bin of the servers that realTools names")
	}
	for _, server := range [][]string{
		{"files", "mcp-server-filesystem", t.TempDir()}, {"memory", "mcp-server-memory"}, {"github", "mcp-server-github"},
		{"slack", "mcp-server-slack"}, {"notion", "notion-mcp-server"}, {"browser", "playwright-mcp"},
	} {
		cmd := exec.Command(filepath.Join(folder, server[1]), server[2:]...)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "SLACK_BOT_TOKEN=none", "SLACK_TEAM_ID=none"}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
		if err != nil {
			t.Fatalf("%s: %v", server[1], err)
		}
		t.Cleanup(func() { _ = session.Close() })
		for tool, err := range session.Tools(t.Context(), nil) {
			if err != nil {
				t.Fatalf("%s: %v", server[1], err)
			}
			schema, _ := json.Marshal(tool.InputSchema) // it came as JSON
			docs = append(docs, Doc{Server: server[0], Name: tool.Name, Title: tool.Title, Description: tool.Description, Schema: schema})
		}
	}
	return docs
}

func TestQueriesOnRealTools(t *testing.T) {
	docs := realTools(t)
	labels, err := os.ReadFile("testdata/queries.tsv")
	if err != nil {
		t.Fatal(err)
	}
	index := New(docs)
	var queries, first, topFive int
	for line := range strings.Lines(string(labels)) {
		query, right, labelled := strings.Cut(line, "\t")
		if !labelled {
			continue
		}
		queries++
		rank := slices.IndexFunc(index.Search(query, 5, nil), func(doc int) bool { return slices.Contains(strings.Fields(right), docs[doc].Name) })
		if rank < 0 {
			t.Logf("missed: %s", query)
			continue
		}
		if topFive++; rank == 0 {
			first++
		}
	}
	t.Logf("%d tools, %d queries: a right tool is first for %d, and in the top five for %d", len(docs), queries, first, topFive)
	if topFive*100 < queries*65 {
		t.Error("the ranking has become worse: that is under 65%")
	}
}
