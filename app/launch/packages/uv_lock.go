package packages

import (
	"iter"
	"slices"
	"strings"
)

// A Python lock is a requirements file with hashes. Its first line may name the Python that it needs.
const pythonLine = "# python "

var requirementPattern = pattern(`^([A-Za-z0-9][\w.-]*)(?:\[[^\]]*\])?(?:==([^\s;]+)| @ (\S+))`)

// writeRequirements drops the options, such as an index with its password, that a user's settings can make uv print.
func writeRequirements(python string, compiled []byte) []byte {
	var file strings.Builder
	if python != "" {
		file.WriteString(pythonLine + python + "\n")
	}
	for line := range strings.Lines(string(compiled)) {
		if !strings.HasPrefix(line, "-") && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			file.WriteString(line)
		}
	}
	return []byte(file.String())
}

func pythonOf(file []byte) string {
	first, _, _ := strings.Cut(string(file), "\n")
	if version, ok := strings.CutPrefix(first, pythonLine); ok {
		return version
	}
	return ""
}

func readRequirements(file []byte) []release {
	var releases []release
	for line := range requirementLines(file) {
		match := requirementPattern().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		hashes := slices.DeleteFunc(strings.Fields(line), func(word string) bool { return !strings.HasPrefix(word, "--hash=") })
		slices.Sort(hashes)
		releases = append(releases, release{pythonName(match[1]), match[2], match[3] + strings.Join(hashes, " ")})
	}
	return releases
}

// requirementLines joins the lines that a backslash continues.
func requirementLines(file []byte) iter.Seq[string] {
	return strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(string(file)))
}
