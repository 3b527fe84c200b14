package catalog

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcptray/app/system/home"
)

// offeredTo reports whether the server belongs in the audience's project.
func (p Policy) offeredTo(a Audience) bool {
	inProjects := len(p.Projects) == 0 || isInAny(p.Projects, a.Project)
	if a.Merged() || !slices.Contains(p.OwnEntries, a.Client) {
		return inProjects && !isInAny(p.NotIn, a.Project)
	}
	// A client applies its own exceptions. It may also count a folder that is no project, or a worktree, as the project.
	return inProjects || a.Project == "" || isInAny(p.Projects, repositoryOfWorktree(a.Project))
}

func isInAny(folders []string, project string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return home.Within(project, folder) })
}

// repositoryOfWorktree gives a folder inside the repository that a git worktree was added to, or "".
func repositoryOfWorktree(folder string) string {
	const longestLink = 4 << 10
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		link := filepath.Join(folder, ".git")
		if info, err := os.Stat(link); err == nil && info.Mode().IsRegular() && info.Size() < longestLink {
			text, _ := os.ReadFile(link) // then it leads nowhere
			target := filepath.FromSlash(strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:")))
			if !filepath.IsAbs(target) {
				target = filepath.Join(folder, target)
			}
			return target
		}
	}
	return ""
}
