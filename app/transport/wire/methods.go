package wire

// The requests of MCP that mcptray sends or understands. The gateway's table of methods says how each is served.
const (
	Initialize  = "initialize"
	Discover    = "server/discover"
	Ping        = "ping"
	SetLogLevel = "logging/setLevel"
	Listen      = "subscriptions/listen"
	Subscribe   = "resources/subscribe"
	Unsubscribe = "resources/unsubscribe"

	ListTools     = "tools/list"
	ListPrompts   = "prompts/list"
	ListResources = "resources/list"
	ListTemplates = "resources/templates/list"
	CallTool      = "tools/call"
	GetPrompt     = "prompts/get"
	ReadResource  = "resources/read"
	Complete      = "completion/complete"

	ListTasks  = "tasks/list"
	GetTask    = "tasks/get"
	TaskResult = "tasks/result"
	UpdateTask = "tasks/update"
	CancelTask = "tasks/cancel"

	Sample    = "sampling/createMessage"
	Elicit    = "elicitation/create"
	ListRoots = "roots/list"
)

// The notifications.
const (
	Initialized      = "notifications/initialized"
	Cancelled        = "notifications/cancelled"
	Progress         = "notifications/progress"
	LogMessage       = "notifications/message"
	Acknowledged     = "notifications/subscriptions/acknowledged"
	ResourceUpdated  = "notifications/resources/updated"
	ToolsChanged     = "notifications/tools/list_changed"
	PromptsChanged   = "notifications/prompts/list_changed"
	ResourcesChanged = "notifications/resources/list_changed"
	RootsChanged     = "notifications/roots/list_changed"
	// A modern server sends TaskChanged to those who listen for the task. A legacy one sends TaskStatus unasked.
	TaskChanged = "notifications/tasks"
	TaskStatus  = "notifications/tasks/status"
)

// The extensions that mcptray takes part in.
const (
	AppsExtension  = "io.modelcontextprotocol/ui"
	TasksExtension = "io.modelcontextprotocol/tasks"
)

// Unsupported is the answer to a server that asks its client for something that the client cannot do.
func Unsupported(method string) error {
	return Errorf(CodeNoMethod, "the client does not support %.100s", method)
}
