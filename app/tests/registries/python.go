package registries

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

func (release Release) module() string { return strings.ReplaceAll(release.Name, "-", "_") }

func (release Release) wheelName() string {
	return release.module() + "-" + release.Version + "-py3-none-any.whl"
}

func (release Release) fileName() string {
	if release.BuildScript != "" {
		return release.module() + "-" + release.Version + ".tar.gz"
	}
	return release.wheelName()
}

// PublishPython adds a release to the index.
func (r *Registry) PublishPython(release Release) {
	release.published, release.archive = time.Now().Add(-release.Age), release.wheel()
	if release.BuildScript != "" {
		release.archive = release.source()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.python = append(slices.Clone(r.python), release)
}

func (release Release) wheel() []byte {
	info := release.module() + "-" + release.Version + ".dist-info/"
	files := maps.Collect(maps.All(release.Files))
	files[info+"METADATA"] = fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", release.Name, release.Version)
	for name, versions := range release.Dependencies {
		files[info+"METADATA"] += "Requires-Dist: " + name + versions + "\n"
	}
	files[info+"WHEEL"] = "Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
	if strings.Contains(files[release.module()+"/__init__.py"], "def main(") {
		files[info+"entry_points.txt"] = fmt.Sprintf("[console_scripts]\n%s = %s:main\n", release.Name, release.module())
	}
	files[info+"RECORD"] = ""
	files[info+"RECORD"] = strings.Join(slices.Sorted(maps.Keys(files)), ",,\n") + ",,\n"
	return Zip(files)
}

// source has a build backend of its own, which needs nothing from the index and writes the ready wheel.
func (release Release) source() []byte {
	backend := fmt.Sprintf(`import base64, os
%s
def build_wheel(folder, *args, **kwargs):
    with open(os.path.join(folder, %[2]q), "wb") as wheel:
        wheel.write(base64.b64decode(%[3]q))
    return %[2]q
`, release.BuildScript, release.wheelName(), base64.StdEncoding.EncodeToString(release.wheel()))
	return tarball(release.module()+"-"+release.Version+"/", map[string]string{
		"pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = \"backend\"\nbackend-path = [\".\"]\n",
		"backend.py":     backend,
	})
}

// Zip packs files in memory, which cannot fail.
func Zip(files map[string]string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		entry, _ := archive.Create(name)
		_, _ = entry.Write([]byte(files[name]))
	}
	_ = archive.Close()
	return out.Bytes()
}

type indexFile struct {
	Name     string            `json:"filename"`
	URL      string            `json:"url"`
	Hashes   map[string]string `json:"hashes"`
	Uploaded time.Time         `json:"upload-time"`
}

func (r *Registry) servePython(w http.ResponseWriter, asked string, releases []Release) {
	page := struct {
		Meta  map[string]string `json:"meta"`
		Files []indexFile       `json:"files"`
	}{Meta: map[string]string{"api-version": "1.1"}}
	for _, release := range releases {
		switch file := "/files/" + release.fileName(); asked {
		case file:
			_, _ = w.Write(release.archive)
			return
		case "/simple/" + release.Name + "/":
			sum := sha256.Sum256(release.archive)
			hashes := map[string]string{"sha256": hex.EncodeToString(sum[:])}
			page.Files = append(page.Files, indexFile{release.fileName(), r.URL + file, hashes, release.published.UTC()})
		}
	}
	if len(page.Files) == 0 {
		http.Error(w, "", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "application/vnd.pypi.simple.v1+json")
	_ = json.NewEncoder(w).Encode(page)
}
