package control

import "mcptray/app/clients"

// Calls about MCP clients.
const (
	ListClients Route[None, ClientList]           = "clients.list"
	EditClient  Route[ClientEdit, clients.Change] = "clients.edit"
	// DismissOffer stops offering to connect the client of that id.
	DismissOffer Route[string, None]  = "clients.dismiss"
	SetProfile   Route[Profile, None] = "clients.profile"
	// ReviewImport lists the servers of the clients with those ids, or of all if there are none.
	ReviewImport Route[[]string, ImportReview] = "clients.import.review"
	// Import writes descriptors, approves them and connects to each, and reports progress.
	Import Route[ImportRequest, ImportResult] = "clients.import"
	// RemoveOriginals takes out of the clients' files each server that works through the gateway.
	// It refuses a client that is not connected, since that would lose its servers.
	RemoveOriginals Route[OriginalsRequest, []clients.Change] = "clients.originals.remove"
	// RestoreOriginals puts them back, in the clients with those ids, or in all if there are none.
	RestoreOriginals Route[[]string, []clients.Change] = "clients.originals.restore"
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
	// Tools limits a server to the listed tools.
	Tools map[string][]string `json:"tools,omitempty"`
	// Mode is "search" for a few tools that find the rest. With "all", or empty, every tool is listed.
	Mode string `json:"mode,omitempty"`
}

// ImportReview is what an import would approve.
type ImportReview struct {
	Servers  []ImportCandidate `json:"servers"`
	Problems []string          `json:"problems,omitempty"`
}

// ImportCandidate is one server of one or more clients.
type ImportCandidate struct {
	// Review.Choice.ID is the id that it has or would get.
	Review   Review           `json:"review"`
	Origins  []clients.Origin `json:"origins"`
	Disabled bool             `json:"disabled,omitempty"`
	// Imported is set if the gateway has this server already.
	Imported bool `json:"imported,omitempty"`
}

// ImportRequest imports the candidates whose reviews have these tokens.
type ImportRequest struct {
	// Clients is what was given to ReviewImport.
	Clients []string `json:"clients,omitempty"`
	Tokens  []string `json:"tokens"`
}

// ImportResult has the servers that were approved, and why any other was not.
type ImportResult struct {
	Servers  []Server `json:"servers"`
	Problems []string `json:"problems,omitempty"`
}

// OriginalsRequest names clients by id.
type OriginalsRequest struct {
	Clients []string `json:"clients"`
}
