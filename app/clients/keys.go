package clients

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcptray/app/clients/configfile"
	"mcptray/auth"
	"mcptray/discovery"
)

// presentKeys gives the secrets that a replaced entry's server has now, and the launch that says where each belongs.
func (og *originalsKeeper) presentKeys(ctx context.Context, kept keptEntry) (discovery.Launch, map[string]string, error) {
	keys := map[string]string{}
	maps.Copy(keys, kept.LastKeys)
	launch, home := kept.Launch, kept.Home
	for _, server := range og.approved() {
		if server.ID != kept.Server {
			continue
		}
		if server.Launch.Command != launch.Command || hostOf(server.Launch) != hostOf(launch) {
			return launch, keys, nil // the id has gone to another server, whose secrets are not this entry's
		}
		launch, home = server.Launch, og.homeID
	}
	for _, input := range launch.Inputs {
		if !input.Secret {
			continue
		}
		switch value, err := og.keyring(home).Get(ctx, kept.Server, input.Name); {
		case err == nil:
			keys[input.Name] = value
		case !errors.Is(err, auth.ErrNotFound) && !errors.Is(err, auth.ErrNoKeyring):
			return launch, nil, err
		}
	}
	return launch, keys, nil
}

func hostOf(launch discovery.Launch) string {
	_, address, _ := strings.Cut(launch.URL, "://")
	address = address[strings.LastIndexByte(address, '@')+1:]
	return address[:strings.IndexAny(address+"/", "/?")]
}

// withKeys puts into an entry those of a launch's secrets that have changed since the entry was written.
func (og *originalsKeeper) withKeys(
	d *draft, file *configfile.File, path configfile.Path, launch discovery.Launch, keys map[string]string,
) (*configfile.File, error) {
	settingsOf := func(value any) map[string]string {
		read, _ := readLaunch(entry{fields: object(value), inputs: d.inputs()}, og.locator.variablesOf(d.client))
		separated, _ := read.separate(nil)
		return spelledOut(separated)
	}
	for _, setting := range launch.Settings() {
		for i, input := range setting.Inputs() {
			value, _ := file.Get(path)
			uses, fits := usesIn(setting, settingsOf(value)[setting.Name])
			key, stored := keys[input.Name]
			if !stored || !fits || uses[i].spelled() == "" || uses[i].holds(key) {
				continue
			}
			u, spelled := uses[i], setting.Spell(input, key)
			d.secrets = append(d.secrets, key)
			// The old key may be a word that the entry also has elsewhere, so each place is tried and read back.
			changed := variants(value, u.spelled(), spelled)
			right := slices.IndexFunc(changed, func(variant any) bool {
				return settingsOf(variant)[setting.Name] == u.text[:u.start]+spelled+u.text[u.end:]
			})
			if right < 0 {
				return nil, fmt.Errorf("%s would read the present %s as something else; set another key", d.name, input.Name)
			}
			var err error
			if file, _, err = file.Retype(path, changed[right], u.spelled(), spelled); err != nil {
				return nil, err
			}
		}
	}
	return file, nil
}

// variants gives a copy of value for each place in its strings where old stands, with replacement in that place.
func variants(value any, old, replacement string) (all []any) {
	switch value := value.(type) {
	case string:
		for at := range len(value) {
			if strings.HasPrefix(value[at:], old) {
				all = append(all, value[:at]+replacement+value[at+len(old):])
			}
		}
	case json.Number:
		if string(value) == old {
			all = append(all, replacement)
		}
	case []any:
		for i, item := range value {
			for _, variant := range variants(item, old, replacement) {
				all = append(all, slices.Replace(slices.Clone(value), i, i+1, variant))
			}
		}
	case map[string]any:
		for name, member := range value {
			for _, variant := range variants(member, old, replacement) {
				copied := maps.Clone(value)
				copied[name] = variant
				all = append(all, copied)
			}
		}
	}
	return all
}
