package removed

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func folderWith(t *testing.T, name, content string) (Place, string) {
	folder := filepath.Join(t.TempDir(), ".mcp")
	must(t, os.Mkdir(folder, 0o700))
	must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	return Beside(folder), filepath.Join(folder, name)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func remove(t *testing.T, place Place, path, key string) string {
	t.Helper()
	plan, err := place.Plan(path, key)
	must(t, err)
	keptAt, err := plan.Do()
	must(t, err)
	return keptAt
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestOneEntryLeavesAFileOfSeveral(t *testing.T) {
	const first, second = `"First One": {"command": "a", "env": {"b": "1"}}`, `"b": {"command": "b"}`
	for _, start := range []string{"", "\ufeff", "// mine\r\n"} {
		file := func(entries ...string) string {
			return start + `{"mcpServers": {` + strings.Join(entries, ",") + "}}\n"
		}
		for key, want := range map[string]string{"first-one": file(second), "b": file(first)} {
			place, path := folderWith(t, "all.json", file(first, second))
			wantContent(t, remove(t, place, path, key), file(first, second))
			wantContent(t, path, want)
		}
	}
}

func TestPuttingBackReplacesNothing(t *testing.T) {
	place, path := folderWith(t, "a.md", "old")
	keptAt := remove(t, place, path, "a")
	must(t, os.WriteFile(path, []byte("new"), 0o600))
	if _, err := place.PutBack(keptAt); err == nil {
		t.Error("it was put over another file")
	}
	if _, err := place.PutBack(path); err == nil {
		t.Error("a file that was never removed was moved")
	}
	wantContent(t, path, "new")
	wantContent(t, keptAt, "old")
}

func TestALinkGoesAndItsTargetStays(t *testing.T) {
	place, target := folderWith(t, "target.txt", "text")
	link := filepath.Join(filepath.Dir(target), "a.md")
	if err := os.Symlink("../.mcp/target.txt", link); err != nil {
		t.Skip(err)
	}
	wantContent(t, remove(t, place, link, "a"), "text")
	wantContent(t, target, "text")
}
