package packages

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// compileCacheName is the folder in a tree where Node 22 and later keep compiled code between starts.
const compileCacheName = ".compile-cache"

// npmManifest is the part of an installed package.json that is read.
type npmManifest struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Bin is the file of the command that has the package's name, or a table of commands and files.
	Bin json.RawMessage `json:"bin"`
}

func readNPMManifest(folder string) (npmManifest, error) {
	var manifest npmManifest
	data, err := os.ReadFile(filepath.Join(folder, "package.json"))
	if err != nil {
		return manifest, err
	}
	return manifest, json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), &manifest)
}

// commands gives each command's file. npm drops any scope or folder from a command's name.
func (m npmManifest) commands() map[string]string {
	var file string
	if json.Unmarshal(m.Bin, &file) == nil {
		return map[string]string{path.Base(m.Name): file}
	}
	var declared map[string]string
	_ = json.Unmarshal(m.Bin, &declared) // Anything else declares none.
	commands := map[string]string{}
	for name, file := range declared {
		commands[path.Base(name)] = path.Clean(file)
	}
	return commands
}

// ownCommand chooses as npx does: the only file, or else the command with the package's name.
func ownCommand(name string, commands map[string]string) (string, error) {
	names := slices.Sorted(maps.Keys(commands))
	switch {
	case commands[path.Base(name)] != "":
		return path.Base(name), nil
	case len(slices.Compact(slices.Sorted(maps.Values(commands)))) == 1:
		return names[0], nil
	case len(names) == 0:
		return "", fmt.Errorf("%s has no command to run; check that it is the server's package", name)
	}
	return "", fmt.Errorf("%s has the commands %s; name one, as in npx -p %s %s", name, strings.Join(names, ", "), name, names[0])
}

func (n *npmInstaller) command(dir string, node runtimeRecord) (Command, error) {
	modules := filepath.Join(dir, "node_modules")
	manifest, err := readNPMManifest(filepath.Join(modules, n.request.Name))
	if err != nil {
		return Command{}, fmt.Errorf("the package.json of %s cannot be read: %w", n.request.Name, err)
	}
	name, commands := n.request.program, manifest.commands()
	if name == "" {
		if name, err = ownCommand(n.request.Name, commands); err != nil {
			return Command{}, err
		}
	}
	links := filepath.Join(modules, ".bin")
	command := Command{Args: n.request.args, Env: map[string]string{}, PathFirst: []string{links}, Runtime: node.Path}
	if n.request.launch.Env["NODE_COMPILE_CACHE"] == "" {
		command.Env["NODE_COMPILE_CACHE"] = filepath.Join(dir, compileCacheName)
	}
	if options := n.request.settings["NODE_OPTIONS"]; options != "" {
		command.Env["NODE_OPTIONS"] = options
	}
	// The server sees the same argv[1] as under npx: the link, or on Windows the file itself.
	script := filepath.Join(links, name)
	if command.Program = script; !exists(script) {
		if n.request.program == "" {
			return Command{}, fmt.Errorf("%s lacks the file of its command %s; tell its author", n.request.Name, name)
		}
		command.Program = name // As in "npx -p some-package node server.js".
		return command, nil
	}
	if runtime.GOOS == "windows" {
		command.Program += ".cmd" // The file without an ending is for Git Bash.
		if commands[name] != "" {
			script = filepath.Join(modules, n.request.Name, commands[name])
		}
	}
	options, isNode := nodeOptionsOf(script)
	switch {
	case !isNode:
	case n.request.useBun:
		command.Program, err = n.find("bun")
		command.Args, command.Runtime = slices.Concat([]string{"--bun", script}, command.Args), command.Program
	case exists(filepath.Join(links, "node")):
		// The package brings its own Node, which its first line finds on PATH.
	default:
		command.Program, command.Args = node.Path, slices.Concat(options, []string{script}, command.Args)
	}
	return command, err
}

var nodeLinePattern = pattern(`^#!\s*(?:\S*/env\s+(?:-S\s+)?|\S*/)node(?:js)?((?:\s+-[^\s"'$]+)*)\s*$`)

// nodeOptionsOf reports whether a file is a script for Node, and gives the options in its first line.
func nodeOptionsOf(script string) (options []string, isNode bool) {
	file, err := os.Open(script)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	const longestLine = 256
	line, _ := bufio.NewReader(io.LimitReader(file, longestLine)).ReadString('\n') // Any start of a line will do.
	if match := nodeLinePattern().FindStringSubmatch(line); match != nil {
		return strings.Fields(match[1]), true
	}
	target, _ := filepath.EvalSymlinks(script) // It has just been opened.
	isScript := slices.Contains([]string{".js", ".mjs", ".cjs"}, filepath.Ext(target))
	return nil, isScript && !strings.HasPrefix(line, "#!") && !strings.ContainsRune(line, 0)
}
