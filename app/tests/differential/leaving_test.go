//go:build linux

package differential

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// The server is a shell script, since a hundred starts of Node would take a minute. Like a server
// behind npx it has a child, and that child outlasts the end of the input.
const serverWithAChild = `sh -c 'sleep 600; :' "$0" </dev/null >/dev/null 2>&1 &
while read -r line; do
	id=${line#*'"id":'}
	case $line in
	*'"initialize"'*) result='{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}' ;;
	*'"tools/list"'*) result='{"tools":[{"name":"greet","inputSchema":{"type":"object"}}]}' ;;
	*'"tools/call"'*) result='{"content":[{"type":"text","text":"hello"}]}' ;;
	*'"id":'*) echo '{"jsonrpc":"2.0","id":'"${id%%[,\}]*}"',"error":{"code":-32601,"message":"no"}}'; continue ;;
	*) continue ;;
	esac
	echo '{"jsonrpc":"2.0","id":'"${id%%[,\}]*}"',"result":'"$result}"
done
`

// processesWith counts the processes that have the word in their command.
func processesWith(word string) (count int) {
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commands {
		if command, _ := os.ReadFile(path); bytes.Contains(command, []byte(word)) {
			count++
		}
	}
	return count
}

func TestAHundredClientsThatComeAndGoLeaveNoProcess(t *testing.T) {
	u := newUser(t)
	u.makeProject("shop")
	u.write("servers/script.sh", serverWithAChild)
	script, mark := u.path("servers/script.sh"), filepath.Base(u.home)+"-node"
	u.approve("script", entry{Command: "sh", Args: []string{script}})
	u.approve("memory", u.npm("@modelcontextprotocol/server-memory", mark))

	const clientsAtOnce = 10
	for round := range 10 {
		var clients []*client
		for range clientsAtOnce {
			c := u.connect(merged, "script", "shop", usualCapabilities)
			c.sendCall("greet", "{}")
			clients = append(clients, c)
		}
		for _, c := range clients[1:] { // the first leaves with its call in flight
			wantIn(t, c.await(), "hello")
		}
		if running := processesWith(script); running < 2*(clientsAtOnce-1) {
			t.Fatalf("%d clients have %d processes, and each should have a server with a child", clientsAtOnce, running)
		}
		if round%4 == 0 {
			wantIn(t, clients[round+1].request("tools/call", `{"name":"memory__read_graph"}`), "entities")
		}
		for i, c := range clients {
			if ending := []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, 0}[i%3]; ending != 0 {
				must(t, c.process.Process.Signal(ending))
			}
			c.leave()
		}
	}
	eventually(t, "every server to end", func() bool { return processesWith(script)+processesWith(mark) == 0 })
	wantIn(t, u.mcptray("status", "--json"), fmt.Sprintf("%q: 0", "clients"))
}
