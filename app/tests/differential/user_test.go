//go:build linux

package differential

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"mcptray/app/tests/built"
)

// A user has a scratch home, with Node on the login shell's PATH.
type user struct {
	*testing.T
	home string
	// modules is the folder of the npm packages.
	modules string
	env     []string
}

func newUser(t *testing.T) *user {
	t.Helper()
	packages := os.Getenv("MCPTRAY_TEST_NPM")
	if packages == "" {
		t.Skip("MCPTRAY_TEST_NPM does not name the folder in which .ci/npm/package.json is installed")
	}
	t.Parallel()
	built.Program(t) // built now, so that no wait includes that
	modules, err := filepath.EvalSymlinks(filepath.Join(packages, "node_modules"))
	must(t, err)
	home, err := os.MkdirTemp("/tmp", "differential") // short enough for a socket
	must(t, err)
	path := "PATH=" + filepath.Join(modules, "node", "bin") + ":/usr/bin:/bin"
	u := &user{T: t, home: home, modules: modules, env: []string{
		"HOME=" + home, path, "SHELL=/bin/sh", "DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(home, "no-bus"),
	}}
	u.export(path)
	t.Cleanup(func() {
		u.mcptray("quit")
		must(t, os.RemoveAll(home))
	})
	return u
}

func (u *user) path(name string) string { return filepath.Join(u.home, name) }

func (u *user) write(name, text string) {
	u.Helper()
	must(u, os.MkdirAll(filepath.Dir(u.path(name)), 0o700))
	must(u, os.WriteFile(u.path(name), []byte(text), 0o600))
}

// export adds NAME=VALUE to the login shell's profile.
func (u *user) export(variable string) {
	u.Helper()
	profile, _ := os.ReadFile(u.path(".profile")) // at first there is none
	u.write(".profile", fmt.Sprintf("%sexport %q\n", profile, variable))
}

// run runs a command in a folder of the home, and returns its output.
func (u *user) run(folder string, env []string, words ...string) string {
	u.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.Env = u.path(folder), slices.Concat(u.env, env)
	output, err := command.CombinedOutput()
	if err != nil {
		u.Fatalf("%s: %v\n%s", words, err, output)
	}
	return string(output)
}

func (u *user) mcptray(args ...string) string {
	u.Helper()
	return u.run("", nil, append([]string{built.Program(u)}, args...)...)
}

// An entry is a server as a client's config or a descriptor gives it.
type entry struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

// npm returns the entry that runs an installed package.
func (u *user) npm(name string, args ...string) entry {
	return entry{Command: "node", Args: append([]string{filepath.Join(u.modules, name, "dist", "index.js")}, args...)}
}

// approve approves a server with default settings.
func (u *user) approve(id string, server entry) {
	u.Helper()
	block, err := json.Marshal(map[string]entry{id: server})
	must(u, err)
	u.write(".mcp/"+id+".md", fmt.Sprintf("# %s\n\n```json\n{\"mcpServers\": %s}\n```\n", id, block))
	u.mcptray("approve", id, "--yes")
}
