package control

// Calls about a server's file.
const (
	// RemoveServer revokes the server with this id, and moves its file to a folder beside that of the descriptors.
	// From a file with several servers it takes only the one entry, and keeps a copy of the file there.
	RemoveServer Route[string, Removal] = "servers.remove"
	// PutBack undoes the moving of a whole file, given its Removal.KeptAt. The server needs a new approval.
	PutBack Route[string, ServerList] = "servers.putback"
	// Describe says how to start a server whose file does not. The answer becomes a proposal, for as long as the
	// file stays the same, and the review that is returned is of that proposal.
	Describe Route[Description, Review] = "servers.describe"
)

// Removal says where a removed server's file is kept.
type Removal struct {
	ID     string `json:"id"`
	File   string `json:"file,omitempty"`
	KeptAt string `json:"kept_at,omitempty"`
	// Others counts the servers that stay in the file.
	Others int `json:"others,omitempty"`
}

// Description is a command line, URL or snippet for the server with this id.
type Description struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}
