package debugcmd

import (
	"mcptray/app/cli/command"
	"mcptray/app/control"
	"mcptray/app/system/proc"
)

// checkConfinement names what the gateway has kept from the client that started it.
// The gateway cannot tell by itself, since it has nothing to compare with.
func checkConfinement(run *command.Run) (checks []control.Check) {
	pid := run.Gateway.Control.PID(run.Ctx)
	if pid == 0 {
		return nil
	}
	const fix = "Run `mcptray quit` and then `mcptray` here, outside that client. " +
		"With `mcptray autostart on`, no client has to start it."
	confinement := proc.ConfinementOf(pid)
	if confinement.Network {
		checks = append(checks, control.Check{
			Name: "gateway", Verdict: control.Problem, Fix: fix,
			Detail: "it was started in another network namespace, most likely a client's sandbox, " +
				"so remote servers, downloads and the HTTP endpoint may be out of reach",
		})
	}
	if confinement.Limits {
		checks = append(checks, control.Check{
			Name: "gateway", Verdict: control.Warning, Fix: fix,
			Detail: "it was started with a lower priority or hard limit than this command has, and so are all servers",
		})
	}
	return checks
}
