package clients

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"mcptray/app/system/atomicfile"
	"mcptray/auth/redact"
)

const backupsKept = 5

// backUp copies the file as it was read, with its secrets masked. A copy that was sealed instead would need a
// keyring, and an exact one would keep each secret on disk after the user has moved or replaced it.
func (m *Manager) backUp(d *draft) (string, error) {
	dir := m.home.Path("backups", d.id)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(dir, time.Now().UTC().Format("20060102-150405.000000000-")+filepath.Base(d.path))
	atomicfile.Sweep(path)
	if err := atomicfile.Write(path, []byte(d.masker()(string(d.read))), 0o600); err != nil {
		return "", err
	}
	older, _ := os.ReadDir(dir) // what cannot be tidied now is tidied next time
	for _, entry := range older[:max(0, len(older)-backupsKept)] {
		_ = os.Remove(filepath.Join(dir, entry.Name()))
	}
	return path, nil
}

// masker hides the secrets that the file holds before or after the edits.
func (d *draft) masker() func(string) string {
	before, _ := d.start.Get(nil)
	after, _ := d.file.Get(nil)
	secrets := slices.Concat(secretsIn(before, ""), secretsIn(after, ""))
	slices.Sort(secrets)
	secrets = slices.Compact(secrets)
	text := string(d.read) + string(d.file.Bytes())
	for _, secret := range secrets {
		// Escapes or folded lines may break a secret up. Its runs of letters and digits are still there.
		if !strings.Contains(text, secret) {
			secrets = append(secrets, strings.FieldsFunc(secret, func(r rune) bool {
				return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
			})...)
		}
	}
	return redact.Values(secrets...)
}

// secretsIn lists what may be a secret in a value that has the given name. It errs towards too much.
func secretsIn(value any, name string) []string {
	// A shorter value under an innocent name, such as "debug", would be masked all over the file.
	const shortest = 8
	var secrets []string
	switch value := value.(type) {
	case string:
		if redact.SecretName(name) && !isReference(value) {
			secrets = append(secrets, value[redact.SchemeLength(value):])
		}
	case []any:
		for _, item := range value {
			secrets = append(secrets, secretsIn(item, name)...)
		}
	case map[string]any:
		if fields(value).launches() {
			secrets = append(secrets, fields(value).secrets()...)
		}
		passed := slices.Contains([]string{"env", "envs", "environment", "headers", "http_headers"}, name)
		for key, member := range value {
			if text, _ := member.(string); passed && len(text) >= shortest && !isReference(text) {
				secrets = append(secrets, text)
			}
			secrets = append(secrets, secretsIn(member, key)...)
		}
	}
	return secrets
}
