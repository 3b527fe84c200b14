package review

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"mcptray/app/control"
	"mcptray/discovery"
)

// pathKind guesses from an input's name and sample whether it is a folder or a file. It only adds a way to fill it in.
func pathKind(input discovery.Input) control.PathKind {
	words := strings.FieldsFunc(strings.ToLower(input.Name+" "+input.Hint), func(r rune) bool { return !unicode.IsLetter(r) })
	says := func(wanted ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
	}
	isPath := says("path", "paths") || strings.IndexAny(input.Hint, "/~") == 0 || strings.Contains(input.Hint, `:\`)
	switch {
	case input.Secret, says("url", "uri", "http", "https"):
		return ""
	case says("dir", "dirs", "directory", "directories", "folder", "folders", "root"):
		return control.FolderPath
	case says("file", "filename"), isPath && len(path.Ext(strings.TrimRight(input.Hint, ">"))) > 1:
		return control.FilePath
	case isPath:
		return control.FolderPath
	}
	return ""
}
