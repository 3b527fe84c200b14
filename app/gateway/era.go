package gateway

import (
	"bytes"
	"strings"

	"mcptray/app/catalog"
	"mcptray/app/transport/upstream"
	"mcptray/app/transport/wire"
)

// An era is a family of revisions. The legacy ones begin with initialize; the modern ones have no session.
type era uint8

const (
	legacyEra era = iota + 1
	modernEra
)

// maxIntroduction bounds what is kept of a client's description of itself.
const maxIntroduction = 64 << 10

// An introduction is how a client describes itself. It never changes.
type introduction struct {
	upstream.Introduction
	can  catalog.Abilities
	name string
}

// introduce fills in what the client left out, so that servers can be told of it.
func (g *Gateway) introduce(capabilities, info []byte, modern bool) *introduction {
	who := &introduction{can: catalog.AbilitiesOf(capabilities), name: ClientName(info)}
	who.Capabilities, who.Info, who.Modern = []byte("{}"), g.Pool.Info, modern
	if wire.IsObject(capabilities) {
		who.Capabilities = bytes.Clone(capabilities)
	}
	if who.name != "" && wire.Unquote(wire.Fields(info).Get("version")) != nil {
		who.Info = bytes.Clone(info)
	}
	if modern {
		who.can |= catalog.Modern
	}
	return who
}

// ClientName returns the name in a client's description of itself.
func ClientName(info []byte) string {
	name := wire.Fields(info).Text("name")
	return strings.ToValidUTF8(name[:min(len(name), 100)], "")
}

func checkIntroduction(capabilities, info []byte) error {
	if len(capabilities)+len(info) > maxIntroduction {
		return invalidParams("capabilities and clientInfo are larger than %d KiB", maxIntroduction>>10)
	}
	return nil
}

// A requester is the client as one request shows it. A legacy client says this once, a modern one each time.
type requester struct {
	*introduction
	level wire.LogLevel
}

func (r requester) era() era {
	if r.Modern {
		return modernEra
	}
	return legacyEra
}

// requesterLocked reads the _meta of a request.
func (s *Session) requesterLocked(meta wire.Object) (requester, error) {
	revision := meta.Text(wire.MetaRevision)
	if revision == "" || wire.IsLegacy(revision) {
		s.latest = s.legacy.introduction
		return s.legacy, nil
	}
	capabilities, info := meta.Get(wire.MetaCapabilities), meta.Get(wire.MetaClientInfo)
	err := checkIntroduction(capabilities, info)
	if revision != wire.Modern {
		err = UnsupportedRevision(revision)
	} else if !wire.IsObject(capabilities) {
		err = MissingMeta(wire.MetaCapabilities)
	}
	if err != nil {
		return requester{introduction: s.g.introduce(nil, nil, true)}, err
	}
	if last := s.latest; !last.Modern || !bytes.Equal(last.Capabilities, capabilities) || info != nil && !bytes.Equal(last.Info, info) {
		s.latest = s.g.introduce(capabilities, info, true)
	}
	return requester{s.latest, wire.ParseLogLevel(meta.Text(wire.MetaLogLevel))}, nil
}

// MissingMeta is the error for a modern request that lacks a required part.
func MissingMeta(key string) error { return invalidParams("the request's _meta lacks %q", key) }

// UnsupportedRevision is the error for a revision that mcptray does not speak.
func UnsupportedRevision(requested string) error {
	return &wire.Error{
		Code: wire.CodeUnsupportedRevision, Message: "Unsupported protocol version",
		Data: wire.With("supported", wire.Marshal(wire.Revisions())).And("requested", wire.Quote(requested)).JSON(),
	}
}

// translate makes a request one of the server's era.
func (r requester) translate(params *wire.Object, serverIsModern bool) {
	switch {
	case r.Modern && !serverIsModern:
		params.EditMeta(func(meta *wire.Object) {
			meta.Delete(wire.MetaRevision, wire.MetaCapabilities, wire.MetaClientInfo, wire.MetaLogLevel)
		})
	case !r.Modern && serverIsModern:
		r.AddTo(params)
		if r.level != 0 {
			params.EditMeta(func(meta *wire.Object) { meta.Set(wire.MetaLogLevel, r.level.JSON()) })
		}
	}
}

// makeModern adds what a modern revision requires of a reply that is ours or a legacy server's.
func makeModern(reply *wire.Message, cacheable bool, serverInfo []byte) {
	if reply.Kind == wire.Failure {
		if reply.Code() == wire.CodeLegacyNoResource {
			reply.Body.Set("code", wire.Marshal(wire.CodeInvalidParams))
		}
		return
	}
	if reply.Body.Get("resultType") == nil {
		reply.Body.Set("resultType", []byte(`"complete"`))
	}
	if cacheable && reply.Body.Get("ttlMs") == nil && reply.Body.Get("inputRequests") == nil {
		reply.Body.Set("ttlMs", []byte("0")) // an approval can change any answer at any time
		reply.Body.Set("cacheScope", []byte(`"private"`))
	}
	if serverInfo != nil {
		reply.Body.EditMeta(func(meta *wire.Object) { meta.Set(wire.MetaServerInfo, serverInfo) })
	}
}

// makeLegacy takes out of a modern server's result what it would not have told a legacy client.
func makeLegacy(reply *wire.Message) {
	if reply.Kind != wire.Result {
		return
	}
	if reply.Body.Get("taskId") == nil { // a task has these members in any era
		reply.Body.Delete("resultType", "ttlMs", "cacheScope")
	}
	if !wire.IsObject(reply.Body.Get("structuredContent")) {
		reply.Body.Delete("structuredContent")
	}
	if bytes.Contains(reply.Body.Get("_meta"), []byte("serverInfo")) {
		reply.Body.EditMeta(func(meta *wire.Object) { meta.Delete(wire.MetaServerInfo) })
	}
}
