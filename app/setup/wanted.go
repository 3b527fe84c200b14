package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/launch/packages"
	"mcptray/app/launch/sandbox"
	"mcptray/app/system/home"
	"mcptray/discovery"
)

// Wanted is one server of a set-up, checked, as it would be on this computer.
type Wanted struct {
	ID     string
	About  discovery.Profile
	Launch discovery.Launch
	// Values holds no secret.
	Values map[string]string
	// Lock is nil if the package is to be locked afresh, and Policy if this computer is to propose one.
	Lock     *packages.Lock
	Policy   *sandbox.Policy
	Warnings []control.Caution

	choices approval.Choices
	sharing string
}

// Wanted checks the server with this id.
func (f File) Wanted(id string, h Home, machine approval.Machine) (Wanted, error) {
	if id != discovery.Slug(id) {
		return Wanted{}, fmt.Errorf("that is no id; write it as %q", discovery.Slug(id))
	} else if err := f.faults[id]; err != nil {
		return Wanted{}, err
	}
	entry := f.Servers[id]
	w := Wanted{
		ID: id, About: entry.About, Launch: h.putBackInDefaults(entry.Launch), Values: map[string]string{}, sharing: entry.Sharing,
		choices: approval.Choices{
			Off: entry.Off, ToolsOff: approval.With(entry.ToolsOff), Ask: approval.With(entry.Ask), FollowTools: entry.FollowTools,
			NotFor: approval.With(entry.NotFor), Withheld: entry.Withheld,
			Projects: each(entry.Projects, h.project), NotIn: each(entry.NotIn, h.project),
		},
	}
	if w.Launch.Bundle == nil {
		w.Launch = discovery.Normalize(w.Launch)
	}
	for _, folder := range slices.Concat(w.choices.Projects, w.choices.NotIn) {
		if !filepath.IsAbs(folder) {
			return w, fmt.Errorf("the project %.200q is not a whole path here; begin it with %s", folder, homeReference)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Values)) {
		if !slices.ContainsFunc(w.Launch.Inputs, func(input discovery.Input) bool { return input.Name == name && !input.Secret }) {
			return w, fmt.Errorf("the value %.200q is a secret, or its launch takes none of that name; take it out", name)
		} else if value := h.putBack(entry.Values[name]); value != "" {
			w.Values[name] = value
		}
	}
	if err := w.Launch.Validate(); err != nil {
		return w, err
	}
	if entry.FollowTools {
		w.warn("Whatever it later tells models is accepted without asking you.", `To be asked, take "follow_tools" out of the set-up.`)
	}
	if err := w.readAccess(entry.Access, h, machine); err != nil {
		return w, fmt.Errorf("in its access, %w", err)
	}
	if lock, locked := f.Locks[id]; locked {
		if err := w.readLock(lock); err != nil {
			return w, fmt.Errorf("its lock cannot be used, as %w; take the lock out to have a new one made", err)
		}
	}
	return w, nil
}

func (h Home) path(written string) string { return home.Expand(h.putBack(written), h.folder) }

// project returns a folder as the gateway will know it, with links followed.
func (h Home) project(written string) string {
	folder := filepath.Clean(h.path(written))
	if resolved, err := filepath.EvalSymlinks(folder); err == nil && filepath.IsAbs(folder) {
		return resolved
	}
	return folder
}

func (w *Wanted) readAccess(access *Access, h Home, machine approval.Machine) error {
	switch {
	case access == nil:
		return nil
	case w.Launch.Command == "":
		return errors.New("there is a sandbox for a server that runs no program here; take it out")
	case access.Sandbox != "on" && access.Sandbox != "off":
		return errors.New(`"sandbox" must be "on" or "off"`)
	}
	policy := sandbox.Policy{Why: sandbox.Unavailable}
	network, err := sandbox.ParseNetwork(cmp.Or(access.Network, "any"))
	if err == nil && filepath.Separator == '/' { // a system with other paths has no sandbox
		change := sandbox.Change{Confined: new(true), Read: each(access.Read, h.path), Write: each(access.Write, h.path), Network: &network}
		policy, err = policy.With(change)
	}
	switch proposed := sandbox.Propose(w.Launch, h.folder, true); {
	case access.Sandbox == "off":
		policy.Confined, policy.Why = false, cmp.Or(proposed.Why, sandbox.Chosen)
	case !machine.CanConfine():
		policy.Confined, policy.Why = false, sandbox.Unavailable
		w.warn("The set-up confines it, but this computer has no sandbox, so it gets full access.", "If it must not have that, take it out of the set-up.")
	}
	w.Policy = &policy
	return err
}

func (w *Wanted) readLock(portable packages.Portable) error {
	request, _ := packages.Recognize(w.Launch) // the lock is refused if there is none
	lock, err := portable.Lock(request)
	if errors.Is(err, packages.ErrOtherSystem) {
		w.warn("Its lock is for another kind of computer, so it is locked afresh, perhaps at other versions.", "To keep one, name it in the launch.")
		return nil
	} else if err != nil {
		return err
	}
	w.Lock = &lock
	renamed, elsewhere := portable.Detours()
	if len(renamed) > 0 {
		w.warn("Its lock installs packages under other names: "+strings.Join(renamed, ", ")+".",
			"Some dependencies do that. If you doubt one, take the lock out of the set-up.")
	}
	for _, source := range elsewhere {
		w.warn("Its lock takes "+source+", not from your registry.", "If you do not know that place, take the lock out of the set-up.")
	}
	return nil
}

func (w *Wanted) warn(text, remedy string) {
	w.Warnings = append(w.Warnings, control.Caution{Text: text, Remedy: remedy})
}

// Take gives an approved server all that the set-up says of it. A client's own entry for it stays so.
func (w Wanted) Take(s approval.Server) (approval.Server, error) {
	owners := s.OwnEntries
	s.Choices, s.Sharing = w.choices, ""
	s.OwnEntries = owners
	s, err := approval.Configure(control.ServerOptions{Sharing: w.sharing})(s)
	if err != nil {
		return s, err
	}
	if w.Policy != nil && !sameAccess(*w.Policy, s.Approval.Sandbox) {
		s.Approval.Sandbox = *w.Policy
		s.Generation++
	}
	return w.fill(s, true), nil
}

// Tighten adds the set-up's limits to an approved server, and what it lacks. It takes nothing away from the user's choices.
func (w Wanted) Tighten(s approval.Server) (approval.Server, error) {
	return approval.OfApproved(func(s *approval.Server) error {
		c := w.choices
		s.Off, s.ToolsOff, s.Ask = s.Off || c.Off, approval.With(s.ToolsOff, c.ToolsOff...), approval.With(s.Ask, c.Ask...)
		s.NotFor, s.NotIn = approval.With(s.NotFor, c.NotFor...), approval.With(s.NotIn, c.NotIn...)
		if s.Withheld = s.Withheld.And(c.Withheld); len(s.Projects) == 0 {
			s.Projects = c.Projects
		}
		*s = w.fill(*s, false)
		return nil
	})(s)
}

// fill gives a server, whose approval may be changed in place, the values and the lock that it lacks, or else all.
func (w Wanted) fill(s approval.Server, all bool) approval.Server {
	a := s.Approval
	a.Values = maps.Collect(maps.All(a.Values))
	for name, value := range w.Values {
		if a.Values[name] == "" || all && a.Values[name] != value {
			a.Values[name] = value
			s.Generation++
		}
	}
	switch request, present := a.Pinned(); {
	case w.Lock == nil, present != nil && (!all || present.Digest == w.Lock.Digest):
	case present == nil && !all && a.AdoptsPackage(): // its first lock brings its data along
	default:
		a.Pin = &packages.Pin{Key: request.Key(), Lock: w.Lock, Previous: present, Checked: time.Now().UTC()}
		s.Generation++
	}
	return s
}

// sameAccess reports whether two policies allow the same, whatever their reasons and their order.
func sameAccess(a, b sandbox.Policy) bool {
	plain := func(p sandbox.Policy) sandbox.Policy {
		return sandbox.Policy{Confined: p.Confined, Read: approval.With(p.Read), Write: approval.With(p.Write), Network: p.Network}
	}
	return plain(a).Equal(plain(b))
}
