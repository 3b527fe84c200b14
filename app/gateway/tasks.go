package gateway

import (
	"slices"

	"mcptray/app/transport/wire"
)

// maxTasks bounds the tasks that one client can come back to.
const maxTasks = 10_000

// resolveTask lets a client reach only the tasks that its own calls have started.
func (s *session) resolveTask(id string) (destination, error) {
	if in := s.tasks[id]; in != nil {
		if l := findListing(s.view.listings, in.id); l != nil {
			return destination{listing: l}, nil
		}
	}
	return destination{}, wire.Errorf(wire.CodeInvalidParams, "Unknown task: %.200s", id)
}

// trackTasks notes a task that a result starts, and keeps other clients' tasks out of a list.
func (c *call) trackTasks(result *wire.Object, in *instance) {
	s := c.session
	if c.method == "tasks/list" {
		all, _ := wire.ParseArray(result.Get("tasks")) // anything else lists none
		result.Set("tasks", wire.Array(slices.DeleteFunc(all, func(task []byte) bool {
			return s.tasks[wire.Fields(task).Text("taskId")] != in
		})...))
		return
	}
	id := result.Get("taskId")
	if id == nil {
		id = wire.Fields(result.Get("task")).Get("taskId")
	}
	if task := string(wire.Unquote(id)); task != "" && len(id) <= wire.MaxID && len(s.tasks) < maxTasks && s.tasks[task] == nil {
		s.tasks[task] = in
	}
}

// taskOwner returns the client whose task a server's message is about, if it names one.
func (in *instance) taskOwner(params wire.Object) *session {
	id := params.Text("taskId")
	if id == "" {
		id = wire.Fields(wire.Fields(params.Get("_meta")).Get("io.modelcontextprotocol/related-task")).Text("taskId")
	}
	if id != "" {
		for s := range in.users {
			if s.tasks[id] == in {
				return s
			}
		}
	}
	return nil
}
