package packages

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// toolbox finds and runs the user's own installers.
type toolbox struct {
	host    Host
	request Request
	// buildCache stands in for the user's cache in jobs that run a package's code, which could poison it.
	buildCache string
}

// find prefers the program beside a launcher whose path was written out, as one of several Node versions is.
func (t toolbox) find(name string) (string, error) {
	if launcher := t.request.launcher; strings.ContainsAny(launcher, `/\`) {
		if path, err := t.host.Find(launcher[:strings.LastIndexAny(launcher, `/\`)+1] + name); err == nil {
			return path, nil
		}
	}
	return t.host.Find(name)
}

var networkVariablePattern = pattern(`(?i)^((https?|all|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR))$`)

// environment lays the launch's own settings for its installer over base. The rest of the launch's
// variables, and so the server's secrets, stay out.
func (t toolbox) environment(base map[string]string, isSetting func(name string) bool) map[string]string {
	env := maps.Collect(maps.All(base))
	for _, source := range []map[string]string{t.request.launch.Env, t.request.settings} {
		for name, value := range source {
			if isSetting(name) || networkVariablePattern().MatchString(name) {
				setVariable(env, name, value)
			}
		}
	}
	return env
}

// setVariable replaces a variable in every spelling, since npm and Windows ignore case, and npm takes "-" for "_".
func setVariable(env map[string]string, name, value string) {
	maps.DeleteFunc(env, func(other, _ string) bool {
		return strings.EqualFold(strings.ReplaceAll(other, "-", "_"), strings.ReplaceAll(name, "-", "_"))
	})
	env[name] = value
}

func prependPath(env map[string]string, folder string) {
	env["PATH"] = strings.TrimSuffix(folder+string(filepath.ListSeparator)+env["PATH"], string(filepath.ListSeparator))
}

// readSettingsFile reads the "name = value" lines of an .npmrc or a pip.conf. A missing file has none.
func readSettingsFile(path string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(readText(path)) {
		name, value, ok := strings.Cut(strings.TrimSpace(line), "=")
		if ok && strings.IndexAny(name, "#;") != 0 {
			settings[strings.TrimSpace(name)] = strings.Trim(strings.TrimSpace(value), `"'`)
		}
	}
	return settings
}

// readText gives "" for a file that cannot be read, which the installer passes over too.
func readText(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := os.ReadFile(path)
	return strings.TrimPrefix(string(text), "\ufeff")
}

// run gives a job's standard output.
func (t toolbox) run(ctx context.Context, job Job) ([]byte, error) {
	output, _, err := t.runForBoth(ctx, job)
	return output, err
}

func (t toolbox) runForBoth(ctx context.Context, job Job) (output, warnings []byte, err error) {
	var stdout, stderr tail
	err = t.host.Run(ctx, job, &stdout, &stderr)
	switch {
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case err == nil && bytes.Contains(stderr.kept, []byte("TAR_ENTRY_ERROR ENOSPC")):
		// npm only warns of a file that it could not write.
		return nil, nil, syscall.ENOSPC
	case err != nil:
		return nil, nil, &jobError{program: ProgramName(job.Program), output: t.host.Mask(string(stderr.kept)), cause: err}
	}
	return stdout.kept, stderr.kept, nil
}

// tail keeps the end of an output, which an install script can make endless.
type tail struct{ kept []byte }

func (t *tail) Write(data []byte) (int, error) {
	const most = 1 << 20
	if t.kept = append(t.kept, data...); len(t.kept) > 2*most {
		t.kept = slices.Clone(t.kept[len(t.kept)-most:])
	}
	return len(data), nil
}

// jobError is an installer's failure.
type jobError struct {
	program, output string
	cause           error
}

func (e *jobError) Error() string {
	var lines []string
	for line := range strings.Lines(e.output) {
		line = strings.TrimSpace(outputPrefixPattern().ReplaceAllString(line, ""))
		if line != "" && !outputNoisePattern().MatchString(line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return fmt.Sprintf("%s: %v", e.program, e.cause)
	}
	const mostBytes = 600
	said := strings.Join(lines, " ")
	if len(said) > mostBytes {
		said = strings.ToValidUTF8(said[:mostBytes]+"…", "")
	}
	return fmt.Sprintf("%s said: %s", e.program, said)
}

func (e *jobError) Unwrap() error { return e.cause }

// Is makes the installer's word that nothing fits an errNoRelease.
func (e *jobError) Is(target error) bool {
	return target == errNoRelease && noReleasePattern().MatchString(e.output)
}

var (
	outputPrefixPattern = pattern(`^npm (error|ERR!) ?|^[\s×│├╰─▶]+`)
	outputNoisePattern  = pattern(`^(npm (warn|WARN|notice)|gyp info|at |errno |syscall |path |command |cwd |Using |` +
		`\(node:\d+\)|\(Use .node|gyp (WARN|ERR! (stack +at|System|command|cwd|node|not ok))|` +
		`A complete log|Log files were not|You can rerun)`)
	noReleasePattern = pattern(`code (ETARGET|ENOVERSIONS)|No solution found`)

	diskFullPattern    = pattern(`(?i)ENOSPC|EDQUOT|no space left|not enough space|quota exceeded`)
	refusedPattern     = pattern(`code (E401|E403|ENEEDAUTH)|401 Unauthorized|403 Forbidden`)
	tamperedPattern    = pattern(`EINTEGRITY|Hash mismatch`)
	unreachablePattern = pattern(`(?i)ECONNREFUSED|ECONNRESET|ENOTFOUND|EAI_AGAIN|ENETUNREACH|ETIMEDOUT|ENOTCACHED|` +
		`error sending request|dns error`)
	unknownPattern = pattern(`code (E404|ETARGET|ENOVERSIONS)|not found in the\s+package\s+registry`)
)

// failure words an error with its cause and the next step.
func (p *Package) failure(action string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	text := err.Error()
	if job, ok := errors.AsType[*jobError](err); ok {
		text = job.output
	}
	var advice string
	switch {
	case diskFullPattern().MatchString(text):
		advice = "the disk is full; free some space, then restart the server"
	case errors.Is(err, errScript):
		return fmt.Errorf("cannot %s %s: %w; mend what it lacks, such as a compiler, then restart the server", action, p.request.Name, err)
	case refusedPattern().MatchString(text):
		advice = "the registry wants a sign-in; give npm or uv its credentials, then restart the server"
	case tamperedPattern().MatchString(text):
		advice = "the registry sent other files than those that were approved; ask its owner, or review an update"
	case unreachablePattern().MatchString(text):
		advice = "the registry cannot be reached; check the network, then restart the server"
	case unknownPattern().MatchString(text):
		advice = "the registry does not have it; check the name and version, and the sign-in if it is private"
	case strings.Contains(text, "code EALLOW"):
		advice = "npm refuses a dependency from outside the registry; if you trust it, set npm's allow-git or allow-remote"
	default:
		return fmt.Errorf("cannot %s %s: %w", action, p.request.Name, err)
	}
	return fmt.Errorf("cannot %s %s: %s (%w)", action, p.request.Name, advice, err)
}

// asPackageCode marks a job that runs a package's code in its folder. Of reads it keeps what exists.
func (t toolbox) asPackageCode(job Job, reads []string) (Job, error) {
	job.RunsPackageCode, job.Writes = true, []string{job.Dir, t.buildCache}
	job.Reads = slices.DeleteFunc(reads, func(path string) bool { return !filepath.IsAbs(path) || !exists(path) })
	return job, os.MkdirAll(t.buildCache, 0o700)
}

// installationOf gives the folder that holds a program in its bin, with its libraries.
func installationOf(program string) string {
	if resolved, err := filepath.EvalSymlinks(program); err == nil {
		program = resolved
	}
	folder := filepath.Dir(program)
	if parent := filepath.Dir(folder); filepath.Base(folder) == "bin" && !isHomeLike(parent) {
		return parent
	}
	return program
}

// isHomeLike reports whether a folder with a bin in it also holds the user's own things.
func isHomeLike(folder string) bool {
	home, _ := os.UserHomeDir() // Without one, nothing is like it.
	return folder == home || filepath.Base(folder) == ".local" || folder == filepath.Dir(folder)
}
