package forgetest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"unicode/utf8"
)

func (s *Server) add(comment Comment) Comment {
	s.lastID++
	comment.ID = s.lastID
	if comment.Path == "" {
		s.record.Comments = append(s.record.Comments, comment)
	} else {
		s.record.Inline = append(s.record.Inline, comment)
	}
	return comment
}

// valid decodes the request into value, and answers 422 unless that works and the check passes.
func valid(w http.ResponseWriter, r *http.Request, value any, check func() bool) bool {
	if json.NewDecoder(r.Body).Decode(value) != nil || !check() {
		fail(w, http.StatusUnprocessableEntity, "Validation Failed")
		return false
	}
	return true
}

func fits(body string) bool { return body != "" && utf8.RuneCountInString(body) <= 65_536 }

func (s *Server) createComment(w http.ResponseWriter, r *http.Request) {
	var comment Comment
	if valid(w, r, &comment, func() bool { return fits(comment.Body) }) {
		reply(w, http.StatusCreated, s.commentObject(s.add(Comment{Author: s.login(), Body: comment.Body})))
	}
}

func (s *Server) changeComment(w http.ResponseWriter, r *http.Request) {
	at := slices.IndexFunc(s.record.Comments, func(c Comment) bool { return strconv.Itoa(c.ID) == r.PathValue("id") })
	var comment Comment
	switch {
	case at < 0:
		fail(w, http.StatusNotFound, "Not Found")
	case r.Method == http.MethodDelete:
		s.record.Comments = slices.Delete(s.record.Comments, at, at+1)
		w.WriteHeader(http.StatusNoContent)
	case valid(w, r, &comment, func() bool { return fits(comment.Body) }):
		s.record.Comments[at].Body = comment.Body
		reply(w, http.StatusOK, s.commentObject(s.record.Comments[at]))
	}
}

func (s *Server) createReview(w http.ResponseWriter, r *http.Request) {
	var review struct {
		Event, Body string
		Comments    []Comment
	}
	if !valid(w, r, &review, func() bool {
		return fits(review.Body) && !slices.ContainsFunc(review.Comments, func(c Comment) bool { return !fits(c.Body) || !s.anchored(c) })
	}) {
		return
	}
	// With no event the review stays pending, and nobody else sees it.
	if review.Event != "" {
		s.record.Reviews++
		for _, comment := range review.Comments {
			comment.Author = s.login()
			s.add(comment)
		}
	}
	reply(w, http.StatusOK, object{"id": s.record.Reviews})
}

// anchored reports whether the comment's lines are in order and inside one hunk.
func (s *Server) anchored(c Comment) bool {
	for _, file := range s.diff() {
		if cmp.Or(file.NewName, file.OldName) != c.Path {
			continue
		}
		for _, hunk := range shown(file) {
			start, length := int(hunk.NewPosition), int(hunk.NewLines)
			if c.Side == "LEFT" {
				start, length = int(hunk.OldPosition), int(hunk.OldLines)
			}
			if c.StartLine < c.Line && cmp.Or(c.StartLine, c.Line) >= start && c.Line < start+length {
				return true
			}
		}
	}
	return false
}

func (s *Server) createStatus(w http.ResponseWriter, r *http.Request) {
	status := Status{Commit: r.PathValue("commit")}
	if valid(w, r, &status, func() bool {
		return slices.Contains([]string{"pending", "success", "failure", "error"}, status.State) && utf8.RuneCountInString(status.Description) <= 140
	}) {
		s.record.Statuses = append(s.record.Statuses, status)
		reply(w, http.StatusCreated, object{"state": status.State})
	}
}
