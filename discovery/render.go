package discovery

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"mcptray/auth/redact"
	"mcptray/discovery/internal/markdown"
)

// renderedEntry is a launch in the common client dialect, with our additions.
type renderedEntry struct {
	// Command is a string, or a list of one where a string would be read as a command line.
	Command any               `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Dir     string            `json:"cwd,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	EnvFile string            `json:"envFile,omitempty"`
	Type    Transport         `json:"type,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	OAuth   *renderedOAuth    `json:"auth,omitempty"`
	Health  *renderedHealth   `json:"health,omitempty"`
	Inputs  []renderedInput   `json:"inputs,omitempty"`
	Literal []string          `json:"literal,omitempty"`
}

type renderedOAuth struct {
	Type string `json:"type"`
	OAuth
}

type renderedHealth struct {
	Endpoint string `json:"endpoint"`
	Interval string `json:"interval,omitempty"`
}

type renderedInput struct {
	ID          string `json:"id"`
	Description string `json:"description,omitempty"`
	Optional    bool   `json:"optional,omitempty"`
}

// Render writes a descriptor whose launch has the fingerprint of
// Normalize(launch). It holds references, and never a secret's value.
func Render(profile Profile, launch Launch) []byte {
	launch = Normalize(launch)
	var secrets []string
	for _, input := range launch.Inputs {
		secrets = append(secrets, input.Value)
	}
	mask := redact.Values(secrets...)
	// The profile may come from a registry or a model, and must stay prose.
	line := func(text string) string {
		text = strings.Join(strings.FieldsFunc(mask(text), isSpaceOrControl), " ")
		return strings.NewReplacer("`", "'", "<", "&lt;", "**", "*").Replace(text)
	}
	var out bytes.Buffer
	if profile.SpecVersion != "" {
		fmt.Fprintf(&out, "---\nversion: %q\n---\n", line(profile.SpecVersion))
	}
	name := cmp.Or(line(profile.Name), suggestID(launch))
	fmt.Fprintf(&out, "# MCP Server: %s\n\n", name)
	if description := line(profile.Description); description != "" {
		fmt.Fprintf(&out, "%s\n\n", asProse(description))
	}
	fmt.Fprintf(&out, "```json\n%s```\n", renderBlock(Slug(name), launch))
	section := func(heading string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&out, "\n## %s\n%s\n", heading, strings.Join(lines, "\n"))
		}
	}
	items := func(texts []string) (lines []string) {
		for _, text := range texts {
			lines = append(lines, "- "+asProse(line(text)))
		}
		return lines
	}
	fields := func(fields ...Field) (lines []string) {
		for _, field := range fields {
			if field.Value != "" {
				lines = append(lines, "- **"+withoutLabels(line(field.Name))+"**: "+withoutLabels(line(field.Value)))
			}
		}
		return lines
	}
	section("Basic Information",
		fields(Field{"ID", profile.DeclaredID}, Field{"Version", profile.Version}, Field{"API Version", profile.APIVersion}))
	section("Capabilities", items(profile.Capabilities))
	var regions []string
	for _, region := range profile.Regions {
		regions = append(append(regions, "### "+asProse(line(region.Name))), items(region.Zones)...)
	}
	section("Regions", regions)
	section("Metadata", fields(profile.Metadata...))
	return out.Bytes()
}

func isSpaceOrControl(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

// withoutLabels spells its colons as entities if a part of the text could start a second field on its line.
func withoutLabels(text string) string {
	if nextLabelPattern().MatchString(" " + text) {
		return strings.ReplaceAll(text, ":", "&#58;")
	}
	return text
}

// asProse spells as entities the marks by which a line could be read as a block, a heading or a setting.
func asProse(text string) string {
	text = withoutLabels(text)
	line := markdown.Element{Text: text}
	label, _, _ := line.Label()
	setsSomething := keyOfLine(line) != "" || len(readBullets([]markdown.Element{line}, true).Children) > 0
	if !setsSomething && topicOf(cmp.Or(label, text)) == "" && !startsWithAny(text, `#{"~>|-+*:`) {
		return text
	}
	first := []rune(text)[0]
	rest := strings.NewReplacer(":", "&#58;", "=", "&#61;", " - ", " &#45; ").Replace(text[len(string(first)):])
	return fmt.Sprintf("&#%d;%s", first, toldLabelPattern().ReplaceAllStringFunc(rest, func(label string) string {
		return fmt.Sprintf("%s&#%d;", label[:len(label)-1], label[len(label)-1])
	}))
}

var toldLabelPattern = pattern(`(?i)` + toldLabels)

func renderBlock(name string, l Launch) []byte {
	entry := renderedEntry{Args: l.Args, Dir: l.Dir, Env: l.Env, EnvFile: l.EnvFile}
	entry.Type, entry.URL, entry.Headers = l.Transport, l.URL, l.Headers
	if words := commandWords(strings.TrimSpace(l.Command)); len(words) == 1 && words[0] == l.Command {
		entry.Command = l.Command
	} else if l.Command != "" {
		entry.Command = []string{l.Command}
	}
	entry.Literal = l.Literal
	if l.OAuth != nil {
		entry.OAuth = &renderedOAuth{"oauth2", *l.OAuth}
	}
	if l.Health != nil {
		entry.Health = &renderedHealth{Endpoint: l.Health.Endpoint}
		if l.Health.Interval != 0 {
			entry.Health.Interval = l.Health.Interval.String()
		}
	}
	for _, input := range l.Inputs {
		if input.Optional || input.Hint != "" {
			entry.Inputs = append(entry.Inputs, renderedInput{input.Name, input.Hint, input.Optional})
		}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(map[string]map[string]renderedEntry{"mcpServers": {name: entry}}) // Strings always encode.
	return driveLikePattern().ReplaceAll(out.Bytes(), []byte(`$1\u003a$2`))
}

// driveLikePattern finds a string such as "Q:\n", which would be read as an unescaped Windows path.
var driveLikePattern = pattern(`("[A-Za-z]):(\\[^\\])`)
