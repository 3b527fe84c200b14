package discovery

import (
	"cmp"
	"slices"
	"strings"

	"mcptray/auth/redact"
	"mcptray/discovery/internal/markdown"
	"mcptray/discovery/internal/tree"
)

// The topics that group a descriptor's bullets.
const (
	authTopic       = "auth"
	healthTopic     = "health"
	capabilityTopic = "capabilities"
	regionTopic     = "regions"
	metadataTopic   = "metadata"
)

// topicOf names the group that a heading or label opens, or gives "".
func topicOf(title string) string {
	switch tree.Fold(title) {
	case "authentication", "auth", "authorization", "oauth", "oauth2", "oauth20", "credentials", "security", "signin":
		return authTopic
	case "healthcheck", "health", "healthchecks":
		return healthTopic
	case "capabilities":
		return capabilityTopic
	case "regions", "region":
		return regionTopic
	case "metadata":
		return metadataTopic
	}
	return ""
}

// underTopic reports whether a line stands under a heading such as "Authentication".
func underTopic(e markdown.Element) bool { return e.Section != nil && topicOf(e.Section.Title) != "" }

// keyOfLine gives the entry's key that a labelled line sets, or "".
func keyOfLine(e markdown.Element) string {
	label, _, _ := e.Label()
	_, key := keyOf(label, "")
	return key
}

// keyOf gives the group and the entry's key that a label stands for, or an empty key.
func keyOf(label, topic string) (group, key string) {
	label, _, _ = strings.Cut(label, " (")
	folded := tree.Fold(label)
	if topic == healthTopic && oneOf(folded, "endpoint", "url", "path", "interval", "every", "frequency") ||
		topic == authTopic && oneOf(folded, "type", "method", "scheme", "key", "secret", "value", "header", "headername",
			"user", "username", "password", "variable", "envvar", "environmentvariable", "flow", "callbackurl", "callbackuri") {
		return topic, folded
	}
	switch folded = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(folded, "mcp"), "server"), "oauth"); folded {
	case "clientid", "clientsecret", "tokenendpoint", "tokenurl", "authorizationendpoint", "authorizationurl",
		"authorizeurl", "authendpoint", "authurl", "deviceauthorizationendpoint", "deviceendpoint", "deviceurl",
		"scopes", "scope", "granttype", "grant", "apikey", "token", "bearertoken", "accesstoken",
		"redirecturi", "redirecturl", "redirectport", "callbackport":
		return authTopic, folded
	case "auth", "authentication", "authorization", "authtype", "authenticationtype", "authmethod":
		return authTopic, "type"
	case "health", "healthcheck", "healthendpoint", "healthcheckendpoint", "healthurl", "healthcheckurl":
		return healthTopic, "endpoint"
	case "healthinterval", "healthcheckinterval":
		return healthTopic, "interval"
	case "name", "id", "version", "apiversion", "description", "transport", "type", "disabled", "enabled":
		return "", folded
	case "url", "endpoint", "endpointurl", "baseurl", "address", "uri", "remoteurl", "httpurl", "httpendpoint",
		"sseurl", "sseendpoint", "connectionurl":
		return "", "url"
	case "command", "cmd", "run", "executable", "launch", "launchcommand", "startcommand", "runcommand", "commandline":
		return "", "command"
	case "args", "arguments":
		return "", "args"
	case "env", "environment", "environmentvariables", "environmentvariable", "envvars", "envvariables":
		return "", "env"
	case "envfile", "environmentfile", "dotenvfile":
		return "", "envfile"
	case "headers", "header", "httpheaders":
		return "", "headers"
	case "cwd", "workingdirectory", "workingdir", "workdir", "directory", "workingfolder":
		return "", "cwd"
	}
	return "", ""
}

// bulletReader gathers a page's labelled values into an entry, as if they had been written in JSON.
type bulletReader struct {
	entry  *tree.Node
	groups map[string]*tree.Node
	links  markdown.Links
	topic  string
	// opener is the line that began the topic.
	opener markdown.Element
	// An item that is indented further than regionIndent is a zone of the last region.
	regionIndent int
}

func readBullets(elements []markdown.Element, sentences bool) *tree.Node {
	r := bulletReader{entry: object(), groups: map[string]*tree.Node{}, links: markdown.LinksIn(elements)}
	elements = oneFieldEach(elements)
	for i := 0; i < len(elements); i++ {
		e := elements[i]
		label, value, labelled := e.Label()
		if e.Kind == markdown.Heading && !labelled {
			label, labelled = e.Section.Title, true
		}
		if r.follow(e, label, value) || r.readListed(e, label, value) || under(e.Section, isToolsHeading) {
			continue
		}
		if e.Kind == markdown.Row && len(e.Columns) > 1 && isFieldRow(e.Columns) {
			for j, cell := range atMost(len(e.Columns), e.Cells) {
				r.read(e, markdown.Plain(e.Columns[j]), cell, nil)
			}
		} else if sentences && r.isVariable(e, label, value) {
			readPairs(r.table("env"), "", []markdown.Element{e}, true)
		} else if (sentences || r.topic == authTopic) && isHeader(label, literal(value)) {
			r.read(e, "headers", label+": "+literal(value), nil)
		} else if _, key := r.keyOf(label, value); labelled && key != "" && (e.Kind != markdown.Row || !isFieldRow(e.Cells)) {
			i += r.read(e, label, value, nested(e, elements[i+1:]))
		} else if sentences && (e.Kind == markdown.Text || e.Kind == markdown.Item) {
			r.readSentence(e, e.Text)
		}
	}
	for _, name := range []string{authTopic, healthTopic, capabilityTopic, regionTopic, metadataTopic} {
		r.entry.Add(name, r.groups[name])
	}
	return r.entry
}

// isFieldRow reports whether a row is a header such as | Name | URL |, under which the values stand.
func isFieldRow(cells []string) bool {
	known := 0
	for _, cell := range atMost(maxProposals, cells) {
		if _, key := keyOf(cell, ""); !oneOf(key, "", "description", "type") {
			known++
		}
	}
	return known >= 2
}

// follow keeps track of the topic, and reports whether the line does nothing but open one.
func (r *bulletReader) follow(e markdown.Element, label, value string) bool {
	switch {
	case e.Kind == markdown.Heading && r.opener.Kind == markdown.Heading && e.Section.Level > r.opener.Section.Level &&
		topicOf(label) == "": // A subheading stays within the topic.
	case e.Kind == markdown.Heading,
		r.opener.Kind == markdown.Item && e.Indent <= r.opener.Indent,
		r.opener.Kind == markdown.Text && e.Kind == markdown.Text && !e.Continues:
		r.topic, r.opener = "", markdown.Element{}
	}
	if topic := topicOf(label); topic != "" && value == "" {
		r.topic, r.opener = topic, e
		return true
	}
	return false
}

func (r *bulletReader) group(name string) *tree.Node {
	if name == "" {
		return r.entry
	}
	if r.groups[name] == nil {
		r.groups[name] = object()
	}
	return r.groups[name]
}

// keyOf lets the sign-in's own labels follow a line about it, with no heading over them.
func (r *bulletReader) keyOf(label, value string) (group, key string) {
	group, key = keyOf(label, r.topic)
	namesHeader := key == "headers" && value != "" && !strings.ContainsAny(value, ":=")
	if r.topic == "" && r.groups[authTopic] != nil && (key == "" || namesHeader) {
		return keyOf(label, authTopic)
	}
	return group, key
}

var isWordAboutToken = matcher(`(?i)^(tokens?|auth\w*|keys?|jwt|header|scheme|based|\(.*|.* .*[a-z)])$`)

// isHeader reports whether a labelled value is a header. "Authorization: Bearer token" only names a way to sign in.
func isHeader(label, value string) bool {
	if !strings.EqualFold(label, "Authorization") {
		return strings.HasPrefix(label, "X-")
	}
	scheme := redact.SchemeLength(value)
	return scheme > 0 && !isWordAboutToken(value[scheme:]) ||
		isGenerated(value) && !strings.Contains(value, " ") && !strings.Contains(tree.Fold(value), "oauth")
}

// The parameters of a server's tools have labels such as "url" too.
var isToolsHeading = matcher(`(?i)^(tools|available tools|prompts|resources)$`)

// table gives the entry's variables or headers.
func (r *bulletReader) table(key string) *tree.Node {
	if r.entry.Get(key) == nil {
		r.entry.Add(key, object())
	}
	return r.entry.Get(key)
}

// isVariable reports whether a line or block sets variables, although no "Env" stands over it.
func (r *bulletReader) isVariable(e markdown.Element, label, value string) bool {
	if e.Kind == markdown.Code {
		return isDotenv(e.Text)
	}
	_, key := keyOf(label, r.topic)
	secret, isLocal := redact.SecretName(label), r.entry.Get("command") != nil && r.entry.Get("url") == nil
	// API_KEY is a variable of a command, but the sign-in of a URL.
	return (key == "" || secret && isLocal) && e.Kind != markdown.Heading && isEnvName(label) && value != "" &&
		(secret || !strings.Contains(literal(value), " "))
}

var isDotenv = matcher(`^(\s*(#.*|(export )?[A-Z_][A-Z0-9_]*=("[^"\n]*"|'[^'\n]*'|<[^>\n]*>|\S*)( +#.*)?)\n)+\s*$`)

// readListed reads a line of the capabilities, regions or metadata, and reports whether it was one.
func (r *bulletReader) readListed(e markdown.Element, label, value string) bool {
	topic, text := r.topic, e.Text
	if inline := topicOf(label); topic == "" && (inline == capabilityTopic || inline == regionTopic) {
		for name := range strings.SplitSeq(markdown.Plain(value), ",") {
			r.group(inline).Add(strings.TrimSpace(name), list())
		}
		return true
	}
	if !oneOf(topic, capabilityTopic, regionTopic, metadataTopic) {
		return false
	}
	group := r.group(topic)
	if e.Kind == markdown.Row {
		text = label
	}
	switch last := len(group.Children) - 1; {
	case e.Kind == markdown.Code || e.Kind == markdown.Row && e.Columns == nil:
	case topic == metadataTopic:
		if value != "" {
			group.Add(label, scalar(markdown.Plain(value)))
		}
	case topic == regionTopic && e.Kind == markdown.Item && last >= 0 && e.Indent > r.regionIndent:
		group.Children[last].Add("", scalar(markdown.Plain(text)))
	case topic == regionTopic && e.Kind != markdown.Text:
		region := list()
		r.regionIndent = e.Indent
		if e.Kind == markdown.Heading {
			r.regionIndent = -1
		} else if value != "" {
			text = label
			for zone := range strings.SplitSeq(markdown.Plain(value), ",") {
				region.Add("", scalar(strings.TrimSpace(zone)))
			}
		}
		group.Add(markdown.Plain(text), region)
	case e.Kind == markdown.Item || e.Kind == markdown.Row:
		group.Add(markdown.Plain(text), list())
	}
	return true
}

// nested gives the lines that belong to a label: those under a heading, a list after a line, or an item's own items.
func nested(opener markdown.Element, following []markdown.Element) []markdown.Element {
	following = atMost(maxValues+1, following)
	end := slices.IndexFunc(following, func(e markdown.Element) bool {
		switch {
		case e.Kind == markdown.Heading || opener.Kind == markdown.Row:
			return true
		case opener.Kind == markdown.Item:
			return e.Indent <= opener.Indent && (e.Line != following[0].Line || e.Kind != markdown.Code)
		}
		return opener.Kind == markdown.Text && e.Kind == markdown.Text && e.Indent <= opener.Indent
	})
	if end >= 0 {
		return following[:end]
	}
	return following
}

// read records one labelled value, and returns how many of the nested lines it used up.
func (r *bulletReader) read(e markdown.Element, label, value string, lines []markdown.Element) int {
	name, key := r.keyOf(label, value)
	if value != "" && key != "env" && key != "headers" || e.Kind == markdown.Text && value != "" {
		lines = nil
	}
	var node *tree.Node
	switch key {
	case "":
		return 0
	case "env", "headers":
		readPairs(r.table(key), value, lines, key == "env")
		return len(lines)
	case "args", "scopes":
		if node = readWords(value, lines); len(node.Children) == 0 {
			return 0
		}
	default:
		if len(lines) > 0 {
			inner, _, _ := lines[0].Label()
			if inner == "" || lines[0].Kind == markdown.Code || key == "command" && strings.Contains(inner, " -") {
				value = cmp.Or(value, asValue(lines[0]))
			}
		}
		if isAddressKey(key) {
			value = cmp.Or(r.links.Target(e.Text, value), value)
		}
		node, lines = readValue(name, key, value), nil
		// The line may go on to say more: "Bearer abc123", "/health every 30 s".
		isAuthType := name == authTopic && key == "type"
		if isAuthType && isHeader("Authorization", literal(value)) && !strings.HasPrefix(strings.ToLower(value), "basic") {
			r.read(e, "headers", "Authorization: "+literal(value), nil)
		} else if isAuthType {
			r.readSentence(e, value)
		} else if _, interval, ok := strings.Cut(value, "every "); ok && name == healthTopic && key != "interval" {
			r.read(e, "health interval", interval, nil)
		}
	}
	if group := r.group(name); node != nil && group.Get(key) == nil {
		node.Line = e.Line
		group.Add(key, node)
	}
	return len(lines)
}
