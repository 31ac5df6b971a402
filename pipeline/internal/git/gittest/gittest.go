// Package gittest makes real repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/pipeline/internal/git"
)

// Files maps paths to their content. Content of the form "-> TARGET" makes a link, and "#!" an executable.
type Files map[string]string

// Repo is a working copy on the branch main.
type Repo struct {
	Dir string
	t   testing.TB
}

// New returns an empty repository, in a folder with an awkward name.
func New(t testing.TB) *Repo {
	t.Helper()
	r := &Repo{Dir: filepath.Join(t.TempDir(), "-設定 [a]*"), t: t}
	r.must(os.Mkdir(r.Dir, 0o755))
	r.Git("init", "--quiet", "--template=", "--initial-branch=main")
	return r
}

// Git runs git in the repository and returns its output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return r.Feed("", args...)
}

// Feed is Git with standard input.
func (r *Repo) Feed(input string, args ...string) string {
	r.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = r.Dir, strings.NewReader(input), &stderr
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=美香", "GIT_AUTHOR_EMAIL=mika@example.com",
		"GIT_COMMITTER_NAME=Noor", "GIT_COMMITTER_EMAIL=noor@example.com", "GIT_COMMITTER_DATE=2026-01-02T03:04:05Z",
	}
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %q: %v\n%s", args, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Commit writes files, commits them with whatever is staged, and returns the commit's id.
func (r *Repo) Commit(message string, files Files) string {
	r.t.Helper()
	var names []string
	for name, content := range files {
		names = append(names, name)
		file := filepath.Join(r.Dir, name)
		r.must(os.MkdirAll(filepath.Dir(file), 0o755))
		r.must(os.RemoveAll(file))
		switch target, isLink := strings.CutPrefix(content, "-> "); {
		case isLink:
			r.must(os.Symlink(target, file))
		case strings.HasPrefix(content, "#!"):
			r.must(os.WriteFile(file, []byte(content), 0o755))
		default:
			r.must(os.WriteFile(file, []byte(content), 0o644))
		}
	}
	r.Git(append([]string{"update-index", "--add", "--"}, names...)...)
	r.Git("commit", "--quiet", "--allow-empty", "--allow-empty-message", "--message", message)
	return r.Git("rev-parse", "HEAD")
}

// StageSubmodule puts a submodule into the next commit.
func (r *Repo) StageSubmodule(name string) {
	r.t.Helper()
	r.Git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+","+name)
}

// Mirror returns a new mirror that has fetched main, and the head of main.
func (r *Repo) Mirror() (*git.Mirror, string) {
	r.t.Helper()
	mirror, err := git.Open(r.t.Context(), filepath.Join(r.t.TempDir(), "-鏡 [b]*.git"))
	r.must(err)
	head, err := mirror.Fetch(r.t.Context(), r.Dir, "", "main")
	r.must(err)
	return mirror, head
}

// Tree returns the tree at the head of main.
func (r *Repo) Tree() *git.Tree {
	r.t.Helper()
	mirror, head := r.Mirror()
	tree, err := mirror.Tree(r.t.Context(), head)
	r.must(err)
	r.t.Cleanup(func() { r.must(tree.Close()) })
	return tree
}

func (r *Repo) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
