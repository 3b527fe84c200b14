package registries

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"path"
	"slices"
	"time"
)

type npmVersion struct {
	Name         string            `json:"name"`
	Version      string            `json:"version"`
	Bin          map[string]string `json:"bin,omitempty"`
	Dependencies map[string]string `json:"dependencies,omitempty"`
	Optional     map[string]string `json:"optionalDependencies,omitempty"`
	Peers        map[string]string `json:"peerDependencies,omitempty"`
	Systems      []string          `json:"os,omitempty"`
	Scripts      map[string]string `json:"scripts,omitempty"`
	Dist         map[string]string `json:"dist,omitempty"`
}

func (release Release) npmVersion() npmVersion {
	version := npmVersion{Name: release.Name, Version: release.Version, Dependencies: release.Dependencies}
	version.Optional, version.Peers, version.Systems = release.Optional, release.Peers, release.Systems
	if own := release.Files["package.json"]; own != "" {
		_ = json.Unmarshal([]byte(own), &struct{ Bin *map[string]string }{&version.Bin}) // Only a table of commands is taken.
	} else if release.Files["index.js"] != "" {
		version.Bin = map[string]string{path.Base(release.Name): "index.js"}
	}
	if release.InstallScript != "" {
		version.Scripts = map[string]string{"postinstall": release.InstallScript}
	}
	return version
}

// PublishNPM makes a release the latest of its package. It replaces one of the same version.
func (r *Registry) PublishNPM(release Release) {
	files := maps.Collect(maps.All(release.Files))
	manifest, _ := json.Marshal(release.npmVersion()) // Strings always encode.
	files["package.json"] = cmp.Or(files["package.json"], string(manifest))
	release.published, release.archive = time.Now().Add(-release.Age), tarball("package/", files)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.npm = append(slices.DeleteFunc(slices.Clone(r.npm), func(other Release) bool {
		return other.Name == release.Name && other.Version == release.Version
	}), release)
}

// tarball writes to memory, which cannot fail.
func tarball(folder string, files map[string]string) []byte {
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	archive := tar.NewWriter(packer)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_ = archive.WriteHeader(&tar.Header{Name: folder + name, Mode: 0o644, Size: int64(len(files[name]))})
		_, _ = archive.Write([]byte(files[name]))
	}
	_ = archive.Close()
	_ = packer.Close()
	return out.Bytes()
}

func (r *Registry) serveNPM(w http.ResponseWriter, asked string, releases []Release) {
	packument := struct {
		Name     string                `json:"name"`
		Tags     map[string]string     `json:"dist-tags"`
		Versions map[string]npmVersion `json:"versions"`
		Time     map[string]time.Time  `json:"time"`
	}{asked, map[string]string{}, map[string]npmVersion{}, map[string]time.Time{}}
	for _, release := range releases {
		file := release.Name + "/-/" + path.Base(release.Name) + "-" + release.Version + ".tgz"
		if asked == file {
			_, _ = w.Write(release.archive)
			return
		}
		if asked != release.Name {
			continue
		}
		version, sum := release.npmVersion(), sha512.Sum512(release.archive)
		version.Dist = map[string]string{
			"tarball": r.URL + "/npm/" + file, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:]),
		}
		packument.Versions[release.Version], packument.Time[release.Version] = version, release.published.UTC()
		packument.Tags["latest"] = release.Version
	}
	if len(packument.Versions) == 0 {
		http.Error(w, "{}", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(packument)
}
