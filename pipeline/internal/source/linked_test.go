package source

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/git/gittest"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/pipeline/internal/workspace"
)

const largeFile = "a large file"

// host serves repositories, and largeFile as the content of every pointer. It wants exactly its token, which may be none.
type host struct {
	url, token, dir string
}

func newHost(t *testing.T, token string) *host {
	h := &host{token: token, dir: t.TempDir()}
	backend := &cgi.Handler{
		Path: testtools.Program(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + h.dir, "GIT_HTTP_EXPORT_ALL=1"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, sent, _ := r.BasicAuth(); {
		case r.URL.Path == "/object" && sent == "":
			fmt.Fprint(w, largeFile)
		case sent != token:
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, ".git/info/lfs/objects/batch"):
			fmt.Fprintf(w, `{"objects":[{"actions":{"download":{"href":"%s/object"}}}]}`, h.url)
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	h.url = server.URL
	return h
}

func (h *host) CloneURL(_ context.Context, repo string) (string, error) {
	return h.url + "/" + repo + ".git", nil
}

func (h *host) GitToken(context.Context, string) (string, error) { return h.token, nil }

// publish makes a repository with submodules, which are each a path, a url and a commit.
func (h *host) publish(t *testing.T, name string, files gittest.Files, modules ...[3]string) (*gittest.Repo, string) {
	repo := gittest.New(t)
	for _, m := range modules {
		files[".gitmodules"] += fmt.Sprintf("[submodule \"a.b %s\"]\r\n\tpath = %[1]s\r\n\turl = %s\r\n", m[0], m[1])
		repo.Git("update-index", "--add", "--cacheinfo", "160000,"+m[2]+","+m[0])
	}
	head := repo.Commit("one", files)
	repo.Git("clone", "--quiet", "--bare", ".", filepath.Join(h.dir, name+".git"))
	return repo, head
}

func pointerTo(content string) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n", sha256.Sum256([]byte(content)), len(content))
}

func buildLinked(t *testing.T, l Linked, tree *git.Tree, root string) (string, *watch.Set, error) {
	t.Helper()
	set, _, err := l.Resolve(t.Context(), tree, watch.Spec{TerraformDir: root})
	if err == nil {
		err = l.FetchLarge(t.Context(), tree, set)
	}
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(t.TempDir(), "work")
	if err := workspace.Build(tree, set, dir); err != nil {
		return "", set, err
	}
	return dir, set, workspace.DateFiles(t.Context(), tree, set, dir)
}

func TestSubmodulesAndLargeFilesAreFetched(t *testing.T) {
	t.Parallel()
	ours := newHost(t, "token")
	other := newHost(t, "")
	_, public := other.publish(t, "them/public", gittest.Files{"big": pointerTo(largeFile)})
	_, bySSH := ours.publish(t, "acme/keys", gittest.Files{"key": "private"})
	_, modules := ours.publish(t, "acme/modules",
		gittest.Files{"vpc/main.tf": `locals { a = file("${path.module}/../../data/read") }`, "unused/main.tf": ""},
		[3]string{"vpc/public", other.url + "/them/public.git", public})
	repo, _ := ours.publish(t, "acme/infra", gittest.Files{
		"tf/main.tf": `module "m" { source = "../vendor/vpc" }`, "tf/app.zip": pointerTo(largeFile), "data/read": "data",
		"forged/main.tf": "", "forged/app.zip": pointerTo("another file"), "local/main.tf": "",
	}, [3]string{"vendor", "../modules.git", modules}, [3]string{"tf/keys", "git@127.0.0.1:acme/keys.git", bySSH},
		[3]string{"local/keys", filepath.Join(ours.dir, "acme/keys.git"), bySSH})
	l := Linked{GitHub: ours, APIURL: ours.url + "/api/v3/", Repo: "acme/infra", Dir: t.TempDir()}

	dir, set, err := buildLinked(t, l, repo.Tree(), "tf")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"tf/app.zip": largeFile, "tf/keys/key": "private", "vendor/vpc/public/big": largeFile, "data/read": "data"} {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "vendor/unused")); err == nil {
		t.Error("the workspace has an unwatched part of a submodule")
	}
	if !set.Contains("vendor") || !set.Contains("tf/keys") {
		t.Error("moving a submodule to another commit would start no run")
	}
	for root, want := range map[string]string{"forged": "other content", "local": "not an HTTPS or SSH address"} {
		if _, _, err := buildLinked(t, l, repo.Tree(), root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", root, err)
		}
	}
}

func TestAPullRequestGetsOnlyTheSubmodulesOfItsBase(t *testing.T) {
	t.Parallel()
	ours := newHost(t, "")
	_, used := ours.publish(t, "acme/used", gittest.Files{"a": ""})
	_, payroll := ours.publish(t, "acme/payroll", gittest.Files{"b": ""})
	old := [3]string{"tf/used", "../used.git", used}
	base, _ := ours.publish(t, "acme/infra", gittest.Files{"tf/main.tf": ""}, old)
	fork, _ := ours.publish(t, "acme/fork", gittest.Files{"tf/main.tf": ""}, old, [3]string{"tf/new", "../payroll.git", payroll})
	pull := &Pull{branch: &Branch{source: &Source{}, repository: &repository{
		cloneURL: ours.url + "/acme/infra.git", unmerged: lazyMirror{dir: filepath.Join(t.TempDir(), "pulls")},
	}}}
	pull.mirror, pull.base = base.Mirror()
	tree := fork.Tree()

	_, _, err := buildLinked(t, pull.linked(watch.Spec{TerraformDir: "tf"}), tree, "tf")
	if _, fetched := tree.Lookup("tf/used/a"); !fetched || err == nil || !strings.Contains(err.Error(), "uses already") {
		t.Errorf("the base's submodule was fetched: %t; the new one: %v", fetched, err)
	}
}
