// Package packages makes the code that was approved the code that runs. It installs a server's npm or
// Python package, or its bundle, once and from a lock, and gives the command that starts those files.
//
//	request, ok := packages.Recognize(launch)
//	pkg := store.Open(serverID, request, host)
//	lock, err := pkg.FirstLock(ctx, approval) // once; it is kept with the approval, in a Pin
//	command, err := pkg.Prepare(ctx, lock)    // before every start
//
// An update or a rollback is Prepare with another lock. Each lock is installed in a folder of its own,
// called a tree, and the files that the server has written beside its code follow it from tree to tree.
//
// Locks: each server has three, see guards. Store.mu guards only the map of them.
package packages

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Host is what installing needs from the program around it.
type Host struct {
	// UserEnv is the user's whole environment, with their registry settings and tokens.
	// Only jobs that run no package's code get it.
	UserEnv map[string]string
	// PlainEnv is the short list of variables that any server gets.
	PlainEnv map[string]string
	// Home is the user's home folder.
	Home string
	// Descriptors is the folder that holds the user's bundles.
	Descriptors string
	// HTTP fetches a bundle that a registry names.
	HTTP *http.Client
	// Find gives the path of a program, from a name or a path.
	Find func(name string) (string, error)
	// Run runs a job to its end, and ends all that it started. A status other than 0 is an error.
	Run func(ctx context.Context, job Job, stdout, stderr io.Writer) error
	// StopServer ends the server's running processes, so that none writes while its data moves.
	StopServer func()
	// Mask takes the server's secrets out of what an installer has said.
	Mask func(text string) string
	// Progress is told what is being done, in words for the user.
	Progress func(text string)
}

// Job is one run of an installer.
type Job struct {
	Program string
	Args    []string
	Dir     string
	// Env is the whole environment.
	Env map[string]string
	// RunsPackageCode marks install scripts and builds, which belong in a sandbox.
	// Such a job needs the network, the system's compilers, and Reads and Writes.
	RunsPackageCode bool
	Reads, Writes   []string
}

// Command starts an installed server.
type Command struct {
	// Program is a path, or a name to find on PATH.
	Program string
	Args    []string
	// Dir is empty unless the server must start in a folder of its own.
	Dir string
	// Env holds variables to set, over those of the launch.
	Env map[string]string
	// PathFirst holds folders to put at the front of PATH.
	PathFirst []string
	// Folder is the tree, which the server reads and may add files to.
	Folder string
	// Runtime is the real path of node or python. It is empty if Program says all.
	Runtime string
}

// Installed gives a test for whether a path in the command's folder is one that the install made.
func (c Command) Installed() func(path string) bool {
	marks := sync.OnceValue(func() map[string]mark { return marksByPath(readInventory(c.Folder)) })
	return func(path string) bool {
		name, err := filepath.Rel(c.Folder, path)
		_, listed := marks()[filepath.ToSlash(name)]
		return err == nil && listed
	}
}

// Store keeps the installed packages of all servers under one folder.
type Store struct {
	root string

	mu      sync.Mutex
	servers map[string]*guards
}

// guards are one server's locks, in the order that they are taken. A start from an
// intact tree takes only switching, and so does not wait for an update's download.
type guards struct {
	// pinning is held while the first lock is made and saved.
	pinning turn
	// installing is held while anything is created in the server's folder, or deleted from it.
	installing turn
	// switching is held while the record of trees is read or changed.
	switching turn
}

// turn is a mutex whose wait can be cancelled.
type turn chan struct{}

func (t turn) take(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err // A start that was called off may hold an outdated lock, and must not put it into use.
	}
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) release() { <-t }

// NewStore returns a Store in root, which is created when it is first needed.
func NewStore(root string) *Store { return &Store{root: root, servers: map[string]*guards{}} }

func (s *Store) guardsOf(serverID string) *guards {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.servers[serverID] == nil {
		s.servers[serverID] = &guards{pinning: make(turn, 1), installing: make(turn, 1), switching: make(turn, 1)}
	}
	return s.servers[serverID]
}

// Package is one server's package. Make one for each operation: it is not for concurrent use,
// though several for one server may work at once.
type Package struct {
	request   Request
	host      Host
	shelf     shelf
	guards    *guards
	installer installer
}

// installer is what differs between npm, Python and bundles. Each dir is a folder of its own.
type installer interface {
	resolve(ctx context.Context, dir string, terms terms) (Lock, error)
	// newest gives the newest version in the registry, whatever the launch names, and never from a cache.
	newest(ctx context.Context, dir string) (string, error)
	// adopt gives the lock of the copy that the launcher has been running, or false if there is none.
	adopt(ctx context.Context, dir string) (Lock, bool, error)
	install(ctx context.Context, dir string, lock Lock) error
	// interpreter gives the runtime that the tree would be started with now. It may be the zero value.
	interpreter(dir string) (interpreter, error)
	command(dir string, runtime runtimeRecord) (Command, error)
}

// Open touches no file. The request must have its values, see Request.WithValues.
func (s *Store) Open(serverID string, request Request, host Host) *Package {
	p := &Package{request: request, host: host, shelf: s.shelfOf(serverID, request), guards: s.guardsOf(serverID)}
	tools := toolbox{host: host, request: request, buildCache: p.shelf.path(buildCacheName)}
	switch request.Kind {
	case NPM:
		p.installer = &npmInstaller{toolbox: tools}
	case Python:
		p.installer = &uvInstaller{toolbox: tools}
	case Bundle:
		p.installer = &bundleInstaller{uv: uvInstaller{toolbox: tools}, toolbox: tools}
	}
	return p
}

// shelfOf holds the package's name, so that data follows it through its versions but never goes to another package.
func (s *Store) shelfOf(serverID string, request Request) shelf {
	return shelf(filepath.Join(s.root, serverID, request.folderName()))
}

// inScratch runs work in an empty folder that is deleted afterwards.
func (p *Package) inScratch(ctx context.Context, work func(dir string) error) error {
	if err := p.guards.installing.take(ctx); err != nil {
		return err
	}
	defer p.guards.installing.release()
	dir, err := p.shelf.newFolder()
	if err != nil {
		return err
	}
	defer p.shelf.discard(dir)
	return work(dir)
}

// Tidy deletes what installs had made when the program was killed.
func (s *Store) Tidy(ctx context.Context) {
	records, _ := fs.Glob(os.DirFS(s.root), "*/*/"+recordName) // The pattern is sound.
	for _, name := range records {
		serverID, _, _ := strings.Cut(name, "/")
		installing, shelf := s.guardsOf(serverID).installing, shelf(filepath.Dir(filepath.Join(s.root, name)))
		if installing.take(ctx) != nil {
			return
		}
		if record, err := shelf.read(); err == nil {
			shelf.prune(record)
		}
		installing.release()
	}
}

// Retire deletes the code that was installed for a server, and keeps the files that the server wrote.
// They are taken up again if the same package is approved under the same id.
func (s *Store) Retire(ctx context.Context, serverID string, stopServer func()) error {
	folder := filepath.Join(s.root, serverID)
	if !exists(folder) {
		return nil
	}
	stopServer()
	guards := s.guardsOf(serverID)
	for _, t := range []turn{guards.installing, guards.switching} {
		if err := t.take(ctx); err != nil {
			return err
		}
		defer t.release()
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue // A file manager has left it.
		}
		if err := shelf(filepath.Join(folder, entry.Name())).retire(); err != nil {
			return fmt.Errorf("cannot delete the installed code in %s: %w", folder, err)
		}
	}
	_ = os.Remove(folder) // It stays while it holds data.
	return nil
}
