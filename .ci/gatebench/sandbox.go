package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// sandboxGoal is the most that the sandbox may add to a start, in milliseconds.
const sandboxGoal = 15

// runSandbox measures what a sandbox adds to starting a program that does next to nothing.
//
// mcptray confines only servers, so its figure is a first call to a tiny server with the sandbox on, less the same
// with it off. srt's is `srt true`, less `true`.
func runSandbox(args []string) error {
	fs := flag.NewFlagSet("sandbox", flag.ExitOnError)
	binary := fs.String("mcptray", "", "`path` of the mcptray to measure")
	srt := fs.String("srt", "", "`path` of srt, from npm's @anthropic-ai/sandbox-runtime")
	rounds := fs.Int("rounds", 15, "how often each is measured")
	_ = fs.Parse(args)
	if *binary == "" || *rounds < 1 {
		return errors.New("-mcptray is required, and -rounds must be positive")
	}
	mcptray := product(*binary)
	s, err := setUp(mcptray, callScene, false)
	if err != nil {
		return err
	}
	defer s.tearDown()

	ways := map[string]func() (time.Duration, error){
		"on":   func() (time.Duration, error) { return mcptray.firstCall(s, "on") },
		"off":  func() (time.Duration, error) { return mcptray.firstCall(s, "off") },
		"true": func() (time.Duration, error) { return timeCommand(s.command("true")) },
	}
	if *srt != "" {
		settings := filepath.Join(s.home, "srt.json")
		if err := os.WriteFile(settings, []byte(srtSettings), 0o600); err != nil {
			return err
		}
		ways["srt"] = func() (time.Duration, error) { return timeCommand(s.command(*srt, "--settings", settings, "true")) }
	}
	times := map[string][]float64{}
	for range *rounds {
		for name, way := range ways {
			took, err := way()
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			times[name] = append(times[name], took.Seconds()*1000)
		}
	}
	middle := func(name string) float64 { return slices.Sorted(slices.Values(times[name]))[*rounds/2] }
	ours, theirs := middle("on")-middle("off"), ""
	if *srt != "" {
		theirs = format(middle("srt")-middle("true"), " ms")
	}
	writeHeader(os.Stdout, "row", "srt", productName, "goal", "result")
	writeLine(os.Stdout, "a sandbox around a tiny program", theirs, format(ours, " ms"), fmt.Sprintf("≤ %d ms", sandboxGoal),
		map[bool]string{true: "met", false: "short"}[ours <= sandboxGoal])
	fmt.Printf("\nMedians of %d starts, each less the same start with no sandbox.\n\n", *rounds)
	return nil
}

const srtSettings = `{"network":{"allowedDomains":[],"deniedDomains":[]},"filesystem":{"denyRead":[],"allowWrite":[],"denyWrite":[]}}`

func timeCommand(cmd *exec.Cmd) (time.Duration, error) {
	start := time.Now()
	err := cmd.Run()
	return time.Since(start), err
}

// firstCall times the call that makes the gateway start the server for a new client.
func (p product) firstCall(s *stage, sandbox string) (time.Duration, error) {
	if _, err := p.run(s, "configure", serverName(0), "--sandbox", sandbox); err != nil {
		return 0, err
	}
	client, err := s.stdio.open()
	if err != nil {
		return 0, err
	}
	defer client.close()
	call, err := client.caller(s.stdio.echo)
	if err != nil {
		return 0, err
	}
	return call(`{"text":"first"}`, "first")
}
