package approval

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"mcptray/app/approval/pins"
	"mcptray/app/control"
	"mcptray/auth/advice"
	"mcptray/discovery"
)

// Transition is one change to a server. With an error the server stays as it was.
type Transition func(Server) (Server, error)

// NotApproved is the error for what can be done only to an approved server.
func (s Server) NotApproved() error {
	return fmt.Errorf("%s is not approved; %w", s.ID, advice.Step{
		Terminal: "run `mcptray approve " + s.ID + "` first",
		Window:   "approve it under Review first",
	})
}

// OfApproved makes a transition that is only for approved servers. Change may alter the Approval that it is given.
func OfApproved(change func(*Server) error) Transition {
	return func(s Server) (Server, error) {
		if s.Approval == nil {
			return s, s.NotApproved()
		}
		s.Approval = new(*s.Approval)
		err := change(&s)
		return s, err
	}
}

// Approve records a grant. A server that was disabled where it came from stays switched off.
func Approve(g Grant) Transition {
	return func(s Server) (Server, error) {
		s.Off = s.Off || s.Approval == nil && g.Offer.Disabled
		approved := *g.Approval
		if s.Approval != nil {
			approved.Pin = s.Approval.Pin // Only an update changes the code of a package.
		}
		s.Approval, s.Refusal, s.Dismissed, s.Carried = &approved, "", "", nil
		if g.Restarts {
			s.Generation++
		}
		return s, nil
	}
}

// WithholdSecrets comes before a grant's secrets are written. From then on
// the entries may hold values that the former launch must not get.
func WithholdSecrets(g Grant) Transition {
	return func(s Server) (Server, error) {
		if s.Approval != nil && !g.Same {
			s.Approval = new(*s.Approval)
			s.Approval.Secrets = Without(s.Approval.Secrets, slices.Collect(maps.Keys(g.Secrets))...)
			s.Generation++
		}
		return s, nil
	}
}

// Reject stops the asking about a new server, a changed launch or held changes.
func Reject(held []pins.Change) Transition {
	return func(s Server) (Server, error) {
		if s.Approval == nil {
			s.Refusal = Rejected
		} else if s.Dismissed = s.Question(held); s.Dismissed == "" {
			return s, fmt.Errorf("%s is approved and asks for nothing; %w", s.ID, advice.Step{
				Terminal: "`mcptray revoke " + s.ID + "` withdraws the approval, and `mcptray disable " + s.ID + "` switches it off",
				Window:   "revoke it or switch it off on its page",
			})
		}
		return s, nil
	}
}

// Revoke withdraws the approval with every choice. It may be repeated, to finish the clearing.
func Revoke(s Server) (Server, error) {
	switch {
	case s.Reserved() || s.Refusal == Revoked:
		s.Record = Record{File: s.File, Key: s.Key, Refusal: Revoked, Clearing: true}
		return s, nil
	case s.Refusal != "":
		return s, fmt.Errorf("%s is rejected, so there is nothing to revoke; delete its file to take it off the list", s.ID)
	}
	return s, fmt.Errorf("%s is not approved, so there is nothing to revoke; %w", s.ID, advice.Step{
		Terminal: "`mcptray reject " + s.ID + "` stops the asking",
		Window:   "reject it under Review to stop the asking",
	})
}

// Cleared notes that nothing is left of a revoked approval.
func Cleared(s Server) (Server, error) {
	s.Clearing = false
	return s, nil
}

// Restart has the instances of an approved server stopped.
func Restart(s Server) (Server, error) {
	return OfApproved(func(s *Server) error {
		s.Generation++
		return nil
	})(s)
}

// Switch turns a server on or off or, if one is named, one of its tools.
func Switch(tool string, on bool) Transition {
	return OfApproved(func(s *Server) error {
		switch {
		case tool == "":
			s.Off = !on
		case on:
			s.ToolsOff = Without(s.ToolsOff, tool)
		default:
			s.ToolsOff = With(s.ToolsOff, tool)
		}
		return nil
	})
}

// Configure changes the options that are set.
func Configure(options control.ServerOptions) Transition {
	return OfApproved(func(s *Server) error {
		switch sharing := Sharing(options.Sharing); {
		case sharing == "":
		case sharing != PerClient && sharing != PerProject && sharing != Shared:
			return fmt.Errorf("there is no sharing called %q; choose shared, project or client", sharing)
		case sharing == Shared && UsesWorkspace(s.Approval.Launch):
			return fmt.Errorf("%s uses ${workspaceFolder}, so it cannot be shared between projects; choose project or client", s.ID)
		default:
			s.Sharing = sharing
		}
		if options.Ask != nil {
			s.Ask = With(*options.Ask)
		}
		if options.FollowTools != nil {
			s.FollowTools = *options.FollowTools
		}
		if options.NotFor != nil {
			s.NotFor = With(*options.NotFor)
		}
		if options.Projects != nil {
			if i := slices.IndexFunc(*options.Projects, func(folder string) bool { return !filepath.IsAbs(folder) }); i >= 0 {
				return fmt.Errorf("the project %q is not a whole path; give it from the root", (*options.Projects)[i])
			}
			s.Projects, s.NotIn = With(*options.Projects), nil
		}
		return nil
	})
}

// SetValue notes an input's new value, or its deletion if that is empty. A secret's value itself is not kept.
func SetValue(input discovery.Input, value string) Transition {
	return OfApproved(func(s *Server) error {
		a := s.Approval
		a.Secrets, a.Values = Without(a.Secrets, input.Name), maps.Collect(maps.All(a.Values))
		delete(a.Values, input.Name)
		if value != "" && input.Secret {
			a.Secrets = With(a.Secrets, input.Name)
		} else if value != "" {
			a.Values[input.Name] = value
		}
		s.Generation++
		return nil
	})
}

// Carry keeps the secrets of a launch whose file was just written without them.
func Carry(launch discovery.Launch) Transition {
	return func(s Server) (Server, error) {
		s.Carried, s.Refusal = &launch, "" // any refusal was of an earlier file with this name
		return s, nil
	}
}
