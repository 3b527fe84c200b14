package gateway_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"mcptray/app/approval"
	"mcptray/app/catalog"
)

// Whatever happens to servers and their approvals meanwhile, each request gets one reply, and it is its own.
func TestRepliesStayTrueUnderChurn(t *testing.T) {
	h, random := start(t), rand.New(rand.NewPCG(3, 4))
	h.approve("a", fake())
	clients := []*client{h.client(), h.client(), h.dial(), h.bridge("", "")}
	upsets := []func(){
		func() { h.restart("a") },
		func() { h.edit("a", func(b *backend) { b.Generation++ }) },
		func() { h.edit("a", func(b *backend) { b.Sharing = approval.PerClient }) },
		func() { h.edit("a", func(b *backend) { b.Sharing = approval.Shared }) },
		func() { h.remove("a"); h.edit("a", func(*backend) {}) },
		func() { h.limit("", catalog.Profile{}) },
		func() { clients[0].call("a__crash", ""); h.restart("a") },
		func() { clients[0].call("a__redefine", fmt.Sprintf(`"text":"%d"`, random.Int())) },
		func() { clients[1].request("resources/subscribe", `{"uri":"fake://shared"}`) },
		func() { c := h.client(); c.send("tools/call", toolCall("a__hang", "")); _ = c.in.Close() },
	}
	succeeded := 0
	for round := range 40 {
		ids := make([][]string, len(clients))
		for n := range 5 {
			for i, c := range clients {
				params := toolCall("a__echo", fmt.Sprintf(`"text":"<%d %d %d>"`, round, i, n))
				if i == 2 {
					params = modern(params, "")
				}
				ids[i] = append(ids[i], c.send("tools/call", params))
			}
			if n == round%5 {
				upsets[random.IntN(len(upsets))]()
			}
		}
		for i, c := range clients {
			for n, id := range ids[i] {
				if reply := c.reply(id); !strings.Contains(reply, `"error"`) {
					contains(t, textOf(t, reply), fmt.Sprintf("<%d %d %d>", round, i, n))
					succeeded++
				}
			}
			lacks(t, c.unasked(), `"id"`)
		}
	}
	if succeeded == 0 {
		t.Error("no call came through")
	}
}
