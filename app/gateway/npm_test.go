package gateway_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"mcptray/app/system/proc"
)

// A script is requests to make, as methods and params in turn.
type script []string

func calls(namesAndArguments ...string) (s script) {
	for i := 0; i < len(namesAndArguments); i += 2 {
		s = append(s, "tools/call", toolCall(namesAndArguments[i], namesAndArguments[i+1]))
	}
	return s
}

// play returns all that the client is told in answer to its requests, while it answers the server's.
func (s script) play(c *client, root string) (transcript []string) {
	answers := map[string]string{
		"roots/list":             `{"roots":[{"uri":` + strconv.Quote("file://"+filepath.ToSlash(root)) + `}]}`,
		"sampling/createMessage": `{"role":"assistant","model":"m","content":{"type":"text","text":"sampled"}}`,
		"elicitation/create":     `{"action":"decline"}`,
	}
	varying := regexp.MustCompile(`\d+:\d\d:\d\d( [AP]M)?|"(taskId|createdAt|lastUpdatedAt)":"[^"]*"`)
	for i := 0; i < len(s); i += 2 {
		for id := c.send(s[i], s[i+1]); ; {
			e := parse(c.await("a message", func(string) bool { return true }))
			if answer, asked := answers[e.Method]; asked {
				c.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, e.ID, answer))
			}
			if e.Method == "notifications/progress" || e.Method != "roots/list" && e.ID != nil {
				transcript = append(transcript, varying.ReplaceAllString(fmt.Sprintf("%s %s%s%s", e.Method, e.Params, e.Result, e.Error), ""))
			}
			if e.Method == "" && string(e.ID) == id {
				break
			}
		}
	}
	return transcript
}

func TestReferenceServersAnswerTheSameThroughTheGateway(t *testing.T) {
	packages := os.Getenv("MCPTRAY_TEST_NPM")
	if packages == "" {
		t.Skip("MCPTRAY_TEST_NPM does not name the folder in which .ci/npm/package.json is installed")
	}
	root := must(filepath.EvalSymlinks(t.TempDir()))
	note := `"path":` + strconv.Quote(filepath.Join(root, "note.txt"))
	for name, s := range map[string]script{
		"everything": append(calls(
			"echo", `"message":"héllo <&>"`, "get-sum", `"a":1.5,"b":2`, "get-sum", `"a":"x"`, "get-tiny-image", "",
			"get-annotated-message", `"messageType":"error","includeImage":true`, "get-resource-links", `"count":2`,
			"get-structured-content", `"location":"Chicago"`, "trigger-sampling-request", `"prompt":"hi"`,
			"trigger-elicitation-request", "", "get-roots-list", "",
		),
			"tools/call", `{"name":"trigger-long-running-operation","arguments":{"duration":0.1,"steps":3},"_meta":{"progressToken":"p"}}`,
			"tools/call", `{"name":"simulate-research-query","arguments":{"topic":"t"},"task":{"ttl":1000}}`,
			"prompts/list", "{}", "resources/list", "{}", "resources/templates/list", "{}",
			"prompts/get", `{"name":"args-prompt","arguments":{"city":"Oslo"}}`, "prompts/get", `{"name":"none"}`,
			"resources/read", `{"uri":"demo://resource/dynamic/text/1"}`, "resources/read", `{"uri":"demo://none"}`,
			"completion/complete", `{"ref":{"type":"ref/prompt","name":"completable-prompt"},"argument":{"name":"department","value":"E"}}`,
			"resources/subscribe", `{"uri":"demo://resource/dynamic/text/1"}`, "logging/setLevel", `{"level":"error"}`,
		),
		"filesystem": calls(
			"write_file", note+`,"content":"one\ntwo \u2028"`, "read_text_file", note, "list_allowed_directories", "",
			"edit_file", note+`,"edits":[{"oldText":"two","newText":"2"}]`, "read_text_file", `"path":"/outside"`,
		),
		"memory": calls(
			"create_entities", `"entities":[{"name":"Go","entityType":"language","observations":["compiled"]}]`,
			"search_nodes", `"query":"comp"`, "read_graph", "", "delete_entities", `"entityNames":["Go"]`,
		),
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t)
			node := proc.Command{
				Path: must(exec.LookPath("node")),
				Args: []string{filepath.Join(packages, "node_modules", "@modelcontextprotocol", "server-"+name, "dist", "index.js")},
				Env:  map[string]string{"MEMORY_FILE_PATH": filepath.Join(root, "memory.jsonl")},
			}
			if name == "filesystem" {
				node.Args = append(node.Args, root)
			}
			h.approve("a", fixed(target{Command: node}))
			server := exec.Command(node.Path, node.Args...)
			server.Env = append(os.Environ(), "MEMORY_FILE_PATH="+node.Env["MEMORY_FILE_PATH"])
			direct, relayed := startClient(t, server), startClient(t, exec.Command(self(), "bridge", h.socket, "", "a"))
			var transcripts [2][]string
			for i, c := range []*client{direct, relayed} {
				hello := c.request("initialize", `{"protocolVersion":"2025-11-25","clientInfo":{"name":"test","version":"1"},`+
					`"capabilities":{"roots":{},"sampling":{},"elicitation":{"form":{},"url":{}}}}`)
				c.write(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
				c.request("ping", "{}")
				transcripts[i] = append(append(s, "tools/list", "{}").play(c, root), identity(t, hello))
			}
			equal(t, len(transcripts[1]), len(transcripts[0]))
			for i, want := range transcripts[0] {
				equal(t, transcripts[1][i], want)
			}
			contains(t, strings.Join(transcripts[1], ""), `"content":[`, `"inputSchema"`)
		})
	}
}

func identity(t *testing.T, reply string) string {
	var result struct {
		ServerInfo   json.RawMessage
		Instructions string
	}
	check(t, json.Unmarshal(parse(reply).Result, &result))
	return string(result.ServerInfo) + result.Instructions
}
