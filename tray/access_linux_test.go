package tray

import (
	"path/filepath"
	"slices"
	"testing"

	"mcptray/app/control"
	"mcptray/app/launch/sandbox/confine"
)

func TestADenialIsToldAndGrantedFromTheMenu(t *testing.T) {
	if err := confine.Check(); err != nil {
		t.Skip(err)
	}
	onDesktop(t, func(d *desktop) {
		settings, script := filepath.Join(d.home.User, ".cloud", "region"), filepath.Join(d.home.User, "cloud", "start.sh")
		d.write(settings, "north")
		d.write(script, `echo "the region is $(cat ~/.cloud/region)" >&2`)
		d.drop("cloud", descriptor("cloud", "sh", script))
		d.startTray()
		d.click("Review cloud", "Approve")
		d.awaitNotice("cloud was refused access")
		d.click("cloud was refused access", "Allow reading")
		d.await("the server to read its settings", func() bool {
			log, err := control.GetLog.Call(d.Context(), d.control, "cloud")
			return err == nil && slices.ContainsFunc(log.Lines, func(line control.LogLine) bool { return line.Text == "the region is north" })
		})
	})
}
