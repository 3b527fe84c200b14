package oneshot

import "mcptray/app/transport/wire"

// Result is a tool's whole result. Its text is untrusted.
type Result struct{ wire.Object }

// Failed reports whether the tool says that it could not do its job.
func (r Result) Failed() bool { return r.Is("isError") }

// Texts returns the parts that can be read, and the types of the others, such as "image".
// A result that has only structured content gives that, as JSON.
func (r Result) Texts() (readable, otherTypes []string) {
	blocks, _ := wire.ParseArray(r.Get("content")) // anything else has no parts
	for _, block := range blocks {
		fields := wire.Fields(block)
		switch embedded := wire.Fields(fields.Get("resource")); {
		case fields.Get("text") != nil:
			readable = append(readable, fields.Text("text"))
		case embedded.Get("text") != nil:
			readable = append(readable, embedded.Text("text"))
		case fields.Get("uri") != nil:
			readable = append(readable, fields.Text("uri"))
		default:
			otherTypes = append(otherTypes, fields.Text("type"))
		}
	}
	if structured := r.Get("structuredContent"); len(blocks) == 0 && structured != nil {
		readable = append(readable, string(structured))
	}
	return readable, otherTypes
}
