package identity

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/plangate/plangate/storage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newIssuer(t *testing.T) Issuer {
	store := must(storage.Open(t.Context(), storage.Options{Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler)}))
	t.Cleanup(func() { _ = store.Close() })
	return Issuer{URL: "https://id.example/plangate", Store: store, Now: time.Now}
}

func published(t *testing.T, i Issuer) (keys jose.JSONWebKeySet) {
	t.Helper()
	files := must(i.Export(t.Context(), t.TempDir()))
	if err := json.Unmarshal(must(os.ReadFile(files[1])), &keys); err != nil {
		t.Fatal(err)
	}
	for _, key := range keys.Keys {
		if !key.IsPublic() {
			t.Fatal("a private key was exported")
		}
	}
	return keys
}

func verifies(token string, keys jose.JSONWebKeySet) bool {
	return must(jwt.ParseSigned(token, []jose.SignatureAlgorithm{jose.RS256})).Claims(keys) == nil
}

func TestATokenNamesItsJob(t *testing.T) {
	i := newIssuer(t)
	want := Claims{Audience: "vault", Env: "prod", Phase: Apply, Run: 41, Repo: "acme/infra", Branch: "main", Commit: "abc", Approvers: []string{"noor"}}
	token := must(jwt.ParseSigned(must(i.Sign(t.Context(), want)), []jose.SignatureAlgorithm{jose.RS256}))
	var got Claims
	var registered jwt.Claims
	if err := token.Claims(published(t, i), &got, &registered); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("claims = %+v, %v", got, err)
	}
	expected := jwt.Expected{Issuer: i.URL, Subject: "env:prod:phase:apply", AnyAudience: jwt.Audience{"vault"}}
	if err := registered.ValidateWithLeeway(expected, 0); err != nil {
		t.Error(err)
	}
	if registered.ValidateWithLeeway(expected.WithTime(time.Now().Add(11*time.Minute)), 0) == nil {
		t.Error("the token is still valid after eleven minutes")
	}
	if stored := must(i.Store.Fact(t.Context(), keysFact)); stored == "" || strings.Contains(stored, "RSA\"") {
		t.Errorf("the keys are not sealed: %.40s", stored)
	}
}

func TestRotationBreaksNoToken(t *testing.T) {
	i := newIssuer(t)
	old := must(i.Sign(t.Context(), Claims{}))
	if _, err := i.Rotate(t.Context()); err == nil {
		t.Fatal("rotated to a key that was never exported")
	}
	before := published(t, i)
	summary := must(i.Rotate(t.Context()))
	if _, err := i.Rotate(t.Context()); err == nil {
		t.Fatal("rotated twice with no export between")
	}
	fresh := must(i.Sign(t.Context(), Claims{}))
	if after := published(t, i); !verifies(fresh, before) || !verifies(fresh, after) || !verifies(old, after) {
		t.Error("a live token is refused")
	}
	i.Now = func() time.Time { return time.Now().Add(12 * time.Minute) }
	if later := published(t, i); verifies(old, later) || !verifies(fresh, later) {
		t.Error("only the old key should have gone")
	}
	if event := must(i.Store.Event(t.Context(), 1)); event.Kind != storage.KeyRotated || event.Text != summary {
		t.Errorf("event = %+v", event)
	}
}

func TestTheFileIsRenewedAndFollowsNoLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := t.TempDir()
		if os.Geteuid() == 0 {
			must(0, os.Chown(folder, 65534, 65534))
		}
		owner := func(path string) uint32 { return must(os.Stat(path)).Sys().(*syscall.Stat_t).Uid }
		path := filepath.Join(folder, FileName)
		began := time.Now()
		sign := func(context.Context) (string, error) { return time.Since(began).String(), nil }
		holds := func(want string) {
			t.Helper()
			synctest.Wait()
			if got := string(must(os.ReadFile(path))); got != want || owner(path) != owner(folder) {
				t.Errorf("the file holds %q for user %d, want %q", got, owner(path), want)
			}
		}
		must(0, Keep(t.Context(), folder, sign, func(err error) { t.Error(err) }))
		holds("0s")

		other := filepath.Join(folder, "other")
		must(0, os.Rename(path, other))
		must(0, os.Symlink("other", path))
		time.Sleep(3 * renewal)
		holds("3m0s")
		if got := string(must(os.ReadFile(other))); got != "0s" {
			t.Errorf("the link's target holds %q", got)
		}

		must(0, os.RemoveAll(folder))
		must(0, os.Mkdir(folder, 0o700))
		time.Sleep(2 * renewal)
		synctest.Wait()
		if left := must(os.ReadDir(folder)); len(left) > 0 {
			t.Errorf("the next job's folder got %v", left)
		}
	})
}
