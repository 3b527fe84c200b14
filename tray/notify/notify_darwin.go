package notify

import "context"

// Run shows notices until ctx ends. They carry no action and replace no other.
func (n *Notifier) Run(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-n.wake:
			n.flush(ctx, n.post)
		}
	}
}
