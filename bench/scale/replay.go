package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"

	"fleet/bench/internal/rig"
	"fleet/internal/llm/llmtest"
)

// replay is a model that takes almost none of the processor from the system that it serves. The
// scripted model checks and answers the first review's calls, and later ones get the same bytes unread.
type replay struct {
	*httptest.Server
	scripted *llmtest.Server
	calls    atomic.Int64

	mu     sync.Mutex
	answer *httptest.ResponseRecorder
}

func newReplay() *replay {
	m := &replay{scripted: llmtest.New(llmtest.Always(rig.Clean))}
	m.Server = httptest.NewServer(m)
	return m
}

func (m *replay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	if m.calls.Add(1) <= factions {
		address, _ := url.Parse(m.scripted.URL) // It is a test server's own.
		m.answer = httptest.NewRecorder()
		httputil.NewSingleHostReverseProxy(address).ServeHTTP(m.answer, r)
	}
	answer := m.answer
	m.mu.Unlock()
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes())
}

func (m *replay) close() {
	m.Close()
	m.scripted.Close()
}
