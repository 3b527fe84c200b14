package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

// A survey times mcptray's features beyond the rows of the comparison. Each part prints a table.
type survey struct {
	product  product
	duration time.Duration
	// shrink divides every size, for a quick check of the survey itself.
	shrink   int
	verbose  bool
	out      io.Writer
	failures []error
}

type part struct {
	name string
	run  func(*survey) error
}

var parts = []part{
	{"relay", (*survey).relay},
	{"scale", (*survey).scale},
	{"guards", (*survey).guards},
	{"descriptors", (*survey).descriptors},
	{"findings", (*survey).findings},
	{"memory", (*survey).memory},
}

func runWide(args []string) error {
	v := &survey{out: os.Stdout}
	fs := flag.NewFlagSet("wide", flag.ExitOnError)
	fs.StringVar((*string)(&v.product), "mcptray", "", "`path` of the mcptray to measure")
	list := fs.String("parts", "relay,scale,guards,descriptors,findings,memory", "the tables to make")
	fs.DurationVar(&v.duration, "for", time.Second, "measuring time for one figure")
	fs.IntVar(&v.shrink, "shrink", 1, "divide every size by this")
	fs.BoolVar(&v.verbose, "v", false, "show the gateway's standard error")
	_ = fs.Parse(args)
	if v.product == "" || v.shrink < 1 {
		return errors.New("-mcptray is required, and -shrink must be positive")
	}
	for name := range strings.SplitSeq(*list, ",") {
		i := slices.IndexFunc(parts, func(p part) bool { return p.name == name })
		if i < 0 {
			return fmt.Errorf("no part %q", name)
		}
		if err := parts[i].run(v); err != nil {
			v.failures = append(v.failures, fmt.Errorf("%s: %w", name, err))
		}
		fmt.Fprintln(v.out)
	}
	return errors.Join(v.failures...)
}

func (v *survey) size(n int) int { return max(1, n/v.shrink) }

func (v *survey) bench(t *target) *bench {
	return &bench{target: *t, duration: v.duration, clients: 8}
}

// cell gives one of the figures as text, and notes a failure.
func (v *survey) cell(f figures, err error) func(name, unit string) string {
	if err != nil {
		v.failures = append(v.failures, err)
	}
	return func(name, unit string) string {
		if err != nil {
			return "failed"
		}
		return format(f[name], unit)
	}
}

// timeStep gives a step's median time.
func (v *survey) timeStep(do step) string {
	return v.cell((&bench{duration: v.duration}).sample("step", do))("step_p50_ms", " ms")
}

// timeOn gives the median time of a step on a session of its own.
func (v *survey) timeOn(t *target, prepare func(*session) (step, error)) string {
	return v.cell(v.bench(t).latency("step", prepare))("step_p50_ms", " ms")
}

func (v *survey) timeRequest(t *target, method, params, want string) string {
	return v.timeOn(t, func(s *session) (step, error) {
		return func() (time.Duration, error) { return s.expect(method, params, want) }, nil
	})
}

// command is a step that runs the CLI, whose output must hold want.
func (v *survey) command(s *stage, want string, args ...string) step {
	return func() (time.Duration, error) {
		start := time.Now()
		output, err := v.product.run(s, args...)
		took := time.Since(start)
		if err == nil && !strings.Contains(string(output), want) {
			err = fmt.Errorf("%w: mcptray %s printed no %q", errWrongAnswer, args[0], want)
		}
		return took, err
	}
}

// cold is a step that begins with no gateway running.
func (v *survey) cold(s *stage, do step) step {
	return func() (time.Duration, error) {
		if err := v.product.quit(s); err != nil {
			return 0, err
		}
		return do()
	}
}

// A measure is one line of a table, with a value for one of its columns.
type measure struct{ title, value string }

// bySize prints a table with a column for each size.
func (v *survey) bySize(noun string, sizes []int, sceneFor func(size int) scene, take func(s *stage, size int) ([]measure, error)) error {
	lines := [][]string{{noun}}
	for _, size := range sizes {
		size = v.size(size)
		s, err := setUp(v.product, sceneFor(size), v.verbose)
		if err != nil {
			return err
		}
		measures, err := take(s, size)
		err = errors.Join(err, v.product.quit(s))
		if s.tearDown(); err != nil {
			return err
		}
		lines[0] = append(lines[0], fmt.Sprint(size))
		for i, m := range measures {
			if len(lines) == i+1 {
				lines = append(lines, []string{m.title})
			}
			lines[i+1] = append(lines[i+1], m.value)
		}
	}
	writeHeader(v.out, lines[0]...)
	for _, line := range lines[1:] {
		writeLine(v.out, line...)
	}
	return nil
}
