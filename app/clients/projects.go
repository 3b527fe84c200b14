package clients

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcptray/app/clients/configfile"
)

// sideFile is a file of a client that is only read: one with rules, or one in a project.
type sideFile struct {
	path string
	// project is empty for a file that applies everywhere.
	project string
	// file is nil if err says why it cannot be read.
	file *configfile.File
	err  error
}

// readSideFiles reads those of the named files in a folder that exist. A name may hold a *.
func readSideFiles(folder, project string, patterns ...string) (files []sideFile) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(folder), pattern) // the catalog's patterns are well formed
		for _, name := range matches {
			side := sideFile{path: filepath.Join(folder, name), project: project}
			format := configfile.JSON
			if filepath.Ext(name) == ".toml" {
				format = configfile.TOML
			}
			data, err := readFile(side.path)
			if err == nil {
				side.file, err = configfile.Parse(format, data)
			}
			if err != nil {
				side.err = fmt.Errorf("%s cannot be read: %w", side.path, err)
			}
			if !errors.Is(err, fs.ErrNotExist) {
				files = append(files, side)
			}
		}
	}
	return files
}

func (s sideFile) get(keys ...string) any {
	if s.file == nil {
		return nil
	}
	value, _ := s.file.Get(configfile.Keys(keys...))
	return value
}

// servers gives the entries that the file has under a client's key, by name.
func (s sideFile) servers(c site) map[string]any {
	servers := maps.Clone(object(s.get(c.container()[0].Key)))
	if nested := nestedServers(c, servers); nested != nil {
		delete(servers, nestedKey)
		maps.Copy(servers, nested)
	}
	return servers
}

// knownProjects lists the folders in which the clients say that they were used, and the one that the user is in.
func (lc *locator) knownProjects(mains []*draft, current string) []string {
	folders := []string{current}
	for _, d := range mains {
		folders = append(folders, names(object(d.get("projects")))...)
		for _, side := range readSideFiles(filepath.Dir(d.path), "", d.projectLists...) {
			folders = slices.Concat(folders, names(object(side.get())), texts(side.get("trustedFolders")))
		}
	}
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(folder string) bool {
		return !filepath.IsAbs(folder) || filepath.Clean(folder) == lc.home.User
	})
}

// projectNotes names the files in projects that have servers for these clients, or for any if none is named.
func projectNotes(asked, projects []string) (notes []string) {
	for i := range catalog {
		c := &catalog[i]
		for _, project := range projects {
			if !isAsked(asked, c.id) {
				break
			}
			for _, side := range readSideFiles(project, project, c.projectFiles...) {
				servers := side.servers(site{client: c})
				maps.DeleteFunc(servers, func(_ string, body any) bool { return !fields(object(body)).launches() })
				if len(servers) > 0 {
					const format = "%s (%s) is left alone: it belongs to its project, and other people may use it"
					notes = append(notes, fmt.Sprintf(format, side.path, strings.Join(names(servers), ", ")))
				}
			}
		}
	}
	return distinct(notes)
}

// resolved spells a folder as the gateway does a client's project.
func resolved(folder string) string {
	if target, err := filepath.EvalSymlinks(folder); err == nil && folder != "" {
		return target
	}
	return folder
}
