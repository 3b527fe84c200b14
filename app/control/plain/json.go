package plain

import (
	"bytes"
	"encoding/json"
)

// JSON is Text for JSON, which it indents. It leaves as it is what is not valid, or would grow too much.
func JSON(text []byte) string {
	const mostBrackets, longest = 500, 512 << 10 // indenting takes space by the square of the depth
	var indented bytes.Buffer
	brackets := bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{"))
	if brackets <= mostBrackets && json.Indent(&indented, text, "", "  ") == nil && indented.Len() <= longest {
		text = indented.Bytes()
	}
	return Text(string(text))
}
