package sandbox

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"mcptray/discovery"
)

// named holds the paths in a launch, by what the server needs to do with them.
type named struct {
	code, read, write []string

	folder, userHome string
}

// namedBy finds the paths in a launch whose references have been expanded. A relative one lies under folder.
func namedBy(launch discovery.Launch, folder, userHome string) named {
	n := named{folder: folder, userHome: userHome}
	if launch.Dir != "" {
		n.add("dir", folder)
	}
	words := commandWords(launch)
	for i, word := range words[1:] {
		label := ""
		if before := words[i]; strings.HasPrefix(before, "-") && !strings.Contains(before, "=") {
			label = before
		}
		if flag, value, found := strings.Cut(word, "="); found && !strings.Contains(flag, "/") {
			label, word = flag, value
		}
		n.add(label, word)
	}
	for _, name := range slices.Sorted(maps.Keys(launch.Env)) {
		n.add(name, launch.Env[name])
	}
	return n
}

// add notes the paths in the value of a flag or variable.
func (n *named) add(label, value string) {
	for _, word := range pathsIn(value) {
		if word == "~" || strings.HasPrefix(word, "~/") {
			word = n.userHome + word[1:]
		}
		file := under(n.folder, word)
		list := &n.write
		switch {
		case !isPath(word, file, label):
			continue
		case isCode(file):
			list = &n.code
		case slices.Contains(scriptExtensions, path.Ext(file)) && !isFolder(file):
			continue // a script that is found elsewhere, or not at all
		case slices.Contains(readOnlyVariables, label) || WithinAny(file, systemFolders):
			list = &n.read
		}
		if !slices.Contains(*list, file) {
			*list = append(*list, file)
		}
	}
}

// readOnlyVariables name paths that programs only read.
var readOnlyVariables = append([]string{
	"PATH", "NODE_PATH", "PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "LD_LIBRARY_PATH", "CLASSPATH", "JAVA_HOME",
}, certificateVariables...)

var certificateVariables = []string{
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO",
	"PIP_CERT", "DENO_CERT", "NODE_EXTRA_CA_CERTS",
}

// pathsIn takes a value apart into what might be paths: it may be a list, or the address of a file.
func pathsIn(value string) []string {
	if scheme, rest, found := strings.Cut(strings.TrimPrefix(value, "jdbc:"), ":"); found {
		switch scheme, _, _ = strings.Cut(scheme, "+"); {
		case slices.Contains([]string{"file", "sqlite", "sqlite3", "duckdb", "unix"}, scheme):
			rest, _, _ = strings.Cut(rest, "?")
			if rest = strings.TrimPrefix(rest, "//"); strings.HasPrefix(rest, "/./") {
				rest = rest[1:]
			}
			return []string{rest}
		case strings.HasPrefix(rest, "//"):
			return nil
		}
	}
	parts := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(",:;[]\"\n", r) })
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	if exists(value) || slices.ContainsFunc(parts, func(part string) bool { return !spelledAsPath(part) }) {
		return []string{value}
	}
	return parts
}

func spelledAsPath(word string) bool {
	first, _, _ := strings.Cut(word, "/")
	return word != "" && slices.Contains([]string{"", ".", "..", "~"}, first)
}

// isPath tells a path from a subcommand, a package or a URL's prefix. file is where the word would lead.
func isPath(word, file, label string) bool {
	switch {
	case word == "" || len(word) > 4096 || strings.ContainsFunc(word, unicode.IsControl) || word[0] == '-':
		return false
	case path.IsAbs(word):
		top, _, _ := strings.Cut(file[1:], "/")
		return top == ProjectFolder || exists("/"+top) && (top != "" || !labelHas(label, "url", "prefix", "route", "base", "endpoint"))
	case spelledAsPath(word), strings.Contains(word, "/../") && !strings.Contains(word, ":"):
		return true
	case strings.ContainsAny(word, ":@{"):
		return false
	}
	// A review knows no project, and must name all that one could hold.
	mayExist := exists(file) || Within(file, projectStandIn)
	lastWord := label[strings.LastIndexAny(label, "-_")+1:]
	return slices.Contains(dataExtensions, path.Ext(word)) || isCode(file) && strings.ContainsAny(word, "./") ||
		labelHas(lastWord, "path", "root", "vault", "repository") && mayExist ||
		labelHas(lastWord, "file", "dir", "directory", "folder")
}

var dataExtensions = []string{".db", ".sqlite", ".sqlite3", ".duckdb", ".json", ".jsonl", ".yaml", ".yml", ".toml", ".csv", ".log"}

func labelHas(label string, wanted ...string) bool {
	words := strings.FieldsFunc(strings.ToLower(label), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}
