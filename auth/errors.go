package auth

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"mcptray/auth/advice"
	"mcptray/auth/redact"
)

// Errors that only the user can mend. The errors that wrap them name the next step.
var (
	ErrSignInRequired     = errors.New("sign-in required")
	ErrClientSecretNeeded = errors.New("a client secret is needed")
	ErrRejected           = errors.New("the server refused the credential")
)

// DefaultSecretName is what errors call a client secret that has no other name.
const DefaultSecretName = "CLIENT_SECRET"

func (s *approvedServer) signInRequired(cause string) error {
	return fmt.Errorf("%w: %s; %w", ErrSignInRequired, cause, advice.Step{
		Terminal: "run `mcptray login " + s.config.Server + "`",
		Window:   "sign in on its page",
	})
}

func (s *approvedServer) secretNeeded(cause string) error {
	name := cmp.Or(s.config.SecretName, DefaultSecretName)
	return fmt.Errorf("%w: %s; %w", ErrClientSecretNeeded, cause, advice.Step{
		Terminal: "store it with `mcptray secret set " + s.config.Server + " " + name + "`",
		Window:   "enter " + name + " on its page",
	})
}

// reworded is an error with a text that is safe to show.
type reworded struct {
	text  string
	cause error
}

func (e *reworded) Error() string { return e.text }

func (e *reworded) Unwrap() error { return e.cause }

// withoutURL drops the URL, query and all, that net/http puts in its errors.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// survivingNull makes a request with a library that panics if the answer is JSON's null.
func survivingNull[T any](request func() (*T, error)) (response *T, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the answer cannot be read")
		}
	}()
	return request()
}

// refusal is an issuer's error response.
type refusal struct {
	status            int
	code, description string
	// page is set for HTML, which comes from a proxy rather than the issuer.
	page bool
}

func (r *refusal) Error() string {
	switch {
	case r.code == "":
		return fmt.Sprintf("the sign-in service answered %d %s", r.status, http.StatusText(r.status))
	case r.description == "":
		return fmt.Sprintf("the sign-in service answered %.80q", r.code)
	}
	return fmt.Sprintf("the sign-in service answered %.80q: %.300q", r.code, r.description)
}

// issuerError rewords an error of x/oauth2, which may quote a whole response.
func (k *knownSecrets) issuerError(endpoint string, err error) error {
	if response, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		r := k.refusal(response.Response.StatusCode, response.ErrorCode, response.ErrorDescription)
		r.page = strings.HasPrefix(http.DetectContentType(response.Body), "text/html")
		return r
	}
	return fmt.Errorf("no usable answer from %s: %w", originOfText(endpoint), withoutURL(err))
}

// refusal masks the issuer's words before they are quoted and cut short.
func (k *knownSecrets) refusal(status int, code, description string) *refusal {
	return &refusal{status: status, code: code, description: redact.Values(k.all()...)(description)}
}

// passingTroubles are the error codes that say nothing of a sign-in. Slack sends its own with status 200.
var passingTroubles = [...]string{
	"temporarily_unavailable", "server_error",
	"internal_error", "fatal_error", "service_unavailable", "request_timeout", "ratelimited",
}

// refusalCode returns the OAuth error code of a refusal that trying again will
// not change, and "" for any other error.
func refusalCode(err error) string {
	r, ok := errors.AsType[*refusal](err)
	if !ok || r.status >= http.StatusInternalServerError || r.status == http.StatusTooManyRequests ||
		slices.Contains(passingTroubles[:], r.code) {
		return ""
	}
	return r.code
}

// refusedBare reports whether the issuer refused without the error code that RFC 6749 asks for.
func refusedBare(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.code == "" && !r.page && (r.status == http.StatusBadRequest || r.status == http.StatusUnauthorized)
}

// refusesClient reports whether the issuer did not accept the client's id and secret. GitHub and Slack have codes of
// their own for that, and Google and Figma say it in words.
func refusesClient(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	codes := []string{"invalid_client", "incorrect_client_credentials", "bad_client_secret", "invalid_client_id"}
	return slices.Contains(codes, refusalCode(err)) || refusesParameter(err, "secret") ||
		ok && r.code == "" && r.status == http.StatusUnauthorized
}

// refusesParameter reports whether the issuer refused the form of a request, and named this part of it.
func refusesParameter(err error, name string) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && refusalCode(err) == "invalid_request" && strings.Contains(strings.ToLower(r.description), name)
}

// refusesResource reports whether the issuer refused the resource indicator (RFC 8707).
func refusesResource(err error) bool {
	code := refusalCode(err)
	return code == "invalid_target" || code == "invalid_resource" || refusesParameter(err, "resource")
}

// refusesScopes reports whether the issuer wants other scopes than it was asked for.
func refusesScopes(err error) bool {
	return refusalCode(err) == "invalid_scope" || refusesParameter(err, "scope")
}
