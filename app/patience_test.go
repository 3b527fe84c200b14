package app

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAnImportsPatienceBeginsAfterTheInstall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, install := range []time.Duration{0, 5 * time.Minute} {
			began := time.Now()
			waiting, stop := withPatience(t.Context(), func() bool { return time.Since(began) <= install })
			<-waiting.Done()
			if stop(); time.Since(began) != install+importPatience {
				t.Errorf("with an install of %s it gave up after %s", install, time.Since(began))
			}
		}
	})
}
