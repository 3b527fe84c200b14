package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// Within reports whether file is folder or lies below it. Both must be clean.
func Within(file, folder string) bool {
	rest, found := strings.CutPrefix(file, folder)
	return found && folder != "" && (rest == "" || rest[0] == '/' || folder == "/")
}

// WithinAny reports whether file is within one of the folders.
func WithinAny(file string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Within(file, folder) })
}

// Resolve follows the symbolic links in an absolute path, which need not exist. readLink gives a link's target.
func Resolve(file string, readLink func(string) (target string, err error)) string {
	done, rest, links := "/", file, 0
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
		next := path.Join(done, name)
		target, err := readLink(next)
		if err != nil || links == maxLinks {
			done = next
			continue
		}
		if path.IsAbs(target) {
			done = "/"
		}
		rest, links = target+"/"+rest, links+1
	}
	return done
}

func realPath(file string) string {
	if file == "" {
		return ""
	}
	return Resolve(file, os.Readlink)
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func isFolder(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.IsDir()
}

// holdsAny reports whether a folder has an entry with one of the names.
func holdsAny(folder string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return exists(path.Join(folder, name)) })
}

func under(folder, file string) string {
	if path.IsAbs(file) {
		return path.Clean(file)
	}
	return path.Join(folder, file)
}

// everySpelling returns where each path is and all that it leads through, so that neither a link nor its target is left open.
func everySpelling(paths []string) []string {
	var all []string
	for _, file := range paths {
		// Each round puts one more link's target in its place.
		for links, found := 0, true; found && links < maxLinks; links++ {
			all = append(all, file)
			file, found = withFirstLinkFollowed(file)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func withFirstLinkFollowed(file string) (followed string, found bool) {
	for end := 1; end <= len(file); end++ {
		if end < len(file) && file[end] != '/' {
			continue
		}
		target, err := os.Readlink(file[:end])
		if err == nil {
			return path.Join(under(path.Dir(file[:end]), target), file[end:]), true
		}
		if errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return file, false
}
