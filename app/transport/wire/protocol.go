package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// The newest revision of each era. A legacy one begins with initialize; a modern one has no session.
const (
	Modern = "2026-07-28"
	Legacy = "2025-11-25"
)

// Revisions lists every revision that is spoken, newest first.
func Revisions() []string { return []string{Modern, Legacy, "2025-06-18", "2025-03-26", "2024-11-05"} }

// IsLegacy reports whether a revision is a known one that begins with initialize.
func IsLegacy(revision string) bool { return slices.Contains(Revisions()[1:], revision) }

// The keys of _meta that stand in for a session in a modern revision.
const (
	MetaRevision     = "io.modelcontextprotocol/protocolVersion"
	MetaClientInfo   = "io.modelcontextprotocol/clientInfo"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaLogLevel     = "io.modelcontextprotocol/logLevel"
	MetaServerInfo   = "io.modelcontextprotocol/serverInfo"
	MetaSubscription = "io.modelcontextprotocol/subscriptionId"
)

// Error is a JSON-RPC error.
type Error = jsonrpc.Error

// The error codes of JSON-RPC and of MCP.
const (
	CodeParse          = jsonrpc.CodeParseError
	CodeInvalidRequest = jsonrpc.CodeInvalidRequest
	CodeNoMethod       = jsonrpc.CodeMethodNotFound
	CodeInvalidParams  = jsonrpc.CodeInvalidParams
	CodeInternal       = jsonrpc.CodeInternalError

	CodeLegacyNoResource    = -32002
	CodeHeaderMismatch      = -32020
	CodeMissingCapability   = -32021
	CodeUnsupportedRevision = -32022
)

// Errorf returns an error that reaches the peer with the given code.
func Errorf(code int64, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// HasCode reports whether err is, or wraps, a JSON-RPC error with the given code.
func HasCode(err error, code int64) bool {
	rpc, ok := errors.AsType[*Error](err)
	return ok && rpc.Code == code
}

// NewRequest returns a request.
func NewRequest(id []byte, method string, params Object) *Message {
	return &Message{Kind: Request, ID: id, Method: method, Body: params, hasBody: true}
}

// NewNotification returns a notification.
func NewNotification(method string, params Object) *Message {
	return &Message{Kind: Notification, Method: method, Body: params}
}

// NewResult returns a successful reply.
func NewResult(id []byte, result Object) *Message {
	return &Message{Kind: Result, ID: id, Body: result, hasBody: true}
}

// NewFailure returns an error reply. An error that is not itself an *Error counts as internal.
func NewFailure(id []byte, err error) *Message {
	rpc, ok := err.(*Error) //nolint:errorlint // a wrapped one belongs to another exchange
	if !ok {
		rpc = &Error{Code: CodeInternal, Message: err.Error()}
	}
	body := With("code", Marshal(rpc.Code)).And("message", Quote(rpc.Message))
	if len(rpc.Data) > 0 {
		body = body.And("data", rpc.Data)
	}
	return &Message{Kind: Failure, ID: id, Body: body}
}

// Err returns the error that a reply carries, or nil.
func (m *Message) Err() error {
	if m.Fault != nil {
		return fmt.Errorf("the reply is unusable: %w", m.Fault)
	}
	if m.Kind != Failure {
		return nil
	}
	return &Error{Code: m.Code(), Message: m.Body.Text("message"), Data: slices.Clone(m.Body.Get("data"))}
}

// Code returns the code of an error reply, or 0.
func (m *Message) Code() (code int64) {
	if m.Kind == Failure && json.Unmarshal(m.Body.Get("code"), &code) != nil {
		return CodeInternal
	}
	return code
}

// With starts an object.
func With(name string, value []byte) Object { return Object{{[]byte(name), value}} }

// And continues an object.
func (o Object) And(name string, value []byte) Object { return append(o, Member{[]byte(name), value}) }

// Marshal encodes a value of our own, of a type that cannot fail to encode.
func Marshal(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

// EditMeta changes the _meta of a body, and leaves it out if nothing remains.
func (o *Object) EditMeta(edit func(meta *Object)) {
	meta := Fields(o.Get("_meta"))
	if edit(&meta); len(meta) > 0 {
		o.Set("_meta", meta.JSON())
	} else {
		o.Delete("_meta")
	}
}
