package findings

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"mcptray/app/store"
	"mcptray/app/store/activity"
	"mcptray/pattern"
)

// notes is a copy in memory of what the user has written on findings, so that no call waits for the database.
type notes struct {
	// reading admits one reading at a time, so that an older one never replaces a newer.
	reading sync.Mutex
	byURI   atomic.Pointer[map[pattern.URI]string]
	// causes has, by server, the URI of the trouble that its unanswered calls are put down to.
	causes sync.Map
}

// LoadNotes reads the notes. Until it has, none goes back to a model.
func (f *Findings) LoadNotes(ctx context.Context) error {
	if f.none() {
		return nil
	}
	cache, err := f.Cache()
	if err != nil {
		return err
	}
	f.notes.reading.Lock()
	defer f.notes.reading.Unlock()
	all, err := cache.Notes(ctx)
	if err == nil {
		f.notes.byURI.Store(&all)
	}
	return store.Explain(f.Path, err)
}

// HasNotes reports whether NoteFor can have an answer.
func (f *Findings) HasNotes() bool {
	all := f.notes.byURI.Load()
	return all != nil && len(*all) > 0
}

// NoteFor words, for a model, the user's note on the error that a call ended with. It is "" if there is none.
func (f *Findings) NoteFor(call activity.Call) string {
	all, masker := f.notes.byURI.Load(), f.Masker(call.Server)
	if all == nil || masker == nil {
		return ""
	}
	uris := pattern.NamedIn(call.Meta)
	if event, failed := eventOf(call); failed {
		event.Message = masker.Text(event.Message)
		uris = append(uris, event.URI())
	}
	stored, _ := f.notes.causes.Load(call.Server)
	if cause, known := stored.(pattern.URI); known && call.Unanswered {
		uris = append(uris, cause)
	}
	for _, uri := range uris {
		if note := (*all)[uri]; note != "" {
			return fmt.Sprintf("mcptray: this error has occurred before (%s). The user's note on it: %s", uri, masker.Text(note))
		}
	}
	return ""
}

// NoteCause takes the event for the reason why its server's calls now get no answer.
func (f *Findings) NoteCause(event pattern.Event) {
	if masker := f.Masker(event.Server); masker != nil {
		event.Message = masker.Text(event.Message)
		f.notes.causes.Store(event.Server, event.URI())
	}
}
