package control

// Calls about events and the window.
const (
	// Events is what Client.Watch calls.
	Events Route[WatchRequest, None] = "events"
	// ShowWindow passes a destination to the open window. It returns false if none is open.
	ShowWindow Route[Destination, bool] = "window.show"
)

// Topic is a part of the state that can change.
type Topic string

// The topics.
const (
	ServersChanged  Topic = "servers" // their state, tools or credentials
	FindingsChanged Topic = "findings"
	ActivityChanged Topic = "activity"
	WaitingChanged  Topic = "waiting" // the calls that wait for the user
	LogsChanged     Topic = "logs"
	ClientsChanged  Topic = "clients"
	SettingsChanged Topic = "settings"
)

// Role says what a watcher is.
type Role string

// A tray gets the notices and a window the destinations. A second watcher in either role is refused.
const (
	TrayRole   Role = "tray"
	WindowRole Role = "window"
)

// WatchRequest asks for events.
type WatchRequest struct {
	Role   Role    `json:"role,omitempty"`
	Topics []Topic `json:"topics,omitempty"`
}

// Event says what to read again, tell or show.
type Event struct {
	Topics  []Topic      `json:"topics,omitempty"`
	Notices []Notice     `json:"notices,omitempty"`
	Show    *Destination `json:"show,omitempty"`
}

// Notice is a desktop notification. The gateway has already merged bursts and dropped repeats.
// Title and Body hold no control characters, but may hold what a notification server reads as markup.
type Notice struct {
	// A notice replaces an earlier one with the same tag.
	Tag   string `json:"tag"`
	Title string `json:"title"`
	Body  string `json:"body"`
	// Open is where a click leads.
	Open Destination `json:"open"`
	// Withdrawn takes the earlier one away where the desktop can, and shows nothing.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// Screen is a screen of the window.
type Screen string

// The screens. The zero value lets the window choose.
const (
	WelcomeScreen     Screen = "welcome"
	ReviewScreen      Screen = "review"
	ServersScreen     Screen = "servers"
	CredentialsScreen Screen = "credentials"
	ClientsScreen     Screen = "clients"
	FindingsScreen    Screen = "findings"
	ActivityScreen    Screen = "activity"
	SettingsScreen    Screen = "settings"
)

// Destination is a place in the window.
type Destination struct {
	Screen Screen `json:"screen,omitempty"`
	// Subject is a server id, client id or finding URI.
	Subject string `json:"subject,omitempty"`
}
