package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcptray/discovery"
)

const pairsSchema = `{"type":"array","items":{"type":"object","additionalProperties":false,"required":["name","value"],` +
	`"properties":{"name":{"type":"string"},"value":{"type":"string"}}}}`

const schema = `{"type":"object","additionalProperties":false,` +
	`"required":["found","name","description","command","args","env","url","headers","client_id","client_secret","token_url"],"properties":{` +
	`"found":{"type":"boolean"},"name":{"type":"string"},"description":{"type":"string"},` +
	`"command":{"type":"string"},"args":{"type":"array","items":{"type":"string"}},"env":` + pairsSchema + `,` +
	`"url":{"type":"string"},"headers":` + pairsSchema + `,` +
	`"client_id":{"type":"string"},"client_secret":{"type":"string"},"token_url":{"type":"string"}}}`

// answer is the schema as a type. Its JSON is also a client's entry.
type answer struct {
	Found        *bool    `json:"found"`
	Name         string   `json:"name"`
	Description  string   `json:"description"`
	Command      string   `json:"command"`
	Args         []string `json:"args"`
	Env          []pair   `json:"env"`
	URL          string   `json:"url"`
	Headers      []pair   `json:"headers"`
	ClientID     string   `json:"client_id"`
	ClientSecret string   `json:"client_secret"`
	TokenURL     string   `json:"token_url"`
}

type pair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

const askAgain = "ask again, or write the command or URL into the file"

// readAnswer decodes the object in a model's text, which may have its reasoning before it or a fence around it.
func readAnswer(content string) (answer, error) {
	if _, after, thought := strings.Cut(content, "</think>"); thought {
		content = after
	}
	decoder := json.NewDecoder(strings.NewReader(content[max(strings.IndexByte(content, '{'), 0):]))
	decoder.DisallowUnknownFields()
	var given answer
	switch {
	case decoder.Decode(&given) != nil || given.Found == nil:
		return answer{}, errors.New("the model's answer does not have the form that was asked for; " + askAgain)
	case !*given.Found:
		return answer{}, errors.New("the model found no server in the file; write its command or URL there")
	}
	return given, nil
}

func (a answer) server(name string, file maskedFile) (discovery.Server, error) {
	entry, err := json.Marshal(a)
	if err != nil {
		return discovery.Server{}, err
	}
	launch, _, err := discovery.Entry(entry)
	if err != nil {
		return discovery.Server{}, errors.New("the model's answer has neither a command nor a URL; " + askAgain)
	}
	unstated := unstatedParts(launch, file.text)
	for i, secret := range file.secrets {
		// The file's secrets go only into a launch that the file itself spells out.
		input := discovery.Input{Name: reference(i).Name, Secret: true}
		if len(unstated) == 0 {
			input.Value = secret
		}
		launch.Inputs = append(launch.Inputs, input)
	}
	if launch = discovery.Normalize(launch); launch.Validate() != nil {
		return discovery.Server{}, fmt.Errorf("the model's answer cannot be used: %w", launch.Validate())
	}
	// Reading the answer back as a descriptor bounds and masks its prose.
	rendered := discovery.Render(discovery.Profile{Name: a.Name, Description: a.Description}, launch)
	read := discovery.Parse(strings.TrimSuffix(name, filepath.Ext(name))+".md", rendered)
	if len(read.Servers) == 0 {
		return discovery.Server{}, errors.New("the model's answer cannot be used; " + askAgain)
	}
	server := read.Servers[0]
	server.Proposals = []discovery.Proposal{{Launch: launch, Source: "language model", Unstated: unstated}}
	return server, nil
}

// unstatedParts names the parts of a launch that the text does not hold. It quotes none, as the review shows them.
func unstatedParts(launch discovery.Launch, text string) []string {
	var parts []string
	check := func(part string, values ...string) {
		for _, value := range values {
			isOpen := strings.HasPrefix(value, "<") && strings.HasSuffix(value, ">")
			if value != "" && !isOpen && !holds(text, value) {
				parts = append(parts, part)
				return
			}
		}
	}
	check("command", launch.Command)
	for i, argument := range launch.Args {
		check(fmt.Sprint("argument ", i+1), argument)
	}
	for _, name := range slices.Sorted(maps.Keys(launch.Env)) {
		check("environment variable "+name, name, launch.Env[name])
	}
	check("URL", launch.URL)
	for _, name := range slices.Sorted(maps.Keys(launch.Headers)) {
		if value, bearer := strings.CutPrefix(launch.Headers[name], "Bearer "); bearer && name == "Authorization" {
			check("header "+name, value)
		} else {
			check("header "+name, name, value)
		}
	}
	if oauth := launch.OAuth; oauth != nil {
		check("OAuth client id", oauth.ClientID)
		check("OAuth client secret", oauth.ClientSecret)
		check("OAuth token endpoint", oauth.TokenURL)
	}
	return parts
}

// holds reports whether the text has the value as a whole, and not as part of a longer name such as a look-alike package's.
func holds(text, value string) bool {
	joins := func(c byte) bool {
		return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '-' || c == '_' || c == '@'
	}
	text = " " + text + "  "
	for from := 1; ; from++ {
		i := strings.Index(text[from:len(text)-2], value)
		if i < 0 {
			return false
		}
		from += i
		end := from + len(value)
		if text[end] == '.' || text[end] == '/' {
			end++
		}
		if !joins(text[from-1]) && text[from-1] != '/' && !joins(text[end]) {
			return true
		}
	}
}
