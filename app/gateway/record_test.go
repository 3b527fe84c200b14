package gateway

import (
	"strings"
	"testing"
)

func TestRedactionTakesOutValuesOnly(t *testing.T) {
	got := withoutArguments(`no path "a\nb" for ann at line 7 of 17: annotate`, []byte(`{"path":"a\nb","more":[{"user":"ann"},7]}`))
	if want := `no path "…" for … at line … of 17: annotate`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRedactionTakesOutAValueThatIsCutShort(t *testing.T) {
	diary := strings.Repeat("dear diary, ", 100)
	got := withoutArguments("cannot save '"+diary[:80]+"...': dear me", []byte(`{"text":"`+diary+`"}`))
	if want := "cannot save '…...': dear me"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
