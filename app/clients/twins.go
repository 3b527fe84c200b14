package clients

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"mcptray/auth"
	"mcptray/discovery"
	"mcptray/discovery/variable"
)

// Approved is a server that the gateway has.
type Approved struct {
	ID, Name string
	Launch   discovery.Launch
	// Values holds the inputs that are not in the keyring.
	Values           map[string]string
	Owners, Projects []string
	// InForce is false while its descriptor is gone or has changed.
	InForce bool
}

// use is what an entry has in the place of one input of an approved launch.
type use struct {
	setting discovery.Setting
	input   variable.Variable
	// start and end locate it in text, which is the entry's setting with its secrets in it.
	text       string
	start, end int
}

func (u use) spelled() string { return u.text[u.start:u.end] }

// holds reports whether the entry has that value there, or leaves it open.
func (u use) holds(value string) bool {
	spelled := u.spelled()
	return spelled == value || spelled == u.setting.Spell(u.input, value) || unescaped(spelled) == value ||
		discovery.HasReference(spelled)
}

// usesIn lays an approved setting over an entry's text, and fails if they differ in more than the inputs' values.
func usesIn(setting discovery.Setting, text string) (uses []use, ok bool) {
	inputs := setting.Inputs()
	if len(inputs) == 0 {
		return nil, setting.Value == text
	}
	expression, done := `(?s)^`, 0
	for _, input := range inputs {
		expression, done = expression+regexp.QuoteMeta(setting.Value[done:input.Start])+`(.*?)`, input.End
	}
	pattern, err := regexp.Compile(expression + regexp.QuoteMeta(setting.Value[done:]) + `$`)
	if err != nil {
		return nil, false
	}
	at := pattern.FindStringSubmatchIndex(text)
	for i := 0; at != nil && i < len(inputs); i++ {
		uses = append(uses, use{setting, inputs[i], text, at[2*i+2], at[2*i+3]})
	}
	return uses, at != nil
}

// usesOf is usesIn for a whole launch. It need not have the secrets in the same places as the candidate.
func (c Candidate) usesOf(server Approved) (all []use, ok bool) {
	if server.Launch.Command != c.Launch.Command || !slices.Equal(signInOf(server.Launch), signInOf(c.Launch)) {
		return nil, false
	}
	texts, settings := spelledOut(c.Launch), server.Launch.Settings()
	for _, setting := range settings {
		text, present := texts[setting.Name]
		uses, fits := usesIn(setting, text)
		if all = append(all, uses...); !present || !fits {
			return nil, false
		}
	}
	return all, len(settings) == len(c.Launch.Settings())
}

func (c Candidate) isNamed(name string) bool {
	return slices.ContainsFunc(c.entries, func(e entry) bool { return discovery.Slug(e.Key) == discovery.Slug(name) })
}

func (c Candidate) wasRemoved() bool {
	return slices.ContainsFunc(c.entries, func(e entry) bool { return e.Removed })
}

// fitsScope reports whether taking an approved server for this one leaves each in the projects where it belongs.
func (c Candidate) fitsScope(server Approved) bool {
	if c.Project == "" {
		ownedAlready := slices.ContainsFunc(c.Owners, func(id string) bool { return slices.Contains(server.Owners, id) })
		return len(server.Projects) == 0 || ownedAlready && c.isNamed(server.Name)
	}
	// Release 0.1.0 kept no more of a project than the folder of a local server.
	return slices.Contains(server.Projects, c.Project) ||
		len(server.Projects) == 0 && (server.Launch.Dir == c.entries[0].Project || c.wasRemoved())
}

// findTwins marks the candidates that the gateway has already. Each approved server stands for one at most.
func (og *originalsKeeper) findTwins(ctx context.Context, candidates []Candidate, inPlace []InPlace) ([]Candidate, error) {
	approved, claimed := og.approved(), map[string]bool{}
	for _, byName := range []bool{true, false} {
		for i := range candidates {
			c := &candidates[i]
			for _, server := range approved {
				named := c.isNamed(server.Name) || c.isNamed(server.ID)
				if c.Imported || claimed[server.ID] || !server.InForce || named != byName || !named && signsIn(c.Launch) ||
					!c.fitsScope(server) || c.hasEntryFor(server.ID, inPlace) {
					continue
				}
				// The key of a removed entry may have been replaced since.
				twin, err := og.isTwin(ctx, *c, server, named && c.wasRemoved())
				if err != nil {
					return nil, err
				}
				if twin {
					c.ID, c.Imported, c.approvedLaunch, claimed[server.ID] = server.ID, true, &server.Launch, true
				}
			}
		}
	}
	// A removed entry whose server is gone too was given up, and an import does not bring it back.
	return slices.DeleteFunc(candidates, func(c Candidate) bool {
		return len(c.Owners) == 0 && !slices.ContainsFunc(approved, func(server Approved) bool {
			_, fits := c.usesOf(server)
			return fits
		})
	}), nil
}

// hasEntryFor reports whether one of the candidate's clients has another entry that leads to the server.
func (c Candidate) hasEntryFor(server string, inPlace []InPlace) bool {
	return slices.ContainsFunc(inPlace, func(other InPlace) bool {
		return other.Server == server && slices.ContainsFunc(c.Origins, func(o Origin) bool { return o.Client == other.Client })
	})
}

func (og *originalsKeeper) isTwin(ctx context.Context, c Candidate, server Approved, anyValues bool) (bool, error) {
	uses, fits := c.usesOf(server)
	if !fits || anyValues {
		return fits, nil
	}
	for _, u := range uses {
		value, err := server.Values[u.input.Name], error(nil)
		if u.input.Scope == string(discovery.KeyringReference) && !discovery.HasReference(u.spelled()) {
			value, err = og.keyring(og.homeID).Get(ctx, server.ID, u.input.Name)
		}
		if err != nil && !errors.Is(err, auth.ErrNotFound) {
			return false, err
		}
		if !u.holds(value) {
			return false, nil
		}
	}
	return true, nil
}
