// Package setup turns what the user approved into text for another computer, and back. It keeps no state.
//
// Add puts approved servers into a File, less their secrets and the home folder's path, and Encode writes it.
// Decode reads one that anybody may have written. File.Wanted checks one of its servers, whose Take and Tighten
// are the transitions that apply it, and Facts words what those can change.
package setup

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcptray/app/clients/toolrule"
	"mcptray/app/launch/packages"
	"mcptray/auth/advice"
	"mcptray/discovery"
)

// The limits of a set-up, far above real use.
const (
	MaxSize    = 64 << 20
	maxEntries = 2000
	maxDepth   = 32
)

// format goes up when an earlier release would misread a file.
const format = 1

// File is a whole set-up. Servers and locks are by the server's id, and profiles by the client's.
type File struct {
	Format   int                `json:"mcptray_setup"`
	Servers  map[string]Server  `json:"servers,omitempty"`
	Profiles map[string]Profile `json:"profiles,omitempty"`
	// Locks come last, as they are long.
	Locks map[string]packages.Portable `json:"locks,omitempty"`

	// faults says why a server's entry or lock could not be read.
	faults map[string]error
}

// Server is one approved server. Its fields are those of approval.Record.
type Server struct {
	About discovery.Profile `json:"about,omitzero"`
	// Launch has the user's corrections in it.
	Launch      discovery.Launch  `json:"launch"`
	Values      map[string]string `json:"values,omitempty"`
	Access      *Access           `json:"access,omitempty"`
	Off         bool              `json:"off,omitempty"`
	ToolsOff    []string          `json:"tools_off,omitempty"`
	Ask         []string          `json:"ask,omitempty"`
	FollowTools bool              `json:"follow_tools,omitempty"`
	Sharing     string            `json:"sharing,omitempty"`
	Projects    []string          `json:"projects,omitempty"`
	NotIn       []string          `json:"not_in,omitempty"`
	NotFor      []string          `json:"not_for,omitempty"`
	Withheld    toolrule.Rule     `json:"withheld,omitzero"`
}

// Access is a sandbox's policy, in the words of `mcptray configure`.
type Access struct {
	// Sandbox is "on" or "off".
	Sandbox string   `json:"sandbox"`
	Read    []string `json:"read,omitempty"`
	Write   []string `json:"write,omitempty"`
	Network string   `json:"network,omitempty"`
}

// Profile is control.Profile less the client's id.
type Profile struct {
	Servers  []string            `json:"servers,omitzero"`
	Tools    map[string][]string `json:"tools,omitempty"`
	Mode     string              `json:"mode,omitempty"`
	ReadOnly bool                `json:"read_only,omitempty"`
}

// New returns a set-up with nothing in it.
func New() File {
	return File{Format: format, Servers: map[string]Server{}, Profiles: map[string]Profile{}, Locks: map[string]packages.Portable{}}
}

func options() json.Options {
	return json.JoinOptions(json.Deterministic(true), jsonv1.OmitEmptyWithLegacySemantics(true),
		json.RejectUnknownMembers(true), // a mistyped guard would seem to be set, and guard nothing
		json.WithMarshalers(json.MarshalFunc(func(d time.Duration) ([]byte, error) { return json.Marshal(d.String()) })),
		json.WithUnmarshalers(json.UnmarshalFunc(func(quoted []byte, d *time.Duration) (err error) {
			*d, err = time.ParseDuration(strings.Trim(string(quoted), `"`))
			return err
		})))
}

// Encode writes the same text for the same set-up, with one value on each line.
func (f File) Encode() ([]byte, error) {
	text, err := json.Marshal(f, options(), jsontext.WithIndent("  "))
	return append(text, '\n'), err
}

// ErrNoSetup marks a text that does not claim to be a set-up.
var ErrNoSetup = fmt.Errorf("it is no set-up; give a file that %w wrote", Exporter)

// Decode reads JSON, which may have comments. A server that cannot be read harms no other, and Wanted gives its fault.
// A profile that cannot be read is an error, since without it a client would get more than was meant.
func Decode(data []byte) (File, error) {
	if len(data) > MaxSize {
		return File{}, fmt.Errorf("it is larger than %d MiB; split it", MaxSize>>20)
	}
	text, err := standardJSON(data)
	if err != nil {
		return File{}, err
	}
	var head struct {
		Format jsontext.Value `json:"mcptray_setup"`
	}
	if err := json.Unmarshal(text, &head); errors.As(err, new(*jsontext.SyntacticError)) {
		return File{}, explain(err, text)
	} else if head.Format == nil {
		return File{}, ErrNoSetup
	} else if written, _ := strconv.Atoi(string(head.Format)); written > format {
		return File{}, fmt.Errorf("a newer mcptray wrote it (format %d; this one reads %d); install that", written, format)
	} else if written != format {
		return File{}, fmt.Errorf(`its "mcptray_setup" is not the number of a format; write %d there`, format)
	}
	var parts struct {
		Format   int                       `json:"mcptray_setup"`
		Servers  map[string]jsontext.Value `json:"servers"`
		Profiles map[string]Profile        `json:"profiles"`
		Locks    map[string]jsontext.Value `json:"locks"`
	}
	if err := json.Unmarshal(text, &parts, options()); err != nil {
		return File{}, explain(err, text)
	} else if max(len(parts.Servers), len(parts.Profiles), len(parts.Locks)) > maxEntries {
		return File{}, fmt.Errorf("it has more than %d servers or profiles; split it", maxEntries)
	}
	f := File{Format: format, Profiles: parts.Profiles, faults: map[string]error{}}
	f.Locks = decodeEach[packages.Portable](parts.Locks, "its lock", f.faults)
	f.Servers = decodeEach[Server](parts.Servers, "its entry", f.faults)
	return f, f.checkProfiles()
}

// standardJSON keeps each line where it was.
func standardJSON(data []byte) ([]byte, error) {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // bad bytes become U+FFFD
	switch {
	case bytes.ContainsRune(text, '\uFFFD') && !jsontext.Value(data).IsValid():
		return nil, errors.New("it has a character that could not be decoded; save it as UTF-8")
	case jsontext.Value(text).IsValid():
		return text, nil
	case !bytes.Contains(text, []byte("mcptray_setup")):
		return nil, ErrNoSetup
	case nesting(text) > maxDepth: // the reader of comments has no limit of its own
		return nil, errors.New("its brackets are nested too deeply, or are not closed; export it again")
	}
	text, err := hujson.Standardize(append(text, '\n'))
	if err != nil {
		// What follows the place may quote the file.
		place, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
		return nil, fmt.Errorf("it is not valid JSON at %s; correct that, or export it again", place)
	}
	return text, nil
}

// nesting returns how deep the brackets go, outside strings and comments.
func nesting(text []byte) (deepest int) {
	depth, inString, inComment := 0, false, ""
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case inComment != "":
			if bytes.HasPrefix(rest, []byte(inComment)) {
				i, inComment = i+len(inComment)-1, ""
			}
		case inString && rest[0] == '\\':
			i++
		case rest[0] == '"':
			inString = !inString
		case inString:
		case bytes.HasPrefix(rest, []byte("//")):
			inComment = "\n"
		case bytes.HasPrefix(rest, []byte("/*")):
			i, inComment = i+1, "*/"
		case rest[0] == '{' || rest[0] == '[':
			depth++
			deepest = max(deepest, depth)
		case rest[0] == '}' || rest[0] == ']':
			depth--
		}
	}
	return deepest
}

func decodeEach[T any](parts map[string]jsontext.Value, what string, faults map[string]error) map[string]T {
	decoded := make(map[string]T, len(parts))
	for id, text := range parts {
		var part T
		if err := json.Unmarshal(text, &part, options()); err != nil {
			faults[id] = fmt.Errorf("in %s, %w", what, explain(err, nil))
		}
		decoded[id] = part
	}
	return decoded
}

// explain names the place of a fault, and its line if the text is given. It quotes no value.
func explain(err error, text []byte) error {
	place := func(pointer jsontext.Pointer, offset int64) string {
		name := fmt.Sprintf("%.200q", strings.TrimPrefix(string(pointer), "/"))
		if text == nil {
			return name
		}
		return fmt.Sprintf("%s on line %d", name, 1+bytes.Count(text[:min(int(offset), len(text))], []byte("\n")))
	}
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Errorf("%s is there twice; keep one", place(fault.JSONPointer, fault.ByteOffset))
	} else if ok {
		return fmt.Errorf("%s is not valid JSON; correct it", place(fault.JSONPointer, fault.ByteOffset))
	}
	fault, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("%s is unknown; check its spelling", place(fault.JSONPointer, fault.ByteOffset))
	}
	return fmt.Errorf("%s has the wrong kind of value; write it as %w does", place(fault.JSONPointer, fault.ByteOffset), Exporter)
}

// Exporter names what writes a set-up, within an error.
var Exporter = advice.Step{
	Terminal: "`mcptray export`",
	Window:   "an export under Settings",
}
