package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/subosito/gotenv"

	"mcptray/app/system/home"
	"mcptray/discovery"
)

const maxEnvFileSize = 64 << 10

// withEnvFile returns a launch's variables laid over those of its env file. The server is to run in folder.
func (l Launcher) withEnvFile(filled discovery.Launch, folder string, caller Caller) (map[string]string, error) {
	if filled.EnvFile == "" {
		return filled.Env, nil
	}
	path := filepath.Clean(filled.EnvFile)
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	if caller.OwnEntry {
		// The entry keeps its envFile, so the client has read it by its own rules and given it to the bridge.
		env, _ := readEnvFile(path)
		l.learnSecrets(env)
		return filled.Env, nil
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) && home.Within(path, resolved(l.Home.State)) {
		return filled.Env, nil // It is a project's file, and this start is in no project, as when tools are listed.
	}
	// Whoever can write to these folders must not have us read out a file that lies elsewhere.
	for _, writable := range []string{caller.Project, folder} {
		if writable != "" && home.Within(path, writable) && leadsOutOf(writable, path) {
			return nil, fmt.Errorf("the env file %s is a link that leads out of %s; name the file itself in envFile", path, writable)
		}
	}
	env, err := readEnvFile(path)
	if err != nil {
		return nil, fmt.Errorf("the env file %s cannot be used: %w", path, err)
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if _, approved := filled.Env[name]; !approved && discovery.RedirectsCode(name) {
			return nil, fmt.Errorf("the env file %s sets %s, which can change the code that runs or whom it trusts; "+
				"remove it there, or set it under env in the server's file, where the review shows it", path, name)
		}
	}
	l.learnSecrets(env)
	maps.Copy(env, filled.Env)
	return env, nil
}

func (l Launcher) learnSecrets(env map[string]string) {
	for name, value := range env {
		l.Account.Learn(discovery.Launch{}, discovery.Reference{Kind: discovery.EnvReference, Name: name}, value)
	}
}

func leadsOutOf(folder, path string) bool {
	target, err := filepath.EvalSymlinks(path)
	return err == nil && !home.Within(target, resolved(folder))
}

// Clients take a dollar sign, and a backslash that starts no escape, as plain text. The library would expand the one
// and drop the other, so control characters stand in for them while it reads.
const dollar, backslash = "\x00", "\x01"

// readEnvFile reads a dotenv file. Its errors quote none of it.
func readEnvFile(path string) (map[string]string, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxEnvFileSize {
		return nil, errors.New("it is over 64 KiB; keep only the server's variables in it")
	}
	data, err := discovery.Load(path)
	if err != nil {
		return nil, err
	}
	text := discovery.Text(data)
	if strings.ContainsAny(text, dollar+backslash) {
		return nil, errors.New("it is not text; save it as UTF-8")
	}
	shield := strings.NewReplacer("$", dollar, `\\`, backslash+backslash, `\n`, `\n`, `\r`, `\r`, `\"`, `\"`, `\`, backslash)
	text = shield.Replace(text)
	env, err := gotenv.Unmarshal(text)
	if err != nil {
		isQuoted := func(line string) bool { return strings.Contains(err.Error(), "`"+strings.TrimSpace(line)+"`") }
		if i := slices.IndexFunc(strings.Split(text, "\n"), isQuoted); i >= 0 {
			return nil, fmt.Errorf("line %d is not NAME=value; correct it", i+1)
		}
		return nil, errors.New("a value's quotation marks do not match; correct them")
	}
	restore := strings.NewReplacer(dollar, "$", backslash, `\`)
	for name, value := range env {
		if strings.Contains(value, "\uFFFD") {
			return nil, fmt.Errorf("the value of %s could not be decoded; save the file as UTF-8", name)
		}
		env[name] = restore.Replace(value)
	}
	return env, nil
}
