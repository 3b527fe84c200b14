package mainjob

import (
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"mcptray/app/tests/built"
	"mcptray/app/tests/registries"
)

//go:embed testdata/server.js
var serverCode string

const (
	packageName = "@mcptray-test/notes"
	clientFile  = ".cursor/mcp.json"
)

type entry struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

type clientConfig struct {
	Servers map[string]entry `json:"mcpServers"`
}

func TestMainJob(t *testing.T) {
	if os.Getenv(built.InstalledVariable) == "" { // a package must not pass by skipping
		registries.Need(t, "npm", "node")
	}
	if runtime.GOOS == "linux" && !built.Inside(t, built.OwnDesktop) {
		return
	}
	registry := registries.New(t)
	publish := func(version string) {
		files := map[string]string{"index.js": serverCode}
		registry.PublishNPM(registries.Release{Name: packageName, Version: version, Age: registries.Month, Files: files})
	}
	publish("1.0.0")
	launch := []string{"npx", "-y", "--registry=" + registry.URL + "/npm/", packageName}
	u := newUser(t)

	t.Log("a client starts the gateway, and gets a dropped server only once it is approved")
	firstBridge := u.command("connect")
	first, gateway := u.connect(firstBridge), u.status().PID
	u.drop("notes", "# Notes\n\nKeeps my notes.\n\n```sh\n"+strings.Join(launch, " ")+" dropped\n```\n")
	if got := u.call(first, "notes__about"); strings.Contains(got, "1.0.0") {
		t.Fatal("it ran before it was approved:", got)
	}
	u.run("approve", "notes", "--yes")
	u.expectCall(first, "notes__about", "1.0.0|dropped|")

	t.Log("a client's own entry is replaced in place, and its key moves to the keyring")
	const key, keyBackwards, awkward = "Vq7mK2xw9LpT4zRb", "bRz4TpL9wx2Km7qV", `two "words"`
	if launch = append(launch, awkward); runtime.GOOS == "windows" {
		launch = append([]string{"cmd", "/c"}, launch...)
	}
	original, err := json.Marshal(clientConfig{map[string]entry{"own": {launch[0], launch[1:], map[string]string{"API_KEY": key}}}})
	u.must(err)
	u.write(clientFile, string(original))
	u.run("clients", "import", "cursor", "--remove-originals", "--yes")
	t.Cleanup(func() { u.run("revoke", "own", "--yes") }) // the keyring is the real user's
	if text := u.clientConfig(); strings.Contains(text, key) || strings.Contains(text, packageName) {
		t.Fatal("the entry was not replaced:", text)
	}
	var replaced clientConfig
	u.must(json.Unmarshal([]byte(u.clientConfig()), &replaced))
	ownEntry := func() *exec.Cmd { return u.commandOf(replaced.Servers["own"].Command, replaced.Servers["own"].Args...) }
	own := u.connect(ownEntry())
	u.expectCall(own, "about", "1.0.0|"+awkward+"|"+keyBackwards)

	t.Log("the gateway outlives the client that started it")
	u.must(killTree(firstBridge.Process))
	u.expectCall(own, "about", "1.0.0|"+awkward+"|"+keyBackwards)
	if now := u.status().PID; now != gateway || now == 0 {
		t.Fatalf("the gateway was process %d, and is now %d", gateway, now)
	}

	t.Log("the approved version runs on after a new release and a restart, with no word to the registry")
	publish("2.0.0")
	u.run("quit")
	requests := registry.Requests()
	u.expectCall(u.connect(u.command("connect")), "notes__about", "1.0.0|dropped|")
	u.expectCall(u.connect(ownEntry()), "about", "1.0.0|"+awkward+"|"+keyBackwards)
	if more := registry.Requests() - requests; more != 0 {
		t.Errorf("the registry got %d more requests", more)
	}

	t.Log("the original entry comes back")
	u.run("clients", "restore", "cursor")
	var restored clientConfig
	u.must(json.Unmarshal([]byte(u.clientConfig()), &restored))
	if got := restored.Servers["own"]; got.Command != launch[0] || got.Env["API_KEY"] != key {
		t.Error("the client's file is now", u.clientConfig())
	}
}

// killTree ends a bridge as clients do. On Windows they end all its descendants too.
func killTree(process *os.Process) error {
	if runtime.GOOS == "windows" {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(process.Pid)).Run()
	}
	return process.Kill()
}

// The tests in tray/ do this, and more, on Linux.
func TestInstalledIconComesAndGoes(t *testing.T) {
	if runtime.GOOS == "linux" || os.Getenv(built.InstalledVariable) == "" {
		t.Skip("it shows an icon on your own desktop, so it needs macOS or Windows, and " + built.InstalledVariable)
	}
	u := newUser(t)
	app := u.command("--at-login")
	app.Stderr = t.Output()
	u.must(app.Start())
	u.await("the icon", func() bool { return u.status().Tray })
	u.drop("notes", "# Notes\n\n- Command: node notes.js\n") // which brings a notification
	if status := u.status(); !status.Tray || status.PID != app.Process.Pid {
		t.Errorf("the icon has gone: %+v", status)
	}
	u.run("quit")
	u.must(app.Wait())
}
