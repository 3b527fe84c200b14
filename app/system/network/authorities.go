package network

import (
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// maxBundleSize is many times that of a bundle with every public authority.
const maxBundleSize = 8 << 20

// authorities are the certificate authorities to trust besides the system's.
type authorities struct {
	pem string
	// unusable tells of the files that could not be used, as the end of an error.
	unusable string
}

// findAuthorities reads the files that Node, OpenSSL, Python and curl are pointed to.
func findAuthorities(lookup Lookup) authorities {
	var found authorities
	var pem strings.Builder
	for _, variable := range [...]string{"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"} {
		path, _ := lookup(variable)
		if bundle := readBundle(path); bundle != "" {
			pem.WriteString(bundle)
		} else if path != "" {
			found.unusable += fmt.Sprintf("; %s names %q, which is no readable file of PEM certificates", variable, path)
		}
	}
	folders, _ := lookup("SSL_CERT_DIR")
	for _, folder := range filepath.SplitList(folders) {
		entries, _ := os.ReadDir(folder) // OpenSSL too passes over a folder that is missing
		for _, entry := range entries {
			pem.WriteString(readBundle(filepath.Join(folder, entry.Name())))
		}
	}
	found.pem = pem.String()
	return found
}

// readBundle returns "" for anything but a file of certificates.
func readBundle(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxBundleSize {
		return ""
	}
	data, _ := os.ReadFile(path)
	if start := strings.Index(string(data), "-----BEGIN CERTIFICATE-----"); start >= 0 { // it may follow a byte order mark
		return string(data[start:]) + "\n"
	}
	return ""
}

// pool returns nil for the system's authorities alone.
func (a authorities) pool() *x509.CertPool {
	if a.pem == "" {
		return nil
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	pool.AppendCertsFromPEM([]byte(a.pem))
	return pool
}
