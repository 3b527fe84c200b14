package app

import "time"

// CheckVersionsAt does what the daily check would at this time.
func (a *App) CheckVersionsAt(now time.Time) { updates{a.parts}.checkDue(a.ctx, now) }
