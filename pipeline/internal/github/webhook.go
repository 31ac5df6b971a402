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

// Push says that a branch moved. Deliveries can be late or replayed, so it is only a reason to look.
type Push struct {
	Repo   string // owner/name, in GitHub's own letter case
	Branch string
	SHA    string
}

// ReadPush verifies and reads a webhook delivery, and leaves the reply to the caller.
// ok is false for a genuine one that moves no branch: a ping, a tag, a deletion or another event.
func ReadPush(w http.ResponseWriter, r *http.Request, secret string) (push Push, ok bool, err error) {
	signature := r.Header.Get(github.SHA256SignatureHeader)
	if secret == "" || !strings.HasPrefix(signature, "sha256=") {
		return Push{}, false, ErrSignature
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPayload))
	if err != nil {
		return Push{}, false, fmt.Errorf("read the webhook: %w", err)
	}
	if github.ValidateSignature(signature, body, []byte(secret)) != nil {
		return Push{}, false, ErrSignature
	}
	if github.WebHookType(r) != "push" {
		return Push{}, false, nil
	}
	event, err := decodePush(r.Header.Get("Content-Type"), body)
	if err != nil {
		return Push{}, false, fmt.Errorf("the webhook's body is not a push event: %w", err)
	}
	branch, isBranch := strings.CutPrefix(event.GetRef(), "refs/heads/")
	if !isBranch || event.GetDeleted() {
		return Push{}, false, nil
	}
	return Push{Repo: event.GetRepo().GetFullName(), Branch: branch, SHA: event.GetAfter()}, true, nil
}

func decodePush(contentType string, body []byte) (*github.PushEvent, error) {
	mediaType, _, err := mime.ParseMediaType(contentType)
	if err != nil {
		return nil, err
	}
	// Given no signature, this only takes the JSON out of a form.
	payload, err := github.ValidatePayloadFromBody(mediaType, bytes.NewReader(body), "", nil)
	if err != nil {
		return nil, err
	}
	var event github.PushEvent
	if err := json.Unmarshal(payload, &event); err != nil {
		return nil, err
	}
	if event.GetRef() == "" || event.GetRepo().GetFullName() == "" || !commitID.MatchString(event.GetAfter()) {
		return nil, errors.New("it lacks the ref, the repository or the commit")
	}
	return &event, nil
}
