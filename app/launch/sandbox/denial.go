package sandbox

import (
	"os"
	"path"
	"slices"
	"strings"
)

// Denial is something that the sandbox refused. Its text comes from the server, and may hold anything.
type Denial struct {
	Kind Kind `json:"kind"`
	// What is the path, the host or the address.
	What string `json:"what"`
	// Grant is the path or host whose grant would allow it. It is empty if no grant can.
	Grant string `json:"grant,omitempty"`
}

// Kind says what a server tried.
type Kind string

// What a server can be refused.
const (
	Reading    Kind = "read"
	Writing    Kind = "write"
	Socket     Kind = "socket"
	Connecting Kind = "connect"
	Listening  Kind = "listen"
	Signalling Kind = "signal"
)

// anyHost is the Grant of a denial that only an open network allows.
const anyHost = "any"

// Change returns the edit that allows what was refused.
func (d Denial) Change() Change {
	switch {
	case d.Grant == "":
		return Change{}
	case d.Kind == Reading:
		return Change{Read: []string{d.Grant}}
	case d.Kind == Writing || d.Kind == Socket:
		return Change{Write: []string{d.Grant}}
	case d.Grant == anyHost:
		return Change{Network: &Network{}}
	}
	return Change{Hosts: []string{d.Grant}}
}

// isGrantedBy reports whether a policy has what the denial offered, or needs no grant at all.
func (d Denial) isGrantedBy(policy Policy) bool {
	switch {
	case !policy.Confined:
		return true
	case d.Grant == "":
		return false
	case d.Kind == Socket:
		return slices.Contains(slices.Concat(policy.Read, policy.Write), d.Grant)
	case d.Kind == Writing:
		return slices.Contains(policy.Write, d.Grant) || slices.Contains(policy.Write, d.What)
	case d.Kind == Reading:
		granted := slices.Concat(policy.Read, policy.Write)
		return slices.Contains(granted, d.Grant) || slices.Contains(granted, d.What)
	}
	host, port, _ := splitHost(d.Grant)
	return port == 0 && policy.Network.Knows(host) || policy.Network.Allows(host, port)
}

// HostDenial describes a refused connection or look-up. Port 0 is one that is not known yet.
func HostDenial(host string, port uint16) Denial {
	denial := Denial{Kind: Connecting, What: JoinHost(host, port)}
	if _, _, valid := splitHost(denial.What); valid && !strings.HasPrefix(host, "*") {
		denial.Grant = denial.What
	}
	return denial
}

// ListenDenial describes a refused listener. Only one on the loopback address can be allowed by a list of hosts.
func ListenDenial(address string, isLoopback bool) Denial {
	if isLoopback {
		return Denial{Listening, address, "localhost"}
	}
	return Denial{Listening, address, anyHost}
}

// SocketDenial describes a refused Unix socket, unless the try was only a probe.
func (r *Reach) SocketDenial(socket string) (denial Denial, matters bool) {
	denial = Denial{Kind: Socket, What: socket}
	if path.IsAbs(socket) && !r.isProtected(socket, Write, false) {
		denial.Grant = socket
	}
	return denial, !WithinAny(socket, probedPaths)
}

// FileDenial describes a refused use of a file, unless the try was only a probe.
func (r *Reach) FileDenial(file string, access Access) (denial Denial, matters bool) {
	denial = Denial{Kind: Reading, What: file}
	if Within(file, "/proc") {
		denial.What = "other processes in /proc" // ps asks about each of them
	}
	if access == Write {
		denial.Kind = Writing
	}
	if !r.Never(file, access) {
		denial.Grant = r.grantFor(file, access)
	}
	return denial, !r.isProbe(file, access)
}

// HomeDenial describes a look in the private home for something that is missing there, and is in the real one.
func (r *Reach) HomeDenial(file string) (denial Denial, matters bool) {
	name, isAtHome := strings.CutPrefix(file, r.plan.PrivateHome()+"/")
	if !isAtHome || slices.Contains(commonFolders, name) && name[0] == '.' ||
		WithinAny(name, probedAtHome) && !WithinAny(name, keptInCache) {
		return denial, false
	}
	usersOwn := path.Join(r.plan.UserHome, name)
	if exists(file) || !exists(usersOwn) {
		return denial, false
	}
	denial = Denial{Kind: Reading, What: usersOwn}
	if !r.Never(realPath(usersOwn), Read) {
		denial.Grant = r.grantFor(usersOwn, Read)
	}
	return denial, true
}

// probedPaths are what runtimes try and do without.
var probedPaths = []string{
	"/run/nscd", "/var/run/nscd", "/run/systemd", "/run/avahi-daemon", "/var/lib/sss", "/run/samba", "/run/utmp",
	"/dev/log", "/dev/tty", "/run/udev", "/var/db/nscd", "/run/setrans",
}

// probedAtHome are the caches, shell settings and search paths that a program does as well without.
var probedAtHome = []string{
	".cache", ".npm", ".node_modules", ".node_libraries", "node_modules", "package.json", ".terminfo", ".inputrc",
	".profile", ".bashrc", ".bash_profile", ".zshenv", ".zshrc", ".python_history", ".config/git/ignore",
	".config/git/attributes", ".config/go/telemetry", ".config/configstore", ".bun/install", ".local/bin",
}

// keptInCache are what programs keep among the caches, but do not make again by themselves.
var keptInCache = []string{".cache/ms-playwright", ".cache/puppeteer", ".cache/huggingface/token"}

// searchedUpward are the files that runtimes look for in every folder above their code.
var searchedUpward = []string{"package.json", "tsconfig.json", "pyproject.toml", "uv.toml", ".python-version", ".tool-versions"}

func (r *Reach) isProbe(file string, access Access) bool {
	if WithinAny(file, probedPaths) || strings.Contains(file, "/__pycache__") ||
		strings.HasPrefix(file, "/tmp/hsperfdata_") {
		return true
	}
	if access == Write {
		return Within(file, "/proc") || Within(file, "/sys")
	}
	isAboveGrant := func(folder string) bool {
		return slices.ContainsFunc(r.grants, func(g grant) bool { return Within(g.path, folder) })
	}
	return file == "/" || Within(file, "/proc/1") || slices.Contains(searchedUpward, path.Base(file)) && isAboveGrant(path.Dir(file))
}

// grantFor picks the grant to offer: enough that the next file of the same job is not refused too, and no more.
func (r *Reach) grantFor(file string, access Access) string {
	if Within(file, "/proc") {
		return "/proc"
	}
	if access == Write && Within(file, r.plan.Project) {
		return r.plan.Project
	}
	if folder := r.settingsFolderOf(file); folder != "" {
		return folder
	}
	if _, err := os.Lstat(file); err != nil && !Within(r.plan.UserHome, path.Dir(file)) {
		return path.Dir(file)
	}
	return file
}

// settingsFolderOf returns the folder, such as ~/.aws or ~/.config/gh, in which one program keeps the file, or "".
// The keys in ~/.ssh and ~/.gnupg are granted one by one.
func (r *Reach) settingsFolderOf(file string) string {
	name, isAtHome := strings.CutPrefix(file, r.plan.UserHome+"/")
	if !isAtHome || name[0] != '.' || WithinAny(name, []string{".ssh", ".gnupg"}) {
		return ""
	}
	for path.Dir(name) != "." && !slices.Contains(commonFolders, path.Dir(name)) {
		name = path.Dir(name)
	}
	return path.Join(r.plan.UserHome, name)
}
