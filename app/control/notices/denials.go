package notices

import (
	"fmt"
	"sync"
	"time"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/launch/sandbox"
)

const (
	// denialDelay gathers the denials of one attempt into one notice.
	denialDelay = 300 * time.Millisecond
	// maxDenialNotices is how often one server may raise a notice in a run. The tray and `show` name the rest.
	maxDenialNotices = 5
)

// denials holds what is yet to be told. Nothing is called under its lock.
type denials struct {
	mu      sync.Mutex
	waiting map[string][]sandbox.Denial
	told    map[string]int
}

// Denied tells of something new that the sandbox refused. The notice replaces the server's last such one.
func (n *Notices) Denied(server string, denial sandbox.Denial) {
	d := &n.denials
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.waiting == nil {
		d.waiting, d.told = map[string][]sandbox.Denial{}, map[string]int{}
	}
	if d.told[server] >= maxDenialNotices {
		return
	}
	if d.waiting[server] == nil {
		time.AfterFunc(denialDelay, func() { n.tellDenials(server) })
	}
	d.waiting[server] = append(d.waiting[server], denial)
}

func (n *Notices) tellDenials(server string) {
	d := &n.denials
	d.mu.Lock()
	refused := d.waiting[server]
	delete(d.waiting, server)
	d.told[server]++
	d.mu.Unlock()
	if n.Quiet() {
		return
	}
	body := "The sandbox denied " + plain.Short(refused[0].String(), 200)
	if len(refused) > 1 {
		body += fmt.Sprintf(" (and %d more)", len(refused)-1)
	}
	n.Hub.Notify(control.Notice{
		Tag: "denials-" + server, Title: plain.Short(server, 60) + " was refused access", Body: body,
		Open: control.Destination{Screen: control.ServersScreen, Subject: server},
	})
}
