package review

import (
	"net/url"
	"slices"
	"strings"

	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/auth/origin"
	"mcptray/discovery"
)

// mostNamed is how many names a row of the lead lists before it counts the rest.
const mostNamed = 6

// kind says what sort of thing a launch is.
func kind(launch discovery.Launch) string {
	if launch.Command != "" {
		return "A program that runs on this computer"
	}
	if address, err := url.Parse(launch.URL); err == nil && origin.IsLoopback(address.Hostname()) {
		return "A service on this computer, at " + plain.Line(address.Host)
	}
	return "A remote service at " + plain.Line(approval.Host(launch))
}

// abilities says what an approval lets a server do, in a line for each ability.
func abilities(d approval.Draft) []control.Fact {
	if d.Launch.Command == "" {
		return []control.Fact{
			{Label: "Receives", Value: "Whatever your clients send it in calls"},
			{Label: "Access", Value: "None to your files; mcptray runs no code for it"},
		}
	}
	return slices.Concat(code(d), reach(d))
}

// reach says what a local server can read, write and connect to.
func reach(d approval.Draft) []control.Fact { return accessUnder(d.Policy, d).Facts() }

// credentials names the secrets that a launch is given.
func credentials(launch discovery.Launch, values []control.Value) string {
	var secrets, variables, parts []string
	for _, value := range values {
		if value.Secret {
			secrets = append(secrets, value.Name)
		} else if value.Source == control.FromEnvironment {
			variables = append(variables, value.Name)
		}
	}
	if len(secrets) > 0 {
		parts = append(parts, listed(secrets)+", kept in your keyring")
	}
	if len(variables) > 0 {
		parts = append(parts, listed(variables)+", from your environment")
	}
	switch {
	case len(parts) > 0:
		return strings.Join(parts, "; ")
	case launch.URL != "":
		return "A sign-in, if it asks you for one"
	}
	return "None"
}
