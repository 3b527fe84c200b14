package setup

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mcptray/auth/redact"
	"mcptray/discovery"
	"mcptray/discovery/variable"
)

// withoutSecrets turns into references the secrets that a launch still spells out: those that the user kept
// plain, and those that only an import would have suspected. A set-up may be published, which ~/.mcp is not.
func withoutSecrets(launch discovery.Launch) discovery.Launch {
	inArguments := redact.SuspectArguments(launch.Command, launch.Args)
	taken := map[string]bool{}
	for _, input := range launch.Inputs {
		taken[input.Name] = true
	}
	return launch.WithSettings(func(s discovery.Setting) string {
		var spans []redact.Span
		if i, isArgument := s.Argument(); isArgument {
			spans = likely(inArguments[i], s.Value)
		} else if s.MayBeSecret() {
			spans = likely(redact.SuspectSetting(s.Name, s.Value), s.Value)
		}
		references, value := variable.Find(s.Value, variable.Any), s.Value
		for _, span := range slices.Backward(spans) {
			overlaps := slices.ContainsFunc(references, func(v variable.Variable) bool { return v.Start < span.End && span.Start < v.End })
			if overlaps || span.Name == "" && slices.Contains(launch.Literal, s.Name) {
				continue
			}
			stem := strings.ToUpper(strings.Join(redact.Words(cmp.Or(span.Name, s.Name)), "_"))
			name := stem
			for n := 2; taken[name]; n++ {
				name = stem + "_" + strconv.Itoa(n)
			}
			taken[name] = true
			value = value[:span.Start] + discovery.Reference{Kind: discovery.KeyringReference, Name: name}.String() + value[span.End:]
		}
		return value
	})
}

// likely keeps the suspects that have a secret's name or shape. Any other would be asked for on every computer.
func likely(suspects []redact.Span, value string) []redact.Span {
	if len(suspects) == 0 || slices.ContainsFunc(suspects, func(span redact.Span) bool { return span.Name != "" }) {
		return suspects
	}
	// In a URL, any parameter is suspected. Taken by itself, only a generated word is.
	return slices.DeleteFunc(redact.SuspectText(value), func(span redact.Span) bool {
		return span.Name == "" && len(redact.SuspectText(value[span.Start:span.End])) == 0
	})
}

func holdsSecret(name, value string) bool {
	return len(likely(redact.SuspectSetting(name, value), value))+len(redact.Find(value)) > 0
}
