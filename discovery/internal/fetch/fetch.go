// Package fetch makes a request whose answer is JSON of a bounded size.
package fetch

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

const (
	maxAnswer  = 8 << 20
	maxRefusal = 16 << 10
)

// StatusError is an answer other than 200. Its text leaves out the body, which may echo a key.
type StatusError struct {
	Code int
	// Body is the start of the answer.
	Body []byte
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("it answered %d %s", e.Code, http.StatusText(e.Code))
}

// JSON sends the request and gives the answer's body. Its errors do not hold the URL.
func JSON(client *http.Client, request *http.Request) ([]byte, error) {
	request.Header.Set("Accept", "application/json")
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal)) // The status is the error, whatever comes of this.
		return nil, &StatusError{response.StatusCode, body}
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if len(body) > maxAnswer {
		return nil, errors.New("its answer is over 8 MiB")
	}
	return body, err
}
