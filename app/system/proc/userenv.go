package proc

import (
	"maps"
	"os"

	"mcptray/app/system/home"
)

// PlainEnv returns the short list of variables that every child gets.
func (s *Spawner) PlainEnv() map[string]string { return s.inherited() }

// UserEnv returns all that the user's own terminal would have, for a program that the user trusts.
// The entries of overrides, as NAME=VALUE, are laid over it. PATH is always that of PlainEnv.
func (s *Spawner) UserEnv(overrides []string) map[string]string {
	env := environment{}
	for _, source := range []environment{s.loginEnv(), parseEnvironment(os.Environ()), parseEnvironment(overrides)} {
		maps.Copy(env, source)
	}
	env["PATH"] = s.inherited()["PATH"]
	return env
}

// Find is LookPath on a search path of the caller's.
func Find(name, userDir, searchPath string) (string, error) {
	return find(home.Expand(name, userDir), userDir, searchPath)
}
