package app

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"mcptray/app/approval/consent"
	"mcptray/app/catalog/wildcard"
	"mcptray/app/control"
	"mcptray/app/control/plain"
)

func newDesk(p *parts) *consent.Desk {
	const tag = "waiting-call"
	desk := &consent.Desk{
		Patience: consent.Patience,
		Attended: func() bool { return p.hub.Has(control.TrayRole) || p.hub.Has(control.WindowRole) },
	}
	// The notice is about the oldest call that waits. The lock keeps an outdated one from being sent last.
	var telling sync.Mutex
	var told string
	desk.Changed = func() {
		p.hub.Changed(control.WaitingChanged)
		telling.Lock()
		defer telling.Unlock()
		notice, about := control.Notice{Tag: tag, Withdrawn: true}, ""
		if waiting := desk.Waiting(); len(waiting) > 0 {
			// The user has asked for this notice, so it comes also while others are turned off. It has no
			// arguments in it, since desktops keep notices and show them on a locked screen.
			call := waiting[0]
			notice, about = control.Notice{
				Tag: tag, Title: "Allow this call?", Open: control.Destination{Screen: control.ActivityScreen},
				Body: fmt.Sprintf("%s wants to run %s of %s.", call.Client, plain.Short(call.Tool, 100), call.Server),
			}, call.ID
		}
		if about != told {
			told = about
			p.hub.Notify(notice)
		}
	}
	return desk
}

// checkAsked writes the server's own names into options.Ask. It refuses a name that is no tool's,
// because a mistyped guard would seem to be set and guard nothing.
func (c serverCalls) checkAsked(options control.ServerOptions) error {
	s, err := c.book.Get(options.ID)
	if err != nil || options.Ask == nil {
		return err
	}
	known := c.catalog.Summary(s.ID)
	for i, entry := range *options.Ask {
		switch name := toolNamed(s, known, entry); {
		case entry == control.AskWrites || slices.Contains(s.Ask, entry):
		case name != "":
			(*options.Ask)[i] = name
		case known.Lists == nil || wildcard.IsPattern(entry):
			(*options.Ask)[i] = wildcard.TrimPrefix(entry, s.ID+"__")
		default:
			return fmt.Errorf("%s has no tool named %q, so nothing was changed; %w", s.ID, entry, seeTools(s.ID))
		}
	}
	return nil
}

func routeGuards(mux *control.Mux, desk *consent.Desk) {
	query(mux, control.ListWaiting, desk.Waiting)
	control.Do(mux, control.AnswerCall, func(_ context.Context, answer control.CallAnswer) error { return desk.Answer(answer) })
}
