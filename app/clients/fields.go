package clients

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcptray/auth/redact"
)

// fields is an entry as a client's file has it.
type fields map[string]any

// words is the command line of an entry, in any shape.
func (f fields) words() []string {
	if nested, ok := f["command"].(map[string]any); ok {
		return texts(nested["path"], nested["args"])
	}
	return texts(f["command"], f["cmd"], f["args"])
}

func (f fields) address() string {
	return strings.Join(texts(f["url"], f["uri"], f["serverUrl"], f["httpUrl"]), " ")
}

// texts flattens strings and lists of them.
func texts(values ...any) []string {
	var all []string
	for _, value := range values {
		switch value := value.(type) {
		case string:
			all = append(all, value)
		case []any:
			all = append(all, texts(value...)...)
		}
	}
	return all
}

func object(value any) map[string]any {
	members, _ := value.(map[string]any)
	return members
}

func names(members map[string]any) []string { return slices.Sorted(maps.Keys(members)) }

// offSwitch names the field that disables the entry, if one does.
func (f fields) offSwitch() string {
	switch {
	case f["disabled"] == true:
		return "disabled"
	case f["enabled"] == false:
		return "enabled"
	case f["active"] == false:
		return "active"
	}
	return ""
}

// launches reports whether an object says what to run or where to connect.
func (f fields) launches() bool { return len(f.words()) > 0 || f.address() != "" }

// builtIn reports whether the entry only configures something that the client or one of its plug-ins provides.
func (f fields) builtIn() bool {
	marks := []string{"uses", "settings", "source", "enabled", "bundled"}
	return f["type"] == "builtin" || f["type"] == "platform" ||
		!f.launches() && slices.ContainsFunc(marks, func(name string) bool { return f[name] != nil })
}

// moves reports whether a field goes into the approval, and so leaves an entry that is replaced. All others stay.
func moves(name string) bool {
	switch name {
	case "command", "cmd", "args", "env", "envs", "environment",
		"url", "uri", "serverUrl", "httpUrl", "headers", "http_headers", "env_http_headers", "requestInit",
		"requestOptions", "bearer_token_env_var", "bearerTokenEnvVar", "api_key_env", "api_key_header", "api_key_format",
		"oauth", "auth", "scopes", "oauth_resource":
		return true
	}
	return false
}

// describesLaunch also holds for the fields that the client goes on applying to the bridge.
func describesLaunch(name string) bool {
	return moves(name) || slices.Contains([]string{
		"type", "transport", "transportType", "cwd", "working_directory", "workingDirectory",
		"env_vars", "env_keys", "envFile",
	}, name)
}

// checkCarried says which field would lose its effect behind the gateway.
func (f fields) checkCarried() error {
	lost := func(name string) error { return fmt.Errorf("mcptray cannot do what its field %s does", name) }
	for _, name := range names(f) {
		switch value := f[name]; {
		case value == nil || value == false || value == "":
		case name == "env" && slices.Contains(slices.Collect(maps.Values(object(value))), nil):
			return errors.New("its env unsets a variable, which mcptray cannot do")
		case name == "envFile" && f.address() != "",
			name == "oauth_resource" && value != f.address(),
			name == "authProviderType" && value != "dynamic_discovery",
			(name == "type" || name == "transport") && !isKnownTransport(value),
			name != "authProviderType" && !describesLaunch(name) && shapesConnection(name):
			return lost(name)
		case name == "oauth" || name == "auth" || name == "requestInit" || name == "requestOptions":
			for _, inner := range names(object(value)) {
				if !isCarriedOption(inner) {
					return lost(name + "." + inner)
				}
			}
		}
	}
	return nil
}

func isKnownTransport(value any) bool {
	kind, _ := value.(string)
	known := []string{"stdio", "local", "remote", "http", "sse", "streamablehttp"}
	return slices.Contains(known, strings.Join(redact.Words(kind), ""))
}

// shapesConnection reports whether a field, by its name, has to do with credentials or with where a server runs.
func shapesConnection(name string) bool {
	return redact.SecretName(name) || slices.ContainsFunc(redact.Words(name), func(word string) bool {
		return slices.Contains([]string{
			"auth", "oauth", "authorization", "bearer", "audience", "account", "header", "headers", "helper", "proxy",
			"tls", "ssl", "cert", "certificate", "ca", "sandbox", "env", "environment", "dev", "tcp", "socket",
		}, word)
	})
}

func isCarriedOption(name string) bool {
	return slices.Contains([]string{
		"headers", "enabled", "clientid", "clientsecret", "scope", "scopes", "authorizationurl", "tokenurl",
		"redirecturi", "redirecturl", "callbackport",
	}, strings.Join(redact.Words(name), ""))
}
