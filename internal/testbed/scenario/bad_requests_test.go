package scenario

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// botRequest is a POST to one of the bot's own routes.
type botRequest struct {
	route, body string
	header      http.Header
}

func (r botRequest) without(header string) botRequest {
	r.header = r.header.Clone()
	r.header.Del(header)
	return r
}

func (r botRequest) altered() botRequest {
	r.body += "+"
	return r
}

func hmacOf(secret, text string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(text))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func slackRequest(secret string, age time.Duration, payload string) botRequest {
	body, stamp := url.Values{"payload": {payload}}.Encode(), fmt.Sprint(time.Now().Add(-age).Unix())
	return botRequest{"/slack/interactions", body, http.Header{
		"Content-Type":              {"application/x-www-form-urlencoded"},
		"X-Slack-Request-Timestamp": {stamp},
		"X-Slack-Signature":         {"v0=" + hmacOf(secret, "v0:"+stamp+":"+body)},
	}}
}

func webhookRequest(secret, event, body string) botRequest {
	return botRequest{"/github/webhook", body, http.Header{
		"Content-Type":        {"application/json"},
		"X-Github-Event":      {event},
		"X-Hub-Signature-256": {"sha256=" + hmacOf(secret, body)},
	}}
}

// replies sends each request to the bot, and expects that status.
func (w *world) replies(status int, requests map[string]botRequest) {
	w.t.Helper()
	for what, r := range requests {
		request, err := http.NewRequestWithContext(w.patient(), http.MethodPost, w.Server.URL()+r.route, strings.NewReader(r.body))
		w.must(err)
		request.Header = r.header
		response, err := http.DefaultClient.Do(request)
		w.must(err)
		if w.must(response.Body.Close()); response.StatusCode != status {
			w.t.Errorf("%s: got %s, want %d", what, response.Status, status)
		}
	}
}

func TestBadSlackRequestsChangeNothing(t *testing.T) {
	w := newWorld(t, sample)
	w.serveWith(stage.Settings{Environments: prodTerraform, Slack: "mode: http"})
	card := w.next("prod", policy.Waiting)
	run, err := w.Server.Pipeline().Store.Run(t.Context(), card.Run)
	w.must(err)
	press := func(who, action, value string) string {
		return fmt.Sprintf(`{"type": "block_actions", "user": {"id": %q, "team_id": %q}, "channel": {"id": %q},
			"actions": [{"type": "button", "block_id": "b", "action_id": %q, "value": %q}]}`,
			stage.SlackID(who), fakeslack.TeamID, stage.Channel, action, value)
	}
	signed := func(payload string) botRequest { return slackRequest(fakeslack.SigningSecret, 0, payload) }
	thisRun := fmt.Sprint(run.ID, ":", run.Digest)
	approval := press(sam, "approve", thisRun)

	w.replies(http.StatusUnauthorized, map[string]botRequest{
		"no signature":    signed(approval).without("X-Slack-Signature"),
		"no timestamp":    signed(approval).without("X-Slack-Request-Timestamp"),
		"an altered body": signed(approval).altered(),
		"another secret":  slackRequest("another secret", 0, approval),
		"an empty secret": slackRequest("", 0, approval),
		"an old request":  slackRequest(fakeslack.SigningSecret, 6*time.Minute, approval),
	})
	w.replies(http.StatusBadRequest, map[string]botRequest{
		"no payload":       signed(""),
		"a payload cut":    signed(approval[:len(approval)/2]),
		"null":             signed("null"),
		"a list":           signed("[]"),
		"nobody's click":   signed(`{"type": "block_actions"}`),
		"a user as a word": signed(`{"type": "block_actions", "user": "U0SAM"}`),
	})
	w.replies(http.StatusOK, map[string]botRequest{
		"no action":       signed(`{"type": "block_actions", "user": {"id": "U0SAM"}, "actions": []}`),
		"an unknown type": signed(`{"type": "shortcut", "user": {"id": "U0SAM"}}`),
	})
	for payload, answer := range map[string]string{
		press(sam, "reopen", thisRun):              "I don't know that button",
		press(sam, "approve", "latest"):            "I don't know that button",
		press(sam, "approve", "99:"+run.Digest):    "I have no record of run 99",
		press(sam, "approve", fmt.Sprint(run.ID)):  "That button is from another version of run 1.",
		press(sam, "approve", thisRun+"0"):         "That button is from another version of run 1.",
		press(sam, "approve", "1:"+run.Commit[:8]): "That button is from another version of run 1.",
	} {
		w.says(w.answer(sam, func() { w.replies(http.StatusOK, map[string]botRequest{answer: signed(payload)}) }), answer)
	}
	w.inState("prod", "app", "")

	// Made in the same way and properly signed, a click does count.
	w.replies(http.StatusOK, map[string]botRequest{"a genuine click": signed(press(noor, "approve", thisRun))})
	w.omits(w.threadReads(w.becomes(card, policy.Applied), "noor approved.", "Applied."), "sam approved")
	w.inState("prod", "app", "v1")
}

func TestBadWebhooksChangeNothing(t *testing.T) {
	w := newWorld(t, sample)
	w.Environ["PLANGATE_GITHUB_WEBHOOK_SECRET"] = fakegithub.WebhookSecret
	w.serveWith(stage.Settings{Environments: prodTerraform, GitHub: "poll: 1h"})
	w.apply(noor, w.next("prod", policy.Waiting))
	w.GitHub.SendWebhooksTo("")
	head := w.merge(mika, "Release v2", appAt("v2"))
	pushTo := func(repo, ref, commit string) string {
		return fmt.Sprintf(`{"ref": %q, "after": %q, "repository": {"full_name": %q}}`, ref, commit, repo)
	}
	signed := func(body string) botRequest { return webhookRequest(fakegithub.WebhookSecret, "push", body) }
	push := pushTo("acme/infra", "refs/heads/main", head)

	w.replies(http.StatusUnauthorized, map[string]botRequest{
		"no signature":    signed(push).without("X-Hub-Signature-256"),
		"an altered body": signed(push).altered(),
		"another secret":  webhookRequest("another secret", "push", push),
		"an empty secret": webhookRequest("", "push", push),
	})
	w.replies(http.StatusBadRequest, map[string]botRequest{
		"no body":         signed(""),
		"a body cut":      signed(push[:len(push)/2]),
		"an empty object": signed("{}"),
		"no ref":          signed(pushTo("acme/infra", "", head)),
	})
	w.replies(http.StatusNoContent, map[string]botRequest{
		"a ping":             webhookRequest(fakegithub.WebhookSecret, "ping", "{}"),
		"a tag":              signed(pushTo("acme/infra", "refs/tags/main", head)),
		"another branch":     signed(pushTo("acme/infra", "refs/heads/next", head)),
		"another repository": signed(pushTo("acme/other", "refs/heads/main", head)),
	})
	w.replies(http.StatusNotFound, map[string]botRequest{"a click over HTTP in Socket Mode": slackRequest(fakeslack.SigningSecret, 0, "{}")})
	if run, err := w.Server.Pipeline().Store.OpenRun(t.Context(), "prod"); run != nil || err != nil {
		t.Fatalf("got the run %+v and the error %v, want neither", run, err)
	}

	// Even a genuine one is only a reason to look: the commit that it names is not believed.
	w.replies(http.StatusAccepted, map[string]botRequest{"a genuine push": signed(pushTo("acme/infra", "refs/heads/main", strings.Repeat("a", 40)))})
	w.says(w.next("prod", policy.Waiting).Plain(), "Release v2", policy.Short(head))
	w.inState("prod", "app", "v1")
}
