package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/app/system/ipc"
	"mcptray/auth"
)

func (a *App) doctor(ctx context.Context, repair bool) (control.Diagnosis, error) {
	a.roster.rescan()
	checks := []control.Check{a.checkFolder(), a.checkSocket(ctx), a.checkPort(), a.checkKeyring(ctx), a.checkFindings(ctx)}
	if a.options.TrayHost != nil {
		checks = append(checks, a.checkTray())
	}
	checks = append(checks, a.checkRuntimes()...)
	checks = append(checks, a.checkClients(repair)...)
	return control.Diagnosis{Checks: append(checks, a.checkServers()...)}, nil
}

// judge is a check that passes unless there is an error.
func judge(name, fine string, err error, verdict control.Verdict, fix string) control.Check {
	if err != nil {
		return control.Check{Name: name, Verdict: verdict, Detail: err.Error(), Fix: fix}
	}
	return control.Check{Name: name, Verdict: control.Fine, Detail: fine}
}

func (a *App) checkFolder() control.Check {
	folder := a.options.Home.Descriptors
	return judge("descriptors", folder, a.watcher.Err(), control.Problem, "Make "+folder+" a folder that you can read.")
}

func (a *App) checkSocket(ctx context.Context) control.Check {
	conn, err := ipc.Dial(ctx, a.endpoint.Socket)
	if err == nil {
		err = conn.Close()
	}
	return judge("socket", a.endpoint.Socket, err, control.Problem, "Run `mcptray quit` and start mcptray again.")
}

func (a *App) checkPort() control.Check {
	return judge("http", a.endpoint.URL, a.portErr, control.Problem, "Stop the program that has the port, then run `mcptray quit` and start mcptray again.")
}

func (a *App) checkKeyring(ctx context.Context) control.Check {
	err, verdict, fix := a.roster.vault.Check(ctx), control.Warning, "Unlock the keyring."
	for _, secret := range a.roster.listSecrets().Secrets {
		if secret.Kind != control.PlainValue {
			verdict = control.Problem
		}
	}
	if errors.Is(err, auth.ErrNoKeyring) {
		fix = "Start a Secret Service such as gnome-keyring or KeePassXC, or use ${env:NAME} references."
	}
	return judge("keyring", "available", err, verdict, fix)
}

func (a *App) checkFindings(ctx context.Context) control.Check {
	count, err := a.findings.count(ctx)
	return judge("findings", fmt.Sprintf("%d unresolved", count), err, control.Problem, "Run `mcptray quit`, then move "+a.findings.path+" away.")
}

func (a *App) checkTray() control.Check {
	if err := a.options.TrayHost(); err != nil {
		return judge("tray", "", err, control.Warning, "An icon needs a desktop with a tray (on GNOME, the AppIndicator extension). The command line does everything without one.")
	}
	var err error
	if !a.hub.Has(control.TrayRole) {
		err = errors.New("the gateway runs without its icon, so new servers raise no notification")
	}
	return judge("tray", "the icon is shown", err, control.Warning, "Run `mcptray`.")
}

func (a *App) checkRuntimes() []control.Check {
	var checks []control.Check
	for _, runtime := range [][2]string{{"npx", "Node.js"}, {"uvx", "uv"}, {"docker", "Docker"}} {
		path, err := a.roster.spawner.LookPath(runtime[0])
		if err != nil {
			err = errors.New("not on your login shell's PATH")
		}
		checks = append(checks, judge("runtime "+runtime[0], path, err, control.Warning, "Install "+runtime[1]+" if a server needs it."))
	}
	return checks
}

func (a *App) checkClients(repair bool) []control.Check {
	var checks []control.Check
	for _, status := range a.clients.manager.List() {
		name := "client " + status.ID
		switch status.State {
		case clients.Connected:
			checks = append(checks, judge(name, "connected", nil, "", ""))
		case clients.Broken:
			checks = append(checks, judge(name, "", errors.New(status.Reason), control.Warning, "Mend "+status.Path+"."))
		case clients.Stale, clients.Dropped:
			err := errors.New(cmp.Or(status.Reason, "its entry is "+string(status.State)))
			if repair {
				_, err = a.clients.edit(context.Background(), control.ClientEdit{ID: status.ID})
			}
			checks = append(checks, judge(name, "its entry was repaired; restart it", err, control.Problem,
				"Run `mcptray doctor --fix`, or `mcptray clients remove "+status.ID+"` to stop using it."))
		case clients.Absent, clients.Available:
		}
	}
	if len(checks) == 0 {
		checks = append(checks, judge("clients", "", errors.New("none is connected"), control.Warning, "Run `mcptray clients add --all`."))
	}
	return checks
}

func (a *App) checkServers() []control.Check {
	type known struct {
		control.Server
		command string
		plain   []string
	}
	var all []known
	r := a.roster
	r.mu.Lock()
	for _, s := range r.sorted() {
		if r.taken(s.id) {
			server := known{Server: r.row(s), plain: s.plainSecrets()}
			if s.served {
				server.command = s.record.Approval.Launch.Command
			}
			all = append(all, server)
		}
	}
	r.mu.Unlock()

	var checks []control.Check
	for _, s := range all {
		check := control.Check{Name: "server " + s.ID, Verdict: control.Fine, Detail: strings.TrimSuffix(string(s.State)+": "+s.Reason, ": ")}
		var lookErr error
		if s.command != "" && !strings.Contains(s.command, "${") && (filepath.IsAbs(s.command) || filepath.Base(s.command) == s.command) {
			_, lookErr = r.spawner.LookPath(s.command)
		}
		switch {
		case lookErr != nil:
			check.Verdict, check.Detail, check.Fix = control.Problem, lookErr.Error(), "Install it, or correct the command in "+s.File+"."
		case s.State == control.Failing:
			check.Verdict, check.Fix = control.Problem, fmt.Sprintf("Read `mcptray logs %s`, then run `mcptray restart %[1]s`.", s.ID)
		case s.State == control.NeedsAuth:
			check.Verdict = control.Problem
			check.Detail, check.Fix, _ = strings.Cut(s.Reason, "; ")
		case s.Attention != "":
			check.Verdict, check.Fix = control.Warning, "Review it with `mcptray approve "+s.ID+"`."
		case s.State == control.Unreadable && s.Approved:
			check.Verdict, check.Fix = control.Warning, "Mend its file, or run `mcptray revoke "+s.ID+"`."
		case len(s.plain) > 0:
			check.Verdict, check.Detail, check.Fix = control.Warning, "its file holds "+join(s.plain)+" in plain text", "Run `mcptray secret scrub "+s.ID+"`."
		}
		checks = append(checks, check)
	}
	return checks
}
