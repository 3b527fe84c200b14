package discovery

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"mcptray/auth/redact"
	"mcptray/discovery/internal/markdown"
	"mcptray/discovery/internal/tree"
)

func (p *page) profile(stated *tree.Node) Profile {
	title := p.title
	if label, name, ok := strings.Cut(title, ":"); ok && tree.Fold(label) == "mcpserver" {
		title = strings.TrimSpace(name)
	}
	profile := Profile{
		Name:         cmp.Or(stated.Get("name").String(), title),
		Description:  cmp.Or(stated.Get("description").String(), p.intro),
		DeclaredID:   stated.Get("id").String(),
		Version:      stated.Get("version").String(),
		APIVersion:   stated.Get("apiversion").String(),
		SpecVersion:  stated.Get("specversion").String(),
		Capabilities: stated.Get(capabilityTopic).Strings(),
	}
	for _, capability := range stated.Get(capabilityTopic).Members() {
		profile.Capabilities = append(profile.Capabilities, capability.Key)
	}
	for _, name := range stated.Get(regionTopic).Strings() {
		profile.Regions = append(profile.Regions, Region{Name: name})
	}
	for _, region := range stated.Get(regionTopic).Members() {
		profile.Regions = append(profile.Regions, Region{Name: region.Key, Zones: region.Strings()})
	}
	for _, field := range stated.Get(metadataTopic).Members() {
		profile.Metadata = append(profile.Metadata, Field{Name: field.Key, Value: strings.Join(field.Strings(), ", ")})
	}
	return profile
}

// introduction gives the opening prose: all of it in a descriptor, and the first real paragraph of a README.
func (p *page) introduction() string {
	var lines []string
	headings := 0
	for _, e := range atMost(longestOpening, p.Elements) {
		if e.Kind == markdown.Heading {
			headings++
		}
		started := len(lines) > 0
		paragraphEnded := !p.isDescriptor && !e.Continues && len(strings.Join(lines, " ")) > 60
		if started && (e.Kind != markdown.Text || paragraphEnded) || headings > 3 || e.Kind == markdown.Code && p.isDescriptor {
			break
		}
		label, _, _ := e.Label()
		if e.Kind != markdown.Text || underTopic(e) || keyOfLine(e) != "" || topicOf(label) != "" || redact.SecretName(label) {
			continue
		}
		text := markdown.Plain(withoutToldSecrets(e.Text))
		isSentence := strings.Count(text, " ") >= 3 || len(text) >= 24 && text[0] > unicode.MaxASCII || started && e.Continues
		if text != "" && (p.isDescriptor && !isWebAddress(text) || isSentence && !p.isDecoration(e, text)) {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, " ")
}

const longestOpening = 60 // lines

var isOnlyLink = matcher(`^\W*\[[^\]]*\]\([^)]*\)\W*$|^<a `)

// isDecoration reports whether a line is a badge, a language switch, or part of a notice such as "> [!NOTE]".
func (p *page) isDecoration(line markdown.Element, text string) bool {
	const longestNotice = 12
	opensNotice := func(e markdown.Element) bool {
		return e.Quoted && e.Line <= line.Line && line.Line-e.Line < longestNotice &&
			(strings.HasPrefix(e.Text, "[!") || strings.HasPrefix(e.Text, "**"))
	}
	return len(text) <= len(line.Text)/4 || startsWithAny(text, "<[") || containsOneOf(text, "|", "•", "·", `="`) ||
		isOnlyLink(line.Text) || line.Quoted && slices.ContainsFunc(atMost(longestOpening, p.Elements), opensNotice)
}

// tidyProfile masks secrets in the profile, which is stored and shown to models, and bounds its size.
func (s *Server) tidyProfile() {
	const shortText, longText, mostItems = 200, 2000, 200
	var secrets []string
	for _, proposal := range s.Proposals {
		for _, input := range proposal.Inputs {
			if isDistinctive(input.Value) {
				secrets = append(secrets, input.Value)
			}
		}
	}
	mask := redact.Values(secrets...)
	tidy := func(text *string, limit int) {
		if *text = mask(strings.TrimSpace(*text)); len(*text) > limit {
			*text = strings.ToValidUTF8((*text)[:limit], "") + "…"
		}
	}
	tidyAll := func(texts []string) []string {
		texts = atMost(mostItems, texts)
		for i := range texts {
			tidy(&texts[i], shortText)
		}
		return texts
	}
	tidy(&s.Description, longText)
	for _, text := range []*string{&s.Name, &s.DeclaredID, &s.Version, &s.APIVersion, &s.SpecVersion} {
		tidy(text, shortText)
	}
	s.Capabilities = tidyAll(s.Capabilities)
	s.Regions, s.Metadata = atMost(mostItems, s.Regions), atMost(mostItems, s.Metadata)
	for i := range s.Regions {
		tidy(&s.Regions[i].Name, shortText)
		s.Regions[i].Zones = tidyAll(s.Regions[i].Zones)
	}
	for i := range s.Metadata {
		tidy(&s.Metadata[i].Name, shortText)
		tidy(&s.Metadata[i].Value, shortText)
		if redact.SecretName(s.Metadata[i].Name) && couldBeSecret(s.Metadata[i].Value) {
			s.Metadata[i].Value = redact.Mask
		}
	}
}

// distinctiveLength is the length from which a secret is unlikely to occur in a text by chance.
const distinctiveLength = 10

// isDistinctive reports whether a secret cannot also be a plain word of the text.
func isDistinctive(secret string) bool {
	return len(secret) >= distinctiveLength || strings.ContainsFunc(secret, func(r rune) bool { return !unicode.IsLetter(r) })
}
