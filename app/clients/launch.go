package clients

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcptray/discovery"
	"mcptray/discovery/variable"
)

// reading is an entry as a launch, before its secrets are taken out.
type reading struct {
	// written holds variables where the client has them, and stand-ins where text only looks like one.
	written discovery.Launch
	// inherited has the variables that it takes from the client's environment, each in the client's spelling.
	inherited map[string]any
}

func readLaunch(e entry, known variable.Syntax) (reading, error) {
	t := translator{known: known, inputs: e.inputs, inherited: map[string]any{}}
	if slices.ContainsFunc(e.words(), func(word string) bool { return strings.HasPrefix(word, "mcp-remote") }) {
		t.filledByServer = object(e.fields["env"])
	}
	stated := maps.Clone(e.fields)
	maps.DeleteFunc(stated, func(name string, _ any) bool { return !describesLaunch(name) })
	signIn := object(cmp.Or(stated["oauth"], stated["auth"]))
	if scopes := stated["scopes"]; scopes != nil && signIn == nil {
		stated["oauth"] = map[string]any{"scopes": scopes} // Codex has them beside the URL
	}
	if port := signIn["callbackPort"]; port != nil && signIn["redirectUri"] == nil && (e.Client == "opencode" || e.Client == "kilo-code") {
		signIn = maps.Clone(signIn)
		signIn["redirectUri"] = fmt.Sprintf("http://127.0.0.1:%v/mcp/oauth/callback", port) // what the issuer was told
		stated["oauth"] = signIn
	}
	data, err := json.Marshal(t.value(map[string]any(stated)))
	if err != nil {
		return reading{}, err
	}
	launch, _, err := discovery.Entry(data)
	if err != nil {
		return reading{}, err
	}
	if launch.Dir != "" && len(texts(stated["cwd"], stated["working_directory"], stated["workingDirectory"])) == 0 {
		return reading{}, errors.New("its command changes folder; give the folder as cwd and import again")
	}
	for _, declared := range e.inputs {
		launch.Inputs = append(launch.Inputs, declared)
	}
	return reading{launch, t.inherited}, nil
}

// spelledOut gives each setting of a launch with its secrets filled in, by name.
func spelledOut(launch discovery.Launch) map[string]string {
	settings := map[string]string{}
	for _, setting := range launch.Settings() {
		settings[setting.Name] = filled(setting, launch.Inputs, asWritten)
	}
	return settings
}

func asWritten(v variable.Variable) string { return v.Text }

// filled puts in the inputs that have a value, and what open gives for every other reference.
func filled(setting discovery.Setting, inputs []discovery.Input, open func(variable.Variable) string) string {
	references := variable.Find(setting.Value, func(v variable.Variable) bool { return discovery.HasReference(v.Text) })
	return variable.Replace(setting.Value, references, func(v variable.Variable) string {
		i := slices.IndexFunc(inputs, func(input discovery.Input) bool { return input.Name == v.Name })
		if v.Syntax == variable.Scoped && i >= 0 && inputs[i].Value != "" {
			return setting.Spell(v, inputs[i].Value)
		}
		return open(v)
	})
}
