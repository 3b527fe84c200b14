package setup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/launch/packages"
	"mcptray/app/launch/sandbox"
	"mcptray/auth/redact"
	"mcptray/discovery"
)

// Add puts in an approved server, and says what of it stays behind.
func (f File) Add(s approval.Server, home Home) (notes []string) {
	a := s.Approval
	entry := Server{
		Launch: home.Portable(a.Launch), Values: map[string]string{}, Access: home.accessOf(a),
		Off: s.Off, ToolsOff: s.ToolsOff, Ask: s.Ask, FollowTools: s.FollowTools, NotFor: s.NotFor, Withheld: s.Withheld,
		Projects: each(s.Projects, home.takeOut), NotIn: each(s.NotIn, home.takeOut),
	}
	if entry.About = home.about(s.ID, a.Profile, entry.Launch); s.Sharing != approval.PerClient {
		entry.Sharing = string(s.Sharing)
	}
	leftOut := func(name string) {
		notes = append(notes, fmt.Sprintf("%s: %s looks like a secret, so it is left out and will be asked for.", s.ID, name))
	}
	for _, input := range entry.Launch.Inputs {
		switch value := a.Values[input.Name]; {
		case input.Secret && !slices.ContainsFunc(a.Launch.Inputs, func(known discovery.Input) bool { return known.Name == input.Name }):
			leftOut(input.Name)
		case input.Secret || value == "":
		case holdsSecret(input.Name, value):
			leftOut(input.Name)
		default:
			entry.Values[input.Name] = home.takeOut(value)
		}
	}
	f.Servers[s.ID] = entry
	if a.Launch.Bundle != nil {
		return append(notes, fmt.Sprintf("%s: a bundle is no text, so copy %s to the other computer's ~/.mcp too.", s.ID, s.File))
	}
	if request, lock := a.Pinned(); lock != nil {
		portable, err := lock.Portable(request)
		if err != nil {
			return append(notes, fmt.Sprintf("%s: its lock is left out, as %v. It will be locked afresh.", s.ID, err))
		}
		f.Locks[s.ID] = portable
	} else if request.Kind == packages.NPM || request.Kind == packages.Python {
		notes = append(notes, fmt.Sprintf("%s: its package is not pinned here, so it has no lock.", s.ID))
	}
	return notes
}

// AddProfile puts in what a client may use.
func (f File) AddProfile(p control.Profile) {
	f.Profiles[p.Client] = Profile{Servers: p.Servers, Tools: p.Tools, Mode: p.Mode, ReadOnly: p.ReadOnly}
}

// Portable returns a launch as a set-up holds it. Two launches are the same on their computers if these are.
func (h Home) Portable(launch discovery.Launch) discovery.Launch {
	if launch.Bundle == nil { // else its settings are the bundle's own, and are read another way
		launch = discovery.Normalize(withoutSecrets(launch))
	}
	launch = launch.WithSettings(func(s discovery.Setting) string { return h.takeOut(s.Value) })
	launch.Inputs = slices.Clone(launch.Inputs)
	for i, input := range launch.Inputs {
		launch.Inputs[i].Value, launch.Inputs[i].Hint = "", h.prose(input.Hint)
	}
	if b := launch.Bundle; b != nil {
		launch.Bundle = &discovery.Bundle{Name: b.Name, Version: b.Version, SHA256: b.SHA256}
	}
	return launch
}

func (h Home) prose(text string) string { return h.takeOut(redact.Text(text)) }

// about returns a profile as its descriptor will be read on the other computer, so that both export the same.
func (h Home) about(id string, profile discovery.Profile, launch discovery.Launch) discovery.Profile {
	if launch.Bundle != nil {
		return discovery.Profile{} // the bundle has it
	}
	profile.Name = cmp.Or(profile.Name, id)
	// The stand-in leaves the prose to be cleaned by itself.
	text := h.prose(string(discovery.Render(profile, discovery.Launch{Command: "server"})))
	if read := discovery.Parse("server.md", []byte(text)); len(read.Servers) == 1 {
		return read.Servers[0].Profile
	}
	return discovery.Profile{}
}

// accessOf is nil where the user has decided nothing, so that the other computer proposes its own policy.
func (h Home) accessOf(a *approval.Approval) *Access {
	policy := a.Sandbox
	if a.Launch.Command == "" || policy.Equal(sandbox.Policy{Why: sandbox.Unavailable}) {
		return nil
	}
	access := &Access{Sandbox: "off", Read: each(policy.Read, h.takeOut), Write: each(policy.Write, h.takeOut)}
	if policy.Confined || policy.Why == sandbox.Unavailable {
		access.Sandbox = "on"
	}
	if policy.Network.Limited {
		access.Network = policy.Network.String()
	}
	return access
}

// IDs names the servers, in order.
func (f File) IDs() []string { return slices.Sorted(maps.Keys(f.Servers)) }
