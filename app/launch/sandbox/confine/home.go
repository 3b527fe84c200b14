//go:build linux && (amd64 || arm64)

package confine

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"mcptray/app/launch/sandbox"
)

const maxHomeLinks = 10_000

// asideSuffix marks what the server kept under a name that a grant now gives to the user's own file.
const asideSuffix = ".private"

// prepareHome makes the private folders, and links what was granted of the real home folder into the private one.
func prepareHome(reach *sandbox.Reach) error {
	plan := reach.Plan()
	if err := errors.Join(os.MkdirAll(plan.PrivateHome(), 0o700), os.MkdirAll(plan.PrivateTemp(), 0o700)); err != nil {
		return err
	}
	// The server may have put links there, which must not lead us out.
	home, err := os.OpenRoot(plan.PrivateHome())
	if err != nil {
		return err
	}
	defer home.Close()
	wanted, linked := reach.AtHome(), sandbox.NewLedger(path.Join(plan.Folder, "links"), maxHomeLinks)
	for _, name := range linked.All() {
		if !slices.Contains(wanted, name) {
			unlink(home, name)
			linked.Remove(name)
		}
	}
	for _, name := range wanted {
		// A link that cannot be made shows later, as a denial.
		if link(home, name, path.Join(plan.UserHome, name)) == nil {
			linked.Add(name)
		}
	}
	return nil
}

func link(home *os.Root, name, target string) error {
	if err := home.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	err := home.Symlink(target, name)
	if present, _ := home.Readlink(name); !errors.Is(err, fs.ErrExist) || present == target {
		return err
	}
	aside := name + asideSuffix
	if _, err := home.Lstat(aside); err == nil {
		aside += "-" + rand.Text()
	}
	return errors.Join(home.Rename(name, aside), home.Symlink(target, name))
}

func unlink(home *os.Root, name string) {
	if _, err := home.Readlink(name); err == nil && home.Remove(name) == nil {
		_ = home.Rename(name+asideSuffix, name)
	}
}

// unusable are the variables that lead programs past their home and temporary folders.
var unusable = []string{
	"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "TMP", "TEMP",
}

// environment points a server at its private folders, unless its launch chose others.
func environment(env []string, plan sandbox.Plan) []string {
	private := map[string]string{"HOME": plan.PrivateHome(), "TMPDIR": plan.PrivateTemp()}
	isChosen := func(name string) bool {
		_, found := plan.Launch.Env[name]
		return found || slices.Contains(plan.KeptVariables, name)
	}
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !isChosen(name) && (private[name] != "" || slices.Contains(unusable, name))
	})
	for name, folder := range private {
		if !isChosen(name) {
			env = append(env, name+"="+folder)
		}
	}
	return env
}
