package proc

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// environment maps envKey(name) to a variable's value.
type environment map[string]string

func envKey(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

func parseEnvironment(entries []string) environment {
	env := environment{}
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok && name != "" {
			env.set(name, value)
		}
	}
	return env
}

// Lookup finds a variable among entries of the form NAME=VALUE.
func Lookup(entries []string, name string) (string, bool) {
	value, ok := parseEnvironment(entries)[envKey(name)]
	return value, ok
}

func (e environment) set(name, value string) { e[envKey(name)] = value }

func (e environment) list() []string {
	entries := make([]string, 0, len(e))
	for name, value := range e {
		entries = append(entries, name+"="+value)
	}
	slices.Sort(entries)
	return entries
}

// inherit picks what every child gets. Our own values win over the login shell's.
func inherit(ours, login environment) environment {
	env := environment{}
	for _, source := range []environment{login, ours} {
		for name, value := range source {
			if inheritable(name) {
				env[name] = value
			}
		}
	}
	env["PATH"] = joinPaths(ours["PATH"], login["PATH"])
	return env
}

// joinPaths keeps the login shell's order, so that a version manager wins over the system's copy.
// Folders that lead our own PATH and that the shell lacks were put there on purpose, and stay first.
func joinPaths(ours, login string) string {
	own, shell := filepath.SplitList(ours), filepath.SplitList(login)
	leading := slices.IndexFunc(own, func(folder string) bool { return slices.Contains(shell, folder) })
	var joined []string
	for _, folder := range slices.Concat(own[:max(leading, 0)], shell, own) {
		if filepath.IsAbs(folder) && !slices.Contains(joined, folder) {
			joined = append(joined, folder)
		}
	}
	return strings.Join(joined, string(filepath.ListSeparator))
}

func inheritable(name string) bool {
	switch strings.ToUpper(name) {
	case "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY":
		return true
	}
	switch name {
	case // The user and the locale. LC_* is spelled out, as people pass secrets through ssh under that prefix.
		"HOME", "USER", "LOGNAME", "SHELL", "TERM", "TZ", "TMPDIR", "TEMP", "TMP", "LANG", "LANGUAGE",
		"LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME",
		"__CF_USER_TEXT_ENCODING",
		// The desktop.
		"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "BROWSER",
		"XDG_CACHE_HOME", "XDG_CONFIG_DIRS", "XDG_CONFIG_HOME", "XDG_CURRENT_DESKTOP", "XDG_DATA_DIRS",
		"XDG_DATA_HOME", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE", "XDG_STATE_HOME", "WSL_DISTRO_NAME", "WSL_INTEROP",
		// Certificates and proxies.
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE",
		"GIT_SSL_CAINFO", "PIP_CERT", "UV_NATIVE_TLS", "DENO_CERT", "DENO_TLS_CA_STORE",
		"NODE_EXTRA_CA_CERTS", "NODE_USE_SYSTEM_CA", "NODE_USE_ENV_PROXY",
		// Where the launchers on PATH find the rest of themselves.
		"ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "NVM_DIR", "VOLTA_HOME", "PNPM_HOME", "BUN_INSTALL",
		"PYENV_ROOT", "JAVA_HOME", "DOTNET_ROOT", "GOROOT", "GOPATH", "CARGO_HOME", "RUSTUP_HOME",
		"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG",
		// Windows.
		"ALLUSERSPROFILE", "APPDATA", "COMMONPROGRAMFILES", "COMMONPROGRAMFILES(X86)", "COMPUTERNAME", "COMSPEC",
		"HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "NUMBER_OF_PROCESSORS", "OS", "PATHEXT", "PROCESSOR_ARCHITECTURE",
		"PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMW6432", "PSMODULEPATH", "PUBLIC",
		"SYSTEMDRIVE", "SYSTEMROOT", "USERDOMAIN", "USERNAME", "USERPROFILE", "WINDIR":
		return true
	}
	return false
}
