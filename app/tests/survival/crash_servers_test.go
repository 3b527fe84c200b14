//go:build linux

package survival

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/app/tests/fakeserver"
	"mcptray/auth/authtest"
	"mcptray/pattern"
)

// A grant is a launch with the digest of its secret. Either is empty if there is none.
type grant struct{ launch, secret string }

// An owner approves and revokes one server, changes its launch and replaces its secret.
type owner struct {
	*world
	keyring *authtest.Keyring
	id      string
	random  *rand.Rand
	serial  int

	// file is the launch in the descriptor, and acknowledged what the gateway last confirmed.
	file         string
	acknowledged grant
	// inDoubt holds what a change that was cut off may have left instead.
	inDoubt []grant
	// allowed holds all that may ever have run.
	allowed map[grant]bool
}

func newOwner(w *world, k *authtest.Keyring, id string, random *rand.Rand) *owner {
	o := &owner{world: w, keyring: k, id: id, random: random, allowed: map[grant]bool{}}
	must(w, o.offer(o.fresh()))
	return o
}

// fresh words are all as long, since a descriptor that shrinks is given time to grow back.
func (o *owner) fresh() string {
	o.serial++
	return fmt.Sprintf("%s-%06d", o.id, o.serial)
}

func (o *owner) freshSecret() string {
	if o.random.IntN(3) == 0 {
		return strings.Repeat(o.fresh(), 210+o.random.IntN(800))
	}
	return "secret-of-" + o.fresh()
}

func (o *owner) offer(launch string) error {
	o.file = launch
	return o.writeDescriptor(descriptor{id: o.id, launch: launch, keyed: true, flags: []string{"-findings", "2"}})
}

func (o *owner) change(to grant, call func() error, halfway ...grant) error {
	o.inDoubt, o.allowed[to] = append([]grant{to}, halfway...), true
	err := call()
	if err == nil {
		o.acknowledged, o.inDoubt = to, nil
	}
	return err
}

func (o *owner) act() (string, error) {
	ctx, gateway, launch, secret := o.Context(), o.control(), o.acknowledged.launch, o.freshSecret()
	switch choice := o.random.IntN(10); {
	case launch == "" || choice < 2:
		if err := o.offer(o.fresh()); err != nil {
			return "approve", err
		}
		// The former launch gives up its secret before the new one's is written in its place.
		return "approve", o.change(grant{o.file, digest(secret)},
			func() error { return o.approveWith(control.Choice{ID: o.id}, secret) }, grant{launch: launch})
	case choice < 5:
		return "set secret", o.change(grant{launch, digest(secret)}, func() error {
			_, err := control.SetSecret.Call(ctx, gateway, control.SecretRequest{ID: o.id, Name: secretName, Value: secret})
			return err
		})
	case choice < 6:
		return "delete secret", o.change(grant{launch: launch}, func() error {
			_, err := control.DeleteSecret.Call(ctx, gateway, control.SecretRequest{ID: o.id, Name: secretName})
			return err
		})
	case choice < 9:
		return "revoke", o.change(grant{}, func() error {
			_, err := control.Revoke.Call(ctx, gateway, o.id)
			return err
		})
	}
	return "start a changed launch", o.startUnapproved()
}

func (o *owner) startUnapproved() error {
	if err := o.offer(o.fresh()); err != nil {
		return err
	}
	_, err := control.Restart.Call(o.Context(), o.control(), o.id)
	if err == nil {
		return errors.New("it was not refused")
	} else if lostGateway(err) {
		return err
	}
	return o.offer(o.acknowledged.launch)
}

func (o *owner) check() {
	found := o.observe()
	if found != o.acknowledged && !slices.Contains(o.inDoubt, found) {
		o.Fatalf("%s has %v; want %v, or else one of %v", o.id, found, o.acknowledged, o.inDoubt)
	}
	// A server starts only once its approval is on the disk.
	for _, lost := range o.inDoubt {
		if lost != found && lost != o.acknowledged {
			delete(o.allowed, lost)
		}
	}
	o.acknowledged, o.inDoubt = found, nil
	if found.secret == "" {
		eventually(o, "the end of the keyring entries of "+o.id, func() bool { return len(o.keyring.Entries("/"+o.id+"/")) == 0 })
	}
	if found.launch == "" {
		eventually(o, "the end of the findings of "+o.id, func() bool {
			finding, _ := control.GetFinding.Call(o.Context(), o.control(), fakeserver.Fingerprint(0))
			return !slices.ContainsFunc(finding.Sources, func(s pattern.Source) bool { return s.Server == o.id })
		})
	}
}

// observe finds out what is approved by calling the server.
func (o *owner) observe() grant {
	show := func() control.Detail {
		detail, err := control.ShowServer.Call(o.Context(), o.control(), o.id)
		must(o, err)
		return detail
	}
	detail := show()
	if !detail.Approved || detail.State == control.Changed {
		_, err := o.reach(o.id)
		refused(o, err)
		if !detail.Approved {
			return grant{}
		}
		must(o, o.offer(cmp.Or(o.acknowledged.launch, "none")))
		detail = show()
	}
	if detail.State == control.NeedsAuth {
		return grant{launch: o.file}
	}
	// A crash during the first connection leaves tools to be listed, which the gateway does unasked.
	eventually(o, "the tools of "+o.id, func() bool { return show().Tools > 0 })
	s := o.mustReach(o.id)
	return grant{s.launch, s.secret}
}
