package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
)

// find never searches the working folder, where a project could have put its own "npx".
func find(name, dir, searchPath string) (string, error) {
	if name == "" {
		return "", errors.New("there is no command to start")
	}
	if filepath.Base(name) != name {
		name = under(dir, name)
		path, err := exec.LookPath(name)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound) {
			return "", &missingError{name, "correct its path in the server's file"}
		}
		if err != nil {
			return "", fmt.Errorf("%s cannot be run: %w; it must be an executable file", name, errors.Unwrap(err))
		}
		return path, nil
	}
	for _, folder := range filepath.SplitList(searchPath) {
		if !filepath.IsAbs(folder) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", &missingError{name, "install " + provider(name) + ", or give its full path in the server's file"}
}

type missingError struct{ name, advice string }

func (e *missingError) Error() string {
	return fmt.Sprintf("the command %q was not found; %s", e.name, e.advice)
}

func (*missingError) Unwrap() error { return exec.ErrNotFound }

// provider names the software that brings a launcher.
func provider(name string) string {
	switch strings.ToLower(strings.TrimSuffix(name, filepath.Ext(name))) {
	case "node", "npm", "npx":
		return "Node.js (https://nodejs.org)"
	case "uv", "uvx":
		return "uv (https://docs.astral.sh/uv)"
	case "python", "python3", "py", "pip", "pip3":
		return "Python (https://www.python.org)"
	case "bun", "bunx":
		return "Bun (https://bun.sh)"
	case "deno":
		return "Deno (https://deno.com)"
	case "docker":
		return "Docker (https://www.docker.com)"
	case "dotnet", "dnx":
		return "the .NET SDK (https://dotnet.microsoft.com)"
	case "java":
		return "a Java runtime"
	case "go":
		return "Go (https://go.dev)"
	case "cargo":
		return "Rust (https://rustup.rs)"
	}
	return "it"
}
