package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// floor is the same client with no gateway: one server has all of the scene's tools.
type floor struct{}

func (floor) name() string { return floorName }

func (floor) start(s *stage) error {
	upstream := append([]string{s.self}, s.upstreamArgs("bench", s.servers*toolsPerServer)...)
	s.stdio, s.http = s.newTarget(upstream, ""), s.newTarget(nil, "http://127.0.0.1:"+s.port)
	if err := s.startDaemon(append(upstream, "-http", "127.0.0.1:"+s.port)...); err != nil {
		return err
	}
	return awaitTools(s.http)
}

// product is the path of an mcptray, which is set up as a user would and keeps its default settings.
type product string

func (product) name() string { return productName }

// install copies the program, as every installer does. The copy shares no page with an mcptray that runs already,
// which would halve its PSS. And Linux may cache the linker's own output in larger pieces, and map each one whole.
func (p product) install() (product, error) {
	folder, err := os.MkdirTemp("", "gatebench")
	if err != nil {
		return "", err
	}
	installed := product(filepath.Join(folder, filepath.Base(string(p))))
	if output, err := exec.Command("cp", string(p), string(installed)).CombinedOutput(); err != nil {
		installed.remove()
		return "", fmt.Errorf("copying %s: %w: %s", p, err, output)
	}
	return installed, nil
}

func (p product) remove() { _ = os.RemoveAll(filepath.Dir(string(p))) }

func (p product) start(s *stage) error {
	if err := p.serve(s); err != nil {
		return err
	}
	if err := p.approveServers(s); err != nil {
		return err
	}
	// Approving starts each server. What is measured is any later day's gateway.
	if err := p.quit(s); err != nil {
		return err
	}
	if err := p.serve(s); err != nil {
		return err
	}
	output, err := p.run(s, "endpoint", "--show-token", "--json")
	if err != nil {
		return err
	}
	var endpoint struct{ Socket, URL, Token string }
	if err := json.Unmarshal(output, &endpoint); err != nil {
		return err
	}
	s.stdio, s.http = s.newTarget([]string{string(p), "connect"}, ""), s.newTarget(nil, endpoint.URL)
	s.http.header.Set("Authorization", "Bearer "+endpoint.Token)
	s.socket = s.newTarget(nil, "")
	s.socket.socket = endpoint.Socket
	return awaitTools(s.stdio)
}

func (p product) quit(s *stage) error {
	_, err := p.run(s, "quit")
	if s.daemon != nil {
		endProcess(s.daemon, startTimeout)
		s.daemon = nil
	}
	return err
}

func (p product) serve(s *stage) error {
	if err := s.startDaemon(string(p), "serve"); err != nil {
		return err
	}
	return p.await(s, "status")
}

func (p product) approveServers(s *stage) error {
	entries := s.entries()
	for name, entry := range entries {
		if err := s.describe(name, entry); err != nil {
			return err
		}
	}
	for name := range entries {
		if err := p.await(s, "show", name); err != nil {
			return err
		}
		if _, err := p.run(s, "approve", name, "--yes"); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) describe(name string, entry serverEntry) error {
	block, err := json.Marshal(map[string]serverEntry{name: entry})
	if err != nil {
		return err
	}
	descriptor := fmt.Appendf(nil, "# %s\n\nA server for benchmarks.\n\n```json\n{\"mcpServers\": %s}\n```\n", name, block)
	return os.WriteFile(filepath.Join(s.home, ".mcp", name+".md"), descriptor, 0o600)
}

func (p product) await(s *stage, args ...string) error {
	return await(func() error {
		_, err := p.run(s, args...)
		return err
	})
}

func (p product) run(s *stage, args ...string) ([]byte, error) {
	output, err := s.command(append([]string{string(p)}, args...)...).Output()
	if err != nil {
		return nil, fmt.Errorf("mcptray %s: %w", args[0], err)
	}
	return output, nil
}
