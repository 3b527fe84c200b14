package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"
)

// A contender is a gateway, or the floor, that can be set up in front of some servers.
type contender interface {
	name() string
	start(*stage) error
}

type comparison struct {
	contenders             []contender
	rows                   []row
	realRows               []string
	rounds                 int
	duration, settle, idle time.Duration
	verbose                bool

	results  results
	failures []error
}

func runCompare(args []string) error {
	c, err := parseComparison(args)
	if err != nil || len(c.rows) == 0 {
		return err
	}
	installed, err := c.installProduct()
	if err != nil {
		return err
	} else if installed != "" {
		defer installed.remove()
	}
	err = c.run()
	var names []string
	for _, who := range c.contenders {
		names = append(names, who.name())
	}
	c.results.writeTable(os.Stdout, c.rows, names)
	fmt.Printf("\nMedians of %d rounds of %v, on %d cores (%s/%s).\n", c.rounds, c.duration, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	return err
}

// installProduct makes a copy of mcptray the contender, and returns it. It returns "" if mcptray takes no part.
func (c *comparison) installProduct() (product, error) {
	for i, who := range c.contenders {
		if built, ok := who.(product); ok {
			installed, err := built.install()
			c.contenders[i] = installed
			return installed, err
		}
	}
	return "", nil
}

func parseComparison(args []string) (*comparison, error) {
	c := &comparison{contenders: []contender{floor{}}, results: results{}}
	fs := flag.NewFlagSet("compare", flag.ExitOnError)
	binary := fs.String("mcptray", "", "`path` of the mcptray to measure")
	list := fs.String("rows", "", "rows to measure, or how their names begin, such as stdio,idle-memory (default all)")
	fs.IntVar(&c.rounds, "rounds", 3, "how often each row is measured")
	fs.DurationVar(&c.duration, "for", 2*time.Second, "measuring time for one row in one round")
	fs.DurationVar(&c.settle, "settle", 5*time.Second, "pause before an idle gateway is watched")
	fs.DurationVar(&c.idle, "idle", 10*time.Second, "how long an idle gateway is watched")
	fs.BoolVar(&c.verbose, "v", false, "show the gateways' standard error")
	peers := peerFlags(fs)
	_ = fs.Parse(args)
	if c.rounds < 1 || fs.NArg() > 0 {
		return nil, errors.New("-rounds must be positive, and a command with spaces needs quotes")
	}
	if *binary != "" {
		c.contenders = append(c.contenders, product(*binary))
	}
	for _, p := range *peers {
		if slices.ContainsFunc(c.contenders, func(other contender) bool { return other.name() == p.label }) {
			return nil, fmt.Errorf("the name %s is taken", p.label)
		}
		c.contenders = append(c.contenders, p)
	}
	c.realRows = slices.DeleteFunc(slices.Clone(realRows), func(key string) bool { return !picks(*list, key) })
	var err error
	c.rows, err = pickRows(*list)
	return c, err
}

func (c *comparison) run() error {
	c.measureBusy(callScene)
	c.measureBusy(listScene)
	c.measureIdle()
	return errors.Join(c.failures...)
}

// wants reports whether a row is to be measured for a contender. The floor also runs the rows
// that a picked row's goal refers to.
func (c *comparison) wants(who contender, r row) bool {
	if who.name() == floorName && r.against == "" {
		return false
	}
	return slices.ContainsFunc(c.rows, func(picked row) bool {
		return picked.key == r.key || who.name() == floorName && picked.against == r.key
	})
}

func (c *comparison) wanted(who contender, sc scene) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.scene != sc || !c.wants(who, r) })
}

// measureBusy lets the contenders take turns on each row, so that a noisy moment falls on all alike.
func (c *comparison) measureBusy(sc scene) {
	var stages []*stage
	for _, who := range c.contenders {
		wanted := c.wanted(who, sc)
		if len(wanted) == 0 {
			continue
		}
		s, err := setUp(who, sc, c.verbose)
		if err != nil {
			c.record(who, nil, err, wanted...)
			continue
		}
		defer s.tearDown()
		stages = append(stages, s)
	}
	for range c.rounds {
		for _, r := range rows {
			for _, s := range stages {
				if t := s.targetFor(r); t != nil && r.scene == sc && c.wants(s.contender, r) {
					f, err := r.measure(&bench{target: *t, duration: c.duration, clients: 8, bytes: 1 << 20})
					c.record(s.contender, f, err, r)
				}
			}
		}
		slices.Reverse(stages)
	}
}

func (c *comparison) measureIdle() {
	for range c.rounds {
		for _, who := range c.contenders {
			if wanted := c.wanted(who, idleScene); len(wanted) > 0 {
				f, err := c.watchIdle(who)
				c.record(who, f, err, wanted...)
			}
		}
	}
}

// watchIdle measures a gateway that has just started and has listed its tools once.
func (c *comparison) watchIdle(who contender) (figures, error) {
	s, err := setUp(who, idleScene, c.verbose)
	if err != nil {
		return nil, err
	}
	defer s.tearDown()
	gateway := s.daemon
	if gateway == nil { // it lives only as long as its client
		client, err := s.stdio.open()
		if err != nil {
			return nil, err
		}
		defer client.close()
		gateway = client.process()
	}
	time.Sleep(c.settle)
	return footprint(gateway.Process.Pid, true, c.idle)
}

func (c *comparison) record(who contender, f figures, err error, measured ...row) {
	for _, r := range measured {
		progress := format(f[r.figure], r.unit)
		if err != nil {
			f, progress = nil, "failed"
		}
		fmt.Fprintf(os.Stderr, "%-14s %-12s %s\n", r.key, who.name(), progress)
		c.results[cell{r.key, who.name()}] = append(c.results[cell{r.key, who.name()}], f)
	}
	if err != nil {
		c.failures = append(c.failures, fmt.Errorf("%s, %s: %w", who.name(), measured[0].key, err))
	}
}
