package control

import "mcptray/app/clients"

// Calls about MCP clients.
const (
	ListClients Route[None, ClientList]           = "clients.list"
	EditClient  Route[ClientEdit, clients.Change] = "clients.edit"
	// DismissOffer stops offering to connect the client of that id.
	DismissOffer Route[string, None]  = "clients.dismiss"
	SetProfile   Route[Profile, None] = "clients.profile"
	// ReviewImport says what an import would do, and changes nothing.
	ReviewImport Route[ImportPlan, ImportReview] = "clients.migration.review"
	// Import writes descriptors, approves them and connects to each, and reports progress. If the plan says to replace,
	// it then connects the clients, and turns each entry whose server works into a bridge to it.
	Import Route[ImportRequest, ImportResult] = "clients.migration.run"
	// RestoreOriginals turns those bridges back into the entries that they replaced.
	RestoreOriginals Route[clients.Restoration, []clients.Change] = "clients.migration.undo"
)

// ClientList has every known client.
type ClientList struct {
	Clients []ClientRow `json:"clients"`
	// Profiles has those that were set, also for ids that no known client has.
	Profiles []Profile `json:"profiles,omitempty"`
	// Snippet is the entry to paste into any other client.
	Snippet string `json:"snippet"`
}

// ClientRow is one client.
type ClientRow struct {
	clients.Status
	// Offer is set for an installed client that was never connected nor dismissed.
	Offer bool `json:"offer,omitempty"`
	// Sessions counts its connections now.
	Sessions int `json:"sessions,omitempty"`
	// TooManyTools is how many tools the merged entry lists to it, if that is more than it takes.
	TooManyTools int `json:"too_many_tools,omitempty"`
}

// ClientEdit adds or removes our entry.
type ClientEdit struct {
	ID     string `json:"id"`
	Remove bool   `json:"remove,omitempty"`
	DryRun bool   `json:"dry_run,omitempty"`
}

// Profile is what a client may use. One with nothing but Client set is the default.
type Profile struct {
	Client string `json:"client"`
	// Servers is nil for all servers, present and future. Empty is none.
	Servers []string `json:"servers"`
	// Tools limits a server to the listed tools. These and Servers may be patterns: see package wildcard.
	Tools map[string][]string `json:"tools,omitempty"`
	// Mode is "search" for a few tools that find the rest. With "all", or empty, every tool is listed.
	Mode string `json:"mode,omitempty"`
	// ReadOnly allows only the tools that are marked read-only.
	ReadOnly bool `json:"read_only,omitempty"`
}

// ImportPlan says what to import.
type ImportPlan struct {
	clients.Search
	// Only limits it to the servers with these ids.
	Only []string `json:"only,omitempty"`
}

// ImportReview is what an import would do.
type ImportReview struct {
	Servers []ImportCandidate `json:"servers"`
	// Changes are the edits to clients' files, if every server turns out to work.
	Changes []clients.Change `json:"changes,omitempty"`
	// Problems says what is left alone, and why.
	Problems []string `json:"problems,omitempty"`
}

// ImportCandidate is one server of one or more clients.
type ImportCandidate struct {
	// Review.Choice.ID is the id that it has or would get.
	Review   Review           `json:"review"`
	Origins  []clients.Origin `json:"origins"`
	Disabled bool             `json:"disabled,omitempty"`
	// Imported is set if the gateway has this server already, and Settled if who gets it would not change either.
	Imported bool `json:"imported,omitempty"`
	Settled  bool `json:"settled,omitempty"`
	// Audience says who will get it, and Reach says that in words.
	Audience clients.Audience `json:"audience"`
	Reach    []Fact           `json:"reach"`
	// Marks lists the values that can be marked secret or plain, each as it stands.
	Marks []clients.Mark `json:"marks,omitempty"`
}

// ImportRequest carries out a plan for the candidates whose reviews have these tokens.
type ImportRequest struct {
	ImportPlan
	Tokens []string `json:"tokens"`
	// Untouched names clients whose files are not to be changed.
	Untouched []string `json:"untouched,omitempty"`
}

// ImportResult has the servers that were approved, and the edits that were made.
type ImportResult struct {
	Servers []Server `json:"servers"`
	// Removed has the edits that took originals out, and Connected those that put the merged entry in.
	Removed   []clients.Change `json:"removed,omitempty"`
	Connected []clients.Change `json:"connected,omitempty"`
	// LeftAlone says why an entry was not replaced, and Problems what failed.
	LeftAlone []string `json:"left_alone,omitempty"`
	Problems  []string `json:"problems,omitempty"`
}
