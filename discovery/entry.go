package discovery

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcptray/discovery/internal/shell"
	"mcptray/discovery/internal/tree"
)

// Entry reads one server's entry from a client's configuration, in any
// client's dialect, given as JSON. The launch is not yet normalised, and so may
// hold plain secrets and the client's own variables.
func Entry(data []byte) (launch Launch, disabled bool, err error) {
	roots, err := tree.JSON(string(data), false)
	if err != nil {
		return Launch{}, false, fmt.Errorf("the entry cannot be read: %w", err)
	}
	if len(roots) == 1 {
		launch = readEntry(roots[0])
	}
	if launch.Command == "" && launch.URL == "" {
		return Launch{}, false, errors.New("the entry has neither a command nor a URL")
	}
	return launch, isDisabled(roots[0]), nil
}

func isDisabled(entry *tree.Node) bool {
	return entry.Get("disabled").True() || entry.Get("enabled").False()
}

func commandOf(entry *tree.Node) *tree.Node { return entry.Get("command", "cmd", "programpath") }

func urlOf(entry *tree.Node) string {
	return strings.TrimSpace(entry.Get("httpurl", "url", "serverurl", "uri", "baseurl", "endpoint").String())
}

func namesLaunch(entry *tree.Node) bool { return commandOf(entry) != nil || urlOf(entry) != "" }

func typeOf(entry *tree.Node) string {
	return tree.Fold(cmp.Or(entry.Get("transport", "transporttype").String(), entry.Get("type").String()))
}

// readEntry is where every form of descriptor becomes a launch.
func readEntry(entry *tree.Node) Launch {
	if inner := entry.Get("transport"); namesLaunch(inner) {
		return readEntry(inner)
	}
	var l Launch
	l.readProcess(entry)
	if urlOf(entry) != "" && (l.Command == "" || !oneOf(typeOf(entry), "stdio", "local")) {
		l.readConnection(entry)
	}
	l.readAuth(entry)
	l.Health = readHealth(entry.Get("health", "healthcheck"))
	l.Inputs = append(l.Inputs, declaredInputs(entry)...)
	l.Literal = entry.Get("literal").Strings()
	return l
}

func (l *Launch) readProcess(entry *tree.Node) {
	command := commandOf(entry)
	words := command.Strings()
	switch {
	case command.Is(tree.Object):
		words, entry = command.Get("path").Strings(), command
	case command.Is(tree.Scalar):
		words = commandWords(strings.TrimSpace(command.Text))
	}
	if len(words) == 0 {
		return
	}
	args := entry.Get("args", "arguments")
	if args.Is(tree.Scalar) {
		words = append(words, splitWords(args.Text)...)
	} else {
		words = append(words, args.Strings()...)
	}
	l.setCommand(words)
	l.Dir = cmp.Or(l.Dir, entry.Get("cwd", "workingdirectory", "workingdir", "dir").String())
	l.EnvFile = strings.TrimSpace(entry.Get("envfile").String())
	for _, name := range entry.Get("envvars").Strings() {
		set(&l.Env, name, "${env:"+name+":-}")
	}
	for _, name := range entry.Get("envkeys").Strings() {
		set(&l.Env, name, Reference{KeyringReference, name}.String())
	}
	readTable(&l.Env, entry.Get("env", "environment", "envs"), "=")
}

// setCommand takes a command line's words, of which the first may change folder and set variables.
func (l *Launch) setCommand(words []string) {
	if len(words) > 3 && words[0] == "cd" && words[2] == shellOperator {
		l.Dir, words = words[1], words[3:]
	}
	for len(words) > 1 && isAssignment(words[0]) {
		name, value, _ := strings.Cut(words[0], "=")
		set(&l.Env, name, value)
		words = words[1:]
	}
	if l.Command = words[0]; len(words) > 1 {
		l.Args = slices.Clone(words[1:])
	}
}

var isAssignment = matcher(`^[A-Za-z_]\w*=`)

// commandWords splits a "command" that is a whole command line, but not a path with spaces in it.
func commandWords(command string) []string {
	words := splitWords(command)
	if len(words) == 0 {
		return nil
	}
	startsAnew := func(word string) bool {
		return word == "" || startsWithAny(word, `-/~$@.`) && word != "-" || strings.Contains(word, `:\`)
	}
	isPath := strings.ContainsAny(words[0], `/\`) && strings.HasPrefix(command, words[0]+" ") && !isAssignment(words[0])
	if len(words) == 1 && !startsWithAny(command, `"'`) && !strings.Contains(command, `\ `) {
		return []string{command}
	}
	if !isPath || isRunner(program(words[0])) || slices.Contains(words, shellOperator) {
		return words
	}
	// The path runs on to the last word before an argument that still has a separator in it.
	end := 1
	for i := 1; i < len(words) && !startsAnew(words[i]); i++ {
		if strings.ContainsAny(words[i], `/\`) || strings.HasSuffix(words[i], ".exe") {
			end = i + 1
		}
	}
	return append([]string{strings.Join(words[:end], " ")}, words[end:]...)
}

// shellOperator stands in a command's words where only a shell could go on. No real argument can hold a NUL.
const shellOperator = "\x00"

// splitWords gives the words of a command line.
func splitWords(line string) []string {
	var words []string
	for i, command := range shell.Split(line) {
		if i > 0 || command.Compound {
			words = append(words, shellOperator)
		}
		words = append(words, command.Words...)
	}
	return words
}

func (l *Launch) readConnection(entry *tree.Node) {
	l.URL = urlOf(entry)
	switch kind := typeOf(entry); {
	case strings.Contains(kind, "sse") && !strings.Contains(kind, "streamable"):
		l.Transport = SSE
	case strings.Contains(kind, "streamable") || kind == "http" || entry.Get("httpurl") != nil:
		l.Transport = StreamableHTTP
	}
	if rest, ok := strings.CutPrefix(l.URL, "sse://"); ok {
		l.URL, l.Transport = withScheme(rest), SSE
	}
	request := entry.Get("requestinit", "requestoptions")
	readTable(&l.Headers, cmp.Or(entry.Get("headers", "httpheaders"), request.Get("headers")), ":")
	for _, header := range entry.Get("envhttpheaders").Members() {
		set(&l.Headers, header.Key, Reference{EnvReference, header.Text}.String())
	}
	if name := entry.Get("bearertokenenvvar", "apikeyenv").String(); name != "" {
		value := cmp.Or(entry.Get("apikeyformat").String(), "Bearer {token}")
		value = strings.ReplaceAll(value, "{token}", Reference{EnvReference, name}.String())
		set(&l.Headers, cmp.Or(entry.Get("apikeyheader").String(), "Authorization"), value)
	}
}

// readTable reads names and values from an object, or from a list of either "NAME=value" or objects.
func readTable(table *map[string]string, source *tree.Node, separator string) {
	members := source.Members()
	for _, item := range source.Items() {
		if name := item.Get("name", "key"); name != nil {
			set(table, name.Text, item.Get("value").String())
		} else {
			members = append(members, item.Members()...)
		}
	}
	for _, member := range members {
		switch {
		case member.Key == "..." || member.Key == "//":
		case member.Is(tree.Scalar):
			set(table, member.Key, member.Text)
		case isInputName(member.Key): // With no quotes, [YOUR_KEY] is a list and {KEY} an object.
			set(table, member.Key, Reference{InputReference, member.Key}.String())
		}
	}
	for _, line := range source.Strings() {
		if name, value, ok := strings.Cut(line, separator); ok {
			set(table, strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
}

// set makes the table if there is none yet.
func set[V any](table *map[string]V, name string, value V) {
	if *table == nil {
		*table = map[string]V{}
	}
	(*table)[name] = value
}

// declaredInputs reads an "inputs" list in VS Code's form.
func declaredInputs(parent *tree.Node) []Input {
	var inputs []Input
	for _, input := range parent.Get("inputs").Items() {
		inputs = append(inputs, Input{
			Name:     input.Get("id", "name").String(),
			Secret:   input.Get("password").True(),
			Optional: input.Get("optional").True(),
			Hint:     hint(input.Get("description").String()),
		})
	}
	return inputs
}
