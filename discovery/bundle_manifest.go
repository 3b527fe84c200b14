package discovery

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcptray/discovery/variable"
)

// manifest is the part of a bundle's manifest.json that is read. Versions 0.1 to 0.4 agree on it.
type manifest struct {
	Name        string `json:"name"`
	DisplayName string `json:"display_name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	Server      struct {
		Type       string `json:"type"`
		EntryPoint string `json:"entry_point"`
		Config     struct {
			manifestCommand
			Overrides map[string]manifestCommand `json:"platform_overrides"`
		} `json:"mcp_config"`
	} `json:"server"`
	Compatibility struct {
		Platforms []string `json:"platforms"`
	} `json:"compatibility"`
	UserConfig map[string]manifestSetting `json:"user_config"`
}

type manifestCommand struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

type manifestSetting struct {
	Type        string `json:"type"`
	Title       string `json:"title"`
	Description string `json:"description"`
	Required    bool   `json:"required"`
	Sensitive   bool   `json:"sensitive"`
	Multiple    bool   `json:"multiple"`
	// Default is a string, a number, a boolean or a list of strings.
	Default json.RawMessage `json:"default"`
	Min     *float64        `json:"min"`
	Max     *float64        `json:"max"`
}

// bundlePlatform is this system, as Node names it.
func bundlePlatform() string { return strings.Replace(runtime.GOOS, "windows", "win32", 1) }

func (b *OpenedBundle) readManifest() (manifest, error) {
	var m manifest
	at := slices.IndexFunc(b.File, func(entry *zip.File) bool { return EntryPath(entry) == "manifest.json" })
	if at < 0 {
		return m, errors.New("the bundle has no manifest.json at its top; pack it with \"mcpb pack\"")
	}
	if b.File[at].UncompressedSize64 > MaxSize {
		return m, errors.New("the bundle's manifest.json is over 1 MiB; ask its author for a smaller one")
	}
	var data []byte
	entry, err := b.File[at].Open()
	if err == nil {
		defer entry.Close()
		data, err = io.ReadAll(entry)
	}
	if err != nil {
		return m, fmt.Errorf("the bundle's manifest.json cannot be unpacked (%w); download it again", err)
	}
	text := Text(data)
	err = json.Unmarshal([]byte(text), &m)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return m, fmt.Errorf("in the bundle's manifest.json, %.100q has the wrong type; check it with \"mcpb validate\"", wrong.Field)
	} else if wrong, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + strings.Count(text[:min(int(wrong.Offset), len(text))], "\n")
		return m, fmt.Errorf("the bundle's manifest.json is not valid JSON at line %d; check it with \"mcpb validate\"", line)
	}
	return m, err
}

// server describes the bundle, whose file has this name.
func (b *OpenedBundle) server(fileName string) (Server, error) {
	m, err := b.readManifest()
	if err != nil {
		return Server{}, err
	}
	if systems := m.Compatibility.Platforms; len(systems) > 0 && !slices.Contains(systems, bundlePlatform()) {
		return Server{}, fmt.Errorf("the bundle is only for %.100q; get one for %s", strings.Join(systems, ", "), bundlePlatform())
	}
	id := Slug(strings.TrimSuffix(fileName, filepath.Ext(fileName)))
	launch, err := m.launch(b.paths())
	if err != nil {
		return Server{}, err
	}
	const longestName = 200
	launch.Bundle.File, launch.Bundle.SHA256 = fileName, b.SHA256
	launch.Bundle.Name = fmt.Sprintf("%.*s", longestName, cmp.Or(m.Name, id))
	launch.Bundle.Version = fmt.Sprintf("%.*s", longestName, m.Version)
	return Server{
		ID:        id,
		Profile:   Profile{Name: cmp.Or(m.DisplayName, m.Name), DeclaredID: m.Name, Version: m.Version, Description: m.Description},
		Proposals: []Proposal{{Launch: launch, Source: "bundle"}},
	}, nil
}

// paths is the set of the bundle's files and folders.
func (b *OpenedBundle) paths() map[string]bool {
	paths := make(map[string]bool, len(b.File))
	for _, entry := range b.File {
		for name := path.Clean(EntryPath(entry)); name != "." && !paths[name]; name = path.Dir(name) {
			paths[name] = true
		}
	}
	return paths
}

func (m manifest) command() (manifestCommand, error) {
	c, override := m.Server.Config.manifestCommand, m.Server.Config.Overrides[bundlePlatform()]
	if c.Command = cmp.Or(override.Command, c.Command); override.Args != nil {
		c.Args = override.Args
	}
	// A platform's variables are laid over the others, so that those with the user's settings stay.
	if c.Env = maps.Collect(maps.All(c.Env)); len(override.Env) > 0 {
		maps.Copy(c.Env, override.Env)
	}
	if c.Command != "" {
		return c, nil
	}
	entry := BundleFolder + "/" + m.Server.EntryPoint
	switch kind := m.Server.Type; {
	case m.Server.EntryPoint == "":
	case kind == "node" || kind == "python":
		return manifestCommand{kind, append([]string{entry}, c.Args...), c.Env}, nil
	case kind == "uv":
		return manifestCommand{kind, append([]string{"run", entry}, c.Args...), c.Env}, nil
	case kind == "binary":
		return manifestCommand{entry, c.Args, c.Env}, nil
	}
	return c, errors.New(`the bundle's manifest.json does not say how to start the server; check it with "mcpb validate"`)
}

func (m manifest) launch(paths map[string]bool) (Launch, error) {
	c, err := m.command()
	if err != nil {
		return Launch{}, err
	}
	if len(c.Args)+len(c.Env) > maxValues || len(m.UserConfig) > maxInputs {
		return Launch{}, errors.New("the bundle has too many arguments, variables or settings; ask its author")
	}
	bundle := &Bundle{Settings: map[string]BundleSetting{}}
	bundle.UsesUV = program(c.Command) == "uv" && slices.Contains(c.Args, "run") && paths["pyproject.toml"]
	used, size := map[string]bool{}, 0
	launch := Launch{Command: c.Command, Args: c.Args, Env: c.Env}.rewrite(func(at slot, value string) string {
		size += len(at.name) + len(value)
		if namesBundleFile(at, value, paths) {
			value = BundleFolder + "/" + strings.TrimPrefix(value, "./")
		}
		return m.withReferences(value, used)
	})
	if bundle.UsesUV && !launch.UsesBundleFolder() {
		launch.Dir = BundleFolder
	}
	for _, key := range slices.Sorted(maps.Keys(m.UserConfig)) {
		if declared := m.UserConfig[key]; used[key] || declared.Required {
			setting := BundleSetting{Type: declared.Type, Multiple: declared.Multiple, Min: declared.Min, Max: declared.Max}
			for _, value := range declared.defaults() {
				setting.Default = append(setting.Default, manifest{}.withReferences(value, used))
			}
			size += len(declared.Default)
			input := declared.input(key, setting)
			bundle.Settings[input.Name], launch.Inputs = setting, append(launch.Inputs, input)
		}
	}
	if launch.Bundle = bundle; size > maxLaunchSize {
		return Launch{}, errors.New("the bundle's command is over 64 KiB; ask its author")
	}
	return launch, launch.Validate()
}

// namesBundleFile reports whether a value is a relative path in the bundle, which is not where servers start.
// A plain word such as "server" or "node" is more likely a subcommand or a program on PATH.
func namesBundleFile(at slot, value string, paths map[string]bool) bool {
	name := path.Clean(strings.ReplaceAll(value, `\`, "/"))
	if at.kind == commandSlot {
		return (paths[name] || paths[name+".exe"]) && (!isRunner(name) || name != value)
	}
	return paths[name] && strings.ContainsAny(value, `./\`)
}

// withReferences turns a manifest's variables into ours, and notes the settings that it meets in used.
func (m manifest) withReferences(value string, used map[string]bool) string {
	home := Reference{Kind: UserHomeReference}.String()
	folders := map[string]string{"DESKTOP": "Desktop", "DOCUMENTS": "Documents", "DOWNLOADS": "Downloads"}
	braced := variable.Find(value, func(v variable.Variable) bool { return v.Syntax == variable.Braced })
	return variable.Replace(value, braced, func(v variable.Variable) string {
		key, isSetting := strings.CutPrefix(v.Body, "user_config.")
		if declared, ok := m.UserConfig[key]; ok && isSetting {
			used[key] = true
			return declared.input(key, BundleSetting{}).reference().String()
		}
		switch {
		case v.Body == "HOME":
			return home
		case v.Body == "/" || v.Body == "pathSeparator":
			return string(filepath.Separator)
		case folders[v.Body] != "":
			return home + string(filepath.Separator) + folders[v.Body]
		}
		return v.Text
	})
}

func (s manifestSetting) defaults() []string {
	var one string
	var many []string
	switch {
	case len(s.Default) == 0:
	case json.Unmarshal(s.Default, &many) == nil:
	case json.Unmarshal(s.Default, &one) == nil:
		many = []string{one}
	default:
		many = []string{string(s.Default)}
	}
	return slices.DeleteFunc(many, func(value string) bool { return value == "" })
}

func (s manifestSetting) input(key string, setting BundleSetting) Input {
	if !isInputName(key) {
		key = cmp.Or(inputName(key), "VALUE")
	}
	hint := fmt.Sprintf("%.300s", strings.TrimSuffix(cmp.Or(s.Description, s.Title), "."))
	if s.Multiple {
		hint += fmt.Sprintf("; separate several with %q", string(filepath.ListSeparator))
	}
	if given := strings.Join(setting.Default, string(filepath.ListSeparator)); given != "" && !s.Sensitive {
		hint += map[bool]string{true: "; for example ", false: "; if left empty, "}[s.Required] +
			strings.ReplaceAll(given, Reference{Kind: UserHomeReference}.String(), "~")
	}
	return Input{Name: key, Secret: s.Sensitive, Optional: !s.Required, Hint: strings.TrimPrefix(hint, "; ")}
}
