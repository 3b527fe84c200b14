package wire

// ToolHints returns what a tool's definition says of its effects. One that says nothing may destroy things, too.
func ToolHints(tool Object) (readOnly, destructive bool) {
	hints := Fields(tool.Get("annotations"))
	readOnly = hints.Is("readOnlyHint")
	return readOnly, !readOnly && hints.Is("destructiveHint")
}
