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
func (fk *fileKeeper) backUp(d *draft) (string, error) {
	dir := fk.home.Path("backups", d.id)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(dir, time.Now().UTC().Format("20060102-150405.000000000-")+filepath.Base(d.path))
	atomicfile.Sweep(path)
	if err := atomicfile.Write(path, []byte(d.masker()(string(d.read))), 0o600); err != nil {
		return "", err
	}
	return path, nil
}

// backups lists a client's backups, oldest first. What cannot be tidied now is tidied next time.
func (fk *fileKeeper) backups(client string) (paths []string) {
	entries, _ := os.ReadDir(fk.home.Path("backups", client))
	for _, entry := range entries {
		paths = append(paths, fk.home.Path("backups", client, entry.Name()))
	}
	return paths
}

func (fk *fileKeeper) dropOldBackups(d *draft) {
	paths := fk.backups(d.id)
	for _, path := range paths[:max(0, len(paths)-backupsKept)] {
		_ = os.Remove(path)
	}
}

// maskBackups hides a draft's secrets in the earlier backups too, which were made before the user could mark any.
func (fk *fileKeeper) maskBackups(d *draft) {
	mask := d.masker()
	for _, path := range fk.backups(d.id) {
		if text, err := os.ReadFile(path); err == nil && mask(string(text)) != string(text) {
			_ = atomicfile.Write(path, []byte(mask(string(text))), 0o600)
		}
	}
}

// masker hides the secrets that the file holds before or after the edits.
func (d *draft) masker() func(string) string {
	before, _ := d.start.Get(nil)
	after, _ := d.file.Get(nil)
	secrets := slices.Concat(secretsIn(before, ""), secretsIn(after, ""), d.secrets)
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
