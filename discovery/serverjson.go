package discovery

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"mcptray/auth/redact"
	"mcptray/discovery/internal/tree"
)

// isRegistryEntry reports whether a value is a server.json of the MCP registry.
func isRegistryEntry(root *tree.Node) bool {
	isPackage := func(p *tree.Node) bool { return p.Get("registrytype", "registryname") != nil }
	isRemote := func(r *tree.Node) bool { return r.Get("type", "transporttype") != nil && r.Get("url") != nil }
	return root.Get("name").String() != "" && (strings.Contains(root.Get("schema").String(), "modelcontextprotocol") ||
		slices.ContainsFunc(root.Get("packages").Items(), isPackage) || slices.ContainsFunc(root.Get("remotes").Items(), isRemote))
}

// registryProfile takes a server.json and what the registry's API wraps it in, which may be the same.
func registryProfile(root, listing *tree.Node) Profile {
	var metadata []Field
	official := listing.Get("meta").Get("iomodelcontextprotocolregistryofficial")
	if status := cmp.Or(official.Get("status"), root.Get("status")).String(); oneOf(status, "deprecated", "deleted") {
		reason := official.Get("statusmessage").String()
		metadata = []Field{{registryStatusName, strings.TrimSuffix(status+": "+reason, ": ")}}
	}
	return Profile{
		Metadata:    metadata,
		Name:        root.Get("title", "name").String(),
		DeclaredID:  root.Get("name").String(),
		Description: root.Get("description").String(),
		Version:     realVersion(cmp.Or(root.Get("version"), root.Get("versiondetail").Get("version")).String()),
	}
}

const registryStatusName = "Registry status"

// RegistryStatus says that a registry has deprecated or deleted the server, and perhaps why, or gives "".
func (p Profile) RegistryStatus() string {
	if i := slices.IndexFunc(p.Metadata, func(f Field) bool { return f.Name == registryStatusName }); i >= 0 {
		return p.Metadata[i].Value
	}
	return ""
}

// realVersion leaves out a version that a release script was to fill in.
func realVersion(version string) string {
	if strings.ContainsAny(version, "${<") {
		return ""
	}
	return version
}

// readRegistryEntry gives a proposal for each package and remote, not yet normalised.
func readRegistryEntry(root *tree.Node) (proposals []Proposal, problems []string) {
	for _, pkg := range root.Get("packages").Items() {
		var r registryReader
		if r.readPackage(pkg) {
			proposals = append(proposals, Proposal{Launch: r.Launch, Line: pkg.Line, Source: "registry package"})
		} else {
			problems = append(problems, fmt.Sprintf("line %d: this kind of package cannot be started "+
				"(npm, pypi, oci, nuget, and mcpb with a fileSha256 can); "+
				"install it yourself and describe its command in a Markdown file", pkg.Line))
		}
	}
	for _, remote := range root.Get("remotes").Items() {
		var r registryReader
		r.readTransport(remote, func(name string) string { return r.value(name, variableOf(remote, name), true) })
		proposals = append(proposals, Proposal{Launch: r.Launch, Line: remote.Line, Source: "registry remote"})
	}
	return proposals, problems
}

type registryReader struct {
	Launch
	// named holds the arguments and variables that a package's URL may refer to.
	named map[string]string
}

func (r *registryReader) readPackage(pkg *tree.Node) bool {
	kind, name := pkg.Get("registrytype", "registryname").String(), pkg.Get("identifier", "name").String()
	version := realVersion(pkg.Get("version").String())
	versioned := func(name, separator string) string { return strings.TrimSuffix(name+separator+version, separator) }
	options := r.arguments(pkg.Get("runtimearguments"))
	var variables []string
	for _, variable := range pkg.Get("environmentvariables").Items() {
		if name := variable.Get("name").String(); name != "" {
			value := r.value(name, variable, false)
			set(&r.Env, name, value)
			set(&r.named, name, value)
			variables = append(variables, "-e", name)
		}
	}
	var lead, trail []string
	source := otherRegistry(pkg)
	switch kind {
	case "npm":
		r.Command, lead, trail = "npx", []string{"-y"}, []string{versioned(name, "@")}
	case "pypi":
		r.Command, trail = "uvx", []string{versioned(name, "==")}
	case "mcpb":
		return r.readBundlePackage(pkg)
	case "nuget":
		r.Command, trail = "dnx", []string{versioned(name, "@"), "--yes"}
	case "oci", "docker":
		if first, _, nested := strings.Cut(name, "/"); source != nil && (!nested || !strings.ContainsAny(first, ".:")) {
			name = path.Join(source.Host, source.Path, name)
		}
		if image, tag, tagged := strings.Cut(name[strings.LastIndexByte(name, '/')+1:], ":"); !tagged {
			name = versioned(name, ":")
		} else if realVersion(tag) == "" {
			name = name[:strings.LastIndexByte(name, '/')+1] + image
		}
		options = r.withValuesInEnv(slices.DeleteFunc(options, func(option string) bool { return option == "run" }))
		r.Command, lead, trail = "docker", []string{"run", "-i", "--rm"}, slices.Concat(variables, []string{name})
	default:
		return false
	}
	runtime := pkg.Get("runtimehint").String()
	if runtime == "bunx" && kind == "npm" || runtime == "podman" && r.Command == "docker" {
		r.Command = runtime
	}
	last := len(options) - 1
	// With --from or --package the options already name the package, and may name the program too.
	if i := indexOf(options, "--from", "--package"); i >= 0 {
		trail = []string{name}
		if last > i+1 && flagBefore(options, last) == "" && !strings.HasPrefix(options[last], "-") {
			trail = nil
		}
	}
	// Some spell out the whole command line.
	if last >= 0 && kind != "nuget" && !oneOf(flagBefore(options, last), "--from", "--package", "--with", "--name") &&
		strings.HasSuffix("/"+withoutVersion(options[last]), "/"+withoutVersion(name)) {
		options, name = options[:last], options[last]
		trail = append(trail[:max(len(trail)-1, 0)], name)
	}
	lead = slices.DeleteFunc(lead, func(option string) bool { return slices.Contains(options, option) })
	if source != nil && !strings.Contains(strings.Join(options, " "), "//"+source.Host) {
		switch kind {
		case "npm":
			lead = append(lead, "--registry="+source.String())
		case "pypi":
			source.Path = strings.TrimSuffix(strings.TrimSuffix(source.Path, "/"), "/simple") + "/simple"
			lead = append(lead, "--default-index="+source.String())
		case "nuget":
			trail = append(trail, "--source", source.String())
		}
	}
	own := r.arguments(pkg.Get("packagearguments"))
	if kind == "nuget" && len(own) > 0 {
		trail = append(trail, "--")
	}
	r.Args = slices.Concat(lead, options, trail, own)
	if transport := pkg.Get("transport"); urlOf(transport) != "" {
		r.readTransport(transport, func(name string) string { return r.named[name] })
	}
	return name != ""
}

// otherRegistry gives where a package is published, unless its runner looks there by itself.
// In the usual registry, the same name may be a stranger's.
func otherRegistry(pkg *tree.Node) *url.URL {
	address, err := url.Parse(pkg.Get("registrybaseurl").String())
	if err != nil || oneOf(strings.TrimPrefix(strings.ToLower(address.Host), "www."), "",
		"registry.npmjs.org", "npmjs.org", "npmjs.com", "pypi.org", "pypi.python.org", "api.nuget.org", "nuget.org",
		"docker.io", "index.docker.io", "registry-1.docker.io", "hub.docker.com") {
		return nil
	}
	return address
}

// withValuesInEnv turns "-e NAME=${input}" into "-e NAME", so that no secret shows among a process's arguments.
func (r *registryReader) withValuesInEnv(options []string) []string {
	for i, option := range options {
		if name, value, _ := strings.Cut(option, "="); hasBracedVariable(value) && isEnvFlag(flagBefore(options, i)) {
			set(&r.Env, name, value)
			options[i] = name
		}
	}
	return options
}

func isEnvFlag(flag string) bool { return flag == "-e" || flag == "--env" }

func (r *registryReader) arguments(list *tree.Node) []string {
	var args []string
	items := list.Items()
	for i, argument := range items {
		flag, label := argument.Get("name").String(), argument.Get("valuehint", "name").String()
		given := argument.Get("value", "default").String() != ""
		required := argument.Get("isrequired").True()
		named := argument.Get("type").String() != "positional" && flag != ""
		if named && !strings.HasPrefix(flag, "-") {
			flag = "--" + flag
		}
		// A named argument that says nothing of a value is a switch.
		describesValue := argument.Get("valuehint", "format", "placeholder", "choices", "issecret") != nil
		valueFollows := len(flag) == len("-e") && i+1 < len(items) && items[i+1].Get("type").String() == "positional"
		standsBare := argument.Get("description") == nil || oneOf(flag, "-y", "-i", "--rm") || valueFollows
		switch {
		case named && argument.Get("format").String() == "boolean" && argument.Get("value") == nil:
			if required || argument.Get("default").True() {
				args = append(args, flag)
			}
		case named && !given && !describesValue && standsBare:
			args = append(args, flag)
		case given || required || named:
			value := r.value(cmp.Or(inputName(label), "ARGUMENT"), argument, false)
			set(&r.named, label, value)
			set(&r.named, strings.TrimLeft(flag, "-"), value)
			if named {
				args = append(args, flag)
			}
			args = append(args, value)
		}
	}
	return args
}

func (r *registryReader) readTransport(transport *tree.Node, variable func(name string) string) {
	r.URL = fillBraces(urlOf(transport), variable)
	if r.Transport = StreamableHTTP; typeOf(transport) == "sse" {
		r.Transport = SSE
	}
	for _, header := range transport.Get("headers").Items() {
		if name := header.Get("name").String(); name != "" {
			set(&r.Headers, name, r.value(name, header, false))
		}
	}
}

// value gives an input's fixed value or default, or else a reference to ask the user by.
func (r *registryReader) value(name string, input *tree.Node, required bool) string {
	required = required || input.Get("isrequired").True()
	if fixed := input.Get("value").String(); fixed != "" {
		return fillBraces(fixed, func(name string) string {
			if variable := variableOf(input, name); variable != nil {
				return r.value(name, variable, required)
			}
			return ""
		})
	}
	if fallback := input.Get("default").String(); fallback != "" || input == nil {
		return fallback
	}
	if !isInputName(name) {
		name = cmp.Or(inputName(name), "VALUE")
	}
	r.Inputs = append(r.Inputs, Input{
		Name:     name,
		Secret:   input.Get("issecret").True(),
		Optional: !required,
		Hint:     redact.Text(input.Get("description", "placeholder").String()),
	})
	return Reference{InputReference, name}.String()
}

// bracesPattern finds the registry's own {name}. Some authors put a dollar sign before it.
var bracesPattern = pattern(`\$?\{[\w.-]+\}`)

// fillBraces replaces each {name} for which variable has a value.
func fillBraces(text string, variable func(name string) string) string {
	if strings.Count(text, "{") > maxInputs {
		return text
	}
	return bracesPattern().ReplaceAllStringFunc(text, func(braced string) string {
		return cmp.Or(variable(strings.Trim(braced, "${}")), braced)
	})
}

func variableOf(owner *tree.Node, name string) *tree.Node {
	return owner.Get("variables").Get(tree.Fold(name))
}
