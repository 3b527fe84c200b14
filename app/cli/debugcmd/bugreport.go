package debugcmd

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

	"mcptray/app/cli/background"
	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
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

func Bugreport(run *command.Run) *cobra.Command {
	return &cobra.Command{
		Use:   "bugreport",
		Short: "Print versions, checks, logs and goroutines, with no secret, for a bug report",
		Args:  command.AsInUse,
		RunE:  run.Action(func([]string) error { return runBugreport(run) }),
	}
}

func runBugreport(run *command.Run) error {
	r := &bugReport{
		Version: run.Identity().Version, Revision: revision(), Go: runtime.Version(),
		System: runtime.GOOS + "/" + runtime.GOARCH, Servers: []reportedServer{}, Checks: []control.Check{},
	}
	askGateway(run, r)
	if run.Ctx.Err() != nil {
		return run.Ctx.Err()
	}
	r.readStateFolder(run.Home)
	r.makePublic(run.Home.User)
	return run.Out.Report(r, func() { sayBugReport(run.Out, r) })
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
func ask[In, Out any](run *command.Run, route control.Route[In, Out], in In) (Out, error) {
	ctx, cancel := context.WithTimeout(run.Ctx, answerTimeout)
	defer cancel()
	return route.Call(ctx, run.Gateway.Control, in)
}

func askGateway(run *command.Run, r *bugReport) {
	// The goroutines come first, before our other questions are among them.
	goroutines, err := ask(run, control.GetGoroutines, control.None{})
	r.WasRunning = !errors.Is(err, control.ErrNotRunning)
	if !r.WasRunning {
		// Why it does not start may be the very thing to report.
		if !r.has("gateway", run.Gateway.Start(run.Ctx)) {
			return
		}
		goroutines, err = ask(run, control.GetGoroutines, control.None{})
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
	asking.Go(func() { status, statusErr = ask(run, control.GetStatus, control.None{}) })
	asking.Go(func() { list, listErr = ask(run, control.ListServers, control.None{}) })
	asking.Go(func() { diagnosis, doctorErr = ask(run, control.Doctor, false) })
	asking.Wait()
	if r.has("status", statusErr) {
		r.Gateway = &reportedGateway{status.Version, status.PID, status.Started, status.Clients}
	}
	r.has("servers", listErr)
	for _, server := range list.Servers {
		r.Servers = append(r.Servers, reportedServer{server.ID, server.State, server.Tools, server.Running})
	}
	r.has("doctor", doctorErr)
	r.Checks = terminal.OrEmpty(slices.Concat(checkConfinement(run), diagnosis.Checks))
}

func sayBugReport(out *terminal.Printer, r *bugReport) {
	out.Say("mcptray %s (%s)", r.Version, words.Joined(r.System, r.Go, r.Revision))
	if g := r.Gateway; g != nil {
		out.Say("Gateway %s, pid %d, since %s, with %s.", g.Version, g.PID, words.When(g.Started), words.Count(g.Clients, "client"))
	}
	if !r.WasRunning {
		out.Say("No gateway was running when this report was asked for.")
	}
	out.List("Missing from this report", r.Missing)

	var servers, checks, files terminal.Table
	for _, s := range r.Servers {
		servers.Row("  "+s.ID, s.State, words.Count(s.Tools, "tool"), words.Only(s.Running, "running"))
	}
	for _, check := range r.Checks {
		checks.Row("  "+string(check.Verdict), check.Name, check.Detail)
	}
	for _, file := range r.Files {
		files.Row("  "+file.Name, words.Count(file.Bytes, "byte"), words.When(file.Changed))
	}
	sayTable := func(heading string, t terminal.Table) {
		if len(t) > 0 {
			out.Say("\n%s:", heading)
			out.Table(t)
		}
	}
	sayText := func(heading, text string) {
		if strings.TrimSpace(text) != "" {
			out.Say("\n%s:", heading)
			out.Block("  ", text)
		}
	}
	sayTable("Servers", servers)
	sayTable("Doctor", checks)
	sayTable("State folder", files)
	sayText(gatewayLog, r.GatewayLog)
	sayText(background.CrashLog, r.CrashLog)
	sayText("Goroutines", r.Goroutines)
}
