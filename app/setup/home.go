package setup

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcptray/discovery"
)

const homeReference = "${userHome}"

var homeInDefault = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{env:[^{}]*(\$\{userHome\}[^{}]*)+\}`)
})

// Home takes the path of the user's home folder out of texts, and puts it back.
type Home struct {
	folder string
	// spellings is nil for a home that is the root, which would be in every path.
	spellings *regexp.Regexp
}

// NewHome also knows the folder by where its links lead.
func NewHome(folder string) Home {
	folder = filepath.Clean(folder)
	if filepath.Dir(folder) == folder {
		return Home{folder: folder}
	}
	spellings := []string{folder, filepath.ToSlash(folder)}
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		spellings = append(spellings, resolved, filepath.ToSlash(resolved))
	}
	slices.SortFunc(spellings, func(a, b string) int { return len(b) - len(a) })
	for i, spelling := range spellings {
		spellings[i] = regexp.QuoteMeta(spelling)
	}
	// It starts a text, or follows a sign or a flag such as -v. Then it is not the end of a longer path.
	const before = `(^|[^\pL\pN_.~}-]|:-|(?:^|\s)-[A-Za-z])`
	return Home{folder, regexp.MustCompile(before + `(?:` + strings.Join(spellings, "|") + `)([\pL\pN_-]|\.[\pL\pN])?`)}
}

func (h Home) takeOut(text string) string {
	if h.spellings == nil {
		return text
	}
	return h.spellings.ReplaceAllStringFunc(text, func(match string) string {
		if parts := h.spellings.FindStringSubmatch(match); parts[2] == "" { // else it is a neighbour with a longer name
			return parts[1] + homeReference
		}
		return match
	})
}

func (h Home) putBack(text string) string { return strings.ReplaceAll(text, homeReference, h.folder) }

// putBackInDefaults leaves a launch's references to the home, but for those inside another, where they cannot stand.
func (h Home) putBackInDefaults(launch discovery.Launch) discovery.Launch {
	return launch.WithSettings(func(s discovery.Setting) string { return homeInDefault().ReplaceAllStringFunc(s.Value, h.putBack) })
}

func each(texts []string, change func(string) string) (changed []string) {
	for _, text := range texts {
		changed = append(changed, change(text))
	}
	slices.Sort(changed)
	return changed
}
