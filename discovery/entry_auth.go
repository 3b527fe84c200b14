package discovery

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"time"

	"mcptray/auth/redact"
	"mcptray/discovery/internal/tree"
)

// readAuth reads an entry's sign-in, which becomes an OAuth block, a header or a variable.
func (l *Launch) readAuth(entry *tree.Node) {
	auth := entry.Get("oauth", "oauth2", "auth", "authentication")
	kind := tree.Fold(cmp.Or(auth.Get("type", "method", "scheme").String(), auth.String()))
	if entry.Get("oauth", "oauth2").Is(tree.Object) && auth.Get("scopes", "scope") != nil {
		kind += "oauth"
	}
	if !auth.Is(tree.Object) {
		if auth.False() {
			return
		}
		auth = entry
	}
	token := auth.Get("token", "bearertoken", "accesstoken", "authorizationtoken", "authtoken").String()
	key := auth.Get("apikey", "key").String()
	value := cmp.Or(token, key, auth.Get("value", "secret").String())
	header := auth.Get("header", "headername").String()
	variable := keyVariable(auth)
	if value == "" && variable != "" && l.URL != "" {
		value = Reference{EnvReference, variable}.String()
	}
	oauth := readOAuth(auth, kind)
	redirect := cmp.Or(readRedirect(auth), readRedirect(entry))
	// A redirect by itself means OAuth, unless the entry has another way to sign in.
	if redirect != "" && l.URL != "" && (oauth != nil || kind+value == "") {
		oauth = cmp.Or(oauth, &OAuth{})
		oauth.RedirectURL = redirect
	}
	switch {
	case oauth != nil:
		l.OAuth = oauth
	case strings.HasPrefix(kind, "no"):
	case l.URL == "":
		if variable != "" && l.Env[variable] == "" {
			set(&l.Env, variable, l.secret(variable, value))
		}
	case strings.Contains(header, ":"):
		name, given, _ := strings.Cut(header, ":")
		set(&l.Headers, name, strings.TrimSpace(given))
	case token+key == "" && value == "" && len(l.Headers) > 0:
	case strings.Contains(kind, "basic"):
		// HTTP clients send a URL's user and password as Basic credentials.
		user := cmp.Or(url.PathEscape(auth.Get("username", "user").String()), "${input:USERNAME}")
		password := l.secret("PASSWORD", auth.Get("password").String())
		l.URL = strings.Replace(l.URL, "://", "://"+user+":"+password+"@", 1)
	case header != "" && !strings.EqualFold(header, "Authorization"):
		set(&l.Headers, header, l.secret("API_KEY", value))
	case containsOneOf(kind, "bearer", "token") || token != "" || header != "":
		set(&l.Headers, "Authorization", "Bearer "+l.secret("TOKEN", value[redact.SchemeLength(value):]))
	case strings.Contains(kind, "key") || key != "" && auth != entry:
		set(&l.Headers, "X-API-Key", l.secret("API_KEY", value))
	}
}

// keyVariable names the environment variable that holds a sign-in's key.
func keyVariable(auth *tree.Node) string {
	return auth.Get("variable", "envvar", "environmentvariable").String()
}

// secret declares a value that is known to be a secret, or is still to be given, and returns what stands for it.
func (l *Launch) secret(name, value string) string {
	if value == "" {
		return Reference{KeyringReference, name}.String()
	}
	normal := Normalize(Launch{Env: map[string]string{name: value}})
	l.Inputs = append(l.Inputs, normal.Inputs...)
	return normal.Env[name]
}

func readOAuth(auth *tree.Node, kind string) *OAuth {
	oauth := OAuth{
		ClientID:     auth.Get("clientid").String(),
		ClientSecret: auth.Get("clientsecret").String(),
		TokenURL:     auth.Get("tokenendpoint", "tokenurl", "tokenuri").String(),
		AuthURL:      auth.Get("authorizationendpoint", "authorizationurl", "authorizeurl", "authendpoint", "authurl").String(),
		DeviceURL:    auth.Get("deviceauthorizationendpoint", "deviceendpoint", "deviceurl").String(),
	}
	for _, scopes := range auth.Get("scopes", "scope").Strings() {
		oauth.Scopes = append(oauth.Scopes, strings.FieldsFunc(scopes, func(r rune) bool { return r == ' ' || r == ',' })...)
	}
	switch grant := kind + tree.Fold(auth.Get("granttype", "grant", "flow").String()); {
	case strings.Contains(grant, "clientcredentials"):
		oauth.Grant = "client_credentials"
	case strings.Contains(grant, "device"):
		oauth.Grant = "device_code"
	case containsOneOf(grant, "code", "pkce"):
		oauth.Grant = "authorization_code"
	}
	named := containsOneOf(kind, "oauth", "oidc")
	if !named && oauth.ClientID+oauth.ClientSecret+oauth.TokenURL+oauth.AuthURL+oauth.DeviceURL+oauth.Grant == "" {
		return nil
	}
	if named && oauth.ClientSecret == "" {
		oauth.ClientSecret = auth.Get("secret").String()
	}
	return &oauth
}

// readRedirect gives the fixed redirect that is stated as a URL, or else by its port alone.
func readRedirect(auth *tree.Node) string {
	stated := auth.Get("redirecturi", "redirecturl", "redirecturis", "oauthredirecturi", "callbackurl", "callbackuri").Strings()
	port := strings.TrimSpace(auth.Get("callbackport", "oauthcallbackport", "redirectport").String())
	switch {
	case len(stated) > 0 && isBareHost(stated[0]):
		return withScheme(stated[0])
	case len(stated) > 0:
		return strings.TrimSpace(stated[0])
	case port == "" || port == "0": // 0 asks for any free port.
		return ""
	}
	return "http://localhost:" + port + "/callback"
}

func readHealth(health *tree.Node) *HealthCheck {
	endpoint := cmp.Or(health.Get("endpoint", "path", "url").String(), health.String())
	endpoint = strings.TrimPrefix(endpoint, "GET ")
	if endpoint == "" || strings.Contains(endpoint, " ") || health.False() || tree.Fold(endpoint) == "none" {
		return nil
	}
	return &HealthCheck{endpoint, readInterval(health.Get("interval", "every", "frequency", "intervalseconds").String())}
}

var intervalPattern = pattern(`(?i)(\d+(?:[.,]\d+)?)\s*(ms|milli|[smhd]?)|\b(s)econd|\b(m)inute|\b(h)our`)

// readInterval reads "60 seconds", "every 5 min", "1m30s" or a bare number of seconds. It gives 0 for anything else.
func readInterval(text string) time.Duration {
	if interval, err := time.ParseDuration(text); err == nil {
		return interval
	}
	match := intervalPattern().FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return 0
	}
	// The pattern admits only numbers.
	count, _ := strconv.ParseFloat(strings.ReplaceAll(cmp.Or(match[1], "1"), ",", "."), 64)
	units := map[string]time.Duration{
		"ms": time.Millisecond, "milli": time.Millisecond, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	}
	unit := cmp.Or(units[strings.Join(match[2:], "")], time.Second)
	const longest = 365 * 24 * time.Hour
	return time.Duration(min(count*float64(unit), float64(longest)))
}
