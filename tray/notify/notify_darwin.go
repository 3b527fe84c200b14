package notify

import (
	"context"

	"mcptray/app/control"
)

// Run shows notices until ctx ends. They carry no action and can be neither replaced nor withdrawn.
func (n *Notifier) Run(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-n.wake:
			n.flush(ctx, func(ctx context.Context, notice control.Notice) error {
				if notice.Withdrawn {
					return nil
				}
				return n.post(ctx, notice)
			})
		}
	}
}
