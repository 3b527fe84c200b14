package clients

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"mcptray/app/system/atomicfile"
)

var stressEdits = flag.Int("edits", 200, "how many edits are made against a busy client; make test-clients asks for 2000")

// busyClient counts in its file. Each save reads the count, then truncates the file and writes it in two parts.
// So the count falls behind if any save is lost, and the file stops parsing if half of one is taken for the whole.
// It slows down while no edit gets through, so that edits and saves keep meeting however slow the machine is.
func busyClient(ctx context.Context, path string) (saves int, err error) {
	random := rand.New(rand.NewPCG(1, 2))
	const shortestPause = 2 * time.Millisecond
	pause, text := shortestPause, ""
	for ; ctx.Err() == nil; saves++ {
		data, err := os.ReadFile(path)
		count := fmt.Sprintf(`"saves": %d,`, saves)
		if err != nil || !json.Valid(data) || !strings.Contains(string(data), count) {
			return saves, errors.Join(err, fmt.Errorf("after %d saves the file holds %q", saves, data))
		}
		if string(data) == text {
			pause = min(pause*11/10, time.Second)
		} else {
			pause = max(pause*8/10, shortestPause)
		}
		text = strings.Replace(string(data), count, fmt.Sprintf(`"saves": %d,`, saves+1), 1)
		file, err := os.Create(path)
		if err != nil {
			return saves, err
		}
		for _, part := range []string{text[:len(text)/2], text[len(text)/2:]} {
			time.Sleep(time.Duration(random.IntN(200)) * time.Microsecond)
			_, _ = file.WriteString(part) // the next round finds out
		}
		if err := file.Close(); err != nil {
			return saves, err
		}
		time.Sleep(time.Duration(random.Int64N(int64(pause))))
	}
	return saves, nil
}

func TestEditsAgainstAClientThatSavesInPlaceLoseNothing(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere a file that changes this often is never taken to be whole")
	}
	t.Parallel()
	edits := *stressEdits
	m := newMachine(t, "linux")
	const servers = `"mcpServers": {"a": {"command": "a", "env": {"KEY": "Zq7x"}}`
	m.write("claude-code", `{"saves": 0, `+servers+`}}`)
	path, migrating := m.of("claude-code").Path, m.approve()

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var saves int
	lost := make(chan error, 1)
	go func() {
		var err error
		saves, err = busyClient(ctx, path)
		lost <- err
	}()
	made := 0
	for round := 0; made < edits && len(lost) == 0; round++ {
		var change Change
		var err error
		if round%2 == 0 {
			change, err = m.Add("claude-code")
		} else {
			change, err = m.Remove("claude-code")
		}
		if err != nil && !errors.Is(err, atomicfile.ErrBusy) {
			t.Fatal(err)
		}
		if err == nil && change.Diff != "" {
			made++
		}
		if round == edits/2 {
			_, err := m.Replace(migrating)
			m.ok(err)
		}
	}
	stop()
	m.ok(<-lost)
	m.restoreAll()
	m.must(m.Remove("claude-code"))
	m.expectFile("claude-code", fmt.Sprintf(`{"saves": %d, %s}}`, saves, servers))
	for _, backup := range m.files.backups("claude-code") {
		if text := m.readFile(backup); !json.Valid([]byte(text)) || !strings.Contains(text, "saves") {
			t.Errorf("a backup holds %q", text)
		}
	}
	t.Logf("%d edits against %d saves", made, saves)
}
