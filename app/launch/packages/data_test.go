package packages

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"mcptray/discovery"
)

func (w *world) tree(name string, files map[string]string) string {
	dir := filepath.Join(w.host.Home, name)
	w.add(dir, files)
	w.must(writeInventory(dir))
	return dir
}

func (w *world) add(dir string, files map[string]string) {
	for name, text := range files {
		w.must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		w.must(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
}

func (w *world) expectFiles(dir string, want map[string]string) {
	w.Helper()
	got := map[string]string{}
	w.must(walk(dir, func(name string, info fs.FileInfo) error {
		if !info.Mode().IsRegular() {
			return nil
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		got[name] = string(text)
		return err
	}))
	if !maps.Equal(got, want) {
		w.Fatalf("%s holds\n%v, want\n%v", dir, got, want)
	}
}

func TestDataMove(t *testing.T) {
	w := newWorld(t)
	from := w.tree("from", map[string]string{
		"node_modules/a/index.js": "old", "node_modules/a/db.json": "{}", "node_modules/a/gone.txt": "old",
		"node_modules/a/node_modules/b/index.js": "old", "lib/python3.11/site-packages/c/c.py": "old",
	})
	w.add(from, map[string]string{
		"node_modules/a/index.js": "patched", "node_modules/a/db.json": "mine", "node_modules/a/new/deep.txt": "mine",
		"node_modules/a/shipped-later.txt": "mine", "node_modules/a/node_modules/b/state": "mine",
		"lib/python3.11/site-packages/c/state": "mine", "lib/python3.11/site-packages/c/__pycache__/c.pyc": "cache",
	})
	to := w.tree("to", map[string]string{
		"node_modules/a/index.js": "new", "node_modules/a/db.json": "{}", "node_modules/a/shipped-later.txt": "new",
		"node_modules/b/index.js": "new", "lib/python3.12/site-packages/c/c.py": "new",
	})
	w.add(to, map[string]string{"node_modules/a/deleted-since.txt": "stale"})
	w.must(os.Symlink("/nowhere", filepath.Join(from, "node_modules/a/link")))
	if isWhole(from) || !isWhole(to) {
		t.Fatal("changed code must spoil a tree, and data must not")
	}

	aside := filepath.Join(w.host.Home, "aside")
	w.must(dataMove{from: from, to: to, setAside: aside}.run())
	data := map[string]string{
		"node_modules/a/db.json": "mine", "node_modules/a/new/deep.txt": "mine", "node_modules/a/shipped-later.txt": "mine",
		"node_modules/b/state": "mine", "lib/python3.12/site-packages/c/state": "mine",
	}
	all := map[string]string{
		"node_modules/a/index.js": "new", "node_modules/b/index.js": "new", "lib/python3.12/site-packages/c/c.py": "new",
	}
	maps.Copy(all, data)
	w.expectFiles(to, all)
	w.expectFiles(aside, map[string]string{"from/node_modules/a/index.js": "patched"})
	if target, _ := os.Readlink(filepath.Join(to, "node_modules/a/link")); target != "/nowhere" {
		t.Errorf("the link leads to %q", target)
	}
	w.must(deleteInstalled(to))
	w.expectFiles(to, data)
}

// shellBundle writes a bundle whose command is a script that counts its runs beside itself.
func (w *world) shellBundle(version string, links map[string]string) *Package {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	add := func(name, text string, mode fs.FileMode) {
		header := &zip.FileHeader{Name: name}
		header.SetMode(mode)
		entry, err := archive.CreateHeader(header)
		w.must(err)
		_, err = entry.Write([]byte(text))
		w.must(err)
	}
	add("manifest.json", `{"name": "tool", "server": {"type": "binary", "entry_point": "bin/tool"}}`, 0o644)
	add("bin/tool", "#!/bin/sh\nprintf x >>\"$0.runs\"; echo "+version+" $(cat \"$0.runs\")", 0o644)
	for name, target := range links {
		add(name, target, fs.ModeSymlink|0o777)
	}
	w.must(archive.Close())
	path := filepath.Join(w.host.Descriptors, "tool.mcpb")
	w.write(path, packed.String())
	return w.open(discovery.Read(path).Servers[0].Proposals[0].Launch)
}

func TestBundleKeepsDataAndRefusesOtherBytes(t *testing.T) {
	w := newWorld(t, "sh")
	first := w.shellBundle("1", map[string]string{"inside": "bin/tool"})
	w.expectRun(first, w.resolve(first, Choice{}), "1 x")
	second := w.shellBundle("2", nil)
	lock := w.resolve(second, Choice{})

	escaping := w.shellBundle("3", map[string]string{"outside": ".."})
	_, err := second.Prepare(t.Context(), lock)
	w.expectError(err, "no longer the file that was approved")
	_, err = escaping.Prepare(t.Context(), w.resolve(escaping, Choice{}))
	w.expectError(err, "leads to nothing in the bundle")
	w.expectTrees(first, 1)

	w.shellBundle("2", nil)
	w.expectRun(second, lock, "2 xx")
	w.must(os.Remove(second.shelf.path(recordName)))
	w.expectRun(second, lock, "2 xxx")
}
