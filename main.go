// Command mcptray is the gateway, its tray icon, its command line and the bridge that clients launch.
package main

import (
	"context"
	_ "embed"
	"os"

	"github.com/pelletier/go-toml/v2"

	"mcptray/app/cli"
	"mcptray/app/control"
	"mcptray/tray"
)

//go:embed FyneApp.toml
var metadata string

func main() {
	os.Exit(cli.Main(identity, cli.Tray{
		Available:  tray.Available,
		Host:       tray.Host,
		Run:        func(ctx context.Context, o cli.TrayOptions) error { return tray.Run(ctx, tray.Options(o)) },
		OpenWindow: tray.OpenWindow,
	}))
}

func identity() control.Identity {
	var file struct {
		Details struct{ Name, ID, Version string }
	}
	if err := toml.Unmarshal([]byte(metadata), &file); err != nil {
		panic("FyneApp.toml: " + err.Error())
	}
	return control.Identity{Name: file.Details.Name, AppID: file.Details.ID, Version: file.Details.Version}
}
