package network

import "golang.org/x/sys/windows/registry"

func systemProxies(Lookup) proxies {
	const path = `Software\Microsoft\Windows\CurrentVersion\Internet Settings`
	key, err := registry.OpenKey(registry.CURRENT_USER, path, registry.QUERY_VALUE)
	if err != nil {
		return proxies{}
	}
	defer key.Close()
	// A value that is absent is not set.
	enabled, _, _ := key.GetIntegerValue("ProxyEnable")
	server, _, _ := key.GetStringValue("ProxyServer")
	exceptions, _, _ := key.GetStringValue("ProxyOverride")
	script, _, _ := key.GetStringValue("AutoConfigURL")
	if enabled == 0 {
		return proxies{scripted: script != ""}
	}
	return windowsProxies(server, exceptions)
}
