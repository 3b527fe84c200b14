package control

import (
	"context"
	"slices"
	"testing"
	"time"
)

func TestALongSilentCallIsNotCutOff(t *testing.T) {
	t.Parallel()
	var mux Mux
	Do(&mux, Logout, func(ctx context.Context, _ string) error {
		time.Sleep(pingEvery + (silentPings+1)*pingTimeout)
		return ctx.Err()
	})
	if _, err := Logout.Call(t.Context(), serve(t, &mux), "a"); err != nil {
		t.Error(err)
	}
}

func TestAHandlerSeesItsCallersEnvironment(t *testing.T) {
	t.Setenv("CODEX_HOME", "/elsewhere")
	var mux Mux
	Handle(&mux, Uninstall, func(ctx context.Context, _ bool) ([]string, error) { return CallerEnv(ctx), nil })
	env, err := Uninstall.Call(t.Context(), serve(t, &mux), false)
	if err != nil || !slices.Contains(env, "CODEX_HOME=/elsewhere") {
		t.Errorf("got %d variables and %v", len(env), err)
	}
}
