package clients

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mcptray/auth/redact"
	"mcptray/discovery"
	"mcptray/discovery/variable"
)

// care is how a setting gets into a descriptor. Each is tried when the one before would change its value.
type care int

const (
	suspectsOnly care = iota // its suspected parts go to the keyring
	asLiteral                // and the descriptor says that the rest is no placeholder or variable
	wholeSecret              // all of it goes to the keyring, but for its variables
	wholePlain               // none of it does, as the user asked
)

// separate moves an entry's secrets into the launch's inputs. Marks says by name which settings the user called
// secret or plain. It fails unless filling the secrets in gives back exactly what the client has.
func (r reading) separate(marks map[string]bool) (discovery.Launch, error) {
	cares := map[string]care{}
	for name, secret := range marks {
		if cares[name] = wholePlain; secret {
			cares[name] = wholeSecret
		}
	}
	if err := r.checkDefaults(cares); err != nil {
		return discovery.Normalize(r.written), err
	}
	for {
		launch := discovery.Normalize(r.lifted(cares))
		altered := r.alteredIn(launch)
		if len(altered) == 0 {
			return launch, launch.Validate()
		}
		for _, name := range altered {
			if cares[name] >= wholeSecret {
				return launch, fmt.Errorf("its %s cannot be passed on exactly as it is written", name)
			}
			cares[name]++
		}
	}
}

const anyVariable = "\x00"

func (r reading) alteredIn(launch discovery.Launch) (names []string) {
	blank := func(variable.Variable) string { return anyVariable }
	got := map[string]string{}
	for _, setting := range launch.Settings() {
		got[setting.Name] = filled(setting, launch.Inputs, blank)
	}
	for _, setting := range r.written.Settings() {
		want := variable.Replace(setting.Value, variable.Find(setting.Value, variable.Any), blank)
		if got[setting.Name] != withSigns(want) {
			names = append(names, setting.Name)
		}
	}
	return names
}

// checkDefaults refuses a secret that stands in for an unset variable, as a descriptor could only hold it in plain.
func (r reading) checkDefaults(cares map[string]care) error {
	for _, setting := range r.written.Settings() {
		for _, v := range variable.Find(setting.Value, variable.Any) {
			named := redact.SecretName(v.Name) || redact.SecretName(setting.Name)
			secret := named && len(redact.SuspectSetting("secret", v.Default)) > 0 || len(redact.SuspectText(v.Default)) > 0
			if secret && cares[setting.Name] != wholePlain {
				return fmt.Errorf("the default of its variable %s may be a secret; give the variable or the value, not both", v.Name)
			}
		}
	}
	return nil
}

func (r reading) lifted(cares map[string]care) discovery.Launch {
	searched := r.written.WithSettings(func(s discovery.Setting) string {
		text, _ := withoutVariables(s.Value)
		return strings.ReplaceAll(text, "${", "$_") // what is left only looks like a variable
	})
	inArguments := redact.SuspectArguments(searched.Command, searched.Args)
	searchedText := map[string]string{}
	for _, s := range searched.Settings() {
		searchedText[s.Name] = s.Value
	}
	inputs := slices.Clone(r.written.Inputs)
	launch := r.written.WithSettings(func(s discovery.Setting) string {
		text, pieces := withoutVariables(s.Value)
		var spans []redact.Span
		switch index, isArgument := s.Argument(); {
		case !s.MayBeSecret() || cares[s.Name] == wholePlain:
		case cares[s.Name] == wholeSecret && s.IsAddress():
			spans = addressParts(text)
		case cares[s.Name] == wholeSecret:
			spans = []redact.Span{{End: len(text)}}
		case isArgument:
			spans = inArguments[index]
		case s.IsAddress() || len(pieces) > 1 && !redact.SecretName(s.Name):
			spans = redact.SuspectText(searchedText[s.Name])
		case s.Name != "OAuth client id":
			spans = redact.SuspectSetting(s.Name, searchedText[s.Name])
		}
		spans = slices.DeleteFunc(spans, func(span redact.Span) bool {
			return cares[s.Name] != wholeSecret && isReference(text[span.Start:span.End]) // the server may fill it in
		})
		return liftSpans(text, pieces, spans, func(span redact.Span) string {
			input := discovery.Input{Name: inputName(s, text, span), Secret: true, Value: text[span.Start:span.End]}
			if isEscaped(text, span) && (s.IsAddress() || span.End-span.Start < len(text)) {
				input.Value = unescaped(input.Value)
			}
			input.Name = unusedName(input.Name, inputs, r.written)
			inputs = append(inputs, input)
			return discovery.Reference{Kind: discovery.KeyringReference, Name: input.Name}.String()
		})
	})
	launch.Inputs = inputs
	for _, s := range launch.Settings() {
		if cares[s.Name] == asLiteral || cares[s.Name] == wholePlain {
			launch.Literal = append(launch.Literal, s.Name)
		}
	}
	return launch
}

// piece is a stretch of a setting: plain text, and the variable that follows it, if any.
type piece struct {
	start, end int
	variable   string
}

// withoutVariables gives the text with its signs back, and with a zero, which fits into any URL, for each variable.
func withoutVariables(written string) (text string, pieces []piece) {
	done := 0
	for _, v := range variable.Find(written, variable.Any) {
		plain := withSigns(written[done:v.Start])
		pieces = append(pieces, piece{len(text), len(text) + len(plain), v.Text})
		text, done = text+plain+"0", v.End
	}
	plain := withSigns(written[done:])
	return text + plain, append(pieces, piece{start: len(text), end: len(text) + len(plain)})
}

// liftSpans puts the variables back into text, and what lift gives in the place of each span of its plain pieces.
func liftSpans(text string, pieces []piece, spans []redact.Span, lift func(redact.Span) string) string {
	var out strings.Builder
	for _, p := range pieces {
		done := p.start
		for _, span := range spans {
			part := redact.Span{Start: max(span.Start, p.start), End: min(span.End, p.end), Name: span.Name}
			// What only parts two variables, or says "Bearer" before one, is no secret.
			if part.Start >= part.End || part != span && !hasWord(text[part.Start:part.End]) {
				continue
			}
			out.WriteString(text[done:part.Start] + lift(part))
			done = part.End
		}
		out.WriteString(text[done:p.end] + p.variable)
	}
	return out.String()
}

func hasWord(text string) bool { return len(redact.Words(text[redact.SchemeLength(text):])) > 0 }

// addressParts gives all of a URL that may come from the keyring: its password, path segments and query values.
func addressParts(address string) []redact.Span {
	host := strings.Index(address, "://") + len("://")
	path := host + strings.IndexAny(address[min(host, len(address)):]+"/", "/?")
	spans := redact.Find(address[:min(path, len(address))])
	for at := path; at < len(address); {
		start := at + 1
		end := start + strings.IndexAny(address[start:]+"/", "/?&=")
		if end > start && !strings.HasPrefix(address[end:], "=") {
			spans = append(spans, redact.Span{Start: start, End: end})
		}
		at = end
	}
	return spans
}

// isEscaped reports whether a span is in a part of a URL where values are written with percent signs.
func isEscaped(text string, span redact.Span) bool { return strings.Contains(text[:span.Start], "://") }

func unescaped(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// inputName says what a secret is where that is known, since only a known credential is masked in results.
func inputName(s discovery.Setting, text string, span redact.Span) string {
	upper := func(name string) string { return strings.ToUpper(strings.Join(redact.Words(name), "_")) }
	_, isArgument := s.Argument()
	_, keepsName := discovery.ParseReference("${keyring:" + s.Name + "}")
	switch {
	case isArgument:
		return cmp.Or(upper(span.Name), upper(s.Name))
	case span.Start > redact.SchemeLength(text) || span.End < len(text):
		return upper(s.Name) + "_" + cmp.Or(upper(span.Name), "PART")
	case keepsName && !strings.EqualFold(s.Name, "Authorization"):
		return s.Name
	}
	return cmp.Or(strings.TrimPrefix(upper(s.Name), "OAUTH_"), "VALUE")
}

func unusedName(wanted string, inputs []discovery.Input, launch discovery.Launch) string {
	if _, valid := discovery.ParseReference("${keyring:" + wanted + "}"); !valid {
		wanted = "VALUE"
	}
	taken := func(name string) bool {
		return slices.ContainsFunc(inputs, func(input discovery.Input) bool { return input.Name == name }) ||
			slices.ContainsFunc(launch.References(), func(use discovery.Use) bool {
				return use.Name == name && use.Kind != discovery.EnvReference
			})
	}
	name := wanted
	for n := 2; taken(name); n++ {
		name = wanted + "_" + strconv.Itoa(n)
	}
	return name
}

// secrets lists the values that an import would put into the keyring, and those beside variables.
func (f fields) secrets() []string {
	var secrets []string
	// The client's rules are not known here, so the entry is read both ways.
	for _, known := range []variable.Syntax{0, noVariables} {
		if r, err := readLaunch(entry{fields: f}, known); err == nil {
			secrets = append(secrets, secretsOf(discovery.Normalize(r.lifted(nil)))...)
		}
	}
	return slices.DeleteFunc(secrets, isReference)
}

func secretsOf(launch discovery.Launch) (secrets []string) {
	for _, input := range launch.Inputs {
		if input.Value != "" {
			secrets = append(secrets, input.Value)
		}
	}
	return secrets
}
