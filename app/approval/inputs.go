package approval

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/auth"
	"mcptray/auth/advice"
	"mcptray/auth/origin"
	"mcptray/discovery"
)

// ClientIDName is the keyring entry of an OAuth client id that comes with a secret.
const ClientIDName = "oauth:client-id"

// ClientSecretName is the name under which a launch's OAuth client secret is kept.
func ClientSecretName(launch discovery.Launch) string {
	if launch.OAuth != nil {
		if reference, ok := discovery.ParseReference(launch.OAuth.ClientSecret); ok && reference.Kind == discovery.KeyringReference {
			return reference.Name
		}
	}
	return auth.DefaultSecretName
}

// UsesWorkspace reports whether a launch names the caller's project.
func UsesWorkspace(launch discovery.Launch) bool {
	return slices.ContainsFunc(launch.References(), func(use discovery.Use) bool { return use.Kind == discovery.WorkspaceReference })
}

// Destinations names the remote parties that a launch gives its credentials to.
func Destinations(launch discovery.Launch) [2]string {
	var tokenURL string
	if launch.OAuth != nil {
		tokenURL = launch.OAuth.TokenURL
	}
	return [2]string{origin.Origin(launch.URL), tokenURL}
}

// Host returns where a remote server is, or "" for a launch that runs a program.
func Host(launch discovery.Launch) string {
	if launch.Command != "" {
		return ""
	} else if address, err := url.Parse(launch.URL); err == nil && address.Host != "" {
		return address.Host
	}
	return launch.URL // it begins with a value that is filled in later
}

func inputNamed(launch discovery.Launch, name string) (discovery.Input, bool) {
	i := slices.IndexFunc(launch.Inputs, func(input discovery.Input) bool { return input.Name == name })
	if i < 0 {
		return discovery.Input{}, false
	}
	return launch.Inputs[i], true
}

// SecretInput finds a secret that a launch takes. One with a client id takes a client secret, named or not.
func SecretInput(launch discovery.Launch, name string) (discovery.Input, bool) {
	if input, ok := inputNamed(launch, name); ok {
		return input, input.Secret
	}
	implied := name == auth.DefaultSecretName && launch.OAuth != nil && launch.OAuth.ClientSecret == ""
	return discovery.Input{Name: name, Secret: true}, implied
}

// Input finds the input of an approved server that the user means, whatever its case.
func (s Server) Input(name string) (discovery.Input, error) {
	if s.Approval == nil {
		return discovery.Input{}, s.NotApproved()
	}
	launch := s.Approval.Launch
	if input, ok := inputNamed(launch, name); ok {
		return input, nil
	}
	for _, input := range launch.Inputs {
		if strings.EqualFold(input.Name, name) {
			return input, nil
		}
	}
	if input, ok := SecretInput(launch, strings.ToUpper(name)); ok {
		return input, nil
	}
	if name == string(control.SignInToken) {
		return discovery.Input{}, advice.Step{
			Terminal: "a sign-in is made with `mcptray login " + s.ID + "`, and deleted with `mcptray logout " + s.ID + "`",
			Window:   "a sign-in has no value to type; sign in or out under Credentials",
		}
	}
	return discovery.Input{}, unknownInput(s.ID, name, launch)
}

func unknownInput(id, name string, launch discovery.Launch) error {
	var names []string
	for _, input := range launch.Inputs {
		names = append(names, input.Name)
	}
	if len(names) == 0 {
		return fmt.Errorf("%s takes no values; write ${keyring:%s} in its file where this one belongs, and approve that", id, name)
	}
	return fmt.Errorf("%s takes no value named %q; it takes %s", id, name, strings.Join(names, ", "))
}

// withValues fills in the secrets that another launch has in plain text.
func withValues(launch, from discovery.Launch) discovery.Launch {
	launch.Inputs = slices.Clone(launch.Inputs)
	for i, input := range launch.Inputs {
		if source, ok := inputNamed(from, input.Name); ok && input.Secret && input.Value == "" {
			launch.Inputs[i].Value = source.Value
		}
	}
	return launch
}

// withCarried fills in the secrets that `add` kept out of the file, if this is still that launch.
func (s Server) withCarried(launch discovery.Launch) discovery.Launch {
	if s.Carried == nil || s.Carried.Fingerprint() != launch.Fingerprint() {
		return launch
	}
	return withValues(launch, *s.Carried)
}
