//go:build unix

package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnEnvFileIsReadAtEachStart(t *testing.T) {
	m := newMachine(t)
	m.Approval.Launch.Env = map[string]string{"LEVEL": "approved"}
	show := []string{"sh", "-c", `echo "$ZONE/$LEVEL"`}
	for i, name := range []string{".env", "${workspaceFolder}/.env", "~/shop/.env"} {
		m.Approval.Launch.EnvFile = name
		m.write("shop/.env", fmt.Sprintf("ZONE=z%d\nLEVEL=file\n", i))
		m.expect(fmt.Sprintf("z%d/approved", i), Caller{Project: m.shop}, show...)
	}
	m.expect("z2/approved", Caller{}, show...)
	m.Approval.Launch.EnvFile = "${workspaceFolder}/.env"
	m.expect("/approved", Caller{}, show...)
}

func TestValuesOfAnEnvFileArriveAsWritten(t *testing.T) {
	m := newMachine(t)
	for line, want := range map[string]string{
		"A=pa$SW0RD${HOME}":            "pa$SW0RD${HOME}",
		`A="C:\data\\share" # remark`:  `C:\data\\share`,
		`export A = 'say "$HOME" \n'`:  `say "$HOME" \n`,
		`A="one\ntwo"`:                 "one\ntwo",
		"A=\"one\r\ntwo\"\r\nB=2\r\n":  "one\ntwo",
		"\uFEFF# remark\nA={\"b\": 1}": `{"b": 1}`,
		"A= # optional":                "",
		"A=1\nA=é":                     "é",
	} {
		m.write("a.env", line)
		env, err := readEnvFile(filepath.Join(m.user, "a.env"))
		if got, set := env["A"]; got != want || !set {
			t.Errorf("%q gives %q, %v", line, got, err)
		}
	}
}

func TestSecretsOfAnEnvFileAreMasked(t *testing.T) {
	m := newMachine(t)
	m.write("a.env", "SHOP_TOKEN=k3Jd8sLq0Zx7\nDATABASE=pg://me:tulip77@db/shop\nREGION=northwest\n")
	m.Approval.Launch.EnvFile = "~/a.env"
	got := m.target(Caller{}, "true").Masker.Text("k3Jd8sLq0Zx7 tulip77 northwest")
	if strings.Contains(got, "k3Jd") || strings.Contains(got, "tulip") || !strings.Contains(got, "northwest") {
		t.Error(got)
	}
}

func TestABadEnvFileStopsTheStartAndIsNotQuoted(t *testing.T) {
	m := newMachine(t)
	m.Approval.Launch.Command, m.Approval.Launch.EnvFile = "true", ".env"
	refused := func(want string) {
		t.Helper()
		_, err := m.Target(t.Context(), Caller{Project: m.shop}, func(string) {})
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hunter") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	refused("does not exist")
	for text, want := range map[string]string{
		"A=1\n\nhunter$2\n":                   "line 3 is not NAME=value",
		"A=\"hunter2\nB=1":                    "quotation marks",
		"A=hunter\xe9":                        "value of A could not be decoded",
		"A\x00=\x00":                          "not text",
		strings.Repeat("A=hunter2\n", 10_000): "over 64 KiB",
		"NODE_OPTIONS=--require ./hunter.js":  "sets NODE_OPTIONS",
	} {
		m.write("shop/.env", text)
		refused(want)
	}
	m.write("shop/.env", "NODE_OPTIONS=--require ./hunter.js")
	m.Approval.Launch.Env = map[string]string{"NODE_OPTIONS": "--no-warnings"}
	m.expect("--no-warnings", Caller{Project: m.shop}, "printenv", "NODE_OPTIONS")

	m.write("elsewhere.env", "A=hunter2")
	m.must(os.Remove(filepath.Join(m.shop, ".env")))
	m.must(os.Symlink("../elsewhere.env", filepath.Join(m.shop, ".env")))
	refused("leads out of")
}
