package packages

import (
	"context"
	"fmt"
	"os"
	"strings"
)

// interpreter is node or python, with the arguments that make it print its series and its real path.
type interpreter struct {
	path  string
	probe []string
}

func nodeAt(path string) interpreter {
	return interpreter{path, []string{"-p", `process.versions.node.split('.')[0]+'-'+process.arch+' '+process.execPath`}}
}

func pythonAt(path string) interpreter {
	// With -I and -S it loads nothing that was installed.
	const script = `import os,sys;print('%d.%d'%sys.version_info[:2],os.path.realpath(sys._base_executable))`
	return interpreter{path, []string{"-I", "-S", "-X", "utf8", "-c", script}}
}

// runtimeRecord describes the runtime that a tree was built for.
type runtimeRecord struct {
	// Series is the part of the version that compiled modules depend on.
	Series string `json:"series,omitempty"`
	// Path is the program itself, past any version manager's shim.
	Path string `json:"path,omitempty"`
	// Stamp changes when either program does, which saves asking at every start.
	Stamp string `json:"stamp,omitempty"`
}

// describe returns known if it still holds, and else asks the runtime.
func (i interpreter) describe(ctx context.Context, host Host, known runtimeRecord) (runtimeRecord, error) {
	if i.path == "" || known.Stamp == stamp(i.path, known.Path) {
		return known, nil
	}
	job := Job{Program: i.path, Args: i.probe, Dir: host.Home, Env: host.PlainEnv}
	output, err := toolbox{host: host}.run(ctx, job)
	if err != nil {
		return runtimeRecord{}, err
	}
	series, path, _ := strings.Cut(strings.TrimSpace(string(output)), " ")
	if !exists(path) {
		return runtimeRecord{}, fmt.Errorf("%s did not say which version it is; install it again", i.path)
	}
	return runtimeRecord{Series: series, Path: path, Stamp: stamp(i.path, path)}, nil
}

func stamp(paths ...string) string {
	var stamp strings.Builder
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintf(&stamp, "%d@%d ", info.Size(), info.ModTime().UnixNano())
		} else {
			stamp.WriteString("missing ")
		}
	}
	return stamp.String()
}
