package redact

import (
	"strings"
	"testing"
)

// In these tests « and » enclose what is to be suspected.
func unmarked(text string) string { return strings.NewReplacer("«", "", "»", "").Replace(text) }

func markedUp(text string, spans []Span) string {
	var out strings.Builder
	done := 0
	for _, found := range spans {
		out.WriteString(text[done:found.Start] + "«" + text[found.Start:found.End] + "»")
		done = found.End
	}
	return out.String() + text[done:]
}

func TestSuspectSetting(t *testing.T) {
	for line := range strings.Lines(`PGPASSWORD=«postgres»
		PGPASSWORD=«default»
		ODD=«letmein»
		X-Acme-Access=«open sesame»
		X-Tenant=Bearer «abc»
		PROJECT_ID=«acme-shop»
		AWS_SECRET_ACCESS_KEY=«/Xq8rT2mW9+kL4vB7nC1zY6hJ3dF5gS0aP»
		DATABASE_URL=postgres://me:«ab/cd»@host/db
		DATABASE_URL=postgres://me@host:5432/db?sslmode=require
		CONNECTION=«Server=db;Uid=me;Pwd=x»
		ALERTS=https://hooks.chat.test/services/«T0AB12CD3»/team/«qwertyuiopasdfghjkl»
		BASE_URL=https://«k3Jd8sLq0Zx7»@api.test/v1/«9f8e7d6c-5b4a-3210-fedc-ba9876543210»/mcp?code=«sesame»&v=2
		BASE_URL=https://a1b2c3d4e5.api.test/v1/key/«Sesame»
		DB=me:«a:b@c»@tcp(host:3306)/shop
		ORACLE_DATABASE=scott/«tiger»@host:1521/shop
		CARD_PIN=«90417»
		CERT_PASSWORD=«spare.key»
		TLS_KEY=server.key
		LOG_LEVEL=warning
		AWS_REGION=eu-west-1
		NODE_OPTIONS=--max-old-space-size=4096
		Content-Type=application/json
		PORT=8080
		AUTH=oauth
		FAST=true
		API_KEY=~/keys/shop
		DATA=/tmp/run8f3a9c2/data
		PATH=C:\tools;C:\bin
		EMPTY=`) {
		name, want, _ := strings.Cut(strings.TrimSpace(line), "=")
		if got := markedUp(unmarked(want), SuspectSetting(name, unmarked(want))); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestSuspectArguments(t *testing.T) {
	for line := range strings.Lines(`db|-h|host|-u|me|-p|«sunshine»|-P|3306
		db|-p«Sunshine»|-port|1|-p=«moon»|--user|me:«moon»
		db|me:«sun»@localhost|jdbc:oracle:thin:scott/«tiger»@//host:1521/shop|-W|«moon»
		deno|run|npm:tool@1.2.3|jsr:@scope/tool|git@git.test:a/b|git.test/a/b@latest|me@mail.test|image:1@sha256:0f
		npx|-y|-p|k8sclient2go|server|-p|«sunshine»|--token=«abc»|«S3cr3tPass!»
		npx|-y|@scope/s3tools2go@1.2.3|/srv/a1b2c3d4|--browser|chromium
		uvx|--from|git+https://git.test/a/b@0f1e2d3c4b5a69788796|tool
		npx|mcp-remote|https://a.test/s/«k3Jd8sLq0Zx7»/mcp|--header|X-Odd: «open sesame»
		docker|run|-p|127.0.0.1:80:80|-e|ODD=«letmein»|-e|TOKEN|image@sha256:0f1e2d3c4b5a69788796
		sh|-c|exec server --key «sesame» «k3Jd8sLq0Zx7»
		server|--config|{"workspace":"«k3Jd8sLq0Zx7»"}`) {
		marked := strings.Split(strings.TrimSpace(line), "|")
		words := strings.Split(unmarked(strings.TrimSpace(line)), "|")
		for i, spans := range SuspectArguments(words[0], words[1:]) {
			if got := markedUp(words[i+1], spans); got != marked[i+1] {
				t.Errorf("%s: got %s, want %s", words[0], got, marked[i+1])
			}
		}
	}
}

func FuzzSuspect(f *testing.F) {
	f.Add("-H", "A: pg://u:p/q@h/hook/k3Jd8sLq0Zx7?a=b&c")
	f.Fuzz(func(t *testing.T, name, text string) {
		for _, spans := range [][]Span{SuspectSetting(name, text), SuspectArguments("run", []string{name, text})[1]} {
			end := 0
			for _, found := range spans {
				if found.Start < end || found.End <= found.Start || found.End > len(text) {
					t.Fatalf("%+v after %d", found, end)
				}
				end = found.End
			}
		}
	})
}
