// Package tray is the tray icon, its menu and the notifications: a thin client of the control API.
package tray

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"mcptray/app/control"
	"mcptray/app/system/home"
	"mcptray/app/system/memory"
	"mcptray/tray/menu"
	"mcptray/tray/notify"
)

// Options says which gateway the tray belongs to.
type Options struct {
	Control  control.Client
	Home     home.Home
	Identity control.Identity
	// Revive starts a lost gateway again. If it is nil, the tray ends with the gateway.
	Revive func(context.Context) error
}

// A gateway that is lost maxLosses times, with never a steady spell between, is given up.
const (
	maxLosses   = 5
	steadySpell = 10 * time.Second
)

// settleDelay is the quiet after which the memory that drawing took is given back.
const settleDelay = 3 * time.Second

// screen is where the menu is shown.
type screen interface {
	// show draws the menu, and passes the action of each clicked row to the function.
	show(menu.Menu, func(menu.Action))
	// opened tells when the user opens the menu.
	opened() <-chan struct{}
}

type tray struct {
	Options
	notifier *notify.Notifier
	quit     context.CancelFunc

	mu sync.Mutex
	// signIns cancels the sign-in that is under way for a server.
	signIns map[string]context.CancelFunc
}

// Run shows the icon until ctx ends or the gateway quits on purpose. It fails if the gateway
// has a tray already. It must be called on the main goroutine, once in a process.
func Run(ctx context.Context, options Options) error {
	if err := Available(); err != nil {
		return err
	}
	return withScreen(ctx, options.Identity, func(ctx context.Context, s screen) error { return run(ctx, options, s) })
}

func run(ctx context.Context, options Options, s screen) error {
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	options.Control.InWindow = true
	group, ctx := errgroup.WithContext(ctx)
	t := &tray{Options: options, quit: quit, signIns: map[string]context.CancelFunc{}}
	click := func(action menu.Action) { go t.click(ctx, action) }
	t.notifier = notify.New(options.Identity, func(to control.Destination) { click(menu.Open(to)) })
	reader := newReader(options.Control)

	group.Go(func() error { return t.notifier.Run(ctx) })
	group.Go(func() error {
		reader.run(ctx, s.opened(), func(state menu.State) {
			state.Name = options.Identity.Name
			s.show(menu.Build(state), click)
			memory.ReleaseAfter(settleDelay)
		})
		return nil
	})
	group.Go(func() error {
		defer quit()
		return t.follow(ctx, func(event control.Event) {
			for _, notice := range event.Notices {
				t.notifier.Show(notice)
			}
			reader.changed(event.Topics...)
		})
	})
	return group.Wait()
}

// follow passes on the events of the gateway, and of each that takes its place.
func (t *tray) follow(ctx context.Context, handle func(control.Event)) error {
	request := control.WatchRequest{Role: control.TrayRole, Topics: []control.Topic{
		control.ServersChanged, control.SettingsChanged, control.FindingsChanged, control.ClientsChanged, control.WaitingChanged,
	}}
	for losses := 1; ; losses++ {
		began := time.Now()
		err := t.Control.Watch(ctx, request, handle)
		if time.Since(began) > steadySpell {
			losses = 1
		}
		if err != nil && ctx.Err() == nil && t.Revive != nil && losses < maxLosses {
			if err = t.Revive(ctx); err == nil {
				continue
			}
		}
		if err == nil || ctx.Err() != nil {
			return nil //nolint:nilerr // being told to stop is no failure
		}
		return fmt.Errorf("the tray cannot follow the gateway: %w", err)
	}
}
