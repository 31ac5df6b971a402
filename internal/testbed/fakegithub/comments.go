package fakegithub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/google/go-github/v66/github"
)

const maxComment = 65536

// Comment is a comment on a pull request.
type Comment struct {
	ID     int64
	Author string // a login
	Body   string
	Edits  int
}

func (c Comment) json() *github.IssueComment {
	return &github.IssueComment{ID: &c.ID, Body: &c.Body, User: &github.User{Login: &c.Author}}
}

// Comments lists the comments, oldest first.
func (p *Pull) Comments() []Comment {
	p.repo.server.mu.Lock()
	defer p.repo.server.mu.Unlock()
	return slices.Clone(p.pull.comments)
}

// AddComment comments as a person, and returns the comment's id.
func (p *Pull) AddComment(login, body string) (id int64) {
	s := p.repo.server
	s.arrange(func() ([]delivery, error) {
		author, err := s.actor(login)
		if err == nil {
			id = s.addComment(p.pull, author.Login, body).ID
		}
		return nil, err
	})
	return id
}

// DeleteComment removes a comment.
func (p *Pull) DeleteComment(id int64) {
	p.repo.server.arrange(func() ([]delivery, error) {
		i := p.pull.commentIndex(id)
		if i < 0 {
			return nil, fmt.Errorf("pull request #%d has no comment %d to delete", p.Number, id)
		}
		p.pull.comments = slices.Delete(p.pull.comments, i, i+1)
		return nil, nil
	})
}

func (p *pull) commentIndex(id int64) int {
	return slices.IndexFunc(p.comments, func(c Comment) bool { return c.ID == id })
}

func (s *Server) addComment(p *pull, author, body string) Comment {
	c := Comment{ID: s.nextID(), Author: author, Body: body}
	p.comments = append(p.comments, c)
	return c
}

func (repo *Repo) listComments(w http.ResponseWriter, r *http.Request) {
	if p := repo.findPull(w, r); p != nil {
		replyPage(repo.server, w, r, p.comments, Comment.json)
	}
}

func (repo *Repo) createComment(w http.ResponseWriter, r *http.Request, author string) {
	if p := repo.findPull(w, r); p != nil {
		if body, ok := repo.server.readComment(w, r); ok {
			writeJSON(w, http.StatusCreated, repo.server.addComment(p, author, body).json())
		}
	}
}

// editComment refuses to edit someone else's comment. GitHub allows that, but no correct client does it.
func (repo *Repo) editComment(w http.ResponseWriter, r *http.Request, editor string) {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64) // No comment has the id 0.
	for _, p := range repo.pulls {
		i := p.commentIndex(id)
		if i < 0 {
			continue
		}
		if c := &p.comments[i]; c.Author != editor {
			repo.server.violate(w, r, http.StatusForbidden, "the comment is by "+c.Author)
		} else if body, ok := repo.server.readComment(w, r); ok {
			c.Body = body
			c.Edits++
			writeJSON(w, http.StatusOK, c.json())
		}
		return
	}
	fail(w, http.StatusNotFound, "Not Found")
}

// readComment returns the text that was sent, or answers the call itself.
func (s *Server) readComment(w http.ResponseWriter, r *http.Request) (body string, ok bool) {
	var sent github.IssueComment
	err := json.NewDecoder(r.Body).Decode(&sent)
	switch {
	case err != nil:
		s.violate(w, r, http.StatusBadRequest, "Problems parsing JSON")
	case sent.GetBody() == "":
		s.violate(w, r, http.StatusUnprocessableEntity, "Body cannot be blank")
	case utf8.RuneCountInString(sent.GetBody()) > maxComment:
		s.violate(w, r, http.StatusUnprocessableEntity, "Body is too long (maximum is 65536 characters)")
	default:
		return sent.GetBody(), true
	}
	return "", false
}
