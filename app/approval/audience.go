package approval

import (
	"reflect"

	"mcptray/app/clients"
)

// With returns the choices with the limits that a client's entry brings. It never offers the server more widely.
func (c Choices) With(audience clients.Audience) Choices {
	c.OwnEntries, c.NotIn = With(c.OwnEntries, audience.Owners...), With(c.NotIn, audience.NotIn...)
	c.Withheld = c.Withheld.And(audience.Withheld)
	if audience.Project != "" && len(c.Projects) == 0 {
		c.Projects = []string{audience.Project}
	}
	return c
}

// SameAudience reports whether two sets of choices give the same tools to the same clients in the same projects.
func (c Choices) SameAudience(other Choices) bool {
	return reflect.DeepEqual(c.With(clients.Audience{}), other.With(clients.Audience{}))
}

// Limit adds the limits that a client's entry brings.
func Limit(audience clients.Audience) Transition {
	return OfApproved(func(s *Server) error {
		s.Choices = s.With(audience)
		return nil
	})
}

// Disown notes that a client no longer has an entry of its own for a server.
func Disown(client string) Transition {
	return OfApproved(func(s *Server) error {
		s.OwnEntries = Without(s.OwnEntries, client)
		return nil
	})
}
