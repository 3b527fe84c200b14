package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/system/ipc"
	"mcptray/auth"
	"mcptray/auth/advice"
	"mcptray/discovery"
)

// doctor looks at everything that can keep servers from working.
type doctor struct{ *App }

func (d doctor) examine(ctx context.Context, repair bool) (control.Diagnosis, error) {
	d.watcher.Rescan()
	d.forgetLogin()
	checks := []control.Check{d.checkFolder(), d.checkDisk(), d.checkSocket(ctx), d.checkPort(ctx), d.checkKeyring(ctx), d.checkFindings(ctx)}
	if d.options.TrayHost != nil {
		checks = append(checks, d.checkTray(ctx))
	}
	checks = append(checks, d.checkSandbox())
	checks = append(checks, d.checkRuntimes()...)
	checks = append(checks, d.checkClients(ctx, repair)...)
	for _, s := range d.book.All() {
		checks = append(checks, d.checkServer(ctx, s))
	}
	return control.Diagnosis{Checks: checks}, nil
}

// judge is a check that passes unless there is an error.
func judge(name, fine string, err error, verdict control.Verdict, fix string) control.Check {
	if err != nil {
		return control.Check{Name: name, Verdict: verdict, Detail: err.Error(), Fix: fix}
	}
	return control.Check{Name: name, Verdict: control.Fine, Detail: fine}
}

// withButton gives a check that failed a fix that the window has a button for.
func withButton(ctx context.Context, check control.Check, button control.FixButton, fix advice.Step) control.Check {
	if check.Verdict != control.Fine {
		check.Fix, check.Button = control.Word(ctx, fix), button
	}
	return check
}

func (d doctor) checkFolder() control.Check {
	folder := d.options.Home.Descriptors
	return judge("descriptors", folder, d.watcher.Err(), control.Problem, "Make "+folder+" a folder that you can read.")
}

func (d doctor) checkDisk() control.Check {
	err := cmp.Or(d.db.CheckWritable(), d.book.Flush())
	return judge("disk", d.home.State+" can be written", err, control.Problem, "Free some space on the disk that holds "+d.home.State+".")
}

func (d doctor) checkSocket(ctx context.Context) control.Check {
	conn, err := ipc.Dial(ctx, d.endpoint.Socket)
	if err == nil {
		err = conn.Close()
	}
	return withButton(ctx, judge("socket", d.endpoint.Socket, err, control.Problem, ""), control.QuitButton, advice.Step{
		Terminal: "Run `mcptray quit` and start mcptray again.", Window: "Quit mcptray and start it again.",
	})
}

func (d doctor) checkPort(ctx context.Context) control.Check {
	return withButton(ctx, judge("http", d.endpoint.URL, d.portErr, control.Problem, ""), control.QuitButton, advice.Step{
		Terminal: "Stop the program that has the port, then run `mcptray quit` and start mcptray again. " +
			"Give HTTP clients the token from `mcptray endpoint --show-token`.",
		Window: "Stop the program that has the port, then quit mcptray and start it again. Give HTTP clients the token under Endpoint.",
	})
}

func (d doctor) checkKeyring(ctx context.Context) control.Check {
	err, verdict, fix := d.vault.Check(ctx), control.Warning, "Unlock the keyring."
	for _, secret := range (secrets{d.parts}).list().Secrets {
		if secret.Kind != control.PlainValue {
			verdict = control.Problem
		}
	}
	if errors.Is(err, auth.ErrNoKeyring) {
		fix = "Start a Secret Service such as gnome-keyring or KeePassXC, or use ${env:NAME} references."
	}
	return judge("keyring", "available", err, verdict, fix)
}

func (d doctor) checkFindings(ctx context.Context) control.Check {
	count, err := d.findings.Count(ctx)
	return withButton(ctx, judge("findings", fmt.Sprintf("%d unresolved", count), err, control.Problem, ""), control.QuitButton, advice.Step{
		Terminal: "Run `mcptray quit`, then move " + d.findings.Path + " away.",
		Window:   "Quit mcptray, then move " + d.findings.Path + " away.",
	})
}

func (d doctor) checkTray(ctx context.Context) control.Check {
	if err := d.options.TrayHost(); err != nil {
		return judge("tray", "", err, control.Warning, "An icon needs a desktop with a tray (on GNOME, the AppIndicator extension). The command line does everything without one.")
	}
	var err error
	if !d.hub.Has(control.TrayRole) {
		err = errors.New("the gateway runs without its icon, so new servers raise no notification")
	}
	return withButton(ctx, judge("tray", "the icon is shown", err, control.Warning, ""), control.ShowIconButton,
		advice.Step{Terminal: "Run `mcptray`."})
}

func (d doctor) checkRuntimes() []control.Check {
	var checks []control.Check
	for _, runtime := range [][2]string{{"npx", "Node.js"}, {"uvx", "uv"}, {"docker", "Docker"}} {
		path, err := d.spawner.LookPath(runtime[0])
		if err != nil {
			err = errors.New("not on your login shell's PATH")
		}
		checks = append(checks, judge("runtime "+runtime[0], path, err, control.Warning, "Install "+runtime[1]+" if a server needs it."))
	}
	return checks
}

func (d doctor) checkServer(ctx context.Context, s approval.Server) control.Check {
	row := d.row(s)
	reason := control.Word(ctx, advice.Step{Terminal: row.Reason, Window: row.Why.Sentence()})
	check := control.Check{
		Name: "server " + s.ID, Verdict: control.Fine, Detail: strings.TrimSuffix(string(row.State)+": "+reason, ": "),
		Open: control.Destination{Screen: control.ServersScreen, Subject: s.ID},
	}
	var lookErr error
	if s.Served() && len(s.OwnEntries) == 0 { // a client's own entry finds its program as the client does
		command := s.Approval.Launch.Command
		if command != "" && !discovery.HasReference(command) && (filepath.IsAbs(command) || filepath.Base(command) == command) {
			_, lookErr = d.spawner.LookPath(command)
		}
	}
	switch {
	case lookErr != nil:
		check.Verdict, check.Detail, check.Fix = control.Problem, lookErr.Error(), "Install it, or correct the command in "+row.File+"."
	case row.State == control.Failing:
		check.Verdict, check.Fix = control.Problem, fmt.Sprintf("Read `mcptray logs %s`, then run `mcptray restart %[1]s`.", s.ID)
	case row.State == control.NeedsAuth:
		check.Verdict, check.Detail, check.Fix = control.Problem, row.Why.Sentence(), row.Why.Advice(s.ID)
	case row.Attention != "":
		check.Verdict, check.Fix = control.Warning, "Review it with `mcptray approve "+s.ID+"`."
	case row.State == control.Unreadable && row.Approved:
		check.Verdict, check.Fix = control.Warning, "Mend its file, or run `mcptray revoke "+s.ID+"`."
	case row.Why.Cause == control.SlowToStart, row.Why.Cause == control.ToolsDropped:
		check.Verdict, check.Detail, check.Fix = control.Warning, row.Why.Sentence(), row.Why.Advice(s.ID)
	case len(row.Denials) > 0:
		check.Verdict, check.Detail = control.Warning, "the sandbox denied "+row.Denials[len(row.Denials)-1].String()
		check.Fix = "Run `mcptray show " + s.ID + "` for the grant that allows it."
	case len(s.PlainSecrets()) > 0:
		check.Verdict, check.Fix = control.Warning, "Run `mcptray secret scrub "+s.ID+"`."
		check.Detail = "its file holds " + strings.Join(s.PlainSecrets(), ", ") + " in plain text"
	}
	return check
}
