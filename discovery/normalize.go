package discovery

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mcptray/auth/redact"
)

// Normalize turns placeholders and other clients' variables into references,
// moves plain secrets into Input.Value, and lists each input once. Inputs that
// the launch already declares keep their hint, value and optionality.
// Normalizing twice changes nothing.
func Normalize(launch Launch) Launch { return normalize(launch, reading{}) }

// reading is how the launches of one file are read.
type reading struct {
	// readme is set if values that look like samples are asked for too.
	readme bool
	// open remembers which values are to be asked for, as a README repeats them in every sample.
	open map[openValue]bool
}

type openValue struct {
	text   string
	secret bool
}

func normalize(launch Launch, how reading) Launch {
	// Taking out one part of a value can bring another to light.
	const mostPasses = 5
	if how.open == nil {
		how.open = map[openValue]bool{}
	}
	for range mostPasses {
		before := launch.Fingerprint()
		if launch = normalizeOnce(launch, how); launch.Fingerprint() == before {
			break
		}
	}
	return launch
}

func normalizeOnce(launch Launch, how reading) Launch {
	n := normalizer{reading: how, launch: launch, script: launch.scriptIndex()}
	n.declared, n.inputs = map[string]Input{}, map[string]Input{}
	n.claims, n.env = map[string]string{}, map[string]string{}
	for _, input := range launch.Inputs {
		n.declared[input.Name] = input
	}
	for _, use := range launch.References() {
		if use.Kind == KeyringReference {
			n.claims[use.Name] = use.String()
		}
	}
	out := launch.rewrite(n.normalize)
	out.Inputs = nil
	for _, use := range out.References() {
		if input, ok := n.inputs[use.Name]; ok && use.isInput() {
			out.Inputs = append(out.Inputs, input)
			delete(n.inputs, use.Name)
		}
	}
	return out
}

type normalizer struct {
	reading
	launch   Launch
	script   int
	declared map[string]Input
	// claims says what each input's name stands for, so that two things never share one.
	claims map[string]string
	inputs map[string]Input
	env    map[string]string
}

// inScript reports whether a string is the script that a shell or an interpreter is told to evaluate.
func (n *normalizer) inScript(at slot) bool { return at.kind == argumentSlot && at.index == n.script }

// place is what is known about where a value stands.
type place struct {
	slot
	// label is the variable, header, flag or parameter that the value is given to.
	label string
	// exact is set when an input takes the label, as it is, for its name.
	exact  bool
	secret bool
	// public is set where a secret may not stand.
	public bool
}

func labelled(at slot, label string, exact bool) place {
	exact = exact && isInputName(label)
	return place{slot: at, label: label, exact: exact, secret: redact.SecretName(label)}
}

func (p place) name() string {
	if p.exact {
		return p.label
	}
	return inputName(p.label)
}

var (
	assignmentPattern = pattern(`^(-{0,2}[A-Za-z_][\w.-]*)=`)
	headerPattern     = pattern(`^([A-Za-z][\w-]*):[ \t]*`)
)

func (n *normalizer) normalize(at slot, value string) string {
	if n.launch.isLiteral(at) {
		return n.literal(at, value)
	}
	switch at.kind {
	case envSlot:
		n.env[at.name] = n.value(labelled(at, at.name, true), value)
		return n.env[at.name]
	case headerSlot:
		return n.value(labelled(at, at.name, !strings.EqualFold(at.name, "Authorization")), value)
	case urlSlot:
		return n.address(at, value)
	case argumentSlot:
		if n.inScript(at) {
			return n.liftEmbedded(place{slot: at}, n.variables(place{slot: at}, value))
		}
		return n.argument(at, flagBefore(n.launch.Args, at.index), value)
	case settingSlot:
		return n.value(labelled(at, strings.TrimPrefix(at.name, "OAuth "), false), value)
	default:
		return n.value(place{slot: at, label: at.name, public: true}, value)
	}
}

func (n *normalizer) argument(at slot, flag, value string) string {
	if fields := optionFields(flag, value); fields != nil {
		return n.fields(at, fields)
	}
	if match := assignmentPattern().FindStringSubmatch(value); match != nil && !redact.SecretName(flag) {
		if strings.HasPrefix(value, "-") && flag == "" {
			return match[0] + n.argument(at, match[1], value[len(match[0]):])
		}
		return match[0] + n.value(labelled(at, match[1], true), value[len(match[0]):])
	}
	if match := headerPattern().FindStringSubmatch(value); match != nil && (flag == "-H" || strings.Contains(flag, "header")) {
		return match[0] + n.value(labelled(at, match[1], false), value[len(match[0]):])
	}
	if isWebAddress(value) && !redact.SecretName(flag) {
		return n.address(at, value)
	}
	if len(flag) <= len("-x") {
		flag = ""
	}
	return n.value(labelled(at, flag, false), value)
}

var isOptionList = matcher(`^[\w-]+=[^,]*(,[\w-]+(=[^,]*)?)+$`)

// optionFields splits a flag's value that is a list of settings, as in "--mount type=bind,src=/a,ro", or gives nil.
// What may hold a secret stays whole, since a secret may have a comma in it.
func optionFields(flag, value string) []string {
	name, _, _ := strings.Cut(value, "=")
	if flag == "" || isEnvFlag(flag) || !isOptionList(value) || redact.SecretName(flag) || redact.SecretName(name) ||
		len(redact.Find(value)) > 0 && flag != "--mount" {
		return nil
	}
	return strings.Split(value, ",")
}

// fields normalises each setting of a list by itself, so that a placeholder in one leaves the others as they are.
func (n *normalizer) fields(at slot, fields []string) string {
	for i, field := range fields {
		switch name, value, given := strings.Cut(field, "="); {
		case !given:
		case oneOf(name, "dst", "destination", "target"): // Inside a container, any path will do.
			fields[i] = name + "=" + n.marked(place{slot: at}, n.variables(place{slot: at}, value))
		case oneOf(name, "src", "source"):
			fields[i] = name + "=" + n.value(place{slot: at}, value)
		default:
			fields[i] = name + "=" + n.value(labelled(at, name, false), value)
		}
	}
	return strings.Join(fields, ",")
}

func isWebAddress(s string) bool {
	return strings.HasPrefix(s, "https://") || strings.HasPrefix(s, "http://")
}

// value normalises all that is given to one label.
func (n *normalizer) value(p place, value string) string {
	scheme := value[:redact.SchemeLength(value)]
	value = value[len(scheme):]
	if strings.EqualFold(scheme, "bearer ") && (p.kind == headerSlot || !strings.Contains(value, " ")) {
		p.secret = true
	}
	p.secret = p.secret && !p.public
	value = n.variables(p, value)
	switch {
	case hasBracedVariable(value):
		return scheme + n.liftEmbedded(p, n.marked(p, value))
	case value == "" && p.secret:
		return scheme + n.add(Input{Name: p.name(), Secret: true, Optional: true}, "empty")
	case !p.public && redact.SecretValue(value) && !strings.Contains(strings.ToLower(value), "xxxx") &&
		!markedPattern().MatchString(value):
		return scheme + n.lift(p.name(), value)
	case n.isOpen(value, p.secret) || n.holdsOpenSecret(value), n.readme && !p.secret && isAuthorsOwn(p, value):
		return scheme + n.askWithin(p, value)
	case p.secret && couldBeSecret(value),
		(p.kind == envSlot || p.kind == headerSlot) && isRandom(value) && !strings.HasSuffix(inputName(p.label), "ID"):
		return scheme + n.lift(p.name(), value)
	}
	return scheme + n.liftEmbedded(p, value)
}

func (n *normalizer) isOpen(value string, secret bool) bool {
	open, known := n.open[openValue{value, secret}]
	if !known {
		open = isPlaceholder(value, secret) || n.readme && isSample(value, secret)
		n.open[openValue{value, secret}] = open
	}
	return open
}

func (n *normalizer) holdsOpenSecret(value string) bool {
	isOpen := func(secret redact.Span) bool { return n.isOpen(value[secret.Start:secret.End], true) }
	return slices.ContainsFunc(redact.Find(value), isOpen)
}

// fixedTailPattern matches the end of a path that is the same for every user:
// a script, or a container's side of a mount.
var fixedTailPattern = pattern(`([/\\](build|dist|src|bin|lib))*[/\\][\w.-]+\.([mc]?js|ts|py|jar|dll|sh)$|` +
	`:/[a-z][\w/.-]*(:r[ow])?$`)

// askWithin asks for a value but for the end of it that is no placeholder, which stays in sight for the review.
func (n *normalizer) askWithin(p place, value string) string {
	tail := ""
	mark := markedPattern().FindString(value)
	if p.kind == argumentSlot && !p.secret && mark != value && startsWithAny(mark, "<{[") &&
		!strings.Contains(value, "://") && !samplePathPattern().MatchString(markedPattern().ReplaceAllString(value, "")) {
		return n.liftEmbedded(p, n.marked(p, value))
	}
	if p.kind == commandSlot {
		// "<path to uv>" is there because desktop clients lack the user's PATH, which the gateway has.
		const fewWords = 5
		words := redact.Words(value)
		if i := slices.IndexFunc(words, isRunner); i >= 0 && len(words) <= fewWords && !strings.ContainsAny(value, `/\`) {
			return words[i]
		}
		// An interpreter may be that of a virtual environment.
		if name := program(value); isRunner(name) && !strings.HasPrefix(name, "py") && !strings.Contains(value, "venv") {
			return name
		}
		tail = value[max(strings.LastIndexAny(value, `/\`), 0):]
	} else if p.kind == argumentSlot && !p.exact && !p.secret {
		tail = fixedTailPattern().FindString(value)
	}
	head := strings.TrimSuffix(value, tail)
	cutsMark := strings.Count(head, "<") != strings.Count(head, ">")
	if head == "" || cutsMark || n.isOpen(tail, false) || len(redact.Find(tail)) > 0 {
		head, tail = value, ""
	}
	return n.ask(p, head) + tail
}

var saysDispensable = matcher(`(?i)optional|^default[ :]|if[ _-](needed|any|required)`)

// ask turns a placeholder into an input.
func (n *normalizer) ask(p place, placeholder string) string {
	name, own, isPath := p.name(), "", samplePathPattern().MatchString(placeholder)
	if isMark(placeholder) || isNameOfSecret(placeholder) {
		own = inputName(placeholder)
	} else if isPath {
		rest := strings.TrimRight(samplePathPattern().ReplaceAllString(placeholder, "/"), `/\`)
		own = "PATH_TO_" + cmp.Or(inputName(program(rest)), "FOLDER")
	}
	if oneOf(name, "", "AUTHORIZATION", "COMMAND") {
		name = cmp.Or(own, name)
	}
	holdsSecret := len(redact.Find(placeholder)) > 0 || strings.Contains(p.name(), "CONNECTION_STRING")
	input := Input{
		Name:     name,
		Secret:   !p.public && (holdsSecret || p.secret || redact.SecretName(name) || !isPath && redact.SecretName(own)),
		Optional: saysDispensable(placeholder),
		Hint:     hint(placeholder),
	}
	// What only looks like a sample may be the user's own poor secret.
	if p.secret && !isPlaceholder(placeholder, true) {
		input.Hint = ""
	}
	return n.add(input, "placeholder "+placeholder)
}

// hint masks any real secret that stands beside the part to replace.
func hint(placeholder string) string {
	for _, secret := range slices.Backward(redact.Find(placeholder)) {
		if !isPlaceholder(placeholder[secret.Start:secret.End], true) {
			placeholder = placeholder[:secret.Start] + redact.Mask + placeholder[secret.End:]
		}
	}
	return placeholder
}

// marked replaces the marked placeholders inside a value, each by its own input.
func (n *normalizer) marked(p place, value string) string {
	blanked := blankReferences(value)
	if strings.Trim(blanked, "0") == "" {
		return value
	}
	return replaceSpans(value, markedPattern().FindAllStringIndex(blanked, -1), func(start, end int) string {
		mark := value[start:end]
		if strings.HasSuffix(value[:start], "$") || mark != blanked[start:end] || p.isLocal() && isFormatField(mark) {
			return mark
		}
		return n.ask(place{slot: p.slot, secret: p.secret, public: p.public}, mark)
	})
}

func (n *normalizer) lift(name, secret string) string {
	return n.add(Input{Name: cmp.Or(name, "SECRET"), Secret: true, Value: secret}, "value "+secret)
}

// liftEmbedded lifts the secrets out of a longer value, whose rest stays in sight for the review.
func (n *normalizer) liftEmbedded(p place, value string) string {
	if p.kind == commandSlot {
		return value
	}
	var out strings.Builder
	done, blanked := 0, blankReferences(value)
	for _, found := range redact.Find(value) {
		secret := value[found.Start:found.End]
		isVariable := secret != blanked[found.Start:found.End] || secret[0] == '$'
		couldRun := n.inScript(p.slot) && strings.ContainsAny(secret, " \t$`|&;<>()") // Such text must stay in sight.
		if isVariable || couldRun || found.Name != "password" && !couldBeSecret(secret) {
			continue
		}
		if part := urlPartAt(blanked, found.Start, false); part == inUser || part == inQuery {
			secret = unescaped(secret, url.PathUnescape)
		}
		name := strings.Trim(p.name()+"_"+inputName(found.Name), "_")
		out.WriteString(value[done:found.Start] + n.lift(name, secret))
		done = found.End
	}
	return out.String() + value[done:]
}

// add records an input under a free name and gives its reference. Inputs with
// the same name and meaning are one.
func (n *normalizer) add(input Input, meaning string) string {
	base := cmp.Or(input.Name, "VALUE")
	input.Name = base
	for i := 2; ; i++ {
		claim, taken := n.claims[input.Name]
		earlier, added := n.inputs[input.Name]
		if !taken || claim == meaning && (added && earlier.Secret == input.Secret || !added && input.Secret) {
			break
		}
		input.Name = base + "_" + strconv.Itoa(i)
	}
	n.claims[input.Name] = meaning
	if _, added := n.inputs[input.Name]; !added {
		n.inputs[input.Name] = input
	}
	return input.reference().String()
}
