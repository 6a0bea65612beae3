package forge

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"fleet/internal/text"
)

// MaxResponseBytes bounds memory: forges limit a diff's lines and files, not their length.
const MaxResponseBytes = 64 << 20

// HTTPError is a forge's answer with a status of 400 or more.
type HTTPError struct {
	Status  int
	Header  http.Header
	Message string
}

func (e *HTTPError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", e.Status, http.StatusText(e.Status), e.Message), ": ")
}

// HTTPStatus returns the status of the answer behind an error, or 0 if there was none.
func HTTPStatus(err error) int {
	if answer, ok := errors.AsType[*HTTPError](err); ok {
		return answer.Status
	}
	return 0
}

// HTTPClient returns the client for a maker's library to use. It sends the token, after the prefix
// in that header, to this host's API and to nowhere that a redirect points. It reports every failure
// as an HTTPError, so that the three libraries' errors are read in one way.
func (h Host) HTTPClient(header, prefix string) *http.Client {
	return &http.Client{Timeout: time.Minute, Transport: transport{h, header, prefix}}
}

type transport struct {
	host           Host
	header, prefix string
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	// A write that is redirected as a GET would seem to succeed.
	if redirect := request.Response; redirect != nil && redirect.Request.Method != request.Method {
		return nil, &HTTPError{Status: redirect.StatusCode, Message: "the repository or the site has moved, so use its new address"}
	}
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "fleet")
	if t.host.Token != "" && request.URL.Scheme == t.host.API.Scheme && strings.EqualFold(request.URL.Host, t.host.API.Host) {
		request.Header.Set(t.header, t.prefix+t.host.Token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, MaxResponseBytes)
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	defer response.Body.Close()
	return nil, &HTTPError{Status: response.StatusCode, Header: response.Header, Message: errorMessage(response.Body)}
}

// errorMessage returns nothing for a body that is not JSON, such as a proxy's page.
func errorMessage(body io.Reader) string {
	var answer struct{ Message, Error, Errors json.RawMessage }
	_ = json.NewDecoder(io.LimitReader(body, 64<<10)).Decode(&answer)
	var parts []string
	for _, raw := range []json.RawMessage{answer.Message, answer.Error, answer.Errors} {
		part := string(raw)
		_ = json.Unmarshal(raw, &part) // What is not a string is shown as JSON.
		if part != "null" {
			parts = append(parts, part)
		}
	}
	return text.Line(strings.Join(parts, " "), 300)
}
