package discovery

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// ReplaceSecrets returns a descriptor in which each plain secret of the launch
// is replaced with its ${keyring:NAME}, and no other byte differs. It fails
// unless the result offers the same launches as before.
func ReplaceSecrets(data []byte, launch Launch) ([]byte, error) {
	r := replacer{name: "descriptor.json", fingerprint: launch.Fingerprint()}
	var text fileVersion
	if startsLikeJSON(Text(data)) {
		text = r.read(data)
	}
	if text.launch == nil {
		r.name = "descriptor.md"
		text = r.read(data)
	}
	if text.launch == nil {
		return nil, errors.New("the file no longer holds this way to start it; review it again")
	}
	inputs := text.launch.Inputs
	for _, input := range inputs {
		if input.Value == "" {
			continue
		}
		var ok bool
		if text, ok = r.replace(text, input); !ok {
			return nil, fmt.Errorf("%s is written in a form that cannot be replaced safely; put %s in its place yourself",
				input.Name, input.reference())
		}
	}
	// The text may repeat a secret, in another sample or a remark.
	for _, input := range inputs {
		if len(input.Value) >= distinctiveLength {
			if all := r.read(splice(text.data, input, occurrences(text.data, input.Value))); r.keepsLaunches(text, all) {
				text = all
			}
		}
	}
	return text.data, nil
}

var startsLikeJSON = matcher(`^\s*[{["/]`)

type replacer struct {
	name, fingerprint string
}

// A fileVersion is a descriptor's text, with what it offers.
type fileVersion struct {
	data    []byte
	servers []Server
	// launch is the one whose secrets are being replaced, or nil if it is gone.
	launch *Launch
}

func (r replacer) read(data []byte) fileVersion {
	v := fileVersion{data: data, servers: Parse(r.name, data).Servers}
	for _, server := range v.servers {
		for _, proposal := range server.Proposals {
			if proposal.Fingerprint() == r.fingerprint {
				v.launch = &proposal.Launch
				return v
			}
		}
	}
	return v
}

// replace changes as few places as take the secret out of the launch. A short
// one may also be a word of the text, or the user's name.
func (r replacer) replace(text fileVersion, input Input) (fileVersion, bool) {
	const mostTrials = 32
	stillPlain := func(i Input) bool { return i.Name == input.Name && i.Value != "" }
	all := occurrences(text.data, input.Value)
	trials := slices.Collect(slices.Chunk(atMost(mostTrials, all), 1))
	for _, places := range append(trials, all) {
		changed := r.read(splice(text.data, input, places))
		if r.keepsLaunches(text, changed) && !slices.ContainsFunc(changed.launch.Inputs, stillPlain) {
			return changed, true
		}
	}
	return text, false
}

// keepsLaunches reports whether every server still leads with the same launch, and the others' secrets are untouched.
func (r replacer) keepsLaunches(before, after fileVersion) bool {
	return after.launch != nil && slices.EqualFunc(before.servers, after.servers, func(a, b Server) bool {
		first, second := a.Proposals[0], b.Proposals[0]
		return first.Fingerprint() == second.Fingerprint() &&
			(first.Fingerprint() == r.fingerprint || slices.Equal(first.Needs(), second.Needs()))
	})
}

// occurrences lists the [start, end) of each spelling of a secret, in order and apart.
func occurrences(data []byte, secret string) [][]int {
	quoted, _ := json.Marshal(secret) // A string always encodes.
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(secret)
	var found [][]int
	for _, spelling := range []string{
		secret, escaped, string(quoted[1 : len(quoted)-1]), strings.ReplaceAll(escaped, "/", `\/`),
		strings.ReplaceAll(secret, "'", "''"), strings.ReplaceAll(secret, "_", `\_`),
		url.QueryEscape(secret), url.PathEscape(secret), url.User(secret).String(),
	} {
		needle, unit := encodeLike(data, spelling), len(encodeLike(data, " "))
		for at := 0; ; at++ {
			i := bytes.Index(data[at:], needle)
			if i < 0 {
				break
			}
			if at += i; at%unit == 0 {
				found = append(found, []int{at, at + len(needle)})
				at += len(needle) - 1
			}
		}
	}
	slices.SortFunc(found, func(a, b []int) int { return slices.Compare([]int{a[0], b[1]}, []int{b[0], a[1]}) })
	end := 0
	return slices.DeleteFunc(found, func(place []int) bool {
		overlaps := place[0] < end
		if !overlaps {
			end = place[1]
		}
		return overlaps
	})
}

func splice(data []byte, input Input, places [][]int) []byte {
	reference := string(encodeLike(data, input.reference().String()))
	return []byte(replaceSpans(string(data), places, func(int, int) string { return reference }))
}

// encodeLike encodes text as a file's byte order mark says that the file is.
func encodeLike(data []byte, text string) []byte {
	order := unicode.LittleEndian
	if bytes.HasPrefix(data, []byte{0xFE, 0xFF}) {
		order = unicode.BigEndian
	} else if !bytes.HasPrefix(data, []byte{0xFF, 0xFE}) {
		return []byte(text)
	}
	encoded, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(text)) // Every character has a form.
	return encoded
}
