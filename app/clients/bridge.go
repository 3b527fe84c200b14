package clients

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcptray/app/clients/configfile"
	"mcptray/app/system/home"
)

// entryKey names our entry. Clients put it before each tool's name, and cap the whole.
const entryKey = "mcptray"

// shape is how a client spells a server that it launches.
type shape uint8

const (
	plain shape = iota
	typed
	copilot
	openCode
	goose
	listed
	vibe
	jan
)

func (s shape) inList() bool { return s == listed || s == vibe }

// environment names the field that holds an entry's variables.
func (s shape) environment() string {
	switch s {
	case openCode:
		return "environment"
	case goose:
		return "envs"
	default:
		return "env"
	}
}

// launch gives the fields that say what to run.
func (s shape) launch(words []string) configfile.Object {
	list := make([]any, len(words))
	for i, word := range words {
		list[i] = word
	}
	switch s {
	case openCode:
		return configfile.Object{field("command", list)}
	case goose:
		return configfile.Object{field("cmd", list[0]), field("args", list[1:])}
	default:
		return configfile.Object{field("command", list[0]), field("args", list[1:])}
	}
}

func (s shape) entry(words []string) configfile.Object {
	var before, after configfile.Object
	name, stdio := field("name", entryKey), field("type", "stdio")
	switch s {
	case typed:
		before = configfile.Object{stdio}
	case copilot:
		before, after = configfile.Object{stdio}, configfile.Object{field("tools", []any{"*"})}
	case openCode:
		before, after = configfile.Object{field("type", "local")}, configfile.Object{field("enabled", true)}
	case goose:
		before = configfile.Object{field("enabled", true), stdio, name, field("description", "The servers approved in mcptray")}
		after = configfile.Object{field("timeout", 300)}
	case listed:
		before = configfile.Object{name}
	case vibe:
		before = configfile.Object{name, field("transport", "stdio")}
	case jan:
		after = configfile.Object{field("active", true)}
	}
	return slices.Concat(before, s.launch(words), after)
}

func field(name string, value any) configfile.Field {
	return configfile.Field{Name: name, Value: value}
}

// bridge is a command line that runs `mcptray connect`.
type bridge struct {
	executable, client, server, home string
	// extra holds the arguments that the user added.
	extra []string
}

// parseBridge also reports whether words run the connect command.
func parseBridge(words []string) (b bridge, connects bool) {
	for i := 1; i < len(words); i++ {
		flag, value, joined := strings.Cut(words[i], "=")
		switch given := map[string]*string{"--client": &b.client, "--server": &b.server, "--home": &b.home}[flag]; {
		case given != nil:
			if !joined && i+1 < len(words) {
				i++
				value = words[i]
			}
			*given = value
		case words[i] == "connect" && !connects:
			connects = true
		default:
			b.extra = append(b.extra, words[i])
		}
	}
	if !connects {
		return bridge{}, false
	}
	b.executable = words[0]
	return b, true
}

func (b bridge) words() []string {
	words := []string{b.executable, "connect"}
	if b.client != "" {
		words = append(words, "--client", b.client)
	}
	if b.server != "" {
		words = append(words, "--server", b.server)
	}
	if b.home != "" {
		words = append(words, "--home", b.home)
	}
	return append(words, b.extra...)
}

// bridges writes and recognises the entries that lead to this home's gateway.
type bridges struct {
	home       home.Home
	executable func() (string, error)
}

func newBridges(options Options) *bridges {
	if options.Executable == "" {
		return &bridges{home: options.Home, executable: StableExecutable}
	}
	return &bridges{home: options.Home, executable: func() (string, error) { return options.Executable, nil }}
}

// bridge is what a client should run. All but the executable is valid even with an error.
func (bs *bridges) bridge(client string) (bridge, error) {
	b := bridge{client: client}
	if bs.home.Custom() {
		b.home = bs.home.State
	}
	var err error
	b.executable, err = bs.executable()
	return b, err
}

// staleness says what is wrong with our entry, or is empty.
func (bs *bridges) staleness(c *client, own fields) string {
	want, unstable := bs.bridge(c.id)
	have, connects := parseBridge(own.words())
	other := have.executable != want.executable && !sameFile(have.executable, want.executable)
	switch {
	case !connects:
		return "the entry does not run `mcptray connect`"
	case other && !filepath.IsAbs(have.executable):
		return "the entry does not give the program's full path"
	case other && !exists(have.executable):
		return fmt.Sprintf("the entry runs %s, which is gone", have.executable)
	case other && unstable == nil:
		return "the entry runs another copy, " + have.executable
	case have.home != want.home && !sameFile(have.home, bs.home.State):
		return "the entry uses another home, " + cmp.Or(have.home, "the default one")
	case have.client != want.client:
		return "the entry lacks --client " + c.id
	}
	return ""
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return filepath.IsAbs(a) && errA == nil && errB == nil && os.SameFile(first, second)
}

// Snippet is the entry in the form that most clients take.
func (m *Manager) Snippet() string {
	b, err := m.bridges.bridge("")
	if err != nil {
		b.executable = programName
	}
	// Neither step can fail on an empty file.
	empty, _ := configfile.Parse(configfile.JSON, nil)
	file, _, _ := empty.Set(configfile.Keys("mcpServers", entryKey), plain.entry(b.words()))
	return string(file.Bytes())
}
