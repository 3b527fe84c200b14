package review

import (
	"strings"

	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/launch/sandbox"
	"mcptray/discovery"
)

// Access words what a launch may reach under a policy, or gives nil if nothing of it runs here.
// values are its inputs that are not secret.
func Access(policy sandbox.Policy, launch discovery.Launch, values map[string]string, machine approval.Machine) *control.Access {
	if launch.Command == "" {
		return nil
	}
	description := sandbox.Describe(policy, launch, machine.UserHome, func(reference discovery.Reference) (string, bool) {
		// A secret that the file holds is hidden from the user, but a path in it is granted like any other.
		if input, found := approval.SecretInput(launch, reference.Name); found && reference.Kind == discovery.KeyringReference {
			return input.Value, true
		}
		value, known := values[reference.Name]
		return value, known && reference.Kind == discovery.InputReference
	})
	return &control.Access{Policy: policy, Description: description, CanConfine: machine.CanConfine()}
}

func accessUnder(policy sandbox.Policy, d approval.Draft) *control.Access {
	values := d.Given
	if values == nil && d.Before != nil {
		values = d.Before.Values
	}
	return Access(policy, d.Launch, values, d.Machine)
}

// warningsOnAsked says what the file asks of the sandbox beyond the default.
func warningsOnAsked(d approval.Draft) (all []control.Caution) {
	asked := d.Asked()
	if asked == nil || !d.Policy.Confined {
		return nil
	}
	if _, err := d.Policy.WithAsked(*asked, d.Machine.UserHome); err != nil {
		text := "What its file asks of the sandbox is left out: " + err.Error() + "."
		return []control.Caution{{Text: text, Remedy: "Correct it in the file.", Button: control.OpenFile}}
	}
	more := func(verb string, paths []string) {
		if len(paths) > 0 {
			text := "Its file asks for more than the default: to " + verb + " " + strings.Join(paths, ", ") + "."
			all = append(all, control.Caution{Text: text, Remedy: "If it should not have that, change its access first."})
		}
	}
	more("read", asked.Read)
	more("write", asked.Write)
	return all
}

// addAccess puts the draft's policy into its review, with how it differs from the approved one.
func addAccess(shown *control.Review, d approval.Draft) {
	if shown.Access = accessUnder(d.Policy, d); shown.Access == nil {
		return
	}
	shown.AccessBefore = d.ProposedPolicy
	warn(shown, warningsOnAsked(d)...)
	if d.Before == nil || d.Before.Launch.Command == "" || d.Before.Sandbox.Equal(d.Policy) {
		return
	}
	before, after := accessUnder(d.Before.Sandbox, d).Facts(), shown.Access.Facts()
	shown.Diff = append(shown.Diff, DiffFacts(before, after)...)
	shown.Settled, shown.ToolsOnly = false, false
}

// DiffFacts compares facts, as lines that start with "-" or "+".
func DiffFacts(before, after []control.Fact) (lines []string) {
	missing := func(sign string, from, among []control.Fact) {
		known := make(map[control.Fact]bool, len(among))
		for _, fact := range among {
			known[fact] = true
		}
		for _, fact := range from {
			if !known[fact] {
				lines = append(lines, sign+" "+fact.Label+": "+fact.Value)
			}
		}
	}
	missing("-", before, after)
	missing("+", after, before)
	return lines
}
