//go:build linux

package survival

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mcptray/app/control"
	"mcptray/auth/authtest"
)

const (
	crashes   = 200
	crashSeed = 1
)

// An actor keeps changing one thing through the gateway, and has a model of what was acknowledged.
type actor interface {
	// act makes one change and names its kind. After an error, the change may or may not have been made.
	act() (kind string, err error)
	// check compares a restarted gateway with the model, and settles a change that was in doubt.
	check()
}

func seeded(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(crashSeed, stream)) }

// tally counts changes by kind.
type tally struct {
	sync.Mutex
	acknowledged, cutOff map[string]int
}

func TestCrashesLoseNothing(t *testing.T) {
	if !inside(t, ownDesktop) {
		return
	}
	w, k := newWorld(t), authtest.OpenKeyring(t)
	w.describe(descriptor{id: "stranger", launch: "stranger"})
	owners := []*owner{newOwner(w, k, "one", seeded(1)), newOwner(w, k, "two", seeded(2))}
	reports, configs := &reporter{world: w, random: seeded(3)}, newConfigurer(w, seeded(4))
	actors := []actor{owners[0], owners[1], reports, configs}
	counts := tally{acknowledged: map[string]int{}, cutOff: map[string]int{}}

	random := seeded(0)
	for round := range crashes {
		if round%10 == 0 {
			// Also while it starts, which in the first round creates the database.
			early := w.serve()
			time.Sleep(time.Duration(random.Int64N(int64(40 * time.Millisecond))))
			early()
		}
		crash := w.serve()
		eventually(t, "the gateway", func() bool {
			_, err := control.GetStatus.Call(t.Context(), w.control(), control.None{})
			return err == nil
		})
		for _, a := range actors {
			a.check()
		}
		actUntilCrash(t, owners[round%len(owners)], actors, 2*random.Float64(), crash, &counts)
		if t.Failed() {
			t.Fatalf("in round %d", round)
		}
	}

	w.run("list")
	for _, a := range actors {
		a.check()
	}
	reports.checkAll()
	configs.checkNoLitter()
	for _, s := range w.starts() {
		if !slices.ContainsFunc(owners, func(o *owner) bool { return o.allowed[grant{s.launch, s.secret}] }) {
			t.Errorf("%+v ran, and was never approved with that secret", s)
		}
	}
	t.Logf("acknowledged: %v\ncut off: %v", counts.acknowledged, counts.cutOff)
	for _, kind := range []string{"approve", "revoke", "set secret", "import", "edit config"} {
		if counts.acknowledged[kind] == 0 || counts.cutOff[kind] == 0 {
			t.Errorf("%q must be both finished and cut off at times", kind)
		}
	}

	// A state folder that the user chose is purged only if every file in it is known as ours.
	w.run("quit")
	chosen := w.places()
	chosen.User = t.TempDir()
	must(t, chosen.Remove())
}

// serve starts a gateway, and returns what kills it.
func (w *world) serve() (crash func()) {
	w.Helper()
	var stderr strings.Builder
	command := w.command(w.Context(), "serve")
	command.Stderr = &stderr
	must(w, command.Start())
	return func() {
		w.Helper()
		must(w, command.Process.Kill())
		if err := command.Wait(); err == nil || command.ProcessState.Exited() {
			w.Fatalf("the gateway had ended by itself (%v):\n%s", err, &stderr)
		}
	}
}

// actUntilCrash lets the pacer make one change alone, and then all of them act. The crash comes within
// a multiple of the time that this change took, so that it falls alike on a fast and a busy machine.
func actUntilCrash(t *testing.T, pacer actor, actors []actor, multiple float64, crash func(), counts *tally) {
	began := time.Now()
	kind, err := pacer.act()
	if counts.add(kind, err); err != nil {
		t.Errorf("%s: %v", kind, err)
	}
	delay := time.Duration(multiple * float64(time.Since(began)))

	var acting sync.WaitGroup
	var crashing atomic.Bool
	for _, a := range actors {
		acting.Go(func() {
			for {
				kind, err := a.act()
				if counts.add(kind, err); err == nil {
					continue
				}
				if !crashing.Load() || !lostGateway(err) {
					t.Errorf("%s: %v", kind, err)
				}
				return
			}
		})
	}
	time.Sleep(delay)
	crashing.Store(true)
	crash()
	acting.Wait()
}

func lostGateway(err error) bool {
	return errors.Is(err, control.ErrNotRunning) || strings.Contains(err.Error(), "stopped before it answered")
}

func (c *tally) add(kind string, err error) {
	c.Lock()
	defer c.Unlock()
	if err == nil {
		c.acknowledged[kind]++
	} else if !errors.Is(err, control.ErrNotRunning) {
		c.cutOff[kind]++
	}
}
