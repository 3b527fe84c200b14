package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A realServer is a package from npm, with a call that needs no network.
type realServer struct {
	pkg, arg         string // in arg, {home} is the scratch home
	tool, args, want string // empty for a server that is only started
}

const official = "@modelcontextprotocol/server-"

// realServers are a working day's. The first is the one that is timed.
var realServers = []realServer{
	{official + "filesystem@2026.8.31", "{home}/project", "list_allowed_directories", `{}`, "project"},
	{official + "memory@2026.8.31", "", "read_graph", `{}`, "entities"},
	{official + "everything@2026.8.31", "", "echo", `{"message":"hello"}`, "hello"},
	{
		official + "sequential-thinking@2026.8.31", "", "sequentialthinking",
		`{"thought":"one","thoughtNumber":1,"totalThoughts":1,"nextThoughtNeeded":false}`, "thoughtNumber",
	},
	{official + "filesystem@2026.8.31", "{home}/notes", "list_allowed_directories", `{}`, "notes"},
	{pkg: official + "github@2025.4.8"},
	{pkg: official + "postgres@0.6.2", arg: "postgresql:///unused?host={home}/no-socket"},
	{pkg: official + "aws-kb-retrieval@0.6.2"},
}

// callsOfClients says which two servers each client calls in the working day.
var callsOfClients = [][]int{{0, 1}, {2, 3}, {4, 1}}

const (
	nodeName = "node"
	npxName  = "npx"
)

const (
	startRow   = "real-start"
	offlineRow = "real-offline"
	dayRow     = "real-day"
	// privateRow comes with startRow.
	privateRow = "real-private"
)

// realRows are those of this table that -rows can pick.
var realRows = []string{startRow, offlineRow, dayRow}

// withRealServers puts some real servers behind a contender, or behind nothing.
type withRealServers struct {
	contender
	count int
}

func (w withRealServers) start(s *stage) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	s.env = append(s.env, "npm_config_cache="+filepath.Join(cache, "gatebench", "npm"), "npm_config_update_notifier=false")
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(strings.ToUpper(entry), "="); strings.HasPrefix(name, "NPM_CONFIG_") ||
			strings.HasSuffix(name, "_PROXY") || name == "NODE_EXTRA_CA_CERTS" {
			s.env = append(s.env, entry)
		}
	}
	s.given = map[string]serverEntry{}
	for i, server := range realServers[:w.count] {
		entry := serverEntry{Command: npxName, Args: []string{"-y", server.pkg}}
		if arg := strings.Replace(server.arg, "{home}", s.home, 1); arg != "" {
			entry.Args = append(entry.Args, arg)
		}
		s.given[serverName(i)] = entry
	}
	err = errors.Join(os.Mkdir(filepath.Join(s.home, "project"), 0o700), os.Mkdir(filepath.Join(s.home, "notes"), 0o700))
	// npx is measured with its cache filled.
	for i := 0; err == nil && i < w.count; i++ {
		err = awaitTools(s.throughNpx(i))
	}
	if err != nil || w.contender == nil {
		return err
	}
	return w.contender.start(s)
}

func (s *stage) throughNpx(server int) *target {
	entry := s.given[serverName(server)]
	t := s.newTarget(append([]string{entry.Command}, entry.Args...), "")
	t.timeout = 3 * time.Minute
	return t
}

func setUpReal(who contender, count int, verbose bool) (*stage, error) {
	return setUp(withRealServers{who, count}, scene{servers: count}, verbose)
}

// callReal finds the tool under its own name, or under a gateway's name for it.
func (s *session) callReal(index int) error {
	server := realServers[index]
	tool := server.tool
	if merged := serverName(index) + "__" + tool; slices.Contains(s.tools, merged) {
		tool = merged
	}
	_, err := s.expect("tools/call", `{"name":"`+tool+`","arguments":`+server.args+`}`, server.want)
	return err
}

// runServers measures what a user feels. It takes the flags of compare, so that make bench can give both the same.
func runServers(args []string) error {
	c, err := parseComparison(args)
	if err != nil || len(c.realRows) == 0 {
		return err
	}
	mcptray, err := c.installProduct()
	if err != nil || mcptray == "" {
		return cmp.Or(err, errors.New("-mcptray is required"))
	}
	defer mcptray.remove()
	if slices.Contains(c.realRows, startRow) || slices.Contains(c.realRows, offlineRow) {
		err = c.measureStarts(mcptray)
	}
	if err == nil && slices.Contains(c.realRows, dayRow) {
		err = c.measureDays()
	}
	c.writeServersTable()
	fmt.Printf("\nMedians of %d rounds, on %d cores (%s/%s).\n\n", c.rounds, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	return err
}

func (c *comparison) note(row, who string, value float64) {
	fmt.Fprintf(os.Stderr, "%-14s %-12s %s\n", row, who, format(value, ""))
	c.results[cell{row, who}] = append(c.results[cell{row, who}], figures{"value": value})
}

const startsPerRound = 3

// The goals, as multiples of what node alone takes.
const (
	firstCallGoal = 1.15
	memoryGoal    = 1.1
)

// measureStarts lets node, npx and mcptray take turns at starting one server.
func (c *comparison) measureStarts(mcptray contender) error {
	s, err := setUpReal(mcptray, 1, c.verbose)
	if err != nil {
		return err
	}
	defer s.tearDown()
	node, err := s.withNodeAlone()
	if err != nil {
		return err
	}
	targets := map[string]*target{
		nodeName:    s.newTarget(node, ""),
		npxName:     s.throughNpx(0),
		productName: s.stdio,
	}
	turns := func(row string, rounds int, names ...string) error {
		if !slices.Contains(c.realRows, row) {
			return nil
		}
		for range rounds {
			for _, name := range names {
				if err := c.measureStart(s, row, name, targets[name]); err != nil {
					return fmt.Errorf("%s, %s: %w", name, row, err)
				}
			}
			slices.Reverse(names)
		}
		return nil
	}
	if err := turns(startRow, c.rounds*startsPerRound, nodeName, productName, npxName); err != nil {
		return err
	}
	// A proxy that is not there cuts npm off, as a lost network does.
	port, err := freePort()
	if err == nil {
		settings := fmt.Sprintf("proxy=http://127.0.0.1:%s\nhttps-proxy=http://127.0.0.1:%[1]s\n", port)
		err = os.WriteFile(filepath.Join(s.home, ".npmrc"), []byte(settings), 0o600)
	}
	return errors.Join(err, turns(offlineRow, c.rounds*startsPerRound, nodeName, productName), turns(offlineRow, 1, npxName))
}

// withNodeAlone gives the command that runs the files which mcptray installed for the first server.
func (s *stage) withNodeAlone() ([]string, error) {
	scripts, _ := filepath.Glob(filepath.Join(s.home, ".mcptray", "packages", "*", "*", "*", "node_modules", ".bin", "mcp-server-*"))
	if len(scripts) != 1 {
		return nil, fmt.Errorf("mcptray installed %d commands, want 1", len(scripts))
	}
	return []string{nodeName, scripts[0], filepath.Join(s.home, "project")}, nil
}

// measureStart times a new client, from its start to its first answer, and then weighs the server.
func (c *comparison) measureStart(s *stage, row, name string, t *target) error {
	gateway := strconv.Itoa(s.daemon.Process.Pid)
	err := await(func() error {
		if len(processes(gateway, true)) > 1 {
			return errors.New("the server of an earlier client still runs")
		}
		return nil
	})
	if err != nil {
		return err
	}
	start := time.Now()
	client, err := t.open()
	if err != nil {
		return err
	}
	defer client.close()
	if err := client.callReal(0); err != nil {
		return err
	}
	c.note(row, name, client.arrived.Sub(start).Seconds()*1000)
	if row != startRow {
		return nil
	}
	time.Sleep(time.Second)
	pids := processes(strconv.Itoa(client.process().Process.Pid), true)
	if name == productName {
		pids = processes(gateway, true)[1:]
	}
	c.note(privateRow, name, memoryOf(pids, "Anonymous"))
	return nil
}

// memoryOf adds up one line of the processes' smaps_rollup, in MiB.
func memoryOf(pids []string, line string) (total float64) {
	for _, pid := range pids {
		total += numberAfter(readProc("/proc/"+pid+"/smaps_rollup"), "\n"+line+":") / 1024
	}
	return total
}

func (c *comparison) measureDays() error {
	for range c.rounds {
		for _, who := range c.contenders {
			name := who.name()
			if name == floorName {
				who, name = nil, npxName
			}
			if err := c.measureDay(who, name); err != nil {
				return fmt.Errorf("%s, a working day: %w", name, err)
			}
		}
	}
	return nil
}

// measureDay weighs everything that runs for three clients. With no contender, each starts every server itself.
func (c *comparison) measureDay(who contender, name string) error {
	s, err := setUpReal(who, len(realServers), c.verbose)
	if err != nil {
		return err
	}
	defer s.tearDown()
	var roots []int
	if s.daemon != nil {
		roots = append(roots, s.daemon.Process.Pid)
	}
	for _, called := range callsOfClients {
		var client *session
		for server := range realServers {
			if t := s.entryOfClient(who, server); t != nil {
				if client, err = t.open(); err != nil {
					return err
				}
				defer client.close()
				if t.url == "" {
					roots = append(roots, client.process().Process.Pid)
				}
			}
			if slices.Contains(called, server) {
				if err := client.callReal(server); err != nil {
					return err
				}
			}
		}
	}
	time.Sleep(c.settle)
	var pids []string
	for _, root := range roots {
		pids = append(pids, processes(strconv.Itoa(root), true)...)
	}
	c.note(dayRow, name, memoryOf(pids, "Pss"))
	if name == productName {
		// No gateway that gives each client its own servers can do with less than these.
		servers := slices.DeleteFunc(pids, func(pid string) bool {
			program, _ := os.Readlink("/proc/" + pid + "/exe") // One that has ended weighs nothing.
			return filepath.Base(program) != nodeName
		})
		c.note(dayRow, nodeName, memoryOf(servers, "Pss"))
	}
	return nil
}

// entryOfClient gives what a client connects to for a server, or nil if its first connection serves that one too.
func (s *stage) entryOfClient(who contender, server int) *target {
	switch {
	case who == nil:
		return s.throughNpx(server)
	case s.perServer && s.http != nil:
		t := *s.http
		t.url = strings.ReplaceAll(t.url, serverName(0), serverName(server))
		return &t
	case server > 0:
		return nil
	case s.stdio != nil:
		return s.stdio
	}
	return s.http
}

func (c *comparison) writeServersTable() {
	names := []string{nodeName, npxName}
	for _, who := range c.contenders[1:] {
		names = append(names, who.name())
	}
	writeHeader(os.Stdout, slices.Concat([]string{"row"}, names, []string{"ratio", "goal", "result"})...)
	line := func(row, title, unit, against string, goal float64) {
		cells := []string{title}
		for _, name := range names {
			text := ""
			if value, ok := c.results.median(cell{row, name}, "value"); ok {
				text = format(value, unit)
			}
			cells = append(cells, text)
		}
		ours, measured := c.results.median(cell{row, productName}, "value")
		theirs, compared := c.results.median(cell{row, against}, "value")
		if !measured {
			return
		}
		ratio, verdict := "", ""
		if compared {
			ratio, verdict = format(ours/theirs, ""), map[bool]string{true: "met", false: "short"}[ours/theirs <= goal]
		}
		writeLine(os.Stdout, append(cells, ratio, fmt.Sprintf("≤ %v × %s", goal, against), verdict)...)
	}
	line(startRow, "first call to a stopped server", " ms", nodeName, firstCallGoal)
	line(offlineRow, "the same with no network", " ms", nodeName, firstCallGoal)
	line(privateRow, "private memory of a running server", " MiB", nodeName, memoryGoal)
	line(dayRow, "a working day: 8 servers, 3 clients, each calls 2", " MiB PSS", npxName, 0.125)
	for _, peer := range names[3:] {
		line(dayRow, "the same, beside "+peer, " MiB PSS", peer, 0.5)
	}
}
