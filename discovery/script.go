package discovery

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mcptray/discovery/internal/markdown"
	"mcptray/discovery/internal/shell"
	"mcptray/discovery/internal/tree"
)

// readScript proposes the commands of a shell block or code span that register or start a server.
// If the text around it says to run it, any command will do.
func (p *page) readScript(at markdown.Element, script string, announced bool) {
	var exported map[string]string
	var folder string
	for _, command := range shell.Split(script) {
		words := command.Words
		if oneOf(words[0], "export", "set", "env", "sudo") {
			words = words[1:]
		}
		if len(words) == 1 && isAssignment(words[0]) && len(exported) < maxInputs {
			name, value, _ := strings.Cut(words[0], "=")
			set(&exported, name, value)
			continue
		}
		if len(words) == 2 && words[0] == "cd" && p.isDescriptor {
			folder = words[1]
		}
		if len(words) == 0 || command.Compound || len(p.candidates) >= maxCandidates {
			continue
		}
		if i := indexOf(words, "-t", "--tag"); i > 0 && i+1 < len(words) && words[1] == "build" {
			p.builtImages = append(p.builtImages, withoutVersion(words[i+1]))
		}
		if c, ok := readAddCommand(words); ok {
			p.propose(c, at, command.Line+1)
			continue
		}
		c := candidate{Proposal: Proposal{Launch: Launch{Dir: folder}, Source: "command line"}, form: scriptForm}
		if at.Kind != markdown.Code {
			c.form = mentionForm
		}
		c.setCommand(words)
		if announced && !isEverydayCommand(c.Command) || p.startsServer(c.Launch, at.Kind == markdown.Code) {
			if own := c.Env; exported != nil {
				c.Env = maps.Clone(exported)
				maps.Copy(c.Env, own)
			}
			p.propose(c, at, command.Line+1)
		}
	}
}

var (
	looksLikeProgram = matcher(`^[\w.~/\\:$-]*[A-Za-z][\w./\\-]*[A-Za-z0-9]$`)
	isServerScript   = matcher(`(^|[/\\_.-])(server|main|index)(\.(py|[mc]?js|ts))?$`)
	isCapitalised    = matcher(`^[A-Z]`)
	// isUsageWord matches a word of a usage line or of a listing of settings.
	isUsageWord = matcher(`^\[|^=$`)
)

// startsServer reports whether a command that nothing marks as a launch looks like one.
func (p *page) startsServer(l Launch, inBlock bool) bool {
	name := program(l.Command)
	switch {
	case isEverydayCommand(name) || !inBlock && len(l.Args) == 0 || !looksLikeProgram(l.Command) || isWebAddress(l.Command):
		return false
	case isRunner(name):
		t := targetOf(l)
		fitsPage := p.aboutMCP && (p.concerns(t.name) || isServerScript(t.name) || p.isDescriptor && inBlock)
		return t.name != "" && t.kind != packageScript && !oneOf(name, "sh", "bash") &&
			(mentionsMCP(t.name) || fitsPage || slices.Contains(l.Args, "mcp"))
	case strings.Contains(name, ".") || isCapitalised(l.Command) || name == "mcp" || strings.LastIndex(l.Command, "/") == 0,
		slices.ContainsFunc(l.Args, isUsageWord):
		return false // Output, folder listings, slash commands and sentences also stand in code blocks.
	case slices.ContainsFunc(l.Args, isEndpoint):
		return false // A client, which is told where the server is.
	case p.followsSpec && inBlock && strings.HasPrefix(l.Command, "/"),
		indexOf(l.Args, "mcp", "--mcp", "mcp-server", "stdio", "--stdio") == 0:
		return true
	}
	plain := len(l.Args) == 0 || strings.HasPrefix(l.Args[0], "-") || oneOf(l.Args[0], "serve", "server", "start", "run")
	return plain && mentionsMCP(name) && (p.concerns(name) || len(p.subject) == 0 || p.isDescriptor)
}

func isEverydayCommand(name string) bool {
	return oneOf(name, "cd", "git", "pip", "pip3", "brew", "apt", "apt-get", "curl", "wget", "make", "cp", "mv", "rm",
		"mkdir", "ls", "cat", "echo", "source", "chmod", "tail", "grep", "which", "claude", "codex", "gemini", "code",
		"cursor", "kubectl", "helm", "systemctl", "gh", "open", "export", "mcptray")
}

var isJSONObject = matcher(`(?s)^\s*\{.*":`)

// readAddCommand reads "CLIENT mcp add ...", "CLIENT mcp add-json NAME JSON" and "CLIENT --add-mcp JSON".
func readAddCommand(words []string) (c candidate, ok bool) {
	c.form, c.Source = configForm, "add command"
	at := indexOf(words, "add", "add-json", "--add-mcp")
	if at < 1 || words[at] != "--add-mcp" && words[at-1] != "mcp" {
		return c, false
	}
	words = words[at+1:]
	if i := slices.IndexFunc(words, isJSONObject); i >= 0 && i <= 5 && c.readInlineEntry(words[i]) {
		name, _ := operand(words[:i])
		c.name = cmp.Or(c.name, name)
		return c, true
	}
	entry := addArguments(words)
	c.name, c.Launch = entry.Get("name").String(), readEntry(entry)
	return c, c.Command != "" || c.URL != ""
}

// readInlineEntry takes the launch from JSON that a command line or a link carries.
func (c *candidate) readInlineEntry(text string) bool {
	roots, err := tree.JSON(text, true)
	if err != nil || len(roots) == 0 {
		return false
	}
	entries := findEntries(roots[0], true)
	if len(entries) > 0 {
		c.name, c.Launch = entries[0].name, entries[0].candidate(c.form, c.Source).Launch
	}
	return len(entries) > 0
}

// addArguments turns the words after "mcp add" into an entry. Until "--", the
// client's options may stand anywhere; but once a command has begun, only those that no server would share.
func addArguments(words []string) *tree.Node {
	entry, env, headers := object(), list(), list()
	var operands []string
	dashes := slices.Index(words, "--")
	for i := 0; i < len(words); i++ {
		flag, value, joined := strings.Cut(words[i], "=")
		if words[i] == "--" {
			operands = append(operands[:min(len(operands), 1)], words[i+1:]...)
			break
		}
		inCommand := len(operands) >= 2 && !isWebAddress(operands[1]) && dashes < 0
		key := addOption(flag)
		if inCommand && key != "scope" && (key != "env" || program(operands[1]) == "docker") || !strings.HasPrefix(flag, "-") {
			operands = append(operands, words[i])
			continue
		}
		if key != "" && !joined && i+1 < len(words) {
			i++
			value = words[i]
		}
		switch key {
		case "env":
			env.Add("", scalar(value))
			for ; i+1 < len(words) && isAssignment(words[i+1]); i++ {
				env.Add("", scalar(words[i+1]))
			}
		case "header":
			if !headerPattern().MatchString(value) {
				value = strings.Replace(value, "=", ":", 1)
			}
			headers.Add("", scalar(value))
		case "scope":
		default:
			entry.Add(key, scalar(value))
		}
	}
	if len(operands) > 0 && !isWebAddress(operands[0]) &&
		(!isRunner(operands[0]) || len(operands) > 1 && isRunner(operands[1])) {
		entry.Add("name", scalar(operands[0]))
		operands = operands[1:]
	}
	switch {
	case len(operands) == 0:
	case isWebAddress(operands[0]) || oneOf(typeOf(entry), "http", "sse"):
		entry.Add("url", scalar(operands[0]))
	case len(operands) == 1:
		entry.Add("command", scalar(operands[0]))
	default:
		entry.Add("command", list(operands...))
	}
	entry.Add("env", env)
	entry.Add("headers", headers)
	return entry
}

// addOption names the entry's key that an option of "mcp add" sets, or gives "" if it takes no value.
func addOption(flag string) string {
	switch flag {
	case "-e", "--env":
		return "env"
	case "-H", "--header":
		return "header"
	case "-s", "--scope":
		return "scope"
	case "-t", "--transport", "--type":
		return "transport"
	case "--url", "--name", "--command", "--args", "--cwd", "--client-id", "--bearer-token-env-var",
		"--timeout", "--description", "--callback-port", "--redirect-uri":
		return flag
	}
	return ""
}

func object() *tree.Node { return &tree.Node{Kind: tree.Object} }

func scalar(text string) *tree.Node { return &tree.Node{Kind: tree.Scalar, Text: text} }

func list(items ...string) *tree.Node {
	node := &tree.Node{Kind: tree.List}
	for _, item := range items {
		node.Add("", scalar(item))
	}
	return node
}
