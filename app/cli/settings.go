package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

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

func onOff(on bool) string { return either(on, "on", "off") }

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
			get: func(s values) string { return cmp.Or(s.Theme, "system") }, set: func(c *change, v string) { c.Theme = new(only(v != "system", v)) }},
		{name: "registry-url", help: "a registry to use instead of the official one",
			get: func(s values) string { return s.RegistryURL }, set: func(c *change, v string) { c.RegistryURL = &v }},
		{name: "client-metadata-url", help: "an OAuth client metadata document to sign in with",
			get: func(s values) string { return s.ClientMetadataURL }, set: func(c *change, v string) { c.ClientMetadataURL = &v }},
		{name: "model-url", help: "an OpenAI-compatible API for `mcptray ask`",
			get: func(s values) string { return s.ModelURL }, set: func(c *change, v string) { c.ModelURL = &v }},
		{name: "model", help: "the name of the model there",
			get: func(s values) string { return s.Model }, set: func(c *change, v string) { c.Model = &v }},
		{name: "model-key", help: "its API key, kept in the keyring", secret: true,
			get: func(s values) string { return only(s.HasModelKey, "stored") }, set: func(c *change, v string) { c.ModelKey = &v }},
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
	if err := checkOneOf(name, names); err != nil {
		return setting{}, err
	}
	return settings()[slices.Index(names, name)], nil
}

func (p *program) settingsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "settings",
		SuggestFor: []string{"config"},
		Short:      "Show or change the settings",
		Args:       noSubcommand,
		RunE:       p.action(func([]string) error { return p.showSettings(settings()...) }),
	}
	cmd.AddCommand(&cobra.Command{
		Use:       "set NAME [VALUE]",
		Short:     "Change a setting; model-key comes from a hidden prompt or stdin",
		Example:   "  mcptray settings set model-url http://localhost:11434/v1\n  mcptray settings set model-key",
		Args:      asInUse,
		ValidArgs: settingNames(),
		RunE:      p.action(func(args []string) error { return p.runSet(args[0], args[1:]) }),
	}, &cobra.Command{
		Use:       "unset NAME",
		Short:     "Put a setting back to its default",
		Args:      asInUse,
		ValidArgs: settingNames(),
		RunE: p.action(func(args []string) error {
			s, err := findSetting(args[0])
			if err != nil {
				return err
			}
			return p.changeSetting(s, "")
		}),
	})
	return cmd
}

func (p *program) runSet(name string, given []string) error {
	s, err := findSetting(name)
	var value string
	switch {
	case err != nil:
	case s.secret && len(given) > 0:
		err = errSecretArgument
	case s.secret:
		value, err = p.readSecret(name)
	case len(given) == 0:
		err = misusef("VALUE is missing")
	default:
		if value = given[0]; s.words != nil {
			err = checkOneOf(value, s.words)
		}
	}
	if err != nil {
		return err
	}
	return p.changeSetting(s, value)
}

func (p *program) changeSetting(s setting, value string) error {
	var change control.SettingsChange
	s.set(&change, value)
	now, err := call(p, control.SetSettings, change)
	if err != nil {
		return err
	}
	return p.report(now, func() { p.say("%s is %s.", s.name, cmp.Or(s.get(now), "not set")) })
}

func (p *program) showSettings(shown ...setting) error {
	now, err := call(p, control.GetSettings, control.None{})
	if err != nil {
		return err
	}
	return p.report(now, func() {
		var t table
		for _, s := range shown {
			t.row(s.name, cmp.Or(s.get(now), "-"), s.help)
		}
		p.sayTable(t)
	})
}

func (p *program) autostartCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "autostart [on|off]",
		Short:     "Start mcptray when you log in",
		Args:      asInUse,
		ValidArgs: []string{"on", "off"},
		RunE: p.action(func(args []string) error {
			if len(args) > 0 {
				return p.runSet("autostart", args)
			}
			s, _ := findSetting("autostart")
			return p.showSettings(s)
		}),
	}
}

func (p *program) pauseCommand(pause bool) *cobra.Command {
	use, short, outcome := "resume", "Serve again after a pause", "Resumed."
	if pause {
		use, short, outcome = "pause", "Stop serving all servers for now", "Paused. No server is served until `mcptray resume`."
	}
	return &cobra.Command{Use: use, Short: short, Args: asInUse, RunE: p.action(func([]string) error {
		now, err := call(p, control.SetSettings, control.SettingsChange{Paused: &pause})
		if err != nil {
			return err
		}
		return p.report(now, func() { p.say("%s", outcome) })
	})}
}
