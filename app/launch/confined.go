package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/launch/packages"
	"mcptray/app/launch/sandbox"
	"mcptray/app/launch/sandbox/confine"
	"mcptray/app/system/home"
	"mcptray/app/system/proc"
	"mcptray/auth/advice"
	"mcptray/discovery"
)

// Sandboxes holds what outlasts one confined process: each server's private folders and its log.
// Its lock guards only the map.
type Sandboxes struct {
	Home home.Home
	// ClientConfigs and Programs list the files through which a server could get itself run unconfined.
	ClientConfigs, Programs func() []string
	// Denied hears of each new denial, with secrets masked. It must not block.
	Denied func(server string, denial sandbox.Denial)

	mu   sync.Mutex
	logs map[string]*sandbox.Log
}

func (s *Sandboxes) folder(names ...string) string {
	return s.Home.Path(append([]string{"sandboxes"}, names...)...)
}

// Log returns what the sandbox has seen of a server.
func (s *Sandboxes) Log(id string) *sandbox.Log {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.logs == nil {
		s.logs = map[string]*sandbox.Log{}
	}
	if s.logs[id] == nil {
		s.logs[id] = sandbox.NewLog(s.folder(id), func(denial sandbox.Denial) { s.Denied(id, denial) })
	}
	return s.logs[id]
}

// Forget moves a revoked server's private folders aside. They may hold the user's data, so they are not deleted,
// and its tokens, so the next server with this id must not get them.
func (s *Sandboxes) Forget(id string) error {
	s.mu.Lock()
	delete(s.logs, id)
	s.mu.Unlock()
	err := os.Rename(s.folder(id), s.folder(id+".revoked-"+time.Now().Format("20060102-150405.000")))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (s *Sandboxes) protected() sandbox.Protected {
	h := s.Home
	usualState := filepath.Join(h.User, ".mcptray") // which may be another gateway's
	keyrings := filepath.Join(h.User, ".local", "share", "keyrings")
	return sandbox.Protected{
		Hidden:     append(s.ClientConfigs(), h.State, usualState, filepath.Dir(h.Socket()), keyrings),
		ReadOnly:   append(s.Programs(), h.Descriptors),
		InProjects: clients.ProjectConfigs(),
	}
}

// plan describes the sandbox of a server's process.
func (l Launcher) plan(filled discovery.Launch, dir string, caller Caller) (sandbox.Plan, error) {
	private, err := l.privateFolder()
	scratch := []string{private}
	if caller.Project == "" && l.usesOldWorkspace() {
		scratch = append(scratch, l.Home.Path(oldWorkspace))
	}
	return sandbox.Plan{
		Policy: l.Approval.Sandbox, Launch: filled, Dir: dir, Project: caller.Project, UserHome: l.Home.User,
		Folder: l.Sandboxes.folder(l.ID), Scratch: scratch, Protected: l.Sandboxes.protected(),
	}, err
}

// withPackage adds the installed files to a plan.
func withPackage(command proc.Command, plan sandbox.Plan, installed packages.Command) (proc.Command, sandbox.Plan) {
	plan.Package = sandbox.Package{Dir: installed.Folder, Installed: installed.Installed()}
	plan.Launch.Command, plan.Launch.Args = command.Path, command.Args // a bundle's lists are separate arguments only now
	if cache := command.Env["NODE_COMPILE_CACHE"]; sandbox.Within(cache, installed.Folder) {
		// Node runs what is cached there, so an unconfined start must never find what a confined one wrote.
		command.Env["NODE_COMPILE_CACHE"] = filepath.Join(plan.PrivateTemp(), filepath.Base(cache))
	}
	return command, plan
}

// planOfJob describes the sandbox of a package's install scripts. It has a home of its own, as the server's may hold
// tokens, and an open network, as many scripts download something.
func (l Launcher) planOfJob(job packages.Job) sandbox.Plan {
	policy := sandbox.Policy{Confined: true, Read: job.Reads}
	// The server's grants count only if the server itself could send away what they cover.
	if granted := l.Approval.Sandbox; !granted.Network.Limited {
		policy.Read, policy.Write = slices.Concat(job.Reads, granted.Read), granted.Write
	}
	return sandbox.Plan{
		Policy: policy, Dir: job.Dir, UserHome: l.Home.User,
		Folder: l.Sandboxes.folder(l.ID, "install"), Scratch: job.Writes, Protected: l.Sandboxes.protected(),
		KeptVariables: []string{"XDG_CONFIG_HOME"},
	}
}

// runConfined shows what an installer was denied only if it fails: npm looks for much that it does without.
func (l Launcher) runConfined(ctx context.Context, command proc.Command, plan sandbox.Plan, stdout, stderr io.Writer) error {
	log := sandbox.NewLog(plan.Folder, func(sandbox.Denial) {})
	err := l.run(ctx, l.confined(command, plan, log), stdout, stderr)
	denials := log.Open()
	if err == nil || len(denials) == 0 {
		return err
	}
	for _, denial := range denials {
		l.Sandboxes.Log(l.ID).Deny(l.masked(denial))
	}
	fmt.Fprintln(stderr, l.explain(denials))
	return err
}

// confined makes a command start within the plan, or not at all.
func (l Launcher) confined(command proc.Command, plan sandbox.Plan, log *sandbox.Log) proc.Command {
	command.Start = func(cmd *exec.Cmd) error {
		err := confine.Start(cmd, plan, log)
		if errors.Is(err, confine.ErrUnavailable) {
			return fmt.Errorf("it was approved confined, but %w; %w", err, advice.Step{
				Terminal: "`mcptray configure " + l.ID + " --sandbox off` gives it full access",
				Window:   "unticking “Run it in the sandbox” on its page gives it full access",
			})
		}
		return err
	}
	return command
}

// confine is the last step from a launch to a process.
func (l Launcher) confine(target *Target, command proc.Command, plan sandbox.Plan) proc.Command {
	ofServer := l.Sandboxes.Log(l.ID)
	log := ofServer.ForProcess(func(denial sandbox.Denial) { ofServer.DenyUnder(plan.Policy, l.masked(denial)) })
	reach := sync.OnceValue(func() *sandbox.Reach { return plan.Reach(sandbox.Program{}) })
	target.MayReach = func(folder string) bool { return folder != "" && reach().Allows(resolved(folder), sandbox.Read) }
	target.Refused = func(from, to time.Time) string { return l.explain(log.Between(from, to)) }
	return l.confined(command, plan, log)
}

// masked keeps a secret that the server put into a path or a name out of what we show.
func (l Launcher) masked(denial sandbox.Denial) sandbox.Denial {
	if l.Account.Masker.Reveals([]byte(denial.What + " " + denial.Grant)) {
		denial.What = l.Account.Masker.Text(denial.What)
		if l.Account.Masker.Reveals([]byte(denial.Grant)) {
			denial.Grant = ""
		}
	}
	return denial
}

// explain words the latest denials for a failure's message, which a model may read.
func (l Launcher) explain(denials []sandbox.Denial) string {
	const most = 3
	var sentences []string
	for _, denial := range slices.Backward(denials[max(len(denials)-most, 0):]) {
		denial = l.masked(denial)
		advice := "no grant allows that"
		if flags := control.GrantFlags(denial, l.Approval.Sandbox.Network.Hosts); flags != "" {
			advice = fmt.Sprintf("the user can allow it from the tray, or with `mcptray configure %s %s`", l.ID, flags)
		}
		sentences = append(sentences, fmt.Sprintf("mcptray's sandbox denied %s (%s).", plain.Line(denial.String()), advice))
	}
	return strings.Join(sentences, " ")
}
