package gateway

import (
	"testing"

	"mcptray/app/transport/wire"
)

func TestRootsOnDrivesAndShares(t *testing.T) {
	for folder, uri := range map[string]string{
		`C:\My shop`:                  "file:///C:/My%20shop",
		`\\wsl.localhost\Debian\shop`: "file://wsl.localhost/Debian/shop",
	} {
		root := rootOf(folder)
		if got := wire.Fields(root).Text("uri"); got != uri || folderOf(root) != folder {
			t.Errorf("%s became %s, and then %s", folder, got, folderOf(root))
		}
	}
}
