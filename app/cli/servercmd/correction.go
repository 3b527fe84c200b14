package servercmd

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/auth/redact"
	"mcptray/discovery"
)

// additions are the variables and headers that flags add to a launch.
type additions struct{ env, headers []string }

func (a *additions) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&a.env, "env", "e", nil, "set a variable, as `NAME=VALUE`; give only NAME to be asked, as for a secret")
	cmd.Flags().StringArrayVarP(&a.headers, "header", "H", nil, "send a header, as `NAME:VALUE`; give only NAME to be asked, as for a secret")
}

func (a additions) addTo(launch discovery.Launch) discovery.Launch {
	launch.Env, launch.Headers = assign(launch.Env, a.env, "="), assign(launch.Headers, a.headers, ":=")
	return launch
}

func assign(before map[string]string, assignments []string, separators string) map[string]string {
	values := maps.Collect(maps.All(before))
	for _, assignment := range assignments {
		if i := strings.IndexAny(assignment, separators); i >= 0 {
			values[assignment[:i]] = strings.TrimLeft(assignment[i+1:], " ")
			continue
		}
		asked := discovery.Reference{Kind: discovery.InputReference, Name: assignment}
		if redact.SecretName(assignment) {
			asked.Kind = discovery.KeyringReference
		}
		values[assignment] = asked.String()
	}
	return values
}

// plainSecretIn names a secret in a launch that was made from our arguments, if there is one.
func plainSecretIn(launch discovery.Launch) string {
	for _, input := range discovery.Normalize(launch).Inputs {
		if input.Value != "" {
			return input.Name
		}
	}
	return ""
}

func refuseSecrets(launch discovery.Launch) error {
	if name := plainSecretIn(launch); name != "" {
		return terminal.Misusef("%s looks like a secret, and others can read arguments; write '${keyring:%[1]s}' in its place, and `mcptray approve` asks for it", name)
	}
	return nil
}

// correction is what the flags of approve change in a launch.
type correction struct {
	additions
	command, url, dir string
	transport         discovery.Transport
	oauth             discovery.OAuth
	unset             []string
}

func (c *correction) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&c.command, "command", "", "run this command `line` instead")
	flags.StringVar(&c.dir, "dir", "", "run it in this `folder`")
	flags.StringVar(&c.url, "url", "", "connect to this `address` instead")
	command.ChoiceFlag(cmd, &c.transport, "transport", "speak to the URL by", "http", "sse")
	c.additions.addFlags(cmd)
	flags.StringArrayVar(&c.unset, "unset", nil, "leave out the variable or header with this `name`")
	flags.StringVar(&c.oauth.ClientID, "client-id", "", "sign in with this OAuth client `id`")
	flags.StringVar(&c.oauth.AuthURL, "auth-url", "", "sign in at this authorization `endpoint`")
	flags.StringVar(&c.oauth.TokenURL, "token-url", "", "get tokens from this `endpoint`")
	flags.StringSliceVar(&c.oauth.Scopes, "scope", nil, "ask for these OAuth `scopes`")
}

func (c correction) given() bool {
	return c.command+c.url+c.dir+string(c.transport) != "" || len(c.env)+len(c.headers)+len(c.unset) > 0 || c.changesOAuth()
}

func (c correction) changesOAuth() bool {
	return c.oauth.ClientID+c.oauth.AuthURL+c.oauth.TokenURL != "" || len(c.oauth.Scopes) > 0
}

func (c correction) apply(launch discovery.Launch) (*discovery.Launch, error) {
	// A command given for a URL, or a URL for a command, replaces it.
	if c.command != "" && c.url == "" && launch.Command == "" || c.url != "" && c.command == "" && launch.URL == "" {
		launch = discovery.Launch{}
	}
	launch = c.addTo(launch)
	if c.command != "" {
		typed, err := parseCommand(c.command)
		if err != nil {
			return nil, err
		}
		launch.Command, launch.Args, launch.Inputs = typed.Command, typed.Args, append(typed.Inputs, launch.Inputs...)
		maps.Copy(launch.Env, typed.Env)
	}
	dir, err := absolute(c.dir)
	if err != nil {
		return nil, err
	}
	launch.URL, launch.Dir, launch.Transport = cmp.Or(c.url, launch.URL), cmp.Or(dir, launch.Dir), cmp.Or(c.transport, launch.Transport)
	for _, name := range c.unset {
		before := len(launch.Env) + len(launch.Headers)
		delete(launch.Env, name)
		maps.DeleteFunc(launch.Headers, func(header, _ string) bool { return strings.EqualFold(header, name) })
		if len(launch.Env)+len(launch.Headers) == before {
			return nil, terminal.Misusef("this launch has no variable or header named %s", name)
		}
	}
	if c.changesOAuth() {
		oauth := *cmp.Or(launch.OAuth, &discovery.OAuth{})
		oauth.ClientID, oauth.AuthURL, oauth.TokenURL = cmp.Or(c.oauth.ClientID, oauth.ClientID), cmp.Or(c.oauth.AuthURL, oauth.AuthURL), cmp.Or(c.oauth.TokenURL, oauth.TokenURL)
		if len(c.oauth.Scopes) > 0 {
			oauth.Scopes = slices.Clone(c.oauth.Scopes)
		}
		launch.OAuth = &oauth
	}
	return &launch, refuseSecrets(launch)
}

func parseCommand(line string) (discovery.Launch, error) {
	servers, err := discovery.FromText(line)
	switch {
	case err != nil:
		return discovery.Launch{}, terminal.Misusef("--command: %w", err)
	case len(servers) != 1 || servers[0].Proposals[0].Command == "":
		return discovery.Launch{}, terminal.Misusef("--command takes one command line; an address goes in --url")
	}
	launch := servers[0].Proposals[0].Launch
	return launch, refuseSecrets(launch)
}

// absolute resolves a path here, since the gateway runs in another folder.
// One that starts with ~ or a reference is the gateway's to resolve.
func absolute(path string) (string, error) {
	if path == "" || strings.ContainsAny(path[:1], "~$") {
		return path, nil
	}
	return filepath.Abs(path)
}
