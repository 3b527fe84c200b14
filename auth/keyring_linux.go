package auth

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"

	"mcptray/auth/internal/secretservice"
)

const (
	lockPoll = 200 * time.Millisecond
	// promptPause keeps a prompt that the user dismissed from coming straight back.
	promptPause = time.Minute
)

// platform deals with a locked Secret Service. go-keyring would raise a prompt
// for each call and wait for it without end, even after the daemon has gone, so
// it is called only once the collection is open.
type platform struct {
	mu     sync.Mutex
	conn   *dbus.Conn // private: go-keyring takes any signal on the shared one for its own
	prompt *unlockPrompt
}

type unlockPrompt struct {
	collection collection
	path       dbus.ObjectPath
	closed     time.Time // zero while it is shown
}

// collection is the one that go-keyring uses, in one run of the daemon.
type collection struct {
	owner  string
	path   dbus.ObjectPath
	locked bool
}

// Ready asks the user to unlock the keyring if need be, and waits for that.
// Other faults are left for the call itself to report.
func (p *platform) Ready(ctx context.Context) error {
	conn, err := p.bus()
	if err != nil {
		return nil //nolint:nilerr // the call reports it, unless another provider is in use
	}
	for {
		c := findCollection(ctx, conn)
		if ctx.Err() != nil {
			break
		}
		if !c.locked {
			p.forgetClosedPrompt()
			return nil
		}
		if !p.showPrompt(ctx, conn, c) && findCollection(ctx, conn).locked {
			return ErrLocked
		}
		select {
		case <-time.After(lockPoll):
		case <-ctx.Done():
		}
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return ErrLocked
}

func (p *platform) Present(ctx context.Context) bool {
	conn, err := p.bus()
	return err == nil && findCollection(ctx, conn).owner != ""
}

func (p *platform) bus() (*dbus.Conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.conn != nil && p.conn.Connected() {
		return p.conn, nil
	}
	conn, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		// With no address, go-keyring would start a second, empty bus.
		const variable = "DBUS_SESSION_BUS_ADDRESS"
		if address := os.Getenv(variable); address == "" || address == "autolaunch:" {
			err = errors.Join(err, os.Setenv(variable, fmt.Sprintf("unix:path=/run/user/%d/bus", os.Getuid())))
		}
		return nil, err
	}
	if err = conn.Auth(nil); err == nil {
		err = conn.Hello()
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	signals := make(chan *dbus.Signal, 4)
	conn.Signal(signals)
	go p.notePromptEnds(signals)
	p.conn, p.prompt = conn, nil
	return conn, nil
}

// findCollection returns the zero collection if there is none.
func findCollection(ctx context.Context, conn *dbus.Conn) collection {
	secretservice.Introduce(ctx, conn)
	for _, path := range []dbus.ObjectPath{secretservice.LoginCollection, secretservice.DefaultCollection} {
		c := collection{path: path}
		err := conn.Object(secretservice.Name, path).CallWithContext(ctx, "org.freedesktop.DBus.Properties.Get", 0,
			secretservice.Interface+"Collection", "Locked").Store(&c.locked)
		if err == nil && conn.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.GetNameOwner", 0, secretservice.Name).Store(&c.owner) == nil {
			return c
		}
	}
	return collection{}
}

// showPrompt reports whether the one unlock prompt is on show.
func (p *platform) showPrompt(ctx context.Context, conn *dbus.Conn, c collection) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := p.prompt; last != nil && last.collection == c && (last.closed.IsZero() || time.Since(last.closed) < promptPause) {
		return last.closed.IsZero()
	}
	var unlocked []dbus.ObjectPath
	var path dbus.ObjectPath
	err := conn.Object(c.owner, secretservice.Path).CallWithContext(ctx, secretservice.Interface+"Service.Unlock", 0,
		[]dbus.ObjectPath{c.path}).Store(&unlocked, &path)
	if err != nil || path == "/" {
		return false
	}
	if conn.AddMatchSignalContext(ctx, dbus.WithMatchObjectPath(path), dbus.WithMatchMember("Completed")) != nil {
		return false
	}
	p.prompt = &unlockPrompt{collection: c, path: path}
	conn.Object(c.owner, path).Go(secretservice.Interface+"Prompt.Prompt", dbus.FlagNoReplyExpected, nil, "")
	return true
}

func (p *platform) notePromptEnds(signals <-chan *dbus.Signal) {
	for signal := range signals {
		p.mu.Lock()
		if p.prompt != nil && p.prompt.path == signal.Path {
			p.prompt.closed = time.Now()
		}
		p.mu.Unlock()
	}
}

// forgetClosedPrompt lets the next lock prompt at once. A prompt that is still
// open is left to the user: gnome-keyring aborts if it is dismissed for them.
func (p *platform) forgetClosedPrompt() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.prompt != nil && !p.prompt.closed.IsZero() {
		p.prompt = nil
	}
}

// supervise runs a go-keyring call, and ends its wait for a prompt if the
// keyring was locked or restarted under it.
func (p *platform) supervise(call func() error) (err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	watch := time.AfterFunc(time.Second, func() { p.interruptIfStuck(ctx) })
	defer watch.Stop()
	defer func() {
		// go-keyring reads a nil signal if the bus closes during a prompt.
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the keyring call broke off: %v", fault)
		}
	}()
	p.introduceSharedConnection(ctx)
	return call()
}

// introduceSharedConnection leaves a missing bus for go-keyring to report.
func (p *platform) introduceSharedConnection(ctx context.Context) {
	if _, err := p.bus(); err != nil {
		return
	}
	if shared, err := dbus.SessionBus(); err == nil {
		secretservice.Introduce(ctx, shared)
	}
}

func (p *platform) interruptIfStuck(ctx context.Context) {
	conn, err := p.bus()
	if err != nil {
		return
	}
	first := findCollection(ctx, conn)
	for now := first; ctx.Err() == nil; now = findCollection(ctx, conn) {
		if now.locked || now.owner == "" || now.owner != first.owner {
			interruptPrompt(conn)
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
}

// interruptPrompt sends a signal to the shared connection, which go-keyring
// takes for a refused prompt. systray listens there too, and stops doing so at
// a signal with fewer than three values.
func interruptPrompt(from *dbus.Conn) {
	shared, err := dbus.SessionBus()
	if err != nil {
		return
	}
	body := []any{"", "", ""}
	from.Send(&dbus.Message{Type: dbus.TypeSignal, Body: body, Headers: map[dbus.HeaderField]dbus.Variant{
		dbus.FieldDestination: dbus.MakeVariant(shared.Names()[0]),
		dbus.FieldPath:        dbus.MakeVariant(dbus.ObjectPath("/")),
		dbus.FieldInterface:   dbus.MakeVariant("mcptray.Vault"),
		dbus.FieldMember:      dbus.MakeVariant("Interrupt"),
		dbus.FieldSignature:   dbus.MakeVariant(dbus.SignatureOf(body...)),
	}}, nil)
}

func meansLocked(err error) bool {
	if refusal, ok := errors.AsType[dbus.Error](err); ok {
		return refusal.Name == secretservice.Interface+"Error.IsLocked"
	}
	return strings.HasPrefix(err.Error(), "failed to unlock") // go-keyring has no type for it
}
