package app

import (
	"context"
	"os"
	"path/filepath"
	"runtime"

	"mcptray/app/approval"
	"mcptray/app/approval/review"
	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/app/launch/sandbox"
	"mcptray/app/launch/sandbox/confine"
)

// changeAccess edits a server's policy, and gives one that had failed another try under it.
func (c serverCalls) changeAccess(ctx context.Context, request control.AccessChange) (control.Server, error) {
	before, err := c.current(request.ID)
	if err != nil {
		return control.Server{}, err
	}
	hadFailed := c.row(before).State == control.Failing
	if err := c.book.Change(request.ID, approval.ChangeAccess(request.Change)); err != nil {
		return control.Server{}, err
	}
	if request.Dismiss {
		c.sandboxes.Log(request.ID).Dismiss()
		c.hub.Changed(control.ServersChanged)
	}
	if hadFailed && !request.IsZero() {
		return c.connect(ctx, request.ID)
	}
	return c.rowOf(request.ID)
}

// accessOf describes the policy in force.
func (p *parts) accessOf(s approval.Server) *control.Access {
	if s.Approval == nil {
		return nil
	}
	access := review.Access(s.Approval.Sandbox, s.Approval.Launch, s.Approval.Values, s.Machine)
	if access != nil {
		access.UsedHosts = p.sandboxes.Log(s.ID).Hosts.All()
	}
	return access
}

func (o observer) denied(server string, denial sandbox.Denial) {
	o.notices.Denied(server, denial)
	o.Changed(server)
}

// ownPrograms lists the files that would run unconfined if a server replaced them.
func ownPrograms(options Options) (programs []string) {
	running, _ := os.Executable()
	stable, _ := clients.StableExecutable()
	for _, program := range []string{running, stable, options.Executable} {
		if filepath.IsAbs(program) {
			programs = append(programs, program, filepath.Join(filepath.Dir(program), "mcptray-window"))
		}
	}
	return programs
}

// checkSandbox warns only where a sandbox could be had: not on macOS or Windows.
func (d doctor) checkSandbox() control.Check {
	err := confine.Check()
	if err != nil && runtime.GOOS != "linux" {
		return judge("sandbox", "there is none on this system, so local servers have full access", nil, "", "")
	}
	return judge("sandbox", "new local servers are confined", err, control.Warning,
		"It needs Linux 5.19 or later with Landlock and seccomp, and kernel.yama.ptrace_scope below 2.")
}
