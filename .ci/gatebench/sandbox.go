package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const (
	srtName     = "srt"
	srtSettings = `{"network":{"allowedDomains":[],"deniedDomains":[]},"filesystem":{"denyRead":[],"allowWrite":[],"denyWrite":[]}}`
)

// runSandbox measures the rows that include the sandbox, beside srt.
func runSandbox(args []string) error {
	c := &comparison{results: results{}}
	fs := flag.NewFlagSet("sandbox", flag.ExitOnError)
	binary := fs.String("mcptray", "", "`path` of the mcptray to measure")
	srt := fs.String("srt", "", "`path` of srt, from npm's @anthropic-ai/sandbox-runtime")
	fs.IntVar(&c.rounds, "rounds", 15, "how often each is measured")
	fs.BoolVar(&c.verbose, "v", false, "show the standard error of what is measured")
	_ = fs.Parse(args)
	if *binary == "" || *srt == "" || c.rounds < 1 {
		return errors.New("-mcptray and -srt are required, and -rounds must be positive")
	}
	c.contenders = []contender{product(*binary)}
	mcptray, err := c.installProduct()
	if err != nil {
		return err
	}
	defer mcptray.remove()
	if err := c.measureTinySandboxes(mcptray, *srt); err != nil {
		return err
	}
	if err := c.measureRealSandboxes(mcptray, *srt); err != nil {
		return err
	}
	c.writeSandboxTable()
	return nil
}

// underSrt puts srt in front of a command.
func (s *stage) underSrt(srt string, command ...string) ([]string, error) {
	settings := filepath.Join(s.home, "srt.json")
	return append([]string{srt, "--settings", settings}, command...), os.WriteFile(settings, []byte(srtSettings), 0o600)
}

// measureTinySandboxes times a program that does next to nothing, with each sandbox and without.
// mcptray confines only servers, so its program is a tiny server, and srt's is `true`.
func (c *comparison) measureTinySandboxes(mcptray product, srt string) error {
	s, err := setUp(mcptray, callScene, c.verbose)
	if err != nil {
		return err
	}
	defer s.tearDown()
	confined, err := s.underSrt(srt, "true")
	if err != nil {
		return err
	}
	ways := map[cell]func() (time.Duration, error){
		{"confined", productName}: func() (time.Duration, error) { return mcptray.firstCall(s, "on") },
		{"bare", productName}:     func() (time.Duration, error) { return mcptray.firstCall(s, "off") },
		{"confined", srtName}:     func() (time.Duration, error) { return timeCommand(s.command(confined...)) },
		{"bare", srtName}:         func() (time.Duration, error) { return timeCommand(s.command("true")) },
	}
	for range c.rounds {
		for at, way := range ways {
			took, err := way()
			if err != nil {
				return fmt.Errorf("%v: %w", at, err)
			}
			c.results[at] = append(c.results[at], figures{"value": took.Seconds() * 1000})
		}
	}
	return nil
}

func (c *comparison) measureRealSandboxes(mcptray product, srt string) error {
	s, err := setUpReal(mcptray, 1, c.verbose)
	if err != nil {
		return err
	}
	defer s.tearDown()
	node, err := s.withNodeAlone()
	if err != nil {
		return err
	}
	confined, err := s.underSrt(srt, node...)
	if err != nil {
		return err
	}
	targets := map[string]*target{nodeName: s.newTarget(node, ""), srtName: s.newTarget(confined, ""), productName: s.stdio}
	for range c.rounds {
		for name, t := range targets {
			if err := c.measureStart(s, startRow, name, t); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

func (c *comparison) writeSandboxTable() {
	middle := func(row, name string) float64 {
		value, _ := c.results.median(cell{row, name}, "value")
		return value
	}
	verdict := map[bool]string{true: "met", false: "short"}
	writeHeader(os.Stdout, "row", nodeName, srtName, productName, "goal", "result")
	line := func(row, title, unit string, goal float64) {
		ratio := middle(row, productName) / middle(row, nodeName)
		writeLine(os.Stdout, title, format(middle(row, nodeName), unit), format(middle(row, srtName), unit),
			format(middle(row, productName), unit), fmt.Sprintf("≤ %v × %s", goal, nodeName), verdict[ratio <= goal])
	}
	line(startRow, "first call to a stopped server", " ms", firstCallGoal)
	line(privateRow, "private memory of a running server", " MiB", memoryGoal)
	added := func(name string) float64 { return middle("confined", name) - middle("bare", name) }
	const mostMilliseconds = 15
	writeLine(os.Stdout, "what the sandbox adds to a tiny program", "", format(added(srtName), " ms"), format(added(productName), " ms"),
		fmt.Sprintf("≤ %d ms", mostMilliseconds), verdict[added(productName) <= mostMilliseconds])
	fmt.Printf("\nMedians of %d starts.\n\n", c.rounds)
}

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
