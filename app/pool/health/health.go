// Package health polls the health check that a descriptor names.
package health

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"mcptray/auth/origin"
)

const (
	minInterval     = 2 * time.Second
	defaultInterval = time.Minute
	maxInterval     = time.Hour
	// confirmAfter is how soon a result that disagrees with the verdict is checked again.
	confirmAfter = 5 * time.Second
	timeout      = 10 * time.Second
	// It takes several results in a row to change the verdict, so that it does not flap.
	failuresToFall  = 3
	successesToRise = 2
)

// Address resolves a check's endpoint against the server's URL, whose origin it must share.
func Address(serverURL, endpoint string) (string, error) {
	base, err := url.Parse(serverURL)
	if err != nil || base.Host == "" {
		return "", errors.New("the server has no URL")
	}
	target, err := (&url.URL{Scheme: base.Scheme, Host: base.Host, Path: "/"}).Parse(endpoint)
	if err != nil || origin.Origin(target.String()) != origin.Origin(serverURL) {
		return "", errors.New("its endpoint is not on the server's own origin")
	}
	return target.String(), nil
}

// Verdict is the settled outcome of the latest probes.
type Verdict struct {
	// Err is nil while the server counts as healthy.
	Err error
	// disagreeing counts the latest probes in a row that say otherwise.
	disagreeing int
}

// Next takes the result of one more probe.
func (v Verdict) Next(result error) Verdict {
	needed := failuresToFall
	if v.Err != nil {
		needed = successesToRise
	}
	if (result == nil) == (v.Err == nil) || v.disagreeing+1 >= needed {
		return Verdict{Err: result}
	}
	return Verdict{Err: v.Err, disagreeing: v.disagreeing + 1}
}

// Poll calls probe until ctx ends, and reports the verdict after each call.
func Poll(ctx context.Context, interval time.Duration, probe func(context.Context) error, report func(error)) {
	interval = min(max(cmp.Or(interval, defaultInterval), minInterval), maxInterval)
	for verdict := (Verdict{}); ; {
		verdict = verdict.Next(probe(ctx))
		if ctx.Err() != nil {
			return
		}
		report(verdict.Err)
		wait := interval
		if verdict.disagreeing > 0 {
			wait = min(wait, confirmAfter)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

// Probe makes one request. It sends no credentials and follows no redirect, so
// a redirect or a demand to sign in counts as a sign of life.
func Probe(ctx context.Context, network http.RoundTripper, address string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return errors.New("its address is malformed")
	}
	request.Close = true
	response, err := network.RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	_, _ = io.CopyN(io.Discard, response.Body, 4096)
	if code := response.StatusCode; code >= 400 && code != http.StatusUnauthorized && code != http.StatusForbidden {
		return fmt.Errorf("HTTP %d %s", code, http.StatusText(code))
	}
	return nil
}
