package git_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/git/gittest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *git.Mirror {
	t.Helper()
	mirror, err := git.Open(t.Context(), dir)
	must(t, err)
	return mirror
}

func wantHead(t *testing.T, mirror *git.Mirror, url, token, branch, want string) {
	t.Helper()
	if head, err := mirror.Fetch(t.Context(), url, token, branch); head != want || err != nil {
		t.Errorf("Fetch(%q) = %q, %v; want %q", branch, head, err, want)
	}
}

func TestOpenSaysWhatToInstall(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	if _, err := git.Open(t.Context(), t.TempDir()); err == nil || !strings.Contains(err.Error(), "install Git") {
		t.Errorf("without git: %v", err)
	}
	must(t, os.WriteFile(filepath.Join(bin, "git"), []byte("#!/bin/sh\necho git version 2.25.1\n"), 0o755))
	if _, err := git.Open(t.Context(), t.TempDir()); err == nil || !strings.Contains(err.Error(), "2.25: install Git") {
		t.Errorf("with an old git: %v", err)
	}
}

func TestFetchFollowsBranches(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	head := repo.Commit("one", nil)
	mirror := open(t, t.TempDir())
	for _, branch := range []string{"release", "release/本番", "-dash"} {
		repo.Git("update-ref", "refs/heads/"+branch, head)
		wantHead(t, mirror, repo.Dir, "", branch, head)
		repo.Git("update-ref", "-d", "refs/heads/"+branch)
		if _, err := mirror.Fetch(t.Context(), repo.Dir, "", branch); !errors.Is(err, git.ErrNoBranch) {
			t.Errorf("deleted branch %q: %v", branch, err)
		}
	}
	_, err := mirror.Fetch(t.Context(), filepath.Join(repo.Dir, "absent"), "", "main")
	if err == nil || errors.Is(err, git.ErrNoBranch) || !strings.Contains(err.Error(), "does not appear to be a git repository") {
		t.Errorf("absent repository: %v", err)
	}
}

func TestCommitsSurviveAForcePush(t *testing.T) {
	t.Parallel()
	repo, dir := gittest.New(t), t.TempDir()
	base := repo.Commit("base", nil)
	applied := repo.Commit("applied", gittest.Files{"a": "1"})
	mirror := open(t, dir)
	wantHead(t, mirror, repo.Dir, "", "main", applied)
	repo.Git("reset", "--hard", base)
	rewritten := repo.Commit("rewritten", nil)
	wantHead(t, mirror, repo.Dir, "", "main", rewritten)
	repo.Git("--git-dir", dir, "gc", "--prune=now")

	if got, err := mirror.MergeBase(t.Context(), applied, rewritten); got != base || err != nil {
		t.Errorf("MergeBase = %q, %v; want %q", got, err, base)
	}
}

func TestFetchesRunTogetherAfterACrash(t *testing.T) {
	t.Parallel()
	repo, dir := gittest.New(t), filepath.Join(t.TempDir(), "[m]")
	first := repo.Commit("one", nil)
	wantHead(t, open(t, dir), repo.Dir, "", "main", first)
	ref := repo.Git("--git-dir", dir, "for-each-ref", "--format=%(refname)")
	for _, name := range []string{ref, "config", "packed-refs"} {
		must(t, os.WriteFile(filepath.Join(dir, name+".lock"), nil, 0o600))
	}

	second := repo.Commit("two", nil)
	var fetches sync.WaitGroup
	for _, mirror := range []*git.Mirror{open(t, dir), open(t, dir)} {
		for range 3 {
			fetches.Go(func() { wantHead(t, mirror, repo.Dir, "", "main", second) })
		}
	}
	fetches.Wait()
}

const token = "ghs_1_long.to-ken$'%s"

// serve offers a repository over HTTP to whoever has the token.
func serve(t *testing.T, repo *gittest.Repo) string {
	backend := &cgi.Handler{
		Path: testtools.Program(t, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + repo.Dir, "GIT_HTTP_EXPORT_ALL=1"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "x-access-token" || password != token {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/.git"
}

func TestCredentials(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	head := repo.Commit("one", nil)
	url, mirror := serve(t, repo), open(t, t.TempDir())
	with := func(credentials string) string { return strings.Replace(url, "://", "://"+credentials+"@", 1) }

	wantHead(t, mirror, url, token, "main", head)
	wantHead(t, mirror, with("x-access-token:ghs_1_long.to-ken$'%25s"), "", "main", head)
	for _, c := range []struct{ url, token, want string }{
		{url, "", "terminal prompts disabled"},
		{url, "hunter2", "Authentication failed"},
		{with("me:hunter2"), "", "Authentication failed"},
		{with("hunter2"), "", "terminal prompts disabled"},
	} {
		_, err := mirror.Fetch(t.Context(), c.url, c.token, "main")
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Fetch(%q, %q): %v; want %q and no secret", c.url, c.token, err, c.want)
		}
	}
}

func TestTokenStaysWithItsHost(t *testing.T) {
	t.Parallel()
	var asked, told atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(true)
		told.CompareAndSwap(false, r.Header.Get("Authorization") != "")
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	moved := httptest.NewServer(http.RedirectHandler(other.URL+"/r/info/refs?service=git-upload-pack", http.StatusFound))
	defer moved.Close()

	_, err := open(t, t.TempDir()).Fetch(t.Context(), moved.URL+"/r", token, "main")
	if err == nil || !asked.Load() || told.Load() {
		t.Errorf("error %v, other host asked: %t, told the token: %t", err, asked.Load(), told.Load())
	}
}

func TestCancelEndsAStalledFetch(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	defer server.Close() // waits until git's transport has gone too
	if _, err := open(t, t.TempDir()).Fetch(ctx, server.URL, "", "main"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestUserConfigurationOnlyHelpsToConnect(t *testing.T) {
	repo, home := gittest.New(t), t.TempDir()
	head := repo.Commit("日本語", gittest.Files{"a": "1", "b": "2"})
	url := serve(t, repo)
	t.Setenv("HOME", home)
	for name, content := range map[string]string{
		"order":                 "b\na\n",
		"reference-transaction": "#!/bin/sh\nexit 1\n",
		".gitconfig": "[core]\nhooksPath=" + home + "\n[credential]\nhelper=store\n[i18n]\nlogOutputEncoding=EUC-JP\n" +
			"[diff]\norderFile=" + home + "/order\n[url \"" + url + "\"]\ninsteadOf=/alias\n",
	} {
		must(t, os.WriteFile(filepath.Join(home, name), []byte(content), 0o755))
	}

	mirror := open(t, t.TempDir())
	wantHead(t, mirror, url, token, "main", head)
	stored := filepath.Join(home, ".git-credentials")
	if _, err := os.Stat(stored); err == nil {
		t.Error("the user's credential helper stored the token")
	}
	line, err := mirror.Line(t.Context(), "", head)
	if err != nil || line[0].Subject != "日本語" || line[0].Paths[0] != "a" {
		t.Errorf("Line = %+v, %v", line, err)
	}

	own := strings.Replace(strings.TrimSuffix(url, "/.git"), "://", "://x-access-token:ghs_1_long.to-ken$'%25s@", 1)
	must(t, os.WriteFile(stored, []byte(own+"\n"), 0o600))
	wantHead(t, mirror, "/alias", "", "main", head)
}
