package forge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"
)

const (
	maxAttempts = 5
	// maxWait is the longest rate limit worth waiting out.
	maxWait = 15 * time.Minute
	// writeGap is the pause that GitHub asks for between writes.
	writeGap = time.Second
)

// retry repeats a whole operation, not one request. A write that seemed to fail may have landed, and
// the head may move during a wait, so each attempt must start by looking again.
func retry[T any](ctx context.Context, c *Client, operation func() (T, error)) (T, error) {
	for attempt := 1; ; attempt++ {
		result, err := operation()
		pause, limited := rateLimit(err)
		if !limited {
			pause = time.Second << (attempt - 1)
		}
		if attempt == maxAttempts || ctx.Err() != nil || !limited && !transient(err) {
			return result, err
		}
		if pause > maxWait {
			return result, fmt.Errorf("GitHub's rate limit lifts in %s: %w", pause.Round(time.Minute), err)
		}
		if err := c.options.Wait(ctx, pause); err != nil {
			return result, err
		}
	}
}

// pace keeps a write apart from the one before it.
func (c *Client) pace(ctx context.Context) error {
	if pause := writeGap - time.Since(c.lastWrite); pause > 0 {
		return c.options.Wait(ctx, pause)
	}
	return nil
}

// wrote notes a write, and tells a refusal from other failures.
func (c *Client) wrote(what string, err error) error {
	c.lastWrite = time.Now()
	switch {
	case err == nil:
		return nil
	case denied(err) || status(err) == http.StatusUnauthorized:
		return fmt.Errorf("%w of %s: %w", ErrRefused, what, err)
	}
	return fmt.Errorf("posting %s: %w", what, err)
}

// answer returns GitHub's answer behind an error, or nil if there was none.
func answer(err error) *github.ErrorResponse {
	if e, ok := errors.AsType[*github.RateLimitError](err); ok {
		return &github.ErrorResponse{Response: e.Response, Message: "rate limit"}
	}
	if e, ok := errors.AsType[*github.AbuseRateLimitError](err); ok {
		return &github.ErrorResponse{Response: e.Response, Message: "rate limit"}
	}
	e, _ := errors.AsType[*github.ErrorResponse](err)
	return e
}

func status(err error) int {
	if e := answer(err); e != nil {
		return e.Response.StatusCode
	}
	return 0
}

// rateLimit reports whether err is a rate limit, and how long GitHub asks to wait.
func rateLimit(err error) (time.Duration, bool) {
	e := answer(err)
	if e == nil {
		return 0, false
	}
	code, header := e.Response.StatusCode, e.Response.Header
	limited := code == http.StatusTooManyRequests ||
		code == http.StatusForbidden && (header.Get("Retry-After") != "" || strings.Contains(e.Message, "rate limit")) ||
		code == http.StatusUnprocessableEntity && strings.Contains(e.Error(), "submitted too quickly")
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second, limited
	}
	if reset, err := strconv.ParseInt(header.Get(github.HeaderRateReset), 10, 64); err == nil && header.Get(github.HeaderRateRemaining) == "0" {
		return max(time.Until(time.Unix(reset, 0)), 0) + time.Second, limited
	}
	return time.Minute, limited
}

// denied reports whether the token lacks a right. GitHub says 404 where 403 would reveal too much.
func denied(err error) bool {
	_, limited := rateLimit(err)
	return !limited && (status(err) == http.StatusForbidden || status(err) == http.StatusNotFound)
}

func transient(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.ErrUnexpectedEOF) || status(err) >= http.StatusInternalServerError
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
