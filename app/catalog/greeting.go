package catalog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/control/plain"
	"mcptray/app/transport/wire"
)

// These bound what all descriptors, and all servers' own instructions, add to a model's context.
const (
	maxDescriptions = 16 << 10
	maxInstructions = 64 << 10
)

// Capabilities is what the client is told that it can ask for.
// Every list is said to change, since an approval can change it.
func (v *View) Capabilities() []byte {
	declared := v.mergedCapabilities()
	if l := v.Only(); l != nil && l.Lists != nil {
		declared = slices.Clone(l.capabilities)
	}
	if v.Abilities.Has(Modern) {
		declared.Delete("tasks") // the modern era has an extension in its place
	}
	for k := range Templates {
		if flags := declared.Get(k.Capability()); wire.IsObject(flags) {
			fields := wire.Fields(flags)
			fields.Set("listChanged", []byte("true"))
			declared.Set(k.Capability(), fields.JSON())
		}
	}
	return wire.Flatten(declared.JSON())
}

func (v *View) mergedCapabilities() wire.Object {
	merged := struct {
		mcp.ServerCapabilities
		Tasks json.RawMessage `json:"tasks,omitempty"`
	}{ServerCapabilities: mcp.ServerCapabilities{
		Completions: &mcp.CompletionCapabilities{}, Logging: &mcp.LoggingCapabilities{}, //nolint:staticcheck // still spoken
		Prompts: &mcp.PromptCapabilities{}, Tools: &mcp.ToolCapabilities{},
		Resources: &mcp.ResourceCapabilities{Subscribe: true},
	}}
	for _, l := range v.Listings {
		if l.Offers("tasks") {
			merged.Tasks = []byte(`{"cancel":{},"requests":{"tools":{"call":{}}}}`)
		}
		for _, extension := range []string{wire.TasksExtension, wire.AppsExtension} {
			if l.Offers("extensions", extension) {
				merged.AddExtension(extension, nil)
			}
		}
	}
	return wire.Fields(wire.Marshal(merged))
}

// Introductions tells a model what each server is for: in the words of its approved descriptor, and then in its own.
func (v *View) Introductions() string {
	var text strings.Builder
	if len(v.Listings) == 0 {
		return "No server is approved for this client yet. The user can see them with `mcptray list`.\n"
	}
	room := max(20, min(600, maxDescriptions/len(v.Listings)))
	for _, l := range v.Listings {
		about := wholeSentences(l.Description)
		if l.Name != "" && l.Name != l.ID {
			about = strings.TrimSpace(l.Name + ". " + about)
		}
		fmt.Fprintln(&text, strings.TrimSuffix("- "+l.ID+": "+plain.Short(about, room), ": "))
	}
	share := v.instructionsShare()
	for _, l := range v.Listings {
		if l.Instructions != "" {
			own := strings.ToValidUTF8(l.Instructions[:min(len(l.Instructions), share)], "")
			fmt.Fprintf(&text, "\n## Instructions of %s, whose tools are named %[1]s%s…\n%s\n", l.ID, separator, own)
		}
	}
	return text.String()
}

// instructionsShare returns the length at which the longest instructions must be cut for all to fit.
func (v *View) instructionsShare() int {
	var lengths []int
	for _, l := range v.Listings {
		lengths = append(lengths, len(l.Instructions))
	}
	slices.Sort(lengths)
	room := maxInstructions
	for i, length := range lengths {
		if share := room / (len(lengths) - i); length > share {
			return share
		}
		room -= length
	}
	return maxInstructions
}

// wholeSentences leaves out the words with which a README leads up to a list that is not there.
func wholeSentences(description string) string {
	var kept []string
	for line := range strings.Lines(description) {
		if line = strings.TrimSpace(line); strings.HasSuffix(line, ":") {
			line = line[:strings.LastIndex(line, ". ")+1]
		}
		kept = append(kept, strings.Fields(line)...)
	}
	return strings.Join(kept, " ")
}
