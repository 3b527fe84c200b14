package findings

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcptray/app/control"
	"mcptray/app/credentials/mask"
	"mcptray/app/store"
	"mcptray/app/store/activity"
	"mcptray/app/transport/wire"
	"mcptray/pattern"
)

// BenchmarkCalls times what findings add to a call, with a note on each of many errors.
func BenchmarkCalls(b *testing.B) {
	for _, notes := range []int{50, 500} {
		var work sync.WaitGroup
		var masker mask.Masker
		f := &Findings{Path: filepath.Join(b.TempDir(), "findings.db"), Masker: func(string) *mask.Masker { return &masker }, Background: work.Go}
		must := func(err error) {
			if err != nil {
				b.Fatal(err)
			}
		}
		cache, err := f.Cache()
		must(err)
		failed := activity.Call{Server: "shop", Method: wire.CallTool, Name: "order", Outcome: activity.ToolError}
		var event pattern.Event
		for i := range notes {
			failed.Error = fmt.Sprintf("the store %c%c%c is out of reach", 'g'+i%10, 'g'+i/10%10, 'g'+i/100)
			f.Called(failed)
			f.Called(failed)
			event, _ = eventOf(failed)
			must(cache.SetNote(b.Context(), event.URI(), "Try later."))
		}
		must(f.LoadNotes(b.Context()))
		finding, err := cache.Get(b.Context(), nil, event.URI())
		must(err)
		b.Run(fmt.Sprint("good call/", notes), func(b *testing.B) {
			for b.Loop() {
				f.HasNotes()
				f.Called(activity.Call{Server: "shop", Method: wire.CallTool, Name: "list", Outcome: activity.OK})
			}
		})
		b.Run(fmt.Sprint("note/", notes), func(b *testing.B) {
			for b.Loop() {
				if !strings.HasSuffix(f.NoteFor(failed), "Try later.") {
					b.Fatal("no note")
				}
			}
		})
		b.Run(fmt.Sprint("calls of a finding in a full log/", notes), func(b *testing.B) {
			logged := control.Call{Server: "shop", Method: wire.CallTool, Outcome: string(activity.ToolError), Message: failed.Error}
			for b.Loop() {
				if len(f.CallsOf(finding, slices.Repeat([]control.Call{logged}, store.KeptCalls))) != store.KeptCalls {
					b.Fatal("calls are missing")
				}
			}
		})
		work.Wait()
		must(f.Close())
	}
}
