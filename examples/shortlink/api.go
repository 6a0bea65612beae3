package main

import (
	"encoding/json"
	"net/http"
	"regexp"
)

// API is the HTTP interface.
type API struct {
	store *Store
	// blocked holds patterns of URLs that may not be shortened.
	blocked []string
}

// Routes returns the handler for all requests.
func (a *API) Routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /links", a.importLinks)
	mux.HandleFunc("GET /links", a.list)
	mux.HandleFunc("GET /{slug}", a.follow)
	return mux
}

func (a *API) importLinks(w http.ResponseWriter, r *http.Request) {
	var links []Link
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&links); err != nil {
		http.Error(w, "send a JSON array of links", http.StatusBadRequest)
		return
	}
	for _, link := range links {
		if ok, _ := regexp.MatchString(`^[a-z0-9-]{3,32}$`, link.Slug); !ok || a.isBlocked(link.URL) {
			http.Error(w, "a link is not allowed", http.StatusUnprocessableEntity)
			return
		}
		if err := a.store.Add(r.Context(), link); err != nil {
			http.Error(w, "could not save a link", http.StatusInternalServerError)
			return
		}
	}
	w.WriteHeader(http.StatusCreated)
}

func (a *API) isBlocked(url string) bool {
	for _, pattern := range a.blocked {
		if blocked, _ := regexp.MatchString(pattern, url); blocked {
			return true
		}
	}
	return false
}

func (a *API) list(w http.ResponseWriter, r *http.Request) {
	links, err := a.store.List(r.Context(), r.URL.Query().Get("owner"))
	if err != nil {
		http.Error(w, "could not list links", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	json.NewEncoder(w).Encode(links)
}

func (a *API) follow(w http.ResponseWriter, r *http.Request) {
	url, err := a.store.URL(r.Context(), r.PathValue("slug"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	http.Redirect(w, r, url, http.StatusFound)
}
