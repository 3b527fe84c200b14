package control

import "time"

// Calls about the application as a whole.
const (
	GetStatus Route[None, Status] = "status"
	// Quit returns at once. The home's lock is free when everything has stopped.
	Quit        Route[None, None]              = "quit"
	GetEndpoint Route[None, Endpoint]          = "endpoint"
	GetOverview Route[None, Overview]          = "overview"
	GetActivity Route[ActivityQuery, Activity] = "activity"
	GetSettings Route[None, Settings]          = "settings.get"
	// SetSettings changes the fields that are set.
	SetSettings Route[SettingsChange, Settings] = "settings.set"
	// Doctor checks everything. Given true, it first repairs the entries in clients' configs.
	Doctor Route[bool, Diagnosis] = "doctor"
	// Uninstall undoes what was done to clients, and start at login. Given true, it also revokes
	// every server and empties the keyring. It returns what it did. The caller then quits the gateway.
	Uninstall Route[bool, []string] = "uninstall"
)

// Identity is what FyneApp.toml says.
type Identity struct {
	Name    string `json:"name"`
	AppID   string `json:"app_id"`
	Version string `json:"version"`
}

// Status describes the running gateway.
type Status struct {
	PID int `json:"pid"`
	Identity
	API     int       `json:"api"`
	Home    string    `json:"home"`
	Folder  string    `json:"folder"`
	Started time.Time `json:"started"`
	// Tray and Window say whether one is attached.
	Tray   bool `json:"tray,omitempty"`
	Window bool `json:"window,omitempty"`
	// Clients counts the MCP clients that are connected.
	Clients int `json:"clients"`
}

// Endpoint is where MCP clients connect.
type Endpoint struct {
	Socket string `json:"socket"`
	URL    string `json:"url,omitempty"`
	Token  string `json:"token,omitempty"`
}

// Overview is what the tray shows.
type Overview struct {
	Servers []Server `json:"servers"`
	// Findings counts those that are unresolved and fresh.
	Findings int      `json:"findings"`
	Settings Settings `json:"settings"`
	// Waiting is what ListWaiting returns.
	Waiting []WaitingCall `json:"waiting,omitempty"`
}

// ActivityQuery picks calls, newest first.
type ActivityQuery struct {
	Server string `json:"server,omitempty"`
	Client string `json:"client,omitempty"`
	// Limit is 0 for all that are kept.
	Limit int `json:"limit,omitempty"`
}

// Activity is the recent calls, and the totals of all time.
type Activity struct {
	Calls  []Call  `json:"calls"`
	Totals []Total `json:"totals,omitempty"`
	// InFlight has the oldest first. No event tells of a change to it.
	InFlight []OpenCall `json:"in_flight,omitempty"`
}

// Call is one relayed request, without its arguments or result.
type Call struct {
	Time   time.Time `json:"time"`
	Client string    `json:"client,omitempty"`
	Server string    `json:"server"`
	Method string    `json:"method"`
	Tool   string    `json:"tool,omitempty"`
	Millis float64   `json:"ms"`
	// Outcome is "ok", "tool-error", "error", "refused" or "cancelled".
	Outcome string `json:"outcome"`
	// Message is the start of a failure's text, less any secret and the call's arguments. It is untrusted.
	Message string `json:"message,omitempty"`
	// Unanswered says that the server was down, lost or not signed in.
	Unanswered bool `json:"unanswered,omitempty"`
}

// Total counts one server's calls.
type Total struct {
	Server string `json:"server"`
	Calls  int64  `json:"calls"`
	Errors int64  `json:"errors"`
}

// Settings are the user's choices.
type Settings struct {
	Paused    bool `json:"paused"`
	Autostart bool `json:"autostart"`
	// Quiet turns notifications off.
	Quiet bool `json:"quiet"`
	// NoUpdateCheck turns off the daily check for newer versions of packages.
	NoUpdateCheck bool `json:"no_update_check,omitempty"`
	// Welcomed is set once the first-run screen was finished or skipped.
	Welcomed bool `json:"welcomed"`
	// Theme is "light", "dark" or empty for the system's.
	Theme string `json:"theme,omitempty"`
	// RegistryURL is empty for the official registry.
	RegistryURL string `json:"registry_url,omitempty"`
	// ClientMetadataURL is an OAuth client metadata document to sign in with.
	ClientMetadataURL string `json:"client_metadata_url,omitempty"`
	// ModelURL is the base of an OpenAI-compatible API. While it is empty no model is asked.
	ModelURL    string `json:"model_url,omitempty"`
	Model       string `json:"model,omitempty"`
	HasModelKey bool   `json:"has_model_key,omitempty"`
}

// SettingsChange has a field for each setting. An empty string clears one.
type SettingsChange struct {
	Paused            *bool   `json:"paused,omitempty"`
	Autostart         *bool   `json:"autostart,omitempty"`
	Quiet             *bool   `json:"quiet,omitempty"`
	NoUpdateCheck     *bool   `json:"no_update_check,omitempty"`
	Welcomed          *bool   `json:"welcomed,omitempty"`
	Theme             *string `json:"theme,omitempty"`
	RegistryURL       *string `json:"registry_url,omitempty"`
	ClientMetadataURL *string `json:"client_metadata_url,omitempty"`
	ModelURL          *string `json:"model_url,omitempty"`
	Model             *string `json:"model,omitempty"`
	// ModelKey goes to the keyring. It is deleted when ModelURL moves to another origin.
	ModelKey *string `json:"model_key,omitempty"`
}

// Diagnosis is the outcome of Doctor.
type Diagnosis struct {
	Checks []Check `json:"checks"`
}

// Verdict is the outcome of one check.
type Verdict string

// The verdicts. A warning is about something that nothing depends on yet.
const (
	Fine    Verdict = "ok"
	Warning Verdict = "warning"
	Problem Verdict = "problem"
)

// Check is one thing that Doctor looked at. Its text is untrusted.
type Check struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail,omitempty"`
	Fix     string  `json:"fix,omitempty"`
	// Open is the page that has the buttons for it, or Button the one that it needs.
	Open   Destination `json:"open,omitzero"`
	Button FixButton   `json:"button,omitempty"`
}

// FixButton is a step of a fix that belongs to no page.
type FixButton string

// The buttons.
const (
	QuitButton     FixButton = "quit"
	ShowIconButton FixButton = "show-icon"
)
