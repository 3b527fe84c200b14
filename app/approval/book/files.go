package book

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/store"
	"mcptray/discovery"
)

// A place is one entry of one file.
type place struct{ file, key string }

// A reading is one server as a file describes it.
type reading struct {
	file   discovery.File
	server discovery.Server
}

func (r reading) place() place { return place{filepath.Base(r.file.Path), r.server.ID} }

// claim ranks a reading's right to its id: a file's own name comes first, and an unreadable file last.
func (r reading) claim() int {
	switch {
	case len(r.server.Proposals) == 0:
		return 3
	case r.server.FallbackID != "":
		return 2
	case strings.EqualFold(filepath.Ext(r.file.Path), ".md"):
		return 0
	}
	return 1
}

// SetFiles takes the folder's content, and gives each server in it its id.
func (b *Book) SetFiles(files []discovery.File) {
	b.changing.Lock()
	defer b.changing.Unlock()
	b.files = files
	b.matchFiles()
}

// Preview returns a server as it would be if its file said this.
func (b *Book) Preview(s approval.Server, file discovery.File) approval.Server {
	s.Offer = approval.NewOffer(b.key, file, file.Servers[0])
	return s
}

// Machine is what the policies of this home depend on.
func (b *Book) Machine() approval.Machine { return b.machine }

// HasAnswer reports whether a language model has read this version of a server's file.
func (b *Book) HasAnswer(o *approval.Offer) bool {
	b.changing.Lock()
	defer b.changing.Unlock()
	return b.answers[filepath.Base(o.Path)].Digest == b.key.Sign(o.Digest)
}

// AddAnswer adds a language model's reading to the proposals of a file, for as long as that stays the same.
func (b *Book) AddAnswer(o *approval.Offer, read discovery.Server) error {
	b.changing.Lock()
	defer b.changing.Unlock()
	read.ID = o.ID
	name, answer := filepath.Base(o.Path), store.Answer{Digest: b.key.Sign(o.Digest), Server: read}
	if err := b.db.Apply(store.Answers.Put(name, answer)); err != nil {
		return err
	}
	b.answers[name] = answer
	b.matchFiles()
	return nil
}

func (b *Book) matchFiles() {
	known := b.everyRecord()
	readings := map[place]reading{}
	reservedKeys := map[string][]string{}
	for _, s := range known {
		if s.Reserved() {
			reservedKeys[s.File] = append(reservedKeys[s.File], s.Key)
		}
	}
	for _, file := range b.files {
		for _, r := range b.readingsOf(file, reservedKeys[filepath.Base(file.Path)]) {
			readings[r.place()] = r
		}
	}
	touched, taken := map[string]approval.Server{}, map[string]bool{}
	for _, s := range known {
		r, present := readings[place{s.File, s.Key}]
		delete(readings, place{s.File, s.Key})
		switch {
		case present && !s.Offer.Describes(r.file, r.server):
			touched[s.ID] = b.withReading(s, r)
		case !present && s.Offer != nil:
			touched[s.ID] = s.WithOffer(nil, nil)
		}
		taken[s.ID] = present || s.Reserved()
	}
	changed := make([]approval.Server, 0, len(touched))
	for _, s := range touched {
		changed = append(changed, s)
	}
	if err := b.save(changed...); err != nil { // only marks of files have changed, and the next start makes them again
		slog.Warn("an approval's mark of its file was not saved", "error", err)
	}
	b.adopt(append(changed, b.newcomers(readings, taken)...)...)
}

func (b *Book) newcomers(readings map[place]reading, taken map[string]bool) (servers []approval.Server) {
	var ordered []reading
	for _, r := range readings {
		ordered = append(ordered, r)
	}
	slices.SortFunc(ordered, func(a, b reading) int {
		return cmp.Or(a.claim()-b.claim(), strings.Compare(a.file.Path, b.file.Path), strings.Compare(a.server.ID, b.server.ID))
	})
	for _, r := range ordered {
		at := r.place()
		ids := []string{at.key, cmp.Or(r.server.FallbackID, at.key), at.key + "-" + approval.Key("").Sign(at.file)[:6]}
		id := ids[0]
		for next := 1; taken[id]; next++ {
			if id += "x"; next < len(ids) {
				id = ids[next]
			}
		}
		taken[id] = true
		servers = append(servers, b.withReading(approval.Server{ID: id, Record: approval.Record{File: at.file, Key: at.key}, Machine: b.machine}, r))
	}
	return servers
}

func (b *Book) withReading(s approval.Server, r reading) approval.Server {
	return s.WithOffer(approval.NewOffer(b.key, r.file, r.server), func() approval.FileHistory {
		history := approval.FileHistory{Saved: time.Now(), ChangeReported: b.reportedChanged[s.ID]}
		if info, err := os.Stat(r.file.Path); err == nil {
			history.Saved = info.ModTime()
		}
		return history
	})
}

// reportedChanged picks, from the stored notices, the servers whose launch the user was told had changed.
// A notice is kept as "ID ATTENTION QUESTION", and that of a new server has no question.
func reportedChanged(told []string) map[string]bool {
	changed := map[string]bool{}
	for _, notice := range told {
		if words := strings.Fields(notice); len(words) == 3 && words[1] == string(control.ReviewLaunch) {
			changed[words[0]] = true
		}
	}
	return changed
}

// readingsOf lists a file's servers. An unreadable file stands for those that were approved from it.
func (b *Book) readingsOf(file discovery.File, reservedKeys []string) (readings []reading) {
	name, servers := filepath.Base(file.Path), file.Servers
	if answer, ok := b.answers[name]; ok && answer.Digest == b.key.Sign(file.Digest) && len(servers) <= 1 {
		read := answer.Server
		if len(servers) == 1 {
			read = servers[0]
			read.Proposals = slices.Concat(read.Proposals, answer.Server.Proposals)
		}
		servers = []discovery.Server{read}
	}
	if len(servers) == 0 {
		if len(reservedKeys) == 0 {
			reservedKeys = []string{discovery.Slug(strings.TrimSuffix(name, filepath.Ext(name)))}
		}
		for _, key := range reservedKeys {
			servers = append(servers, discovery.Server{ID: key})
		}
	}
	for _, server := range servers {
		readings = append(readings, reading{file, server})
	}
	return readings
}
