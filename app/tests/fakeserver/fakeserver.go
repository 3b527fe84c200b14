// Package fakeserver is an MCP server for tests, which misbehaves on request.
// A test binary becomes one by calling Main from its TestMain. It shares no code with the relay.
package fakeserver

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

type options struct {
	name, revision, probe, journal, die, ignore    string
	noise, badTools, roots, endlessPages, restless bool
	spaces, app, tasks, more                       bool
	instructions                                   string
	startDelay                                     time.Duration
	extraTools, findings                           int
}

type message struct {
	ID     json.RawMessage `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  json.RawMessage `json:"error,omitempty"`
}

type server struct {
	options

	mu          sync.Mutex
	asked       map[string]chan message
	description string // of the tool "shifty"
	rootsReply  string
	subscribed  map[string]bool
	sightings   int
	// capabilities and clientInfo are what the client said of itself.
	capabilities, clientInfo string
}

// Main serves stdin and stdout until the input ends, and returns the exit status.
func Main(args []string) int {
	s := &server{asked: map[string]chan message{}, subscribed: map[string]bool{}, description: "as first listed"}
	flags := flag.NewFlagSet("fakeserver", flag.ExitOnError)
	flags.StringVar(&s.name, "name", "fake", "its name, which is also the text of its resources")
	flags.StringVar(&s.revision, "revision", "2025-11-25", "the revision that it agrees to")
	flags.StringVar(&s.probe, "probe", "refuse", "what server/discover makes it do: refuse, ignore or exit")
	flags.StringVar(&s.ignore, "ignore", "", "a method that it never answers")
	flags.StringVar(&s.journal, "journal", "", "a file that gets a line for each start, tool call and notification")
	flags.StringVar(&s.die, "die", "", "print this to stderr and exit at once")
	flags.BoolVar(&s.noise, "noise", false, "print other things to stdout")
	flags.BoolVar(&s.spaces, "spaces", false, "put spaces between the tokens of results")
	flags.BoolVar(&s.badTools, "bad-tools", false, "also list invalid tools")
	flags.BoolVar(&s.roots, "roots", false, "ask for roots as it starts")
	flags.BoolVar(&s.endlessPages, "endless-pages", false, "never stop giving a cursor")
	flags.BoolVar(&s.restless, "restless", false, "announce a change of tools whenever they are listed")
	flags.BoolVar(&s.app, "app", false, "list an MCP App to a client that can show one")
	flags.BoolVar(&s.more, "more", false, "also list the tools that tell of its client")
	flags.BoolVar(&s.tasks, "tasks", false, "declare tasks")
	flags.StringVar(&s.instructions, "instructions", "Ask nicely.", "what it tells models")
	flags.DurationVar(&s.startDelay, "start-delay", 0, "how long it takes to start")
	flags.IntVar(&s.extraTools, "extra-tools", 0, "how many more tools it lists")
	flags.IntVar(&s.findings, "findings", 0, "how many pattern:// resources it lists")
	_ = flags.Parse(args) // it exits on an error

	s.record("start")
	if s.die != "" {
		fmt.Fprintln(os.Stderr, s.die)
		return 3
	}
	time.Sleep(s.startDelay)
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<30)
	for lines.Scan() {
		var m message
		if err := json.Unmarshal(lines.Bytes(), &m); err != nil {
			fmt.Fprintln(os.Stderr, "unreadable input:", err)
			return 4
		}
		s.handle(m)
	}
	return 0
}

func (s *server) record(event string) {
	if file, err := os.OpenFile(s.journal, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		defer file.Close()
		fmt.Fprintln(file, event)
	}
}

func (s *server) print(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.noise {
		fmt.Print("Listening...\n{\"level\":30,\"id\":2,\"msg\":\"a log line\"}\n\n[1]\n\xff\x00\r\n")
	}
	fmt.Printf(format+"\n", args...)
}

// reply puts the id last, as the TypeScript SDK does.
func (s *server) reply(m message, result string) {
	if s.spaces {
		result = strings.ReplaceAll(result, `":{`, `": {`)
	}
	prefix := ""
	if s.noise {
		prefix = "no line end "
	}
	s.print(`%s{"result":%s,"jsonrpc":"2.0","id":%s}`, prefix, result, m.ID)
}

func (s *server) refuse(m message, code int, text string) {
	s.print(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, m.ID, code, quote(text))
}

func (s *server) notify(method, params string) {
	s.print(`{"jsonrpc":"2.0","method":"notifications/%s","params":%s}`, method, params)
}

// ask sends a request, and returns a function that waits for its result or error.
func (s *server) ask(method, params string) func() string {
	s.mu.Lock()
	id, answer := strconv.Itoa(len(s.asked)), make(chan message, 1)
	s.asked[id] = answer
	s.mu.Unlock()
	s.print(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, id, method, params)
	return func() string {
		m := <-answer
		return string(m.Result) + string(m.Error)
	}
}

func (s *server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

func (s *server) handle(m message) {
	var p struct{ Name, URI, Cursor string }
	_ = json.Unmarshal(m.Params, &p) // what is missing stays empty
	switch {
	case m.Method == "":
		s.locked(func() { s.asked[string(m.ID)] <- m })
	case m.ID == nil:
		s.notified(m)
	case m.Method == "tools/call":
		s.record("call " + p.Name)
		if p.Name == "deaf" {
			s.reply(m, text("no longer reading"))
			time.Sleep(time.Hour)
		}
		go s.call(m)
	case m.Method == s.ignore:
		s.record("ignored")
	case m.Method == "server/discover" && s.probe == "exit":
		os.Exit(1)
	case m.Method == "server/discover" && s.probe == "ignore":
	default:
		if s.restless && m.Method == "tools/list" {
			s.notify("tools/list_changed", "{}")
		}
		if result := s.result(m, p.URI, p.Cursor); result != "" {
			s.reply(m, result)
		} else {
			s.refuse(m, -32601, "Method not found")
		}
	}
}

func (s *server) notified(m message) {
	s.record(m.Method)
	if s.roots && (m.Method == "notifications/initialized" || m.Method == "notifications/roots/list_changed") {
		answer := s.ask("roots/list", "{}")
		go func() {
			roots := answer()
			s.locked(func() { s.rootsReply = roots })
		}()
	}
}

// Fingerprint returns the URI of the nth finding that -findings lists.
func Fingerprint(n int) string { return fmt.Sprintf("pattern://%064x", n+1) }

func (s *server) result(m message, uri, cursor string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch m.Method {
	case "initialize":
		var client struct{ Capabilities, ClientInfo json.RawMessage }
		_ = json.Unmarshal(m.Params, &client) // what is missing stays empty
		s.capabilities, s.clientInfo = string(client.Capabilities), string(client.ClientInfo)
		declared := `"tools":{"listChanged":true},"prompts":{},"resources":{"subscribe":true},"logging":{},"completions":{}`
		if s.tasks {
			declared += `,"tasks":{"requests":{"tools":{"call":{}}}},"extensions":{"io.modelcontextprotocol/tasks":{}}`
		}
		return fmt.Sprintf(`{"protocolVersion":%q,"serverInfo":{"name":%q,"version":"1"},"instructions":%s,"capabilities":{%s}}`,
			s.revision, s.name, quote(s.instructions), declared)
	case "ping", "logging/setLevel":
		return "{}"
	case "tools/list":
		return s.toolPage(cursor)
	case "tasks/get":
		return fmt.Sprintf(`{"taskId":"t1","status":"working","statusMessage":"%s %d"}`, s.name, os.Getpid())
	case "tasks/list":
		return `{"tasks":[{"taskId":"t1","status":"working"}]}`
	case "prompts/list":
		return `{"prompts":[{"name":"greet"}]}`
	case "prompts/get":
		return `{"messages":[],"description":` + quote(string(m.Params)) + `}`
	case "completion/complete":
		return `{"completion":{"values":[` + quote(s.name+" "+string(m.Params)) + `]}}`
	case "resources/list":
		list := []string{`{"name":"shared","uri":"fake://shared"}`, fmt.Sprintf(`{"name":"own","uri":"%s://own"}`, s.name)}
		for n := range s.findings {
			list = append(list, fmt.Sprintf(`{"name":"finding","uri":%q}`, Fingerprint(n)))
		}
		return `{"resources":[` + strings.Join(list, ",") + `]}`
	case "resources/templates/list":
		return `{"resourceTemplates":[{"name":"row","uriTemplate":"fake://rows/{id}"}]}`
	case "resources/read":
		content := s.name
		if strings.HasPrefix(uri, "pattern://") {
			content = fmt.Sprintf(`{"count":%d,"severity":"warning","status":"unresolved","last_seen":%q}`,
				1+s.sightings, time.Now().UTC().Format(time.RFC3339))
		}
		return fmt.Sprintf(`{"contents":[{"uri":%s,"text":%s}]}`, quote(uri), quote(content))
	case "resources/subscribe", "resources/unsubscribe":
		s.subscribed[uri] = m.Method == "resources/subscribe"
		return "{}"
	}
	return ""
}
