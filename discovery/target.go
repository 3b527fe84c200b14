package discovery

import (
	"slices"
	"strings"

	"mcptray/auth/origin"
)

// targetKind is what sort of thing a launch starts or reaches.
type targetKind int

const (
	installed     targetKind = iota // a program on the PATH
	checkout                        // a file or project on this computer
	published                       // a package that its runner fetches
	container                       // an image
	packageScript                   // "npm start" and the like
	chore                           // a developer's tool, a test, or a subcommand that is run once
	tooling                         // an installer or an inspector
	hostedURL
	localURL
	hostTemplate
	sampleHost
)

// target is the package, image, program or URL at the heart of a launch.
type target struct {
	kind targetKind
	name string
	// args go to it, and not to its runner.
	args []string
	// listens is set if the command opens a port instead of speaking on stdio.
	listens bool
	// indirect is set if it goes through a wrapper or bridge that is not always needed.
	indirect bool
}

func (l Launch) commandLine() string { return l.Command + " " + strings.Join(l.Args, " ") }

// isPublic reports whether anyone could have named the target, with nothing installed.
func (t target) isPublic() bool {
	return t.kind == published || t.kind == container || t.kind == hostedURL
}

func isRunner(name string) bool {
	return oneOf(strings.TrimRight(name, "0123456789."), "npx", "bunx", "pnpx", "uvx", "pipx", "dnx", "jbang", "docker",
		"podman", "uv", "node", "bun", "deno", "tsx", "python", "py", "go", "cargo", "java", "dotnet", "ruby", "php", "npm",
		"pnpm", "yarn", "poetry", "fastmcp", "sh", "bash", "env", "cmd")
}

// process finds what a launch's command runs, looking through wrappers such as "cmd /c".
func (l Launch) process() target {
	if name := program(l.Command); oneOf(name, "cmd", "wsl", "env") {
		isProgram := func(word string) bool {
			return len(word) > 2 && !isAssignment(word) && program(word) != name || word == "uv"
		}
		if i := slices.IndexFunc(l.Args, isProgram); i >= 0 {
			t := commandTarget(l.Args[i], l.Args[i+1:])
			t.indirect = true
			return t
		}
	}
	return commandTarget(l.Command, l.Args)
}

func targetOf(l Launch) target {
	if l.Command == "" {
		return urlTarget(l.URL)
	}
	t := l.process()
	args, rest := l.Args, t.args
	if i := slices.IndexFunc(rest, isWebAddress); i >= 0 && isBridge(t.name) {
		t = urlTarget(rest[i])
		t.indirect = true
		return t
	}
	line := " " + strings.Join(rest, " ") + " "
	t.listens = choosesNetwork(line) || t.kind == container && !slices.ContainsFunc(args, isInteractiveFlag)
	switch {
	case strings.Contains(t.name, "smithery") && slices.Contains(rest, "run"):
		t.kind = checkout
	case t.kind != checkout && isTooling(withoutVersion(t.name)):
		t.kind = tooling
	case !strings.HasPrefix(t.name, "/") && isChore(withoutVersion(t.name)) || runsOnce(line):
		t.kind = chore
	}
	return t
}

var (
	isBridge       = matcher(`(^|/)(mcp-remote|mcp-proxy|supergateway)(@|$)`)
	choosesNetwork = matcher(`(?i) (--?(transport|t|mode)[ =])(sse|http|streamable)| --(sse|http|streamable\S*) `,
		`(?i)^ (sse|http|streamable-http) `)
	isTooling = matcher(`(?i)smithery|(^|/|mcp-)inspector$|(^|/)(create-|install-mcp|add-mcp|mcp-get|mcpm$|mcpb$|dxt$|skills$)`)
	isChore   = matcher(`(?i)(^|/)(pytest|ruff|mypy|black|pre-commit|tsc|eslint|prettier|vitest|jest|wrangler|vercel|ngrok)$`,
		`(?i)(^|/)(twine|pip|venv|build|playwright|mcp-publisher)$|(^|[/_])(tests?|setup|install)[_./-]`)
	runsOnce = matcher(` --(help|version|install|setup|login|(init|list|generate)(-[a-z]+)?) | (-h|--config) $`,
		`^ (-y )?(mcp )?(install|uninstall|setup|init|login|logout|auth|configure|config|doctor|update|upgrade|`+
			`test|build|dev|add|remove|list|help|version|status|inspect) `)
	isInteractiveFlag = matcher(`^(--interactive|-i.{0,2}|-[^-](i.?|.i))$`)
)

// commandTarget finds what a command runs, and the arguments that go to that.
func commandTarget(command string, args []string) target {
	runner := strings.TrimRight(program(command), "0123456789.")
	if !isRunner(runner) {
		if strings.ContainsAny(command, `/\`) {
			return target{kind: checkout, name: command, args: args}
		}
		return target{kind: installed, name: command, args: args}
	}
	name, rest := operand(args)
	kind := checkout
	switch runner + " " + name {
	case "uv tool", "docker compose", "docker container":
		if name, rest = operand(rest); name != "run" {
			return target{kind: chore}
		}
		fallthrough
	case "pipx run", "pnpm dlx", "yarn dlx", "bun x", "npm exec", "docker run", "podman run":
		kind = published
		fallthrough
	case "uv run", "poetry run", "go run", "deno run", "bun run", "cargo run", "dotnet run", "fastmcp run", "docker exec":
		name, rest = operand(rest)
	default:
		switch runner {
		case "npx", "bunx", "pnpx", "uvx", "dnx", "jbang":
			kind = published
		case "npm", "pnpm", "yarn":
			return target{kind: packageScript, name: name, args: rest}
		case "docker", "podman", "uv", "pipx", "go", "cargo", "poetry", "fastmcp":
			if name != "mcp" {
				return target{kind: chore}
			}
		}
	}
	switch local := slices.ContainsFunc(args[:len(args)-len(rest)], isLocalPath); {
	case kind == published && (runner == "docker" || runner == "podman"):
		kind = container
	case local || oneOf(name, "tsx", "ts-node", "fastmcp", "mcp"):
		kind = checkout
		if inner, after := operand(rest); inner != "" && (isRunner(name) || name == "ts-node") {
			name, rest = inner, after
		}
	case strings.HasPrefix(name, "jsr:"), strings.HasPrefix(name, "npm:"), runner == "go" && strings.Contains(name, "@"):
		kind = published
	case strings.HasPrefix(runner, "py") && slices.Contains(args, "-m"):
		kind = installed
	case runner == "uv" && slices.Contains(args, "--with"):
		kind = published
	case name == "" && len(args) > 0 && args[0] == "run": // The project in the folder, or the one that an option names.
		name = args[len(args)-1]
	case kind == checkout && isRunner(name):
		name, rest = operand(rest)
	}
	return target{kind: kind, name: name, args: rest}
}

func isLocalPath(word string) bool {
	return startsWithAny(word, `./~<$`) || strings.Contains(word, `:\`) || samplePathPattern().MatchString(word)
}

// operand gives the first word that is neither an option of a runner nor its value.
func operand(args []string) (string, []string) {
	for i := 0; i < len(args); i++ {
		if oneOf(args[i], "--from", "--with", "--python", "--directory", "--project", "--package", "--registry", "--index",
			"--index-url", "--spec", "--env-file", "--extra", "-e", "--env", "-v", "--volume", "-p", "--publish", "--name",
			"--network", "--net", "--mount", "-w", "--workdir", "-u", "--user", "--entrypoint", "--platform", "--add-host",
			"--pull", "--prefix", "--cwd", "-f", "-cp", "--label", "--restart", "--cap-add", "--memory") {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return args[i], args[i+1:]
		}
	}
	return "", nil
}

// withoutVersion strips a package's version, an image's tag or a URL's query.
func withoutVersion(name string) string {
	start := strings.LastIndexByte(name, '/') + 1
	if i := strings.IndexAny(name[start:], "@:=?"); i > 0 {
		return name[:start+i]
	}
	return name
}

func urlTarget(address string) target {
	t := target{kind: hostedURL, name: address}
	switch host := hostOf(address); {
	case meansThisComputer(host) || oneOf(host, "0.0.0.0", "host.docker.internal"):
		t.kind = localURL
	case isPlaceholder(host, false) || strings.ContainsAny(host, "${<[") || !strings.Contains(host, "."):
		t.kind = hostTemplate
	case isTooling(host): // An installer's own proxy, not the server's address.
		t.kind = checkout
	case isSampleAddress(host):
		t.kind = sampleHost
	}
	return t
}

// hostOf gives a URL's host without its port, even if placeholders make the URL invalid.
func hostOf(address string) string {
	host := addressPattern().FindStringSubmatch(address)[4]
	if i := strings.LastIndexByte(host, ':'); i >= 0 && !strings.ContainsAny(host[i:], "]}") {
		host = host[:i]
	}
	return strings.ToLower(host)
}

// meansThisComputer says what an author intends by a host. Only origin.IsLoopback says where it is sure to lead.
func meansThisComputer(host string) bool {
	return origin.IsLoopback(host) || strings.HasSuffix(host, ".localhost")
}

// withScheme completes an address that was typed without one.
func withScheme(address string) string {
	if meansThisComputer(hostOf(address)) {
		return "http://" + address
	}
	return "https://" + address
}
