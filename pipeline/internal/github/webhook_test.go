package github

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
)

func sign(secret, body string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

func TestReadHint(t *testing.T) {
	t.Parallel()
	const secret, asJSON, asForm = "It's a Secret to Everybody", "application/json; charset=utf-8", "application/x-www-form-urlencoded"
	sha := strings.Repeat("a", 40)
	event := func(ref string, deleted bool) string {
		return fmt.Sprintf(`{"ref": %q, "after": %q, "deleted": %t, "repository": {"full_name": "acme/infra"}}`, ref, sha, deleted)
	}
	push := event("refs/heads/release/1", false)
	form := url.Values{"payload": {push}}.Encode()
	signed := func(body string) string { return sign(secret, body) }
	fixed := func(signature string) func(string) string { return func(string) string { return signature } }
	for name, c := range map[string]struct {
		secret, event, contentType, body string
		signature                        func(body string) string
		want                             string
	}{
		"JSON":             {secret, "push", asJSON, push, signed, "push"},
		"form":             {secret, "push", asForm, form, signed, "push"},
		"tag":              {secret, "push", asJSON, event("refs/tags/v1", false), signed, "ignored"},
		"deletion":         {secret, "push", asJSON, event("refs/heads/main", true), signed, "ignored"},
		"unknown event":    {secret, "novelty", asJSON, push, signed, "ignored"},
		"published vector": {secret, "ping", asJSON, "Hello, World!", fixed("sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"), "ignored"},
		"unsigned":         {secret, "push", asJSON, push, fixed(""), "bad signature"},
		"SHA-1":            {secret, "push", asJSON, push, fixed("sha1=" + sha), "bad signature"},
		"other secret":     {secret, "ping", asJSON, push, fixed(sign("other", push)), "bad signature"},
		"no secret":        {"", "push", asJSON, push, fixed(sign("", push)), "bad signature"},
		"not JSON":         {secret, "push", asJSON, "{", signed, "bad body"},
		"not a push":       {secret, "push", asJSON, "{}", signed, "bad body"},
		"too large":        {secret, "push", asJSON, push + strings.Repeat(" ", maxPayload), signed, "bad body"},
	} {
		r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(c.body))
		r.Header.Set("Content-Type", c.contentType)
		r.Header.Set("X-GitHub-Event", c.event)
		r.Header.Set("X-Hub-Signature-256", c.signature(c.body))
		read, ok, err := ReadHint(httptest.NewRecorder(), r, c.secret)
		got := "ignored"
		switch {
		case ok && read == Hint{Repo: infra, Branch: "release/1", Kind: BranchMoved}:
			got = "push"
		case ok:
			got = fmt.Sprint(read)
		case errors.Is(err, ErrSignature):
			got = "bad signature"
		case err != nil:
			got = "bad body"
		}
		if got != c.want {
			t.Errorf("%s: %s (%v), want %s", name, got, err, c.want)
		}
	}
}

func TestEveryChangeIsHinted(t *testing.T) {
	w := newWorld(t)
	hints := make(chan Hint, 20)
	receiver := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if hint, ok, err := ReadHint(rw, r, fakegithub.WebhookSecret); err != nil {
			t.Error(err)
		} else if ok {
			hints <- hint
		}
	}))
	defer receiver.Close()
	w.hub.SendWebhooksTo(receiver.URL)
	p := w.open()
	must(p.Push("mika", change{}))
	w.SetCheck(p.Head(), "test", "")
	w.SetStatus(p.Head(), "ci", "success")
	must(p.Merge())
	var got []Hint
	for len(hints) > 0 {
		got = append(got, <-hints)
	}
	pull, check, push := Hint{infra, "main", PullChanged}, Hint{infra, "", CheckChanged}, Hint{infra, "main", BranchMoved}
	if want := []Hint{pull, pull, check, check, push, pull}; !slices.Equal(got, want) {
		t.Errorf("hints = %v, want %v", got, want)
	}
}
