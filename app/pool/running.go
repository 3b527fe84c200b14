package pool

// StopRunning ends the instances of a server that have started, and returns when their processes are gone.
// Their clients get new ones at the next call. An instance that is starting may call it.
func (p *Pool) StopRunning(id string) {
	s := p.server(id)
	var stopped []*Instance
	s.mu.Lock()
	for in := range s.instances {
		if in.ready.Load() {
			in.stop(errRestarted)
			stopped = append(stopped, in)
		}
	}
	s.mu.Unlock()
	for _, in := range stopped {
		<-in.gone
	}
}
