package pool

import (
	"context"
	"net/http"
	"time"

	"mcptray/app/control"
	"mcptray/app/pool/health"
)

// HealthCheck is the check that a descriptor names.
type HealthCheck struct {
	Interval time.Duration
	Address  func() (string, error)
	Network  http.RoundTripper
	// WhileRunning is for a server that we start, which has nothing listening between uses.
	WhileRunning bool
}

func (s *server) checkHealth(run *generation, check HealthCheck) {
	address, err := check.Address()
	if err != nil {
		s.showHealth(run, control.Health{Healthy: true, Detail: "not checked: " + err.Error()})
		return
	}
	probe := func(ctx context.Context) error {
		if check.WhileRunning && s.currentStatus().Running == 0 {
			return nil
		}
		return health.Probe(ctx, check.Network, address)
	}
	health.Poll(run.ctx, check.Interval, probe, func(err error) {
		result := control.Health{Healthy: err == nil, Checked: time.Now()}
		if err != nil {
			result.Detail = err.Error()
		}
		s.showHealth(run, result)
	})
}

func (s *server) showHealth(run *generation, result control.Health) {
	s.mu.Lock()
	before, current := s.status.Health, run == s.run
	if current {
		s.status.Health = &result
	}
	s.mu.Unlock()
	if !current || before != nil && before.Healthy == result.Healthy {
		return
	}
	if !result.Healthy {
		s.pool.Observer.FellIll(s.id, result.Detail)
	} else if !result.Checked.IsZero() {
		s.pool.Observer.FoundWell(s.id)
	}
	s.changed()
}
