package packages

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Obstacle says why a package that was recognised is left to its launcher. At most one field is set.
type Obstacle struct {
	// OwnCopy is a copy that the user installed, and that the launcher runs without asking a registry.
	// In the registry, the same name may be a stranger's.
	OwnCopy string
	// MissingInstaller is "npm" or "uv", where the launcher works without it.
	MissingInstaller string
}

// Obstacle looks at a few files, and runs nothing. The folder is where the launch starts, or empty
// if that is no folder in which a program may be looked for. Of the host it uses Find, Home and UserEnv.
func (r Request) Obstacle(host Host, folder string) (Obstacle, bool) {
	if r.Kind == Bundle {
		return Obstacle{}, false
	}
	tools := toolbox{host: host, request: r}
	launcher, err := host.Find(r.launcher)
	if err != nil {
		return Obstacle{}, false
	}
	installer := map[Kind]string{NPM: "npm", Python: "uv"}[r.Kind]
	name := ProgramName(r.launcher)
	if _, err := tools.find(installer); err != nil && name != "npx" && name != "uvx" {
		return Obstacle{MissingInstaller: installer}, true
	}
	var places []string
	switch {
	case !r.bare:
	case r.Kind == Python:
		places = []string{filepath.Join(uvToolsFolder(host), r.Name, "uv-receipt.toml")}
	case r.PrefersOwnCopy():
		places = append(r.copiesAbove(folder), r.globalCopies(host, launcher)...)
	}
	for _, place := range places {
		if exists(place) {
			return Obstacle{OwnCopy: strings.TrimSuffix(place, string(filepath.Separator)+"uv-receipt.toml")}, true
		}
	}
	return Obstacle{}, false
}

// HasCopyIn reports whether the launcher, started in a project, would run that project's own copy.
func (r Request) HasCopyIn(folder string) bool {
	return r.PrefersOwnCopy() && slices.ContainsFunc(r.copiesAbove(folder), exists)
}

// PrefersOwnCopy reports whether the launcher looks for an installed npm package before it asks the registry.
func (r Request) PrefersOwnCopy() bool {
	launcher := ProgramName(r.launcher)
	return r.Kind == NPM && r.bare && launcher != "pnpm" && launcher != "pnpx"
}

// copiesAbove lists where npx looks first.
func (r Request) copiesAbove(folder string) (places []string) {
	for dir := folder; dir != "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		modules := filepath.Join(dir, "node_modules")
		places = append(places, filepath.Join(modules, r.Name), filepath.Join(modules, ".bin", r.Name))
	}
	return places
}

// globalCopies lists where "npm install -g" would have put the package.
func (r Request) globalCopies(host Host, launcher string) (places []string) {
	if r.program != "" {
		return nil
	}
	prefix := cmp.Or(host.UserEnv["NPM_CONFIG_PREFIX"], host.UserEnv["npm_config_prefix"],
		readSettingsFile(filepath.Join(host.Home, ".npmrc"))["prefix"])
	prefix = strings.NewReplacer("~/", host.Home+"/", "${HOME}", host.Home).Replace(prefix)
	if runtime.GOOS == "windows" {
		prefix = cmp.Or(prefix, filepath.Join(host.UserEnv["APPDATA"], "npm"))
		return append(places, filepath.Join(prefix, "node_modules", r.Name), filepath.Join(prefix, r.Name+".cmd"))
	}
	prefix = cmp.Or(prefix, filepath.Dir(filepath.Dir(launcher)))
	places = append(places, filepath.Join(prefix, "lib", "node_modules", r.Name))
	// The prefix's bin folder may be the system's, where the name can be that of an unrelated program.
	program := filepath.Join(prefix, "bin", r.Name)
	if target, err := os.Readlink(program); err == nil && strings.Contains(target, "node_modules") {
		places = append(places, program)
	}
	return places
}

func uvToolsFolder(host Host) string {
	usual := filepath.Join(cmp.Or(host.UserEnv["XDG_DATA_HOME"], filepath.Join(host.Home, ".local", "share")), "uv", "tools")
	if runtime.GOOS == "windows" {
		usual = filepath.Join(host.UserEnv["APPDATA"], "uv", "tools")
	}
	return cmp.Or(host.UserEnv["UV_TOOL_DIR"], usual)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
