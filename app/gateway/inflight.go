package gateway

import (
	"slices"

	"mcptray/app/control"
)

// InFlight lists the requests for servers that have not been answered, the oldest first.
func (g *Gateway) InFlight() (open []control.OpenCall) {
	g.eachSession(func(s *Session) {
		for c := range s.calls {
			if c.server != "" {
				open = append(open, control.OpenCall{
					Since: c.start, Client: s.labelLocked(), Server: c.server, Method: c.name, Tool: c.subject, Stage: c.stageLocked(),
				})
			}
		}
	})
	slices.SortFunc(open, func(a, b control.OpenCall) int { return a.Since.Compare(b.Since) })
	return open
}

func (c *call) stageLocked() control.Stage {
	switch {
	case c.asking:
		return control.AwaitsUser
	case c.suspension != nil:
		return control.AwaitsInput
	case c.serial != 0:
		return control.AwaitsReply
	}
	return control.AwaitsServer
}
