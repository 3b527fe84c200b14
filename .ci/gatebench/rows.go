package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const toolsPerServer = 50

// A scene is what stands behind the gateways while some rows are measured.
type scene struct {
	servers int
	more    bool   // they also have a prompt and resources
	url     string // where they are, if they are no commands
	idle    bool   // no client is at work, and each gateway runs alone
}

var (
	callScene = scene{servers: 1}
	listScene = scene{servers: 20}
	idleScene = scene{servers: 20, idle: true}
)

// A row is one line of the comparison.
type row struct {
	key, title string
	scene      scene
	http       bool
	measure    func(*bench) (figures, error) // nil in the idle scene
	figure     string
	unit       string
	goal       float64
	against    string // the row whose floor the goal multiplies; empty if the goal is absolute
}

var rows = []row{
	{"stdio-small", "stdio, small call", callScene, false, (*bench).small, "small_p50_ms", " ms", 0.9, "http-small"},
	{"stdio-blob", "stdio, 1 MiB result", callScene, false, (*bench).large, "blob_p50_ms", " ms", 4.5, "stdio-blob"},
	{"stdio-clients", "stdio, 8 clients", callScene, false, (*bench).concurrent, throughput, "/s", 0.15, "stdio-clients"},
	{"stdio-list", "stdio, list 1,000 tools", listScene, false, (*bench).list, "list_p50_ms", " ms", 5, "stdio-list"},
	{"start", "client start to tool list", listScene, false, (*bench).spawn, "spawn_p50_ms", " ms", 1.5, "start"},
	{"http-small", "HTTP, small call", callScene, true, (*bench).small, "small_p50_ms", " ms", 1.6, "http-small"},
	{"http-blob", "HTTP, 1 MiB result", callScene, true, (*bench).large, "blob_p50_ms", " ms", 4.3, "http-blob"},
	{"http-clients", "HTTP, 8 clients", callScene, true, (*bench).concurrent, throughput, "/s", 0.62, "http-clients"},
	{"http-list", "HTTP, list 1,000 tools", listScene, true, (*bench).list, "list_p50_ms", " ms", 1.5, "http-list"},
	{"client-memory", "memory for each bridge", callScene, false, (*bench).clientMemory, "rss_mib", " MiB RSS", 16, ""},
	{"client-private", "of which private", callScene, false, (*bench).clientMemory, "private_mib", " MiB", 4, ""},
	{"idle-memory", "20 idle servers, whole tree", idleScene, false, nil, "pss_mib", " MiB PSS", 24, ""},
	{"idle-wakeups", "idle wake-ups", idleScene, false, nil, "switches_per_s", "/s", 2, ""},
}

const throughput = "concurrent_calls_per_s"

// pickRows returns the rows whose keys are listed, or begin with a listed word such as "http".
func pickRows(list string) ([]row, error) {
	keys := slices.Clone(realRows)
	for _, r := range rows {
		keys = append(keys, r.key)
	}
	names := strings.Split(list, ",")
	for _, name := range names {
		if !slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, name) }) {
			return nil, fmt.Errorf("no row %q; there are %s", name, strings.Join(keys, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !picks(list, r.key) }), nil
}

func picks(list, key string) bool {
	return slices.ContainsFunc(strings.Split(list, ","), func(name string) bool { return strings.HasPrefix(key, name) })
}

// met judges a ratio to the floor, or the figure itself where the goal is absolute.
func (r row) met(value float64) bool {
	if r.figure == throughput {
		return value >= r.goal
	}
	return value <= r.goal
}

func (r row) goalText() string {
	bound := "≤ "
	if r.figure == throughput {
		bound = "≥ "
	}
	bound += strconv.FormatFloat(r.goal, 'f', -1, 64)
	switch r.against {
	case "":
		return bound + r.unit
	case r.key:
		return bound + " × floor"
	}
	return bound + " × HTTP floor"
}

// format keeps three digits, or all of those before the point.
func format(value float64, unit string) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f%s", value, unit)
	}
	return fmt.Sprintf("%.3g%s", value, unit)
}
