package github

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/google/go-github/v66/github"
)

// maxPayload is the most that GitHub sends.
const maxPayload = 25 << 20

// ErrSignature means that a delivery is not provably GitHub's.
var ErrSignature = errors.New("the webhook's SHA-256 signature is missing or wrong: give GitHub and PLANGATE_GITHUB_WEBHOOK_SECRET the same secret")

// HintKind is what may have changed.
type HintKind int

// The kinds of hint.
const (
	BranchMoved HintKind = iota + 1
	CheckChanged
	PullChanged
)

var hintOfEvent = map[string]HintKind{"push": BranchMoved, "check_run": CheckChanged, "status": CheckChanged, "pull_request": PullChanged}

// Hint says that something changed. Deliveries can be late or replayed, so it is only a reason to look.
type Hint struct {
	Repo string // owner/name, in GitHub's own letter case
	// Branch is the one that moved, or a pull request's base. It is empty for a check, which belongs to a commit:
	// one on the head of a merged pull request matters to a branch that the event does not name.
	Branch string
	Kind   HintKind
}

// ReadHint verifies and reads a webhook delivery, and leaves the reply to the caller.
// ok is false for a genuine one that is of no interest: a ping, a tag, a deleted branch or another event.
func ReadHint(w http.ResponseWriter, r *http.Request, secret string) (hint Hint, ok bool, err error) {
	signature := r.Header.Get(github.SHA256SignatureHeader)
	if secret == "" || !strings.HasPrefix(signature, "sha256=") {
		return Hint{}, false, ErrSignature
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPayload))
	if err != nil {
		return Hint{}, false, fmt.Errorf("read the webhook: %w", err)
	}
	if github.ValidateSignature(signature, body, []byte(secret)) != nil {
		return Hint{}, false, ErrSignature
	}
	name := github.WebHookType(r)
	kind, known := hintOfEvent[name]
	if !known {
		return Hint{}, false, nil
	}
	e, err := decodeEvent(r.Header.Get("Content-Type"), body)
	if err == nil {
		err = e.check(kind)
	}
	if err != nil {
		return Hint{}, false, fmt.Errorf("the webhook's body is not a %s event: %w", name, err)
	}
	if kind != BranchMoved {
		return Hint{Repo: e.Repo.FullName, Branch: e.Pull.Base.Ref, Kind: kind}, true, nil
	}
	branch, isBranch := strings.CutPrefix(e.Ref, "refs/heads/")
	if !isBranch || e.Deleted {
		return Hint{}, false, nil
	}
	return Hint{Repo: e.Repo.FullName, Branch: branch, Kind: kind}, true, nil
}

// event is the little that is read of any payload.
type event struct {
	Repo struct {
		FullName string `json:"full_name"`
	} `json:"repository"`
	Ref     string `json:"ref"`
	Deleted bool   `json:"deleted"`
	Pull    struct {
		Base struct {
			Ref string `json:"ref"`
		} `json:"base"`
	} `json:"pull_request"`
}

func (e event) check(kind HintKind) error {
	switch {
	case e.Repo.FullName == "":
		return errors.New("it lacks the repository")
	case kind == BranchMoved && e.Ref == "":
		return errors.New("it lacks the ref")
	}
	return nil
}

func decodeEvent(contentType string, body []byte) (e event, err error) {
	mediaType, _, err := mime.ParseMediaType(contentType)
	if err != nil {
		return e, err
	}
	// Given no signature, this only takes the JSON out of a form.
	payload, err := github.ValidatePayloadFromBody(mediaType, bytes.NewReader(body), "", nil)
	if err != nil {
		return e, err
	}
	err = json.Unmarshal(payload, &e)
	return e, err
}
