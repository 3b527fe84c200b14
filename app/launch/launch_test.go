//go:build unix

package launch

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"mcptray/app/approval"
	"mcptray/app/credentials"
	"mcptray/app/store"
	"mcptray/app/system/home"
	"mcptray/app/system/proc"
	"mcptray/auth"
	"mcptray/discovery"
)

// A machine has a user with one project.
type machine struct {
	*testing.T
	Launcher
	user, shop string
}

type nobody struct{}

func (nobody) AccountChanged(string)                 {}
func (nobody) Refused(string, approval.Want, string) {}

func newMachine(t *testing.T) *machine {
	keyring.MockInit()
	m := &machine{T: t, user: resolved(t.TempDir())}
	m.shop = filepath.Join(m.user, "shop")
	m.write("shop/README", "")
	t.Setenv("HOME", m.user)
	t.Setenv("SHELL", "/bin/sh")
	db, err := store.Open(filepath.Join(t.TempDir(), "state.db"))
	m.must(err)
	t.Cleanup(func() { m.must(db.Close()) })
	keeper, err := credentials.Open(credentials.Options{Store: db, Vault: auth.NewVault("test"), Observer: nobody{}, MetadataURL: func() string { return "" }})
	m.must(err)
	m.Launcher = Launcher{
		Home: home.Home{User: m.user, State: filepath.Join(m.user, ".mcptray")}, Spawner: proc.NewSpawner(t.TempDir()),
		ID: "s", Account: keeper.Account("s"), Approval: &approval.Approval{InProject: true},
	}
	return m
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) write(name, text string) {
	path := filepath.Join(m.user, name)
	m.must(os.MkdirAll(filepath.Dir(path), 0o700))
	m.must(os.WriteFile(path, []byte(text), 0o700))
}

func (m *machine) target(caller Caller, words ...string) Target {
	m.Helper()
	m.Approval.Launch.Command, m.Approval.Launch.Args = words[0], words[1:]
	target, err := m.Target(m.Context(), caller, func(string) {})
	m.must(err)
	return target
}

// expect runs a launch, and compares what it prints.
func (m *machine) expect(want string, caller Caller, words ...string) {
	m.Helper()
	process, err := m.target(caller, words...).Start(m.Context())
	m.must(err)
	defer process.Stop()
	output, _ := io.ReadAll(process.Stdout)
	if got := strings.TrimSpace(string(output)); got != want {
		complaint, _ := io.ReadAll(process.Stderr)
		m.Errorf("%q printed %q, want %q\n%s", words, got, want, complaint)
	}
}

func TestWhatCanBeAProject(t *testing.T) {
	m := newMachine(t)
	m.write("editor/resources/app.asar", "")
	for _, folder := range []string{"", "/", m.user, filepath.Dir(m.user), "/usr/bin", filepath.Join(m.user, "editor"), filepath.Join(m.user, "gone")} {
		if got := Project(folder, m.user); got != "" {
			t.Errorf("%q is the project %s", folder, got)
		}
	}
	if got := Project(m.shop, m.user); got != m.shop {
		t.Errorf("the shop is %q", got)
	}
}

func TestTheFolderIsTheLaunchsThenTheProjectThenAPrivateOne(t *testing.T) {
	m := newMachine(t)
	private := m.Home.Path("folders", "s")
	m.expect(m.shop, Caller{Project: m.shop}, "pwd")
	m.expect(private, Caller{Folder: m.user}, "pwd")
	m.expect(private, Caller{Folder: "/"}, "echo", "${workspaceFolder}")
	m.expect(m.user, Caller{Folder: m.user, OwnEntry: true, Env: os.Environ()}, "pwd")
	m.Approval.Launch.Dir = "~/shop"
	m.expect(m.shop, Caller{Project: t.TempDir()}, "pwd")
}

func TestAnEarlierApprovalKeepsTheHomeFolderOnlyForAFileThatIsThere(t *testing.T) {
	m := newMachine(t)
	m.write("notes.db", "")
	m.Approval.InProject = false
	for want, launches := range map[string][][]string{
		m.user: {{"ls", "notes.db"}, {"ls", "--db=notes.db"}},
		m.shop: {{"ls", "."}, {"ls", "absent.db"}, {"ls", "notes.db", "."}, {"ls"}},
	} {
		for _, words := range launches {
			if got := m.target(Caller{Project: m.shop}, words...).Folder; got != want {
				t.Errorf("%q runs in %s, want %s", words, got, want)
			}
		}
	}
}

func TestVariablesAreTheCallersOnlyWhereTheLaunchAsks(t *testing.T) {
	m := newMachine(t)
	m.write(".profile", "export DATABASE_URL=login")
	m.Approval.Launch.Env = map[string]string{"DB": "${env:DATABASE_URL}"}
	caller := Caller{Folder: m.shop, Env: []string{"DATABASE_URL=scratch", "AWS_PROFILE=mine", "PATH=/usr/bin:/bin"}}
	m.expect("scratch", caller, "sh", "-c", "echo $DB $AWS_PROFILE")
	m.expect("login", Caller{}, "sh", "-c", "echo $DB $AWS_PROFILE")
	caller.OwnEntry = true
	m.expect("scratch mine", caller, "sh", "-c", "echo $DB $AWS_PROFILE")
}

func TestAClientsVariableCannotChooseWhoGetsACredential(t *testing.T) {
	m := newMachine(t)
	m.write(".profile", "export API_HOST=api.test")
	m.must(m.Account.Write(t.Context(), map[string]string{"KEY": "stored"}, nil))
	m.Approval.Secrets = []string{"KEY"}
	m.Approval.Launch = discovery.Launch{URL: "https://${env:API_HOST}/${env:TEAM:-all}", Headers: map[string]string{"X-Key": "${keyring:KEY}"}}
	for variable, allowed := range map[string]bool{"API_HOST=api.test": true, "TEAM=red": true, "API_HOST=other.test": false} {
		if _, err := m.Target(t.Context(), Caller{Env: []string{variable}}, nil); (err == nil) != allowed {
			t.Errorf("%s: %v", variable, err)
		}
	}
}

func TestTheProgramIsNeverTakenFromTheProject(t *testing.T) {
	m := newMachine(t)
	inShop := Caller{Project: m.shop}
	for _, folder := range []string{"", "shop/"} {
		m.write(folder+"bin/server", "#!/bin/sh\necho from ./"+folder)
		m.write(folder+"server.sh", "echo from ./"+folder)
	}
	m.expect("from ./", inShop, "bin/server")
	m.expect("from ./", inShop, "sh", "server.sh")

	python, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("there is no Python")
	}
	m.write("installed/pkg.py", "import os, sys; print('installed', sys.argv[1:], os.getcwd(), os.environ.get('PYTHONSAFEPATH'))")
	for _, name := range []string{"pkg", "runpy", "linecache"} {
		m.write("shop/"+name+".py", "print('planted')")
	}
	m.Approval.Launch.Env = map[string]string{"PYTHONPATH": filepath.Join(m.user, "installed")}
	m.expect("installed ['-m'] "+m.shop+" None", inShop, python, "-u", "-m", "pkg", "-m")
}

func TestALauncherIsFoundBehindCmd(t *testing.T) {
	for _, line := range []string{"/c npx.cmd", "/d /s /C npx"} {
		args := strings.Fields(line + " server")
		if name, from := launcherOf(proc.Command{Path: `C:\Windows\System32\cmd.exe`, Args: args}); name != "npx" || args[from] != "server" {
			t.Errorf("%s runs %s, with arguments from %d", line, name, from)
		}
	}
}

func TestNamedFoldersLeaveOutTheServersOwnCode(t *testing.T) {
	m := newMachine(t)
	m.write("Documents/a", "")
	m.write("code/a", "")
	m.write("shop/server/a", "")
	got := m.target(Caller{Project: m.shop}, "uv", "--directory", "~/code", "run", "files", "server", "~/Documents", "--also=.").NamedFolders
	if want := []string{filepath.Join(m.user, "Documents"), m.shop}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
