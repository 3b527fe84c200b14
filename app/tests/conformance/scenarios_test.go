// Package conformance is the client that .ci/conformance-client gives to the
// official MCP conformance suite. It is a test binary, so that nothing installs it.
package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/catalog"
	"mcptray/app/launch"
	"mcptray/app/transport/wire"
)

// setup is what the suite tells a client about a scenario.
type setup struct {
	ClientID     string               `json:"client_id"`
	ClientSecret string               `json:"client_secret"`
	ToolCalls    []mcp.CallToolParams `json:"toolCalls"`
}

func TestMain(m *testing.M) {
	scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO")
	if scenario == "" {
		os.Exit(m.Run())
	}
	if err := run(context.Background(), scenario, os.Args[len(os.Args)-1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, scenario, url string) error {
	var given setup
	if text := os.Getenv("MCP_CONFORMANCE_CONTEXT"); text != "" {
		if err := json.Unmarshal([]byte(text), &given); err != nil {
			return err
		}
	}
	u, err := newUser(url, given)
	if err != nil {
		return err
	}
	defer u.Pool.Close()
	defer u.Close()
	if err := u.try(ctx, func() error { return u.Pool.Connect(ctx, serverID, launch.Caller{}) }); err != nil {
		return err
	}
	session, err := u.startClient(ctx, os.Getenv("MCP_CONFORMANCE_PROTOCOL_VERSION"))
	if err != nil {
		return err
	}
	defer session.Close()

	calls := given.ToolCalls
	if calls == nil {
		// go-sdk's ListTools drops invalid tools by itself, which would hide a gateway that does not.
		calls = callsFor(u.Catalog.Summary(serverID).Lists.Items[catalog.Tools])
	}
	var failures []error
	for _, call := range calls {
		failures = append(failures, u.try(ctx, func() error {
			result, err := session.CallTool(ctx, &call)
			if err == nil && result.IsError {
				text, _ := json.Marshal(result.Content)
				return fmt.Errorf("%s failed: %s", call.Name, text)
			}
			return err
		}))
	}
	if scenario == "http-standard-headers" {
		failures = append(failures, readResourceAndPrompt(ctx, session))
	}
	return errors.Join(failures...)
}

// callsFor calls each listed tool once.
func callsFor(tools []catalog.Item) []mcp.CallToolParams {
	var calls []mcp.CallToolParams
	for _, tool := range tools {
		arguments := json.RawMessage(`{}`)
		switch tool.Key {
		case "add_numbers":
			arguments = json.RawMessage(`{"a":5,"b":3}`)
		case "valid_tool":
			arguments = json.RawMessage(`{"region":"us-west1"}`)
		case "json_schema_echo":
			continue
		case "json_schema_2020_12_tool":
			arguments = wire.With("schema", wire.Fields(tool.JSON).Get("inputSchema")).JSON()
			tool.Key = "json_schema_echo"
		}
		calls = append(calls, mcp.CallToolParams{Name: tool.Key, Arguments: arguments})
	}
	return calls
}

func readResourceAndPrompt(ctx context.Context, session *mcp.ClientSession) error {
	for resource, err := range session.Resources(ctx, nil) {
		if err == nil {
			_, err = session.ReadResource(ctx, &mcp.ReadResourceParams{URI: resource.URI})
		}
		if err != nil {
			return err
		}
	}
	for prompt, err := range session.Prompts(ctx, nil) {
		if err == nil {
			_, err = session.GetPrompt(ctx, &mcp.GetPromptParams{Name: prompt.Name})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// accept confirms where it is asked to, and leaves all else to the defaults.
func accept(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	content := map[string]any{}
	if schema, _ := json.Marshal(request.Params.RequestedSchema); strings.Contains(string(schema), `"confirmed"`) {
		content["confirmed"] = true
	}
	return &mcp.ElicitResult{Action: "accept", Content: content}, nil
}
