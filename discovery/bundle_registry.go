package discovery

import (
	"cmp"
	"net/url"
	"strings"

	"mcptray/discovery/internal/tree"
)

// bundleCommand stands for the command of a bundle that has not been fetched. Its argument is the bundle's URL.
const bundleCommand = "mcpb"

var (
	sha256Pattern = pattern(`^[0-9a-f]{64}$`)
	// versionInNamePattern matches what sets the files of one bundle's releases apart.
	versionInNamePattern = pattern(`(?i)[-_.]?v?\d+(\.\d+)+|\.mcpb$`)
)

// readBundlePackage reports false unless the registry gives an address, and the hash that makes it mean one file.
func (r *registryReader) readBundlePackage(pkg *tree.Node) bool {
	address, hash := pkg.Get("identifier").String(), strings.ToLower(pkg.Get("filesha256").String())
	parsed, err := url.Parse(address)
	if err != nil || !isWebAddress(address) || !sha256Pattern().MatchString(hash) {
		return false
	}
	name := versionInNamePattern().ReplaceAllString(parsed.Path[strings.LastIndexByte(parsed.Path, '/')+1:], "")
	r.Command, r.Args = bundleCommand, []string{address}
	r.Bundle = &Bundle{SHA256: hash, Name: cmp.Or(name, "bundle"), Version: realVersion(pkg.Get("version").String())}
	return true
}

// BundleURL gives the address of a bundle that a registry names, or "" for any other launch.
func (l Launch) BundleURL() string {
	if l.Bundle == nil || l.Bundle.File != "" || len(l.Args) == 0 {
		return ""
	}
	return l.Args[0]
}
