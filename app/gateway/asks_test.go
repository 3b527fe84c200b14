package gateway_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"mcptray/app/approval"
)

const askToElicit = `"text":"elicitation/create"`

func TestAServerRequestReachesOnlyItsCaller(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	caller, other := h.client("elicitation"), h.client("elicitation")
	other.call("a__pid", "")
	id := caller.send("tools/call", toolCall("a__ask", askToElicit))
	asked := parse(caller.next("elicitation/create")).ID
	other.write(`{"jsonrpc":"2.0","id":` + string(asked) + `,"result":{"action":"forged"}}`)
	equal(t, other.unasked(), "")
	caller.write(`{"jsonrpc":"2.0","id":` + string(asked) + `,"result":{"action":"accept"}}`)
	equal(t, textOf(t, caller.reply(id)), `{"action":"accept"}`)
	contains(t, caller.text("a__ask", `"text":"sampling/createMessage"`), "does not support")
}

func TestAQuestionDuringAnotherClientsCallReachesItsOwnClient(t *testing.T) {
	h, journal := start(t), newJournal(t)
	h.approve("a", fake("-more", "-journal", string(journal)))
	caller, other := h.client("elicitation"), h.client("elicitation")
	other.send("tools/call", toolCall("a__hang", ""))
	journal.await(t, "call hang", 1)
	caller.call("a__ask_later", askToElicit)
	caller.answer("elicitation/create", `{"action":"accept"}`)
	journal.await(t, `answered {"action":"accept"}`, 1)
	equal(t, other.unasked(), "")
	if caller.text("a__pid", "") == other.text("a__pid", "") {
		t.Error("the clients share a process")
	}
}

func TestASharedServersQuestionThatMayBeAnothersFailsAndKeepsItsState(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	h.shareA()
	caller, other := h.client("elicitation"), h.client("elicitation")
	id := caller.send("tools/call", toolCall("a__ask", askToElicit))
	caller.answer("elicitation/create", `{"action":"accept"}`)
	contains(t, caller.reply(id), "accept")

	pid := other.text("a__pid", "")
	contains(t, caller.text("a__ask", askToElicit), "cannot tell which client", "--sharing client")
	caller.call("a__log", `"text":"private"`)
	equal(t, caller.unasked()+other.unasked(), "")
	equal(t, caller.text("a__pid", ""), pid)
}

func TestAClientIsAskedOnlyWhatItDeclared(t *testing.T) {
	h := start(t)
	h.approve("a", fake("-more"))
	c := h.client("elicitation")
	contains(t, c.text("a__ask_link", ""), "does not support")
	equal(t, c.text("a__client", ""), `{"elicitation":{}} {"name":"test","version":"1"}`)
	equal(t, c.unasked(), "")
}

// withInput returns params again, with the answer to an input_required result.
func withInput(t *testing.T, params, reply, response string) string {
	t.Helper()
	var result struct {
		InputRequests map[string]json.RawMessage
		RequestState  string
	}
	check(t, json.Unmarshal(parse(reply).Result, &result))
	for key := range result.InputRequests {
		return fmt.Sprintf(`{"requestState":%q,"inputResponses":{%q:%s},%s`, result.RequestState, key, response, params[1:])
	}
	t.Fatalf("no input is wanted in %s", reply)
	return ""
}

func TestALegacyRequestBecomesARoundTripAndRunsOnce(t *testing.T) {
	h, journal := start(t), newJournal(t)
	h.approve("a", fake("-journal", string(journal)))
	c, params := h.dial(), modern(toolCall("a__ask", askToElicit), `"elicitation":{}`)
	reply := c.request("tools/call", params)
	contains(t, reply, `"resultType":"input_required"`, `"method":"elicitation/create"`, "Well?")
	again := withInput(t, params, reply, `{"action":"decline"}`)
	contains(t, h.dial().request("tools/call", again), "has ended")
	contains(t, c.request("tools/call", again), "decline", `"resultType":"complete"`)
	contains(t, c.request("tools/call", again), "has ended")
	equal(t, journal.count("call ask"), 1)
}

func TestAServerGetsItsOwnClientsRoots(t *testing.T) {
	h := start(t)
	h.approve("a", fake("-roots"))
	old := h.client("roots")
	id := old.send("tools/call", toolCall("a__roots", ""))
	old.answer("roots/list", `{"roots":[{"uri":"file:///one"}]}`)
	contains(t, old.reply(id), "file:///one")

	stateless, params := h.dial(), modern(toolCall("a__roots", ""), `"roots":{}`)
	again := withInput(t, params, stateless.request("tools/call", params), `{"roots":[{"uri":"file:///two"}]}`)
	contains(t, stateless.request("tools/call", again), "file:///two")
	contains(t, old.text("a__roots", ""), "file:///one")

	old.write(`{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`)
	old.answer("roots/list", `{"roots":[{"uri":"file:///three"}]}`)
	contains(t, old.text("a__roots", ""), "file:///three")

	eventually(t, "only the two own instances", func() bool { return h.status("a").Running == 2 })
	check(t, old.in.Close())
	eventually(t, "the client's instance to go with it", func() bool { return h.status("a").Running == 1 })
}

func TestAServerCanRunPerProject(t *testing.T) {
	h := start(t)
	one, two := must(filepath.EvalSymlinks(t.TempDir())), must(filepath.EvalSymlinks(t.TempDir()))
	t.Cleanup(h.Close) // on Windows a folder in use cannot be removed
	h.approve("a", fake())
	h.edit("a", func(b *backend) { b.Sharing = approval.PerProject })
	in := func(folder string) *client {
		cmd := exec.Command(self(), "bridge", h.socket, "", "")
		cmd.Dir = folder
		return startClient(t, cmd).initialize()
	}
	first := in(one)
	equal(t, first.text("a__folder", ""), one)
	equal(t, in(two).text("a__folder", ""), two)
	equal(t, in(one).text("a__pid", ""), first.text("a__pid", ""))
}

func TestARequestToAClientIsWithdrawnWhenItsServerGoes(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	c := h.client("elicitation")
	id := c.send("tools/call", toolCall("a__ask", askToElicit))
	asked := parse(c.next("elicitation/create")).ID
	h.restart("a")
	contains(t, c.next("notifications/cancelled"), `"requestId":`+string(asked))
	contains(t, c.reply(id), "it was restarted")
}

func TestAClientThatComesBackLateLearnsHowItsCallEnded(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	c, params := h.dial(), modern(toolCall("a__ask", askToElicit), `"elicitation":{}`)
	again := withInput(t, params, c.request("tools/call", params), `{"action":"accept"}`)
	h.restart("a")
	contains(t, c.request("tools/call", again), "it was restarted")
}

func TestATaskBelongsToTheClientThatStartedIt(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	h.shareA()
	owner, other := h.client(), h.bridge("", "a")
	owner.call("a__raw", `"text":"{\"task\":{\"taskId\":\"t1\"}}"`)
	contains(t, owner.request("tasks/get", `{"taskId":"t1"}`), "working")
	contains(t, other.request("tasks/get", `{"taskId":"t1"}`), "Unknown task")
	contains(t, other.request("tasks/list", "{}"), `"tasks":[]`)
}
