package auth

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"strconv"
)

// tokenAnswer is a token endpoint's answer, as RFC 6749 has it.
type tokenAnswer struct {
	Access      string      `json:"access_token,omitempty"`
	Refresh     string      `json:"refresh_token,omitempty"`
	ExpiresIn   json.Number `json:"expires_in,omitempty"`
	Scope       string      `json:"scope,omitempty"`
	Error       string      `json:"error,omitempty"`
	Description string      `json:"error_description,omitempty"`
}

// standardTokenAnswers rewrites the answers that x/oauth2 would fail on: JSON under another content type, a lifetime
// with a fraction, and a user's token inside another object, where Slack puts it.
func standardTokenAnswers(base http.RoundTripper) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		req = req.Clone(req.Context())
		req.Header.Set("Accept", "application/json")
		resp, err := base.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		body, err := io.ReadAll(io.LimitReader(resp.Body, maxResponseSize))
		if err != nil {
			return nil, err
		}
		if standard := standardTokenAnswer(body); standard != nil {
			body = standard
			resp.Header.Set("Content-Type", "application/json")
		}
		resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		return resp, nil
	})
}

// standardTokenAnswer returns nil for a body that is not JSON.
func standardTokenAnswer(body []byte) []byte {
	var given struct {
		tokenAnswer
		User    tokenAnswer `json:"authed_user"`
		Message string      `json:"message"`
	}
	if !decodeLeniently(body, &given) {
		return nil
	}
	answer := given.tokenAnswer
	if given.User.Access != "" { // beside it may be a bot's token, which is not the user's sign-in
		answer = given.User
	}
	answer.Description = cmp.Or(answer.Description, given.Message)
	seconds, _ := answer.ExpiresIn.Float64()
	answer.ExpiresIn = json.Number(strconv.Itoa(int(min(max(seconds, 0), math.MaxInt32))))
	standard, _ := json.Marshal(answer) // it holds only strings and a number
	return standard
}
