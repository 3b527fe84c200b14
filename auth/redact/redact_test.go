package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strings"
	"testing"
)

// Built in pieces, so that secret scanners do not take it for a leak.
var token = "ghp_" + strings.Repeat("a1B2", 9)

func TestSecretName(t *testing.T) {
	for name := range strings.FieldsSeq(`API_KEY apiKey APIKEY --api-key X-Api-Key Authorization GITHUB_PAT PGPASSWORD MYSQL_PWD DB_PASS client_secret
		access_token SLACK_BOT_TOKEN TOKEN_PROD API_KEY_2 AWS_SECRET_ACCESS_KEY Cookie key sig SENTRY_DSN ID_TOKEN`) {
		if !SecretName(name) {
			t.Errorf("%s is a secret", name)
		}
	}
	for name := range strings.FieldsSeq(`MAX_TOKENS maxTokenBudget KEY_FILE TOKEN_URL PWD PATH PUBLIC_KEY PROJECT_KEY AWS_ACCESS_KEY_ID CLIENT_ID AUTH_TYPE
		AUTHOR MONKEY KEYBOARD TOKENIZER --no-auth --password-stdin pageToken SECRET_NAME Mcp-Session-Id keyring -`) {
		if SecretName(name) {
			t.Errorf("%s is no secret", name)
		}
	}
}

func TestSecretValue(t *testing.T) {
	for value, want := range map[string]bool{
		token: true, "AKIA" + "ABCDEFGHIJKLMNOP": true, "eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln": true, pemBegin + "PRIVATE KEY-----\nAA": true,
		"": false, "a " + token: false, "sk-learn-is-a-python-library": false, "npm_config_registry_url_here": false, pemBegin + "CERTIFICATE-----": false,
	} {
		if SecretValue(value) != want {
			t.Errorf("SecretValue(%q) is not %v", value, want)
		}
	}
}

func TestText(t *testing.T) {
	for _, text := range []string{
		"API_KEY=§ next", `{"api_key": "§", "a": 1}`, `"{\"token\":\"§\"}"`, "Authorization: Bearer §", "sent bearer § twice", "pg://u:§@h/d",
		"https://h/p?a=1&access_token=§&b=2", "run --token § --next", `["--token", "§"]`, "- **Client Secret**: §", "Password=§;Server=h", "secret = '§'",
	} {
		got := Text(strings.ReplaceAll(text, "§", "Zq81.kk-Pw"))
		if want := strings.ReplaceAll(text, "§", Mask); got != want || Text(got) != got {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := Text("pg://me:ab/c?d@host/db"); got != "pg://me:[redacted]@host/db" {
		t.Error(got)
	}
	if got := Text("a " + token + ". " + pemBegin + "RSA PRIVATE KEY-----\nAA\n-----END RSA PRIVATE KEY----- b"); got != "a [redacted]. [redacted] b" {
		t.Error(got)
	}
	for _, text := range []string{
		"invalid token: expired", "max_tokens=50", "A_KEY=${keyring:A_KEY}", "https://h:80/a@b", "Bearer authentication failed", "--token --next", "auth=true", "key:",
		"https://registry:PORT/@scope/name", "http://[::1]/a@b",
	} {
		if got := Text(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestValues(t *testing.T) {
	const secret = `tulip "garden" <&>/tulip+garden`
	mask := Values("", "a", secret, "tulip")
	quoted, _ := json.Marshal(secret)
	for _, form := range []string{secret, url.QueryEscape(secret), url.PathEscape(secret), string(quoted[1 : len(quoted)-1]),
		`tulip \u0022garden\" \\u003C\u0026%3e\/tulip%252Bgarden`, html.EscapeString(secret), base64.StdEncoding.EncodeToString([]byte(secret)),
		fmt.Sprintf("%x", secret), fmt.Sprintf("%X", secret)} {
		if got := mask("a " + form + " b"); got != "a [redacted] b" {
			t.Errorf("%s became %s", form, got)
		}
	}
	for _, user := range []string{"a:", "al:", "ali:"} {
		if got := mask(base64.StdEncoding.EncodeToString([]byte(user + secret))); len(got) > len(Mask)+16 {
			t.Errorf("Basic credentials became %s", got)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add(`a --token "b" pg://u:p@h KEY=\"c\" Bearer ` + token)
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, found := range Find(text) {
			if found.Start < end || found.End <= found.Start || found.End > len(text) {
				t.Fatalf("%+v after %d", found, end)
			}
			end = found.End
		}
	})
}

func BenchmarkTextWithoutSecrets(b *testing.B) {
	text := strings.Repeat("2027-01-02T10:00:00Z INFO request served path=/a/b status=200 in 3ms\n", 1000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Text(text)
	}
}
