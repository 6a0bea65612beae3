package forgetest

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

func (s *Server) routes() http.Handler {
	repo := "/api/v3/repos/" + Owner + "/" + Repo
	pull, issue := fmt.Sprintf("%s/pulls/%d", repo, Number), fmt.Sprintf("%s/issues/%d", repo, Number)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v3/user", s.user)
	mux.HandleFunc("POST /api/graphql", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, object{"data": object{"viewer": object{"login": s.login()}}})
	})
	mux.HandleFunc("GET "+pull, s.pull)
	mux.HandleFunc("GET "+pull+"/files", s.files)
	mux.HandleFunc("GET "+repo+"/git/trees/{revision}", s.tree)
	mux.HandleFunc("GET "+repo+"/contents/{path...}", s.contents)
	mux.HandleFunc("GET "+pull+"/comments", func(w http.ResponseWriter, r *http.Request) { s.list(w, r, s.record.Inline) })
	mux.HandleFunc("GET "+issue+"/comments", func(w http.ResponseWriter, r *http.Request) { s.list(w, r, s.record.Comments) })
	mux.HandleFunc("POST "+pull+"/reviews", s.createReview)
	mux.HandleFunc("POST "+issue+"/comments", s.createComment)
	mux.HandleFunc("PATCH "+repo+"/issues/comments/{id}", s.changeComment)
	mux.HandleFunc("DELETE "+repo+"/issues/comments/{id}", s.changeComment)
	mux.HandleFunc("POST "+repo+"/statuses/{commit}", s.createStatus)
	return mux
}

func (s *Server) login() string {
	if s.settings.App {
		return AppLogin
	}
	return Login
}

func (s *Server) user(w http.ResponseWriter, _ *http.Request) {
	if s.settings.App {
		fail(w, http.StatusForbidden, "Resource not accessible by integration")
		return
	}
	reply(w, http.StatusOK, object{"login": Login})
}

func (s *Server) pull(w http.ResponseWriter, r *http.Request) {
	switch {
	case !strings.HasSuffix(r.Header.Get("Accept"), "diff"):
		reply(w, http.StatusOK, s.pullObject())
	case len(s.diff()) > 300 || strings.Count(s.settings.Diff, "\n") > 20_000:
		fail(w, http.StatusNotAcceptable, "Sorry, the diff exceeded the maximum number of files or lines.")
	default:
		_, _ = io.WriteString(w, s.settings.Diff)
	}
}

func (s *Server) repoObject(owner string) object {
	return object{"name": Repo, "full_name": owner + "/" + Repo, "owner": object{"login": owner}, "clone_url": s.settings.CloneURL}
}

func (s *Server) pullObject() object {
	headOwner := Owner
	if s.settings.Fork {
		headOwner = "visitor"
	}
	labels := []object{}
	for _, name := range s.settings.Labels {
		labels = append(labels, object{"name": name})
	}
	return object{
		"number": Number, "state": cmp.Or(s.settings.State, "open"), "changed_files": len(s.diff()),
		"title": "Add a webhook", "html_url": s.PullURL, "draft": s.settings.Draft,
		"user": object{"login": "author"}, "author_association": s.settings.Association, "labels": labels,
		"base": object{"sha": s.settings.Base, "ref": "main", "repo": s.repoObject(Owner)},
		"head": object{"sha": s.settings.Head, "ref": "feature", "repo": s.repoObject(headOwner)},
	}
}

// diff panics on a diff that doesn't parse, which is a mistake in the test.
func (s *Server) diff() []*gitdiff.File {
	files, _, err := gitdiff.Parse(strings.NewReader(s.settings.Diff))
	if err != nil {
		panic(err)
	}
	return files
}

// shown gives the hunks that GitHub displays: none for a file with a very large change.
func shown(file *gitdiff.File) []*gitdiff.TextFragment {
	lines := 0
	for _, fragment := range file.TextFragments {
		lines += len(fragment.Lines)
	}
	if lines > 3000 {
		return nil
	}
	return file.TextFragments
}

func (s *Server) files(w http.ResponseWriter, r *http.Request) {
	var items []object
	for _, file := range s.diff() {
		item := object{"filename": cmp.Or(file.NewName, file.OldName), "status": "modified"}
		switch {
		case file.IsNew:
			item["status"] = "added"
		case file.IsDelete:
			item["status"] = "removed"
		case file.IsRename:
			item["status"], item["previous_filename"] = "renamed", file.OldName
		}
		var patch strings.Builder
		for _, fragment := range shown(file) {
			patch.WriteString(fragment.String())
			item["patch"] = strings.TrimSuffix(patch.String(), "\n")
		}
		items = append(items, item)
	}
	paged(w, r, items[:min(len(items), 3000)])
}

func (s *Server) contents(w http.ResponseWriter, r *http.Request) {
	content, ok := s.settings.Contents[r.URL.Query().Get("ref")][r.PathValue("path")]
	switch {
	case !ok:
		fail(w, http.StatusNotFound, "Not Found")
	case len(content) > 1<<20:
		reply(w, http.StatusOK, object{"type": "file", "encoding": "none", "content": ""})
	default:
		reply(w, http.StatusOK, object{"type": "file", "encoding": "base64", "content": []byte(content)})
	}
}

func (s *Server) tree(w http.ResponseWriter, r *http.Request) {
	files, known := s.settings.Contents[r.PathValue("revision")]
	if !known || s.settings.NoTrees {
		fail(w, http.StatusNotFound, "Not Found")
		return
	}
	entries := []object{}
	for path := range files {
		entries = append(entries, object{"path": path, "type": "blob"})
	}
	reply(w, http.StatusOK, object{"tree": entries})
}

// serveGit answers git's own requests, to a caller with the token.
func (s *Server) serveGit(w http.ResponseWriter, r *http.Request, path string) {
	program, _ := exec.LookPath("git")
	switch _, password, _ := r.BasicAuth(); {
	case s.settings.GitDir == "":
		http.NotFound(w, r)
	case password != Token:
		fail(w, http.StatusUnauthorized, "Bad credentials")
	default:
		s.record.GitRequests++
		r.URL.Path = path
		backend := cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + s.settings.GitDir, "GIT_HTTP_EXPORT_ALL=1"}}
		backend.ServeHTTP(w, r)
	}
}

func (s *Server) list(w http.ResponseWriter, r *http.Request, comments []Comment) {
	var items []object
	for _, comment := range comments {
		items = append(items, s.commentObject(comment))
	}
	paged(w, r, items)
}

func (s *Server) commentObject(c Comment) object {
	return object{"id": c.ID, "body": c.Body, "user": object{"login": c.Author}, "html_url": fmt.Sprintf("%s#issuecomment-%d", s.PullURL, c.ID)}
}

// Webhook returns the signed delivery that GitHub would send to url for an action on the pull request.
func (s *Server) Webhook(url, action string, secret []byte) (*http.Request, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	event := object{"action": action, "number": Number, "pull_request": s.pullObject(), "repository": s.repoObject(Owner)}
	if labels := s.settings.Labels; action == "labeled" && len(labels) > 0 {
		event["label"] = object{"name": labels[len(labels)-1]}
	}
	body, err := json.Marshal(event)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-GitHub-Event", "pull_request")
	request.Header.Set("X-GitHub-Delivery", rand.Text())
	request.Header.Set("X-Hub-Signature-256", Sign(body, secret))
	return request, nil
}

// Sign returns the value of X-Hub-Signature-256 for a body.
func Sign(body, secret []byte) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write(body)
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}
