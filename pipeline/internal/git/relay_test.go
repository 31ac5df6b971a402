package git

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"
)

func TestARelayPassesOnOnlyFetches(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, token, _ := r.BasicAuth(); token != "for acme/net" || r.Header.Get(passHeader) != "" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	address, _ := url.Parse(server.URL)
	relay, err := OpenRelay(t.Context(), Host{address, func(_ context.Context, repo string) (string, error) { return "for " + repo, nil }})
	if err != nil {
		t.Fatal(err)
	}
	secret := relay.secret
	passes := func(address string) bool {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		request.Header.Set(passHeader, secret)
		response, err := http.DefaultClient.Do(request)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}
	const fetch = "acme/net/info/refs?service=git-upload-pack"
	for path, want := range map[string]bool{
		fetch: true, "acme/net.git/git-upload-pack": true, "acme/other.git/git-upload-pack": false,
		"acme/net.git/info/refs?service=git-receive-pack": false, "acme/net.git/git-receive-pack": false, "acme/net/settings": false,
	} {
		if passes(relay.address+path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
	if secret = "guessed"; passes(relay.address + fetch) {
		t.Error("it serves without its secret")
	}
	secret = relay.secret
	if fetched, failed := relay.Close(); !slices.Equal(fetched, []string{"acme/net"}) || !failed {
		t.Errorf("it fetched %q, and failed = %t", fetched, failed)
	}
	if passes(relay.address + fetch) {
		t.Error("it serves after Close")
	}
}
