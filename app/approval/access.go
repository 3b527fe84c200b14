package approval

import (
	"fmt"

	"mcptray/app/control"
	"mcptray/app/launch/sandbox"
	"mcptray/discovery"
)

// Machine is what a policy depends on besides the launch.
type Machine struct {
	UserHome string
	// NoSandbox says why this system cannot confine programs, if that is so.
	NoSandbox func() error
}

// CanConfine is true of the zero Machine, so that forgetting one gives nobody full access.
func (m Machine) CanConfine() bool { return m.NoSandbox == nil || m.NoSandbox() == nil }

// changed applies the user's change, which can confine a server only where that is to be had.
func (m Machine) changed(id string, policy sandbox.Policy, isLocal bool, change sandbox.Change) (sandbox.Policy, error) {
	if change.IsZero() {
		return policy, nil
	} else if !isLocal {
		return policy, fmt.Errorf("%s is a remote server, so nothing of it runs here and it has no sandbox", id)
	}
	after, err := policy.With(change)
	if err == nil && after.Confined && !policy.Confined && !m.CanConfine() {
		return policy, fmt.Errorf("%s cannot be confined: %w", id, m.NoSandbox())
	}
	return after, err
}

// proposePolicy keeps what the user decided or had. Only full access that came of the earlier launch is judged again.
func (d Draft) proposePolicy() sandbox.Policy {
	if d.Launch.Command == "" {
		return sandbox.Policy{}
	}
	policy := sandbox.Propose(d.Launch, d.Machine.UserHome, d.Machine.CanConfine())
	if d.Before != nil && d.Before.Launch.Command != "" {
		if before := d.Before.Sandbox; d.Same || before.Confined || before.Why == sandbox.Kept || before.Why == sandbox.Chosen {
			policy = before
		}
	}
	if asked := d.Asked(); asked != nil && policy.Confined {
		policy, _ = policy.WithAsked(*asked, d.Machine.UserHome) // the review says why one is left out
	}
	return policy
}

// Asked is what the file asks for beyond the default. It counts only with a new launch, so that an edit of the file
// cannot slip a grant in with its prose, nor bring back one that the user has withdrawn.
func (d Draft) Asked() *discovery.Access {
	if d.Same {
		return nil
	}
	return d.Offer.Proposals[d.Basis].Access
}

// KeepAccess gives an imported server the full access that it had in its client.
func KeepAccess(s Server) (Server, error) {
	return OfApproved(func(s *Server) error {
		s.Approval.Sandbox = sandbox.Policy{}
		return nil
	})(s)
}

// ChangeAccess edits a server's policy. Its running instances have the old one, so they are stopped.
func ChangeAccess(change sandbox.Change) Transition {
	return OfApproved(func(s *Server) error {
		policy, err := s.Machine.changed(s.ID, s.Approval.Sandbox, s.Approval.Launch.Command != "", change)
		if err == nil && !policy.Equal(s.Approval.Sandbox) {
			s.Approval.Sandbox = policy
			s.Generation++
		}
		return err
	})
}

// Confinement is empty unless the server is local and approved.
func (s Server) Confinement() control.Confinement {
	if s.Approval == nil || s.Approval.Launch.Command == "" {
		return ""
	}
	switch policy := s.Approval.Sandbox; {
	case policy.Confined:
		return control.Confined
	case (policy.Why == sandbox.Kept || policy.Why == sandbox.Unavailable) && s.Machine.CanConfine():
		return control.Confinable
	}
	return control.FullAccess
}
