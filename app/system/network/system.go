package network

import (
	"net"
	"net/url"
	"strconv"
	"strings"
)

// The readers of every system are here, so that each is tested on all of them.

const systemSource = "the system's network settings"

// readPairs reads lines of a name, a separator and a value.
func readPairs(text, separator string) map[string]string {
	pairs := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, found := strings.Cut(line, separator); found {
			pairs[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return pairs
}

func proxyAt(scheme, host, port string) string {
	if host == "" || port == "" || port == "0" {
		return ""
	}
	if given, rest, found := strings.Cut(host, "://"); found { // people type one into the field for the host
		scheme, host = given, strings.TrimSuffix(rest, "/")
	}
	return scheme + "://" + net.JoinHostPort(host, port)
}

// gnomeProxies reads the output of `gsettings list-recursively org.gnome.system.proxy`.
func gnomeProxies(listing string) proxies {
	settings := map[string]string{}
	for line := range strings.Lines(listing) {
		if words := strings.SplitN(strings.TrimPrefix(line, "org.gnome.system.proxy"), " ", 3); len(words) == 3 {
			settings[words[0]+"."+words[1]] = strings.Trim(words[2], "'\"\n")
		}
	}
	found := proxies{source: systemSource, scripted: settings[".mode"] == "auto"}
	if settings[".mode"] != "manual" {
		return found
	}
	found.http = proxyAt("http", settings[".http.host"], settings[".http.port"])
	if settings[".http.use-authentication"] == "true" {
		user := url.UserPassword(settings[".http.authentication-user"], settings[".http.authentication-password"])
		found.http = strings.Replace(found.http, "://", "://"+user.String()+"@", 1)
	}
	found.https = proxyAt("http", settings[".https.host"], settings[".https.port"])
	if strings.HasSuffix(found.http, "@"+strings.TrimPrefix(found.https, "http://")) {
		found.https = found.http // only that one has a place for a password
	}
	found.all = proxyAt("socks5", settings[".socks.host"], settings[".socks.port"])
	found.exceptions = strings.NewReplacer("@as", "", "[", "", "]", "", "'", "").Replace(settings[".ignore-hosts"])
	return found
}

// kdeProxies reads the file kioslaverc, where a port follows its host after a space.
func kdeProxies(file string) proxies {
	const manual, script, detect = "1", "2", "3"
	settings := readPairs(file, "=")
	found := proxies{source: systemSource, scripted: settings["ProxyType"] == script || settings["ProxyType"] == detect}
	// A reversed list names the only hosts that use the proxy, which are seldom MCP servers.
	if settings["ProxyType"] != manual || settings["ReversedException"] == "true" {
		return found
	}
	address := func(scheme, name string) string {
		host, port, spaced := strings.Cut(settings[name], " ")
		if spaced {
			return proxyAt(scheme, host, port)
		}
		return host
	}
	found.http, found.https = address("http", "httpProxy"), address("http", "httpsProxy")
	found.all, found.exceptions = address("socks5", "socksProxy"), settings["NoProxyFor"]
	return found
}

// macProxies reads the output of `scutil --proxy`.
func macProxies(listing string) proxies {
	listing, _, _ = strings.Cut(listing, "__SCOPED__") // the settings of single interfaces follow
	settings := readPairs(listing, " : ")
	address := func(scheme, kind string) string {
		if settings[kind+"Enable"] != "1" {
			return ""
		}
		return proxyAt(scheme, settings[kind+"Proxy"], settings[kind+"Port"])
	}
	found := proxies{
		http: address("http", "HTTP"), https: address("http", "HTTPS"), all: address("socks5", "SOCKS"), source: systemSource,
		scripted: settings["ProxyAutoConfigEnable"] == "1" || settings["ProxyAutoDiscoveryEnable"] == "1",
	}
	for i := 0; settings[strconv.Itoa(i)] != ""; i++ { // the only list is that of the exceptions
		found.exceptions += settings[strconv.Itoa(i)] + ","
	}
	if settings["ExcludeSimpleHostnames"] == "1" {
		found.exceptions += "<local>"
	}
	return found
}

// windowsProxies reads the registry's ProxyServer, which is one address or a list such as "http=a:80;https=b:80".
func windowsProxies(server, exceptions string) proxies {
	found := proxies{source: systemSource, exceptions: exceptions}
	if !strings.Contains(server, "=") {
		found.all = server
		return found
	}
	settings := readPairs(strings.ReplaceAll(server, ";", "\n"), "=")
	found.http, found.https = settings["http"], settings["https"]
	if socks := settings["socks"]; socks != "" {
		found.all = "socks5://" + socks
	}
	return found
}
