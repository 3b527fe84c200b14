package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/control"
)

// setting is one of the user's choices, as text. An empty value stands for its default.
type setting struct {
	name, help string
	// words lists the values that it takes, if it does not take any text.
	words  []string
	secret bool
	get    func(control.Settings) string
	set    func(*control.SettingsChange, string)
}

func onOff(on bool) string { return words.Either(on, "on", "off") }

func settings() []setting {
	type values = control.Settings
	type change = control.SettingsChange
	toggle := []string{"on", "off"}
	return []setting{
		{name: "autostart", help: "start at login", words: toggle,
			get: func(s values) string { return onOff(s.Autostart) }, set: func(c *change, v string) { c.Autostart = new(v == "on") }},
		{name: "paused", help: "serve no server", words: toggle,
			get: func(s values) string { return onOff(s.Paused) }, set: func(c *change, v string) { c.Paused = new(v == "on") }},
		{name: "notifications", help: "show desktop notifications", words: toggle,
			get: func(s values) string { return onOff(!s.Quiet) }, set: func(c *change, v string) { c.Quiet = new(v == "off") }},
		{name: "update-check", help: "look for newer versions of packages once a day", words: toggle,
			get: func(s values) string { return onOff(!s.NoUpdateCheck) },
			set: func(c *change, v string) { c.NoUpdateCheck = new(v == "off") }},
		{name: "welcome", help: "open the window on its first-run screen", words: toggle,
			get: func(s values) string { return onOff(!s.Welcomed) }, set: func(c *change, v string) { c.Welcomed = new(v == "off") }},
		{name: "theme", help: "the window's colours", words: []string{"system", "light", "dark"},
			get: func(s values) string { return cmp.Or(s.Theme, "system") }, set: func(c *change, v string) { c.Theme = new(words.Only(v != "system", v)) }},
		{name: "registry-url", help: "a registry to use instead of the official one",
			get: func(s values) string { return s.RegistryURL }, set: func(c *change, v string) { c.RegistryURL = &v }},
		{name: "client-metadata-url", help: "an OAuth client metadata document to sign in with",
			get: func(s values) string { return s.ClientMetadataURL }, set: func(c *change, v string) { c.ClientMetadataURL = &v }},
		{name: "model-url", help: "an OpenAI-compatible API for `mcptray ask`",
			get: func(s values) string { return s.ModelURL }, set: func(c *change, v string) { c.ModelURL = &v }},
		{name: "model", help: "the name of the model there",
			get: func(s values) string { return s.Model }, set: func(c *change, v string) { c.Model = &v }},
		{name: "model-key", help: "its API key, kept in the keyring", secret: true,
			get: func(s values) string { return words.Only(s.HasModelKey, "stored") }, set: func(c *change, v string) { c.ModelKey = &v }},
	}
}

func settingNames() (names []string) {
	for _, s := range settings() {
		names = append(names, s.name)
	}
	return names
}

func findSetting(name string) (setting, error) {
	names := settingNames()
	if err := command.CheckOneOf(name, names); err != nil {
		return setting{}, err
	}
	return settings()[slices.Index(names, name)], nil
}

func settingsCommand(run *command.Run) *cobra.Command {
	cmd := &cobra.Command{
		Use:        "settings",
		SuggestFor: []string{"config"},
		Short:      "Show or change the settings",
		Args:       command.NoSubcommand,
		RunE:       run.Action(func([]string) error { return showSettings(run, settings()...) }),
	}
	cmd.AddCommand(&cobra.Command{
		Use:       "set NAME [VALUE]",
		Short:     "Change a setting; model-key comes from a hidden prompt or stdin",
		Example:   "  mcptray settings set model-url http://localhost:11434/v1\n  mcptray settings set model-key",
		Args:      command.AsInUse,
		ValidArgs: settingNames(),
		RunE:      run.Action(func(args []string) error { return runSet(run, args[0], args[1:]) }),
	}, &cobra.Command{
		Use:       "unset NAME",
		Short:     "Put a setting back to its default",
		Args:      command.AsInUse,
		ValidArgs: settingNames(),
		RunE: run.Action(func(args []string) error {
			s, err := findSetting(args[0])
			if err != nil {
				return err
			}
			return changeSetting(run, s, "")
		}),
	})
	return cmd
}

func runSet(run *command.Run, name string, given []string) error {
	s, err := findSetting(name)
	var value string
	switch {
	case err != nil:
	case s.secret && len(given) > 0:
		err = terminal.ErrSecretArgument
	case s.secret:
		value, err = run.Ask.Secret(name)
	case len(given) == 0:
		err = terminal.Misusef("VALUE is missing")
	default:
		if value = given[0]; s.words != nil {
			err = command.CheckOneOf(value, s.words)
		}
	}
	if err != nil {
		return err
	}
	return changeSetting(run, s, value)
}

func changeSetting(run *command.Run, s setting, value string) error {
	var change control.SettingsChange
	s.set(&change, value)
	now, err := command.Call(run, control.SetSettings, change)
	if err != nil {
		return err
	}
	return run.Out.Report(now, func() { run.Out.Say("%s is %s.", s.name, cmp.Or(s.get(now), "not set")) })
}

func showSettings(run *command.Run, shown ...setting) error {
	now, err := command.Call(run, control.GetSettings, control.None{})
	if err != nil {
		return err
	}
	return run.Out.Report(now, func() {
		var t terminal.Table
		for _, s := range shown {
			t.Row(s.name, cmp.Or(s.get(now), "-"), s.help)
		}
		run.Out.Table(t)
	})
}

func autostartCommand(run *command.Run) *cobra.Command {
	return &cobra.Command{
		Use:       "autostart [on|off]",
		Short:     "Start mcptray when you log in",
		Args:      command.AsInUse,
		ValidArgs: []string{"on", "off"},
		RunE: run.Action(func(args []string) error {
			if len(args) > 0 {
				return runSet(run, "autostart", args)
			}
			s, _ := findSetting("autostart")
			return showSettings(run, s)
		}),
	}
}

func pauseCommand(run *command.Run, pause bool) *cobra.Command {
	use, short, outcome := "resume", "Serve again after a pause", "Resumed."
	if pause {
		use, short, outcome = "pause", "Stop serving all servers for now", "Paused. No server is served until `mcptray resume`."
	}
	return &cobra.Command{Use: use, Short: short, Args: command.AsInUse, RunE: run.Action(func([]string) error {
		now, err := command.Call(run, control.SetSettings, control.SettingsChange{Paused: &pause})
		if err != nil {
			return err
		}
		return run.Out.Report(now, func() { run.Out.Say("%s", outcome) })
	})}
}
