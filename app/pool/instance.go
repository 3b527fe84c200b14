package pool

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"mcptray/app/catalog"
	"mcptray/app/launch"
	"mcptray/app/system/memory"
	"mcptray/app/system/retry"
	"mcptray/app/transport/upstream"
)

// startTimeout allows for a first run of a launcher that downloads the server.
const startTimeout = 15 * time.Minute

var errSlowStart = errors.New("the server did not start within 15 minutes")

// ErrNotSent marks a call that is known not to have run, and that another instance may take.
var ErrNotSent = errors.New("the server stopped before it took the call")

// StartError is why an instance did not start.
type StartError struct {
	Server string
	Cause  error
}

func (e *StartError) Error() string {
	return fmt.Sprintf("%s could not be started: %v (see `mcptray logs %[1]s`)", e.Server, e.Cause)
}

func (e *StartError) Unwrap() error { return e.Cause }

// Instance is one process of a server, or one session with a remote one.
// One goroutine starts it, keeps its lists fresh, and clears up after it.
type Instance struct {
	server *server
	run    *generation
	number uint64
	seat   seat
	client Client
	// survey is set if the instance serves no client, and only shows what the server lists.
	survey *survey
	began  time.Time
	idle   *time.Timer // guarded by the server's lock

	ctx  context.Context // ends when the instance is to stop
	stop context.CancelCauseFunc
	// settled is closed once the instance has stopped and its server's status says why. Gone follows with its processes.
	settled, gone chan struct{}

	// ready is set once it has started, and the four fields after it then stay as they are.
	ready    atomic.Bool
	readyAt  time.Time
	target   launch.Target
	conn     *upstream.Conn
	greeting *upstream.Greeting
	// retired is set once the server has forgotten the session. Calls in flight may still be answered.
	retired atomic.Bool
	// called is set once a client has sent it a request, and answered once it has replied to one.
	called, answered atomic.Bool
	progress         atomic.Pointer[string]

	router
	lister    lister
	collector collector
}

// A crash is the cause of an instance that has ended by itself.
type crash struct{ error }

func (c crash) Unwrap() error { return c.error }

// launchLocked begins to start an instance. It returns nil if the pool has closed.
func (s *server) launchLocked(ctx context.Context, place seat, client Client, delay time.Duration, survey *survey) *Instance {
	in := &Instance{
		server: s, run: s.run, number: s.pool.instances.Add(1), seat: place, client: client, survey: survey,
		began: time.Now(), settled: make(chan struct{}), gone: make(chan struct{}),
	}
	in.ctx, in.stop = context.WithCancelCause(ctx)
	in.initRouter(in)
	in.lister.init(in)
	in.collector.in = in
	in.progress.Store(new(string))
	// A server may hold a port or a lock, so the instances that this one replaces must be gone first.
	var replaced []*Instance
	for old := range s.instances {
		if old.ctx.Err() != nil && (old.run != in.run || old.seat == place || old.survey != nil || survey != nil) {
			replaced = append(replaced, old)
		}
	}
	spec := s.spec.Load()
	if !s.goLocked(func() { in.live(spec, replaced, delay) }) {
		in.stop(ErrClosed)
		return nil
	}
	s.instances[in] = struct{}{}
	return in
}

func (in *Instance) live(spec *Spec, replaced []*Instance, delay time.Duration) {
	for _, old := range replaced {
		<-old.gone
	}
	retry.Sleep(in.ctx, delay)
	if err := in.start(spec); err != nil {
		in.stop(&StartError{in.server.id, in.explained(err)})
	} else {
		if in.survey == nil {
			in.clearSetback()
			in.server.recovered(in.run, false)
		}
		in.readyAt = time.Now()
		in.ready.Store(true)
		in.server.changed()
		in.lister.keepFresh()
	}
	in.clearUp()
}

// watchStart makes a slow start visible. The returned function ends the watch.
func (in *Instance) watchStart() (stop func() bool) {
	return time.AfterFunc(SlowStart, func() {
		if *in.progress.Load() == "" { // else the log says what is being installed
			in.server.log(fmt.Sprintf("mcptray: it has not answered %s after its start; still waiting", SlowStart))
		}
		in.server.changed()
	}).Stop
}

func (in *Instance) start(spec *Spec) (err error) {
	ctx, cancel := context.WithTimeoutCause(in.ctx, startTimeout, errSlowStart)
	defer cancel()
	defer in.watchStart()()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	in.target, err = spec.Launch(ctx, in.client.Caller, func(text string) {
		in.progress.Store(&text)
		in.server.log("mcptray: " + text)
	})
	if err != nil {
		return err
	}
	in.progress.Store(new(string))
	known := in.server.pool.Catalog.Summary(in.server.id).Lists
	if in.survey != nil {
		known = in.survey.latest.Load() // a survey takes nothing on trust from earlier connections
	}
	var eras upstream.Eras
	if known != nil {
		eras = known.Eras
	}
	in.target.Host = &in.run.host
	in.conn = upstream.New(in.target.Target, in.client.Introduction, &in.router)
	if in.greeting, err = in.conn.Open(ctx, eras); err != nil {
		return err
	}
	return in.lister.listFirst(ctx, known)
}

// clearUp answers for all that the instance leaves behind, and ends its processes.
func (in *Instance) clearUp() {
	s, cause := in.server, context.Cause(in.ctx)
	var failure error
	if start, ok := errors.AsType[*StartError](cause); ok {
		failure = start.Cause
	} else if died, ok := errors.AsType[crash](cause); ok && !errors.Is(died, upstream.ErrExpired) {
		failure = died.error
	}
	if failure != nil {
		how := failure
		if ended, ok := errors.AsType[*upstream.EndedError](failure); ok {
			how = ended.How // the log has its last words already
		}
		s.log("mcptray: " + how.Error())
		in.run.diedRunning.Store(in.ready.Load())
	}
	if failure != nil && in.conn != nil { // else the server was not tried, and the keyring may be unlocked at any moment
		in.setBack(failure)
	}
	users := in.users()
	if failure != nil && in.survey == nil {
		var casualty *Lease
		if len(users) > 0 {
			casualty = users[0]
		}
		s.failed(in.run, casualty, failure)
	}
	s.pool.Catalog.Stopped(in.source())
	close(in.settled)
	for _, lease := range users {
		lease.hearer().Stopped(in)
	}
	in.failAll(fmt.Errorf("%s did not answer: %w; the call may or may not have run (see `mcptray logs %[1]s`)", s.id, cause))
	s.changed()
	if in.conn != nil {
		in.conn.Close()
	}
	in.collector.finish()
	s.remove(in)
	close(in.gone)
	memory.ReleaseAfter(time.Second)
}

// ended returns what a call that was waiting for the instance is to be told.
func (in *Instance) ended() error {
	<-in.settled
	if cause := context.Cause(in.ctx); !stoppedByUs(cause) && !errors.As(cause, new(crash)) {
		return cause
	}
	return ErrNotSent
}

func (in *Instance) source() catalog.Source {
	return catalog.Source{
		Server: in.server.id, Instance: in.number, Stopped: in.Stopped, RevealsSecret: in.target.Masker.Reveals,
	}
}

// Await returns the instance's lists once it can take calls.
func (in *Instance) Await(ctx context.Context) (*catalog.Lists, error) { return in.lister.await(ctx) }

// Lists returns what the instance has listed, or nil. Checked says that its tools are not known to have changed since.
func (in *Instance) Lists() (lists *catalog.Lists, checked bool) { return in.lister.current() }

// ListAgain reads the server's tools, and returns when the catalog has seen them.
func (in *Instance) ListAgain(ctx context.Context) error { return in.lister.listAgain(ctx) }

// Announced returns a channel that is closed once a list that the server says has changed has been read, or nil.
func (in *Instance) Announced(k catalog.Kind) <-chan struct{} { return in.lister.pending(k) }

// Done is closed when the instance stops.
func (in *Instance) Done() <-chan struct{} { return in.ctx.Done() }

// Stopped reports whether Done is closed.
func (in *Instance) Stopped() bool { return in.ctx.Err() != nil }

// Shared reports whether the instance may serve several clients.
func (in *Instance) Shared() bool { return in.seat.owner == nil }

// Conn is the connection to the server. Like Modern and Target, it is for a started instance, or one that is asking.
func (in *Instance) Conn() *upstream.Conn { return in.conn }

// Modern reports whether the server is spoken to in a revision without sessions.
func (in *Instance) Modern() bool { return in.greeting.Modern() }

// Target is what the instance was started from.
func (in *Instance) Target() *launch.Target { return &in.target }
