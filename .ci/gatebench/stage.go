package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

const startTimeout = time.Minute

// A stage is one contender in one scene, with a scratch home and a port of its own.
type stage struct {
	scene
	contender        contender
	home, port, self string
	env              []string
	stderr           io.Writer
	given            map[string]serverEntry // real servers, in place of the scene's

	daemon      *exec.Cmd
	stdio, http *target
	socket      *target // mcptray alone has one
	perServer   bool    // no endpoint lists every server's tools
}

type serverEntry struct {
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	URL     string   `json:"url,omitempty"`
}

func setUp(who contender, sc scene, verbose bool) (_ *stage, err error) {
	s := &stage{scene: sc, contender: who}
	if s.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if s.port, err = freePort(); err != nil {
		return nil, err
	}
	if s.home, err = os.MkdirTemp("", "gatebench"); err != nil {
		return nil, err
	}
	// The bus address keeps the gateway away from the user's notifications and keyring.
	s.env = []string{"HOME=" + s.home, "PATH=" + os.Getenv("PATH"), "DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(s.home, "no-bus")}
	if verbose {
		s.stderr = os.Stderr
	}
	if err := who.start(s); err != nil {
		s.tearDown()
		return nil, fmt.Errorf("setting up (-v shows its output): %w", err)
	}
	return s, nil
}

func (s *stage) tearDown() {
	if s.daemon != nil {
		endProcess(s.daemon, 0)
	}
	_ = os.RemoveAll(s.home)
}

func serverName(i int) string { return fmt.Sprintf("bench%02d", i) }

// entries returns the scene's servers, as a client's "mcpServers" object.
func (s *stage) entries() map[string]serverEntry {
	if s.given != nil {
		return s.given
	}
	entries := map[string]serverEntry{}
	for i := range s.servers {
		entries[serverName(i)] = serverEntry{URL: s.url}
		if s.url == "" {
			entries[serverName(i)] = serverEntry{Command: s.self, Args: s.upstreamArgs(serverName(i), toolsPerServer)}
		}
	}
	return entries
}

func (s *stage) upstreamArgs(name string, tools int) []string {
	return []string{"upstream", "-name", name, "-tools", strconv.Itoa(tools), "-more=" + strconv.FormatBool(s.more)}
}

func (s *stage) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Stderr = s.env, s.stderr
	return cmd
}

func (s *stage) startDaemon(argv ...string) error {
	cmd := s.command(argv...)
	err := cmd.Start()
	if err == nil {
		s.daemon = cmd
	}
	return err
}

// newTarget takes either a command or a URL.
func (s *stage) newTarget(command []string, url string) *target {
	t := &target{
		command: command, env: s.env, url: url, header: http.Header{}, stderr: s.stderr,
		timeout: 30 * time.Second, minTools: s.servers * toolsPerServer, echo: "echo", blob: "blob",
	}
	if s.perServer {
		t.minTools = toolsPerServer
	}
	if s.given != nil {
		t.minTools = 1
	}
	return t
}

// targetFor returns nil if the contender cannot do what the row measures.
func (s *stage) targetFor(r row) *target {
	switch {
	case s.perServer && r.scene.servers > 1:
		return nil
	case r.http:
		return s.http
	}
	return s.stdio
}

// awaitTools waits until a client gets the whole tool list.
func awaitTools(t *target) error {
	return await(func() error {
		client, err := t.open()
		if err == nil {
			client.close()
		}
		return err
	})
}

func await(try func() error) error {
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(50 * time.Millisecond) {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}
