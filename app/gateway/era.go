package gateway

import (
	"bytes"
	"slices"

	"mcptray/app/transport/wire"
)

// abilities is the set of things that a client can be asked for.
type abilities uint8

const (
	canSample abilities = 1 << iota
	canElicit
	hasRoots
)

func abilitiesOf(capabilities []byte) (can abilities) {
	for _, member := range wire.Fields(capabilities) {
		if wire.IsObject(member.Value) {
			can |= map[string]abilities{"sampling": canSample, "elicitation": canElicit, "roots": hasRoots}[string(member.Name)]
		}
	}
	return can
}

// capabilities is the opposite of abilitiesOf.
func (can abilities) capabilities() []byte {
	var declared wire.Object
	for i, name := range [...]string{"sampling", "elicitation", "roots"} {
		if can&(1<<i) != 0 {
			declared = declared.And(name, []byte("{}"))
		}
	}
	return declared.JSON()
}

// abilityFor returns what a client needs to answer a server's request, or 0 for an unknown one.
func abilityFor(method string) abilities {
	return map[string]abilities{"sampling/createMessage": canSample, "elicitation/create": canElicit, "roots/list": hasRoots}[method]
}

// A logLevel counts from 1 for debug. Zero is none given.
type logLevel uint8

var logLevels = [...]string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

func parseLogLevel(name string) logLevel { return logLevel(slices.Index(logLevels[:], name) + 1) }

func (l logLevel) json() []byte { return wire.Quote(logLevels[l-1]) }

// A peer is the client as one request shows it. A legacy client says this once, a modern one each time.
type peer struct {
	modern bool
	can    abilities
	level  logLevel
}

// modernPeer reads the _meta of a request. It returns a zero peer for a legacy request.
func modernPeer(meta wire.Object) (peer, error) {
	revision := string(wire.Unquote(meta.Get(wire.MetaRevision)))
	switch {
	case revision == "" || wire.IsLegacy(revision):
		return peer{}, nil
	case revision != wire.Modern:
		return peer{modern: true}, unsupportedRevision(revision)
	case !wire.IsObject(meta.Get(wire.MetaCapabilities)):
		return peer{modern: true}, missingMeta(wire.MetaCapabilities)
	}
	return peer{true, abilitiesOf(meta.Get(wire.MetaCapabilities)), parseLogLevel(meta.Text(wire.MetaLogLevel))}, nil
}

func missingMeta(key string) error {
	return wire.Errorf(wire.CodeInvalidParams, "the request's _meta lacks %q", key)
}

func unsupportedRevision(requested string) error {
	return &wire.Error{
		Code: wire.CodeUnsupportedRevision, Message: "Unsupported protocol version",
		Data: wire.With("supported", wire.Marshal(wire.Revisions())).And("requested", wire.Quote(requested)).JSON(),
	}
}

// stripModernMeta makes a modern client's request one that a legacy server takes as its own.
func stripModernMeta(params *wire.Object) {
	params.EditMeta(func(meta *wire.Object) {
		meta.Delete(wire.MetaRevision, wire.MetaCapabilities, wire.MetaClientInfo, wire.MetaLogLevel)
	})
}

func isCacheable(method string) bool {
	switch method {
	case "server/discover", "resources/read", "tools/list", "prompts/list", "resources/list", "resources/templates/list":
		return true
	}
	return false
}

// modernizeReply adds what a modern revision requires of a reply that is ours or a legacy server's.
func modernizeReply(m *wire.Message, method string, serverInfo []byte) {
	if m.Kind == wire.Failure {
		if m.Code() == wire.CodeLegacyNoResource {
			m.Body.Set("code", wire.Marshal(wire.CodeInvalidParams))
		}
		return
	}
	if m.Body.Get("resultType") == nil {
		m.Body.Set("resultType", []byte(`"complete"`))
	}
	if isCacheable(method) && m.Body.Get("ttlMs") == nil && m.Body.Get("inputRequests") == nil {
		m.Body.Set("ttlMs", []byte("0")) // an approval can change any answer at any time
		m.Body.Set("cacheScope", []byte(`"private"`))
	}
	if serverInfo != nil {
		m.Body.EditMeta(func(meta *wire.Object) { meta.Set(wire.MetaServerInfo, serverInfo) })
	}
}

// antiquateReply takes out of a modern server's result what it would not have told a legacy client.
func antiquateReply(m *wire.Message) {
	if m.Kind != wire.Result {
		return
	}
	m.Body.Delete("resultType", "ttlMs", "cacheScope")
	if !wire.IsObject(m.Body.Get("structuredContent")) {
		m.Body.Delete("structuredContent")
	}
	if bytes.Contains(m.Body.Get("_meta"), []byte("serverInfo")) {
		m.Body.EditMeta(func(meta *wire.Object) { meta.Delete(wire.MetaServerInfo) })
	}
}
