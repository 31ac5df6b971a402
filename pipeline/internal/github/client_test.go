package github

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
)

func (w *world) head(last string) (string, error) {
	return w.client.Head(w.Context(), infra, "main", last)
}

// clientOf is for replies that the stand-in does not give.
func clientOf(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return must(New(Options{APIURL: server.URL, Token: "secret"}))
}

func TestHead(t *testing.T) {
	byTokenAndAsApp(t, func(w *world) {
		first := must(w.head(""))
		before := len(w.hub.Requests())
		if again := must(w.head(first)); again != first || first != w.Head() || len(w.hub.Requests()) != before+1 {
			w.Errorf("head = %s, then %s, after %q", first, again, w.hub.Requests())
		}
		if next := must(w.Push("sam", change{})); must(w.head(first)) != next {
			w.Error("the push went unnoticed")
		}
		release := must(w.Merge(pullRequest{Author: "mika", Base: "release/本番#1", Commits: []change{{}}}))
		if got := must(w.client.Head(w.Context(), infra, "release/本番#1", "")); got != release {
			w.Errorf("release is at %s, want %s", got, release)
		}
		_, err := w.client.Head(w.Context(), infra, "master", "")
		wantText(w, fmt.Sprint(err), `acme/infra has no branch "master"`)
		_, err = w.client.Head(w.Context(), "acme/typo", "main", "")
		wantText(w, fmt.Sprint(err), "acme/typo", "check the name", ": read")
		_, err = w.client.Head(w.Context(), "acme/..", "main", "")
		wantText(w, fmt.Sprint(err), "owner/name")
	})
}

func TestRenames(t *testing.T) {
	byTokenAndAsApp(t, func(w *world) {
		start := w.Head()
		w.merge(fakegithub.Squash, change{})
		w.hub.Rename("mika", "mika-k")
		w.hub.Rename(infra, "acme/platform")
		w.expect(start, "merged #1: mika-k")
		for login, want := range map[string]int64{"MIKA-K": 1, "mika": 0, "": 0} {
			if id, found, err := w.client.UserID(w.Context(), login); id != want || found != (want != 0) || err != nil {
				w.Errorf("UserID(%q) = %d, %t, %v", login, id, found, err)
			}
		}
	})
}

func TestGitAccess(t *testing.T) {
	byTokenAndAsApp(t, func(w *world) {
		must(w.hub.CreateRepo("other/infra", "sam", change{}))
		for _, repo := range []string{infra, "other/infra"} {
			remote := must(w.client.CloneURL(w.Context(), repo))
			must(w.client.GitToken(w.Context(), repo))
			w.hub.ExpireTokens()
			request := must(http.NewRequest(http.MethodGet, remote+"/info/refs?service=git-upload-pack", nil))
			request.SetBasicAuth("x-access-token", must(w.client.GitToken(w.Context(), repo)))
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				w.Fatal(err)
			}
			response.Body.Close()
			if response.StatusCode != http.StatusOK {
				w.Errorf("%s: %s", remote, response.Status)
			}
		}
		w.hub.SetDown(true)
		if _, err := w.client.CloneURL(w.Context(), infra); err != nil {
			w.Errorf("the clone URL was not kept: %v", err)
		}
	})
}

func TestRevokedInstallationTokenIsReplaced(t *testing.T) {
	w := newWorld(t)
	w.signInAsApp()
	must(w.head(""))
	w.hub.ExpireTokens()
	_, err := w.head("")
	wantText(t, fmt.Sprint(err), "401")
	if _, err := w.head(""); err != nil {
		t.Error(err)
	}
}

func TestWrongCredentials(t *testing.T) {
	w := newWorld(t)
	stranger := must(fakegithub.Start(t.TempDir()))
	defer stranger.Close()
	for _, o := range []Options{{Token: "ghp_wrong"}, {AppID: 1, AppKey: w.hub.AppKey()}, {AppID: fakegithub.AppID, AppKey: stranger.AppKey()}} {
		o.APIURL = w.hub.APIURL()
		w.client = must(New(o))
		_, err := w.head("")
		wantText(t, fmt.Sprint(err), infra, "rejected the credentials")
		if strings.Contains(fmt.Sprint(err), "ghp_wrong") {
			t.Errorf("the token is in %q", err)
		}
	}
}

func TestFailedSignInIsNotAMissingUser(t *testing.T) {
	w := newWorld(t)
	w.signInAsApp()
	w.hub.Refuse("/access_tokens", http.StatusNotFound)
	if _, _, err := w.client.UserID(t.Context(), "mika"); err == nil {
		t.Error("no error")
	}
}

func TestBadOptions(t *testing.T) {
	t.Parallel()
	const api = "http://127.0.0.1/"
	for want, o := range map[string]Options{
		"api_url":     {APIURL: "localhost", Token: "t"},
		"either":      {APIURL: api, Token: " \n"},
		"not both":    {APIURL: api, Token: "t", AppID: 1},
		"app_id":      {APIURL: api, AppKey: []byte("key")},
		"private key": {APIURL: api, AppID: 1, AppKey: []byte("key")},
	} {
		_, err := New(o)
		wantText(t, fmt.Sprint(err), want)
	}
}

func wantPause(t testing.TB, err error, want time.Duration) {
	t.Helper()
	if limit, ok := errors.AsType[*RateLimitError](err); !ok || limit.RetryAfter > want+time.Second || limit.RetryAfter < want-30*time.Second {
		t.Errorf("error = %v, want a pause of %s", err, want)
	}
}

func TestRateLimits(t *testing.T) {
	byTokenAndAsApp(t, func(w *world) {
		for range 3 { // each of the stand-in's kinds
			w.hub.RateLimit(1, time.Hour)
			before := len(w.hub.Requests())
			for range 2 {
				_, err := w.head("")
				wantPause(w, err, time.Hour)
			}
			if made := len(w.hub.Requests()) - before; made != 1 {
				w.Errorf("%d requests, want none after the first", made)
			}
			w.client.throttle.until = w.client.throttle.until.Add(-61 * time.Minute)
			must(w.head(""))
		}
	})
}

func TestRateLimitsThatNameNoWait(t *testing.T) {
	t.Parallel()
	for status, body := range map[int]string{http.StatusTooManyRequests: "", http.StatusForbidden: `{"message": "You have exceeded a secondary rate limit."}`} {
		client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) })
		_, err := client.ForcePusher(t.Context(), infra, "main", "lost")
		wantPause(t, err, time.Minute)
	}
}

func TestQuotaSpentByTheLastCall(t *testing.T) {
	t.Parallel()
	client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10))
		fmt.Fprint(w, strings.Repeat("a", 40))
	})
	must(client.Head(t.Context(), infra, "main", ""))
	_, err := client.Head(t.Context(), infra, "main", "")
	wantPause(t, err, time.Hour)
}

// Later versions drop merge_commit_sha, without which no merge can be recognized.
func TestAPIVersionIsPinned(t *testing.T) {
	t.Parallel()
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("X-GitHub-Api-Version"); got != "2022-11-28" || r.URL.Path != "/users/mika" {
			t.Errorf("asked for %s in version %q", r.URL.Path, got)
		}
		fmt.Fprint(w, `{"id": 7}`)
	})
	if id, _, err := client.UserID(t.Context(), "mika"); id != 7 || err != nil {
		t.Errorf("UserID = %d, %v", id, err)
	}
}

func TestTokenStaysOnItsHost(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("followed the redirect") }))
	defer elsewhere.Close()
	client := clientOf(t, http.RedirectHandler(elsewhere.URL, http.StatusMovedPermanently).ServeHTTP)
	_, err := client.CloneURL(t.Context(), infra)
	wantText(t, fmt.Sprint(err), "refused a redirect")
}

func TestTheAppsGitTokenIsReusedUntilItNearsItsEnd(t *testing.T) {
	w := newWorld(t)
	w.signInAsApp()
	must(w.hub.CreateRepo("acme/other", "sam", change{}))
	first := must(w.client.GitToken(w.Context(), infra))
	if must(w.client.GitToken(w.Context(), infra)) != first {
		t.Error("a second token was asked for")
	}
	if must(w.client.GitToken(w.Context(), "acme/other")) == first {
		t.Error("two repositories share a token")
	}
	w.client.repos[infra].gitToken.ExpiresAt.Time = time.Now().Add(10 * time.Minute)
	if must(w.client.GitToken(w.Context(), infra)) == first {
		t.Error("a token that could end during a fetch was reused")
	}
}
