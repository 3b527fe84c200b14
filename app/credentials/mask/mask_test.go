package mask

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const key = "k3Jd9&Qz/81mPw4Xc7Lb2"

func TestResultsLoseOnlyCredentialsTooRandomForChance(t *testing.T) {
	var m Masker
	m.Learn(key, true)
	m.Learn("postgres", true)
	m.Learn("3f6a9c1e-77b2-4d0a-9e55-0c2d8f41ab67", false) // a project id that was kept secret in doubt
	const text = `{"a": "postgres 3f6a9c1e-77b2-4d0a-9e55-0c2d8f41ab67","b":"k3Jd9\u0026Qz\/81mPw4Xc7Lb2","n":1.50,"postgres":"\u00e9"}`
	if got, want := string(m.Result([]byte(text), nil)), strings.Replace(text, `k3Jd9\u0026Qz\/81mPw4Xc7Lb2`, "[redacted]", 1); got != want {
		t.Errorf("result: %s", got)
	}
	if got := string(m.Error([]byte(text))); got != `{"a": "[redacted] [redacted]","b":"[redacted]","n":1.50,"postgres":"\u00e9"}` {
		t.Errorf("error: %s", got)
	}
}

func TestMaskedJSONStaysValidAndHoldsNoSecret(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-z0-9]{6}[a-z0-9&<>"\\/ é😀]{0,12}`).Draw(t, "secret")
		var m Masker
		m.Learn(secret, true)
		inner, _ := json.Marshal(secret)
		text, _ := json.Marshal([]any{rapid.String().Draw(t, "before") + secret, string(inner), 123456})
		var parts []any
		if err := json.Unmarshal(m.Error(text), &parts); err != nil {
			t.Fatalf("%s: %v", m.Error(text), err)
		}
		if strings.Contains(parts[0].(string), secret) || parts[1] != `"[redacted]"` || parts[2] != 123456.0 {
			t.Fatalf("%s became %s", text, m.Error(text))
		}
	})
}
