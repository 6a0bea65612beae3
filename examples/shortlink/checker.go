package main

import (
	"context"
	"crypto/tls"
	"log"
	"net/http"
	"time"
)

// Checker looks for links whose targets are gone.
type Checker struct {
	store  *Store
	client *http.Client
}

// NewChecker returns a checker of the store's links.
func NewChecker(store *Store) *Checker {
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	return &Checker{store: store, client: &http.Client{Transport: transport}}
}

// Run checks every link once an interval, until the context ends.
func (c *Checker) Run(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			c.checkAll(ctx)
		}
	}
}

func (c *Checker) checkAll(ctx context.Context) {
	links, err := c.store.List(ctx, "")
	if err != nil {
		log.Printf("listing links: %v", err)
		return
	}
	for _, link := range links {
		if !c.alive(ctx, link.URL) {
			log.Printf("%q is dead", link.Slug)
		}
	}
}

func (c *Checker) alive(ctx context.Context, url string) bool {
	ctx, _ = context.WithTimeout(ctx, 10*time.Second)
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, url, nil)
	if err != nil {
		return false
	}
	response, err := c.client.Do(request)
	defer response.Body.Close()
	if err != nil {
		return false
	}
	return response.StatusCode < http.StatusBadRequest
}
