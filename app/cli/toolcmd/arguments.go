package toolcmd

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/transport/oneshot"
	"mcptray/app/transport/wire"
)

// jsonArguments reads what was given to --args.
func jsonArguments(given string) (wire.Object, error) {
	text := []byte(given)
	switch given {
	case "":
		return nil, nil
	case "-":
		var err error
		if text, err = io.ReadAll(io.LimitReader(os.Stdin, wire.MaxMessage+1)); err != nil {
			return nil, fmt.Errorf("cannot read the arguments: %w", err)
		} else if len(text) > wire.MaxMessage {
			return nil, fmt.Errorf("the arguments are larger than %d MiB; send less at a time", wire.MaxMessage>>20)
		}
	}
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF")))
	if !wire.IsObject(text) || !json.Valid(text) {
		return nil, terminal.Misusef(`--args takes one JSON object, such as '{"path": "notes.md"}'`)
	}
	return wire.ParseObject(text)
}

// checkPairs repeats no argument, since a stray one may be a secret.
func checkPairs(pairs []string) error {
	seen := map[string]bool{}
	for i, pair := range pairs {
		name, _, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return terminal.Misusef("the tool's argument number %d is not NAME=VALUE", i+1)
		} else if seen[name] {
			return terminal.Misusef(`%s is given twice; give a list as JSON, such as %[1]s='["a","b"]'`, name)
		}
		seen[name] = true
	}
	return nil
}

func addPairs(arguments *wire.Object, pairs []string, tool oneshot.Tool) error {
	inputs := tool.Inputs()
	for _, pair := range pairs {
		name, typed, _ := strings.Cut(pair, "=")
		input := oneshot.Input{Name: name} // a tool may take more than it lists
		if i := slices.IndexFunc(inputs, func(in oneshot.Input) bool { return in.Name == name }); i >= 0 {
			input = inputs[i]
		}
		value, err := input.Encode(typed)
		if err != nil {
			return terminal.Misuse{Cause: err}
		}
		arguments.Set(name, value)
	}
	return nil
}

// argumentNames writes a tool's arguments as in a usage line, each after a space.
func argumentNames(tool oneshot.Tool) string {
	var names strings.Builder
	for _, in := range tool.Inputs() {
		names.WriteString(words.Either(in.Required, " "+in.Name+"=", " ["+in.Name+"=]"))
	}
	return names.String()
}
