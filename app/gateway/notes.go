package gateway

import (
	"mcptray/app/store/activity"
	"mcptray/app/transport/wire"
)

// Notes has what the user wrote about errors. It is asked on the path of a call, and must not block.
type Notes interface {
	HasNotes() bool
	// NoteFor returns what to tell the model about a failed call, or "".
	NoteFor(activity.Call) string
}

// mayHaveNote reports whether a reply is an error while the user has notes on some.
func (c *call) mayHaveNote(reply *wire.Message) bool {
	notes := c.session.g.Notes
	return notes != nil && notes.HasNotes() && isError(reply)
}

func isError(reply *wire.Message) bool { return reply.Kind == wire.Failure || reply.Body.Is("isError") }

// addToError puts words of ours after those of a failed call's reply.
func addToError(reply *wire.Message, note string) {
	switch {
	case note == "":
	case reply.Kind == wire.Failure:
		reply.Body.Set("message", wire.Quote(reply.Body.Text("message")+"\n"+note))
	default:
		blocks, _ := wire.ParseArray(reply.Body.Get("content")) // without them the note stands alone
		block := wire.With("type", wire.Quote("text")).And("text", wire.Quote(note))
		reply.Body.Set("content", wire.Array(append(blocks, block.JSON())...))
	}
}
