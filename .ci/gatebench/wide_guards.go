package main

import (
	"fmt"
	"strings"
)

// guards times `tools`, `call`, guards and the trace. The patterns and the result grow with the number of servers.
func (v *survey) guards() error {
	return v.bySize("servers, and patterns", []int{20, 200}, func(n int) scene { return scene{servers: n} }, func(s *stage, n int) ([]measure, error) {
		first, last := serverName(0), serverName(n-1)
		patterns := make([]string, n)
		for i := range patterns {
			patterns[i] = fmt.Sprintf("*no*such*%d*", i)
		}
		leftOut := "!" + strings.Join(patterns, ",!")
		limited := []string{"clients", "profile", "limited", "--servers", leftOut}
		for i := range n {
			limited = append(limited, "--tools", serverName(i)+"="+leftOut)
		}
		// after takes a figure once a command has changed a setting.
		after := func(figure func() string, args ...string) string {
			if _, err := v.product.run(s, args...); err != nil {
				return v.cell(nil, err)("", "")
			}
			return figure()
		}
		listFor := func(client string) func() string {
			t := *s.stdio
			t.command, t.minTools = []string{string(v.product), "connect", "--client", client}, 1
			return func() string { return v.cell(v.bench(&t).list())("list_p50_ms", " ms") }
		}
		smallCall := func() string { return v.timeOn(s.stdio, v.bench(s.stdio).echoStep) }
		return []measure{
			{"`tools`", v.timeStep(v.command(s, last, "tools"))},
			{"`tools ID`", v.timeStep(v.command(s, "echo", "tools", last))},
			{"`call`, with its server's start", v.timeStep(v.command(s, "quince", "call", last, "echo", "text=quince"))},
			{"`call`, 50 KiB of result for each", v.timeStep(v.command(s, "", "call", last, "blob", fmt.Sprint("bytes=", n*50<<10)))},
			{"tool list, no guard", listFor("anyone")()},
			{"tool list, read-only client", after(listFor("reader"), "clients", "profile", "reader", "--read-only")},
			{"tool list, the patterns on every server", after(listFor("limited"), limited...)},
			{"small call, no guard", smallCall()},
			{"small call past the patterns of `--ask`", after(smallCall, "configure", first, "--ask", strings.Join(patterns, ","))},
			{"the same, traced", after(smallCall, "trace", first, "on")},
			{"`trace`, when full", v.timeStep(v.command(s, "tools/call", "trace", first))},
		}, nil
	})
}
