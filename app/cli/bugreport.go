package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"mcptray/app/control"
)

// answerTimeout is how long a report waits for each part. A deadlocked gateway still answers pings.
const answerTimeout = 15 * time.Second

// A bugReport is made to be posted in public. It leaves out all that servers and clients
// have said, since that can hold a call's arguments or a secret that nothing would recognise.
type bugReport struct {
	Version  string `json:"version"`
	Revision string `json:"revision,omitempty"`
	Go       string `json:"go"`
	System   string `json:"system"`

	// WasRunning is false if the report had to start the gateway, and Gateway absent if none answers.
	WasRunning bool             `json:"was_running"`
	Gateway    *reportedGateway `json:"gateway,omitempty"`
	Servers    []reportedServer `json:"servers"`
	Checks     []control.Check  `json:"doctor"`
	Files      []reportedFile   `json:"files"`
	GatewayLog string           `json:"gateway_log"`
	CrashLog   string           `json:"crash_log"`
	Goroutines string           `json:"goroutines"`
	// Missing names each part that could not be had, with the reason.
	Missing []string `json:"missing"`
}

type reportedGateway struct {
	Version string    `json:"version"`
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	Clients int       `json:"clients"`
}

type reportedServer struct {
	ID      string        `json:"id"`
	State   control.State `json:"state"`
	Tools   int           `json:"tools"`
	Running bool          `json:"running"`
}

func (p *program) bugreportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "bugreport",
		Short: "Print versions, checks, logs and goroutines, with no secret, for a bug report",
		Args:  asInUse,
		RunE:  p.action(p.runBugreport),
	}
}

func (p *program) runBugreport([]string) error {
	r := &bugReport{
		Version: p.identity().Version, Revision: revision(), Go: runtime.Version(),
		System: runtime.GOOS + "/" + runtime.GOARCH, Servers: []reportedServer{}, Checks: []control.Check{},
	}
	p.askGateway(r)
	if p.ctx.Err() != nil {
		return p.ctx.Err()
	}
	r.readStateFolder(p.home)
	r.makePublic(p.home.User)
	return p.report(r, func() { p.sayBugReport(r) })
}

// revision is the commit that the program was built from, if the build recorded it.
func revision() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	return ""
}

// has notes why a part is missing, if there is an error, and reports whether there is none.
func (r *bugReport) has(part string, err error) bool {
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the gateway gave no answer in %s", answerTimeout)
	}
	if err != nil {
		r.Missing = append(r.Missing, part+": "+err.Error())
	}
	return err == nil
}

// ask is call with a time limit. It never replaces an older gateway, which may be the one to report on.
func ask[In, Out any](p *program, route control.Route[In, Out], in In) (Out, error) {
	ctx, cancel := context.WithTimeout(p.ctx, answerTimeout)
	defer cancel()
	return route.Call(ctx, p.control, in)
}

func (p *program) askGateway(r *bugReport) {
	// The goroutines come first, before our other questions are among them.
	goroutines, err := ask(p, control.GetGoroutines, control.None{})
	r.WasRunning = !errors.Is(err, control.ErrNotRunning)
	if !r.WasRunning {
		// Why it does not start may be the very thing to report.
		if !r.has("gateway", p.startGateway(p.ctx)) {
			return
		}
		goroutines, err = ask(p, control.GetGoroutines, control.None{})
	}
	if errors.Is(err, control.ErrStuck) {
		r.has("gateway", err)
		return
	}
	r.Goroutines = goroutines
	r.has("goroutines", err)

	var status control.Status
	var list control.ServerList
	var diagnosis control.Diagnosis
	var statusErr, listErr, doctorErr error
	var asking sync.WaitGroup
	asking.Go(func() { status, statusErr = ask(p, control.GetStatus, control.None{}) })
	asking.Go(func() { list, listErr = ask(p, control.ListServers, control.None{}) })
	asking.Go(func() { diagnosis, doctorErr = ask(p, control.Doctor, false) })
	asking.Wait()
	if r.has("status", statusErr) {
		r.Gateway = &reportedGateway{status.Version, status.PID, status.Started, status.Clients}
	}
	r.has("servers", listErr)
	for _, server := range list.Servers {
		r.Servers = append(r.Servers, reportedServer{server.ID, server.State, server.Tools, server.Running})
	}
	r.has("doctor", doctorErr)
	r.Checks = orEmpty(slices.Concat(p.checkConfinement(), diagnosis.Checks))
}

func (p *program) sayBugReport(r *bugReport) {
	p.say("mcptray %s (%s)", r.Version, joined(r.System, r.Go, r.Revision))
	if g := r.Gateway; g != nil {
		p.say("Gateway %s, pid %d, since %s, with %s.", g.Version, g.PID, when(g.Started), count(g.Clients, "client"))
	}
	if !r.WasRunning {
		p.say("No gateway was running when this report was asked for.")
	}
	p.sayList("Missing from this report", r.Missing)

	var servers, checks, files table
	for _, s := range r.Servers {
		servers.row("  "+s.ID, s.State, count(s.Tools, "tool"), only(s.Running, "running"))
	}
	for _, check := range r.Checks {
		checks.row("  "+string(check.Verdict), check.Name, check.Detail)
	}
	for _, file := range r.Files {
		files.row("  "+file.Name, count(file.Bytes, "byte"), when(file.Changed))
	}
	sayTable := func(heading string, t table) {
		if len(t) > 0 {
			p.say("\n%s:", heading)
			p.sayTable(t)
		}
	}
	sayText := func(heading, text string) {
		if strings.TrimSpace(text) != "" {
			p.say("\n%s:", heading)
			p.sayBlock("  ", text)
		}
	}
	sayTable("Servers", servers)
	sayTable("Doctor", checks)
	sayTable("State folder", files)
	sayText(gatewayLog, r.GatewayLog)
	sayText(crashLog, r.CrashLog)
	sayText("Goroutines", r.Goroutines)
}
