package llm

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"sync"
	"time"
	"unicode"
)

const (
	maxReplyBytes      = 64 << 20
	maxErrorBytes      = 64 << 10
	maxIdleConnections = 1024
	// writeBufferBytes lets most requests go out in one write.
	writeBufferBytes = 32 << 10
	dialTimeout      = 3 * time.Second
)

var httpClient = sync.OnceValue(func() *http.Client {
	pool := http.DefaultTransport.(*http.Transport).Clone()
	pool.DialContext = (&net.Dialer{Timeout: dialTimeout}).DialContext
	// Calls in flight bound the connections. A lower limit would have a busy worker dial for most calls.
	pool.MaxIdleConns, pool.MaxIdleConnsPerHost = 0, maxIdleConnections
	pool.WriteBufferSize = writeBufferBytes
	// A redirect would take the key and the code to a place that the operator did not name.
	return &http.Client{Transport: pool, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
})

// transport carries every back end's requests, so that failures are classified in one way.
type transport struct {
	// wholeAsStream, if set, is the format that turns one JSON reply into the events of a stream.
	// Some servers ignore the request to stream, and the SDKs read only streams.
	wholeAsStream string
	// keys are added here, as OpenAI's SDK would not send them to an operator's own server over plain HTTP.
	keys http.Header
}

// Do returns a Failure for any status but success.
func (t transport) Do(request *http.Request) (*http.Response, error) {
	maps.Copy(request.Header, t.keys)
	if request.GetBody != nil {
		// An SDK's wrapper hides that the body is in memory, and net/http then sends the headers by themselves.
		request.Body, _ = request.GetBody() // It only makes a reader.
	}
	response, err := httpClient().Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // The status says enough without it.
		failure := classify(response.StatusCode, body)
		failure.RetryAfter = cmp.Or(retryAfter(response.Header), retryDelay(body))
		return nil, failure
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxReplyBytes)
	if t.wholeAsStream == "" {
		return response, nil
	}
	stream, err := t.asStream(bufio.NewReader(response.Body))
	if err != nil {
		response.Body.Close()
		return nil, err
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{stream, response.Body}
	return response, nil
}

// asStream goes by the first byte, as servers rarely set the content type with care.
func (t transport) asStream(body *bufio.Reader) (io.Reader, error) {
	for {
		first, err := body.Peek(1)
		switch {
		case err != nil:
			return nil, brokenStream()
		case first[0] == '{':
			return t.wholeReply(body)
		case first[0] == '<':
			return nil, &Failure{message: "the server sent a web page, not a model's reply; check the base URL"}
		case !unicode.IsSpace(rune(first[0])):
			return body, nil
		}
		_, _ = body.Discard(1) // The byte is in the buffer.
	}
}

func (t transport) wholeReply(body io.Reader) (io.Reader, error) {
	whole, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	var line bytes.Buffer
	var reply struct{ Error any }
	if err := cmp.Or(json.Compact(&line, whole), json.Unmarshal(whole, &reply)); err != nil {
		return nil, fmt.Errorf("the server's reply is not JSON: %w", err)
	}
	if reply.Error != nil {
		return nil, classify(0, whole)
	}
	return bytes.NewReader(fmt.Appendf(nil, t.wholeAsStream, &line)), nil
}
