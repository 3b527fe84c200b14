package mainjob

import (
	"io"
	"testing"

	"golang.org/x/sys/windows"

	"mcptray/app/system/proc"
	"mcptray/app/tests/built"
)

// The Python SDK keeps its servers in a job that none may leave, and ends it at the close. So does a Spawner.
func TestTheGatewayOutlivesAClientsJob(t *testing.T) {
	if windows.GetShellWindow() == 0 {
		t.Skip("needs a desktop, as the gateway leaves such a job by becoming Explorer's descendant")
	}
	u := newUser(t)
	command := proc.Command{Path: built.Program(t), Args: []string{"list"}, Dir: u.home, Inherited: u.env}
	client, err := proc.NewSpawner(t.TempDir()).Start(t.Context(), command)
	u.must(err)
	go func() { _, _ = io.Copy(io.Discard, client.Stdout) }()
	complaint, err := io.ReadAll(client.Stderr)
	u.must(err)
	client.Stop()
	if u.status().PID == 0 {
		t.Errorf("the gateway ended with the job, or never started: %s", complaint)
	}
}
