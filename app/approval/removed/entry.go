package removed

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"

	"mcptray/discovery"
)

// mostTries bounds the members that are tried, each of which costs a reading of the file.
const mostTries = 8

// withoutEntry returns a client-style JSON file less one server, with its comments and layout kept.
// The reader is the judge: a member is the entry if the other servers read just the same without it.
func withoutEntry(path string, content []byte, servers []discovery.Server, key string) ([]byte, error) {
	others := fingerprints(slices.DeleteFunc(slices.Clone(servers), func(s discovery.Server) bool { return s.ID == key }))
	text := bytes.TrimPrefix(content, []byte("\ufeff"))
	tree, _ := hujson.Parse(bytes.Clone(text)) // what is no JSON has no members
	tries := 0
	for value := range tree.All() {
		object, ok := value.Value.(*hujson.Object)
		for i := 0; ok && i < len(object.Members) && tries < mostTries; i++ {
			members := object.Members
			if name, _ := members[i].Name.Value.(hujson.Literal); discovery.Slug(name.String()) != key {
				continue
			}
			tries++
			object.Members = slices.Delete(slices.Clone(members), i, i+1)
			if last := len(object.Members) - 1; last >= 0 && i > last {
				object.Members[last].Value.AfterExtra = members[i].Value.AfterExtra // which decides on a last comma
			}
			edited := slices.Concat(content[:len(content)-len(text)], tree.Pack())
			if slices.Equal(fingerprints(discovery.Parse(path, edited).Servers), others) {
				return edited, nil
			}
			object.Members = members
		}
	}
	return nil, fmt.Errorf("%s has other servers too, and this one cannot be taken out of it safely; delete its entry by hand", path)
}

func fingerprints(servers []discovery.Server) (all []string) {
	for _, server := range servers {
		all = append(all, server.ID+" "+server.Proposals[0].Fingerprint())
	}
	return all
}
