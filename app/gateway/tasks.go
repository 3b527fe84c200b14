package gateway

import (
	"maps"
	"slices"

	"mcptray/app/catalog"
	"mcptray/app/pool"
	"mcptray/app/transport/wire"
)

const (
	// maxTasks bounds the tasks that one client can come back to.
	maxTasks    = 10_000
	relatedTask = "io.modelcontextprotocol/related-task"
)

// A task is work that a server goes on with after a call has returned.
type task struct {
	// id is the server's own. The client knows the task by exposed, which differs only if two servers gave the same id.
	id, exposed string
	link        *link
	// collected is set once the client has seen how it ended.
	collected bool
}

// tasks holds the tasks that one client's calls have started.
type tasks struct {
	s    *Session
	byID map[string]*task // by exposed
	// renames is set once a task is known by another id than its own.
	renames bool
}

func findTask(c *call, params *wire.Object, v *catalog.View) (catalog.Destination, error) {
	t, err := c.session.tasks.resolveLocked(params.Text("taskId"))
	if err != nil {
		return catalog.Destination{}, err
	}
	c.link = t.link
	params.Set("taskId", wire.Quote(t.id))
	return catalog.Destination{Listing: v.Listing(t.link.server)}, nil
}

// resolveLocked lets a client reach its own tasks, also those of an earlier connection, and no other client's.
func (ts *tasks) resolveLocked(exposed string) (*task, error) {
	s, v := ts.s, ts.s.viewLocked()
	if ts.byID[exposed] == nil {
		ts.adoptLocked(exposed)
	}
	if t := ts.byID[exposed]; t != nil && v.Listing(t.link.server) != nil {
		return t, nil
	}
	// A server may keep tasks for longer than we do. If only one can be meant, the client's own instance is asked.
	server, id := catalog.Unqualify(exposed)
	candidates := slices.DeleteFunc(slices.Clone(v.Listings), func(l *catalog.Listing) bool {
		return !l.OffersTasks() || server != "" && l.ID != server
	})
	if len(candidates) != 1 || candidates[0].Shared {
		return nil, invalidParams("Unknown task: %.200s", exposed)
	}
	if server == "" {
		id = exposed
	}
	return &task{id: id, exposed: exposed, link: s.linkLocked(candidates[0].ID)}, nil
}

// findLocked returns a task by its server's own id, or nil.
func (ts *tasks) findLocked(l *link, id string) *task {
	for _, exposed := range []string{id, catalog.Qualify(l.server, id)} {
		if t := ts.byID[exposed]; t != nil && t.link == l && t.id == id {
			return t
		}
	}
	return nil
}

// noteResultLocked follows what a server's result says of tasks, and gives it the ids that the client knows.
func (ts *tasks) noteResultLocked(c *call, result *wire.Object, from *pool.Instance) {
	l := c.link
	switch described := wire.Fields(result.Get("task")); {
	case c.name == wire.ListTasks && from.Shared():
		all, _ := wire.ParseArray(result.Get("tasks")) // anything else lists none
		others := func(task []byte) bool { return ts.findLocked(l, wire.Fields(task).Text("taskId")) == nil }
		result.Set("tasks", wire.Array(slices.DeleteFunc(all, others)...))
	case c.takesInput && described != nil:
		ts.addLocked(l, described.Text("taskId"))
		if ts.toClientLocked(l, &described); ts.renames {
			result.Set("task", described.JSON())
		}
	case c.takesInput && result.Text("resultType") == "task":
		ts.addLocked(l, result.Text("taskId"))
	case len(ts.byID) > 0:
		// A legacy client gets the outcome with tasks/result, and a modern one with the task's last state.
		ended := c.name == wire.CancelTask || result.Get("result") != nil || result.Get("error") != nil
		if t := ts.findLocked(l, result.Text("taskId")); t != nil && ended {
			t.collected = true
		} else if t := ts.findLocked(l, relatedTaskOf(*result).Text("taskId")); t != nil && c.name == wire.TaskResult {
			t.collected = true
		}
	}
	ts.toClientLocked(l, result)
}

func (ts *tasks) addLocked(l *link, id string) {
	if len(ts.byID) >= maxTasks {
		maps.DeleteFunc(ts.byID, func(_ string, t *task) bool { return t.collected })
	}
	if id == "" || len(id) > wire.MaxID || len(ts.byID) >= maxTasks {
		return
	}
	t := &task{id: id, exposed: id, link: l}
	if other := ts.byID[id]; other != nil && other.link != l {
		t.exposed, ts.renames = catalog.Qualify(l.server, id), true
	}
	ts.byID[t.exposed] = t
}

func relatedTaskOf(body wire.Object) wire.Object {
	return wire.Fields(wire.Fields(body.Get("_meta")).Get(relatedTask))
}

// toClientLocked gives a message of a server's the id by which the client knows the task that it is about.
func (ts *tasks) toClientLocked(l *link, body *wire.Object) {
	ts.renameLocked(body, func(id string) string {
		if t := ts.findLocked(l, id); t != nil {
			return t.exposed
		}
		return id
	})
}

// toServerLocked is the opposite of toClientLocked.
func (ts *tasks) toServerLocked(body *wire.Object) {
	ts.renameLocked(body, func(exposed string) string {
		if t := ts.byID[exposed]; t != nil {
			return t.id
		}
		return exposed
	})
}

func (ts *tasks) renameLocked(body *wire.Object, rename func(string) string) {
	if !ts.renames {
		return
	}
	if id := body.Text("taskId"); id != "" {
		body.Set("taskId", wire.Quote(rename(id)))
	}
	if related := relatedTaskOf(*body); related.Text("taskId") != "" {
		related.Set("taskId", wire.Quote(rename(related.Text("taskId"))))
		body.EditMeta(func(meta *wire.Object) { meta.Set(relatedTask, related.JSON()) })
	}
}
