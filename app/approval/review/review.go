// Package review words what the user is shown before approving, once for the tray, the window and the CLI.
package review

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/auth/origin"
	"mcptray/discovery"
)

// Facts spells out every part of a launch.
func Facts(launch discovery.Launch) []control.Fact {
	var facts []control.Fact
	add := func(label, value string) {
		if value != "" {
			facts = append(facts, control.Fact{Label: label, Value: plain.Line(value)})
		}
	}
	if launch.Command != "" {
		add("Command", commandLine(launch))
	}
	if bundle := launch.Bundle; bundle != nil {
		add("Bundle", strings.TrimSpace(bundle.Name+" "+bundle.Version)+", SHA-256 "+bundle.SHA256)
	}
	add("Folder", launch.Dir)
	for _, name := range slices.Sorted(maps.Keys(launch.Env)) {
		add("Environment", name+"="+launch.Env[name])
	}
	add("Env file", launch.EnvFile)
	add("Taken as written", strings.Join(launch.Literal, ", "))
	add("URL", launch.URL)
	add("Transport", string(launch.Transport))
	for _, name := range slices.Sorted(maps.Keys(launch.Headers)) {
		add("Header", name+": "+launch.Headers[name])
	}
	if oauth := launch.OAuth; oauth != nil {
		add("Sign-in", strings.TrimSpace("OAuth "+oauth.Grant))
		add("Client id", oauth.ClientID)
		add("Client secret", oauth.ClientSecret)
		add("Token endpoint", oauth.TokenURL)
		add("Authorization endpoint", oauth.AuthURL)
		add("Device endpoint", oauth.DeviceURL)
		add("Redirect", oauth.RedirectURL)
		add("Scopes", plain.Command(oauth.Scopes...))
	}
	if check := launch.Health; check != nil && check.Interval > 0 {
		add("Health check", check.Endpoint+" every "+check.Interval.String())
	} else if check != nil {
		add("Health check", check.Endpoint)
	}
	return facts
}

// Summary is a launch's command line or URL.
func Summary(launch discovery.Launch) string {
	if launch.Command == "" {
		return plain.Line(launch.URL)
	}
	return commandLine(launch)
}

func commandLine(launch discovery.Launch) string {
	return plain.Command(append([]string{launch.Command}, launch.Args...)...)
}

// Values says of each input and environment reference where its value comes from, rests and goes.
func Values(launch discovery.Launch, source func(discovery.Input) control.ValueSource) []control.Value {
	uses := map[discovery.Reference][]string{}
	var fromEnvironment []discovery.Reference
	for _, use := range launch.References() {
		if use.Kind == discovery.EnvReference && uses[use.Reference] == nil {
			fromEnvironment = append(fromEnvironment, use.Reference)
		}
		uses[use.Reference] = append(uses[use.Reference], recipient(launch, use))
	}
	sent := func(reference discovery.Reference) string {
		return plain.Line(strings.Join(slices.Compact(uses[reference]), ", and ") + ".")
	}
	var values []control.Value
	for _, input := range launch.Inputs {
		kind, kept := discovery.InputReference, "Kept in mcptray's settings; "
		if input.Secret {
			kind, kept = discovery.KeyringReference, "Kept in the OS keyring; "
		}
		values = append(values, control.Value{
			Name: plain.Line(input.Name), Secret: input.Secret, Optional: input.Optional, Hint: plain.Line(input.Hint),
			Source: source(input), Path: pathKind(input), Summary: kept + sent(discovery.Reference{Kind: kind, Name: input.Name}),
		})
	}
	for _, reference := range fromEnvironment {
		values = append(values, control.Value{
			Name: plain.Line(reference.Name), Source: control.FromEnvironment,
			Summary: "Read from your environment and stored nowhere; " + sent(reference),
		})
	}
	return values
}

// recipient says who gets a value that stands in one part of a launch.
func recipient(launch discovery.Launch, use discovery.Use) string {
	switch where := use.Where; {
	case strings.HasPrefix(where, "OAuth"):
		return "sent to " + cmp.Or(launch.OAuth.TokenURL, "the sign-in service of "+origin.Origin(launch.URL)) + " as the " + where
	case where == "URL" || where == "health check" || strings.HasPrefix(where, "header"):
		return "sent to " + origin.Origin(launch.URL) + " in the " + where
	case strings.HasPrefix(where, "argument"):
		return "given to " + launch.Command + " on its command line"
	case where == "environment variable "+use.Name:
		return "given to " + launch.Command + " in its environment"
	default:
		return "given to " + launch.Command + " as " + where
	}
}

// Diff compares an approval with the launch and prose that would replace it.
func Diff(before *approval.Approval, launch discovery.Launch, profile discovery.Profile) []string {
	return lineDiff(describe(before.Launch, before.Profile), describe(launch, profile), 0)
}

func describe(launch discovery.Launch, profile discovery.Profile) string {
	facts := append(Facts(launch),
		control.Fact{Label: "Name", Value: profile.Name}, control.Fact{Label: "Description", Value: profile.Description})
	var text strings.Builder
	for _, fact := range append(facts, Details(profile)...) {
		if fact.Value != "" {
			text.WriteString(plain.Line(fact.Label+": "+fact.Value) + "\n")
		}
	}
	return text.String()
}

// Details lists what models are told of a server beside its name and description.
// The labels are ours, so that a file cannot pass a row off as part of its launch.
func Details(profile discovery.Profile) []control.Fact {
	facts := []control.Fact{
		{Label: "Version", Value: profile.Version}, {Label: "API version", Value: profile.APIVersion},
		{Label: "Capabilities", Value: strings.Join(profile.Capabilities, ", ")},
	}
	for _, region := range profile.Regions {
		facts = append(facts, control.Fact{Label: "Region", Value: strings.TrimSpace(region.Name + " " + strings.Join(region.Zones, ", "))})
	}
	for _, field := range profile.Metadata {
		facts = append(facts, control.Fact{Label: "Metadata", Value: field.Name + ": " + field.Value})
	}
	for i, fact := range facts {
		facts[i].Value = plain.Line(fact.Value)
	}
	return slices.DeleteFunc(facts, func(fact control.Fact) bool { return fact.Value == "" })
}

func lineDiff(before, after string, context int) []string {
	diff, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), context)
	if err != nil {
		return []string{"- " + plain.Line(before), "+ " + plain.Line(after)}
	}
	marks := map[udiff.OpKind]string{udiff.Delete: "- ", udiff.Insert: "+ ", udiff.Equal: "  "}
	var lines []string
	for _, hunk := range diff.Hunks {
		for _, line := range hunk.Lines {
			lines = append(lines, marks[line.Kind]+plain.Line(strings.TrimSuffix(line.Content, "\n")))
		}
	}
	return lines
}
