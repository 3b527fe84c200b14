package discovery

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcptray/discovery/internal/markdown"
	"mcptray/discovery/internal/tree"
)

// configEntry is a server's entry in a client's configuration.
type configEntry struct {
	name string
	node *tree.Node
	// inputs are declared beside the entry.
	inputs []Input
}

func (e configEntry) candidate(form form, source string) candidate {
	launch := readEntry(e.node)
	launch.Inputs = append(slices.Clip(launch.Inputs), e.inputs...)
	proposal := Proposal{Launch: launch, Line: e.node.Line, Source: source, Access: readAccess(e.node)}
	return candidate{Proposal: proposal, form: form, entry: e.node, name: e.name}
}

// findEntries finds the servers in a configuration. Outside a wrapper that
// names MCP, an object must look the part, unless the file is trusted to mean one.
func findEntries(root *tree.Node, trusted bool) []configEntry {
	var entries []configEntry
	var walk func(node *tree.Node, wrapper string, inputs []Input, depth int)
	walk = func(node *tree.Node, wrapper string, inputs []Input, depth int) {
		certain := holdsServers(wrapper) || oneOf(wrapper, "contextservers", "mcp")
		likely := depth <= 1 || oneOf(wrapper, "servers", "extensions") || strings.Contains(wrapper, "mcp")
		// A table of servers may have one that is named "transport".
		isTable := holdsServers(tree.Fold(node.Key)) && !namesLaunch(node)
		// An entry with nothing to start is kept, so that its author is told.
		meantAsEntry := holdsServers(wrapper) && len(node.Members()) > 0 && node.Get("uses") == nil
		if meantAsEntry || canLaunch(node) && (certain || likely && !isTable && (trusted || looksLikeEntry(node))) {
			entries = append(entries, configEntry{cmp.Or(node.Key, node.Get("name").String()), node, inputs})
			return
		}
		if own := declaredInputs(node); own != nil {
			inputs = atMost(maxInputs, own)
		}
		for _, child := range node.Children {
			if !child.Is(tree.Scalar) && depth < tree.MaxDepth {
				walk(child, tree.Fold(node.Key), inputs, depth+1)
			}
		}
	}
	walk(root, "", nil, 0)
	return entries
}

func holdsServers(foldedKey string) bool { return strings.HasSuffix(foldedKey, "mcpservers") }

func canLaunch(node *tree.Node) bool {
	command := commandOf(node)
	return command != nil && (!command.Is(tree.Object) || command.Get("path") != nil) ||
		urlOf(node) != "" || namesLaunch(node.Get("transport"))
}

func looksLikeEntry(node *tree.Node) bool {
	switch kind := typeOf(node); {
	case node.Get("image", "build", "jsonrpc", "method") != nil:
		return false
	case oneOf(kind, "stdio", "sse") || strings.HasPrefix(kind, "streamable") || node.Get("transport").Is(tree.Object):
		return true
	case commandOf(node) == nil:
		return oneOf(kind, "http", "remote") || isEndpoint(urlOf(node))
	}
	launch := readEntry(node)
	return mentionsMCP(node.Key+" "+launch.commandLine()) ||
		node.Get("args") != nil && (isRunner(program(launch.Command)) || node.Get("env") != nil)
}

var (
	looksLikeTOML = matcher(`(?m)^\s*\[+[\w."' -]*(mcp|servers)|^command\s*=`)
	looksLikeYAML = matcher(`(?m)^[ \t-]*(command|cmd|url|uri|serverUrl|httpUrl):\s`)
)

// parseBlock reads a code block as the format that its content has, whatever its fence says.
func parseBlock(block markdown.Element) (format string, roots []*tree.Node, err error) {
	if !containsOneOf(block.Text, "command", "cmd", "url", "Url", "uri", "identifier") {
		return "", nil, nil
	}
	first := ""
	for line := range strings.Lines(block.Text) {
		if first = strings.TrimSpace(line); first != "" && !startsWithAny(first, "/#*.") {
			break
		}
	}
	switch {
	case startsWithAny(first, `{"`):
	case block.Language == "toml" || !isProgramText(block.Language) && looksLikeTOML(block.Text):
		roots, err = tree.TOML(block.Text)
		return "TOML", roots, err
	case strings.HasPrefix(block.Language, "json") || strings.HasPrefix(first, "["):
	case isProgramText(block.Language):
		return "", nil, nil
	case looksLikeYAML(block.Text):
		roots, err = tree.YAML(block.Text)
		return "YAML", roots, err
	case strings.Contains(block.Text, `"mcpServers"`) && !strings.Contains(block.Text, "mcp add"):
		before, _, _ := strings.Cut(block.Text, `"mcpServers"`)
		block.Text = strings.Repeat("\n", strings.Count(before, "\n")) + block.Text[len(before):]
	default:
		return "", nil, nil
	}
	roots, err = tree.JSON(block.Text, block.Closed)
	return "JSON", roots, err
}

// isProgramText reports whether a fence's language is one whose strings are a program's own business.
func isProgramText(language string) bool {
	return oneOf(language, "python", "py", "js", "javascript", "ts", "typescript", "tsx", "jsx", "go", "rust", "java",
		"kotlin", "csharp", "cs", "ruby", "php", "swift", "lua", "elixir", "c", "cpp", "html", "xml", "sql", "mermaid",
		"dockerfile", "nginx", "nix", "hcl", "diff", "http", "markdown", "md")
}

// readBlock proposes each entry of a configuration block, and reports whether it is one.
func (p *page) readBlock(block markdown.Element) bool {
	if p.markupSize > maxMarkupSize {
		p.problem("the file has over 128 KiB of YAML and TOML, and its later blocks were not read; " +
			"keep only the part that describes the server")
		return true
	}
	format, roots, err := parseBlock(block)
	if format == "YAML" || format == "TOML" {
		p.markupSize += len(block.Text)
	}
	// Output and templates in blocks of no language often pass for YAML.
	if err != nil && (format != "YAML" || p.isDescriptor && strings.HasPrefix(block.Language, "y")) {
		p.problem(blockProblem(format+" block", block.Line, err))
	}
	var found []candidate
	for _, root := range roots {
		if isRegistryEntry(root) {
			offered, _ := readRegistryEntry(root)
			for _, proposal := range offered {
				found = append(found, candidate{Proposal: proposal, form: configForm})
			}
			continue
		}
		entries := slices.DeleteFunc(findEntries(root, p.meansServer()), func(e configEntry) bool {
			return !p.isDescriptor && !namesLaunch(e.node) && e.node.Get("transport") == nil
		})
		for _, entry := range atMost(maxCandidates, entries) {
			c := entry.candidate(configForm, format+" block")
			c.crowded = len(entries) > 1
			found = append(found, c)
		}
	}
	for _, c := range found {
		p.propose(c, block, c.Line)
	}
	p.configBlocks += min(len(found), 1)
	return len(found) > 0 || err != nil && format == "JSON"
}

func blockProblem(what string, firstLine int, err error) string {
	if fault, ok := errors.AsType[*tree.Error](err); ok {
		return fmt.Sprintf("line %d: the %s cannot be read, as %s; correct it and save the file",
			firstLine+fault.Line-1, what, fault.Reason)
	}
	return err.Error()
}
