//go:build !bundle

package notify

import (
	"context"
	"os/exec"
	"time"

	"mcptray/app/control"
)

// The script is fixed, and reads the text from its arguments.
const script = `on run argv
	display notification (item 3 of argv) with title (item 1 of argv) subtitle (item 2 of argv)
end run`

// post speaks as Script Editor, since macOS takes no notification from a program outside an app bundle.
func (n *Notifier) post(ctx context.Context, notice control.Notice) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	return exec.CommandContext(ctx, "/usr/bin/osascript", "-e", script, "--", n.identity.Name, notice.Title, notice.Body).Run()
}
