package workspace_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/git/gittest"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/pipeline/internal/workspace"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, dir, name string, mode fs.FileMode) {
	t.Helper()
	file := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(t, os.WriteFile(file, []byte(name), mode))
}

// snapshot describes everything below dir.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	must(t, filepath.Walk(dir, func(file string, info fs.FileInfo, err error) error {
		if err != nil || file == dir {
			return err
		}
		text := info.Mode().String()
		switch {
		case info.Mode().Type() == fs.ModeSymlink:
			text, err = os.Readlink(file)
			text = "-> " + text
		case info.Mode().IsRegular():
			var content []byte
			content, err = os.ReadFile(file)
			text += " " + string(content)
		}
		found[strings.TrimPrefix(file, dir+"/")] = text
		return err
	}))
	return found
}

func build(t *testing.T, tree *git.Tree, dir string, spec watch.Spec) error {
	t.Helper()
	set, err := watch.Resolve(tree, spec)
	must(t, err)
	return workspace.Build(tree, set, dir)
}

func wantGone(t *testing.T, dir string) {
	t.Helper()
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s is still there: %v", dir, err)
	}
}

func TestBuild(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	repo, large := gittest.New(t), strings.Repeat("x", 5000)
	repo.Commit("one", gittest.Files{
		"本番 [a]/-main.tf": "$Format:%H$ $Id$\n", "本番 [a]/run*": "#!/bin/sh\r\n", "本番 [a]/link": "-> ../data/large",
		"data/large": large, "data/other": "",
	})
	repo.Commit("two", gittest.Files{".gitattributes": "*.tf export-subst ident\nlarge export-ignore\n"})
	dir := filepath.Join(t.TempDir(), "-work [1]")
	put(t, dir, "left/over", 0o600)

	must(t, build(t, repo.Tree(), dir, watch.Spec{TerraformDir: "本番 [a]"}))
	want := map[string]string{
		"本番 [a]": "drwxr-xr-x", "本番 [a]/-main.tf": "-rw-r--r-- $Format:%H$ $Id$\n", "本番 [a]/run*": "-rwxr-xr-x #!/bin/sh\r\n",
		"本番 [a]/link": "-> ../data/large", "data": "drwxr-xr-x", "data/large": "-rw-r--r-- " + large,
	}
	if got := snapshot(t, dir); !maps.Equal(got, want) {
		t.Errorf("got  %.60q\nwant %.60q", got, want)
	}
}

func TestBuildRefusesWhatWasNotFetched(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.StageSubmodule("vendor")
	repo.Commit("one", gittest.Files{
		"tf/main.tf":  `module "m" { source = "../vendor/vpc" }`,
		"lfs/app.zip": "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("0", 64) + "\nsize 9\n",
	})
	tree, dir := repo.Tree(), filepath.Join(t.TempDir(), "work")
	for root, culprit := range map[string]string{"tf": "vendor", "vendor/root": "vendor", "lfs": "lfs/app.zip"} {
		err := build(t, tree, dir, watch.Spec{TerraformDir: root})
		if err == nil || !strings.Contains(err.Error(), `watch: ["!`+culprit+`"]`) {
			t.Errorf("%s: %v", root, err)
		}
		wantGone(t, dir)
		must(t, build(t, tree, dir, watch.Spec{TerraformDir: root, Watch: []string{"!" + culprit}}))
	}
}

func TestBuildRefusesPathsThatGitWouldNotCheckOut(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"..", ".git", ".GIT"} {
		repo, parent := gittest.New(t), t.TempDir()
		blob := repo.Feed("x", "hash-object", "-w", "--stdin")
		inner := repo.Feed(fmt.Sprintf("100644 blob %s\tconfig\n", blob), "mktree")
		outer := repo.Feed(fmt.Sprintf("040000 tree %s\t%s\n", inner, name), "mktree")
		repo.Git("update-ref", "refs/heads/main", repo.Git("commit-tree", "-m", "one", outer))

		err := build(t, repo.Tree(), filepath.Join(parent, "work"), watch.Spec{TerraformDir: "."})
		if left := snapshot(t, parent); err == nil || !strings.Contains(err.Error(), name+"/config") || len(left) > 0 {
			t.Errorf("%s: %v, and left %q", name, err, left)
		}
	}
}

func TestPackAndUnpack(t *testing.T) {
	t.Parallel()
	from, to := t.TempDir(), filepath.Join(t.TempDir(), "work")
	t.Cleanup(func() { must(t, errors.Join(workspace.Remove(from), workspace.Remove(to))) })
	for name, mode := range map[string]fs.FileMode{
		"-plan [1]*": 0o600, "本番 a/" + strings.Repeat("長", 60): 0o755, "locked/deep/file": 0o444,
		"tf/.terraform/modules/m/.git/HEAD": 0o644, "tf/providers/main.tf": 0o644, ".terraform/terraform.tfstate": 0o644,
	} {
		put(t, from, name, mode)
	}
	must(t, os.Mkdir(filepath.Join(from, "empty"), 0o750))
	must(t, os.Symlink("../absent", filepath.Join(from, "link")))
	must(t, os.Chmod(filepath.Join(from, "locked/deep"), 0o555))
	must(t, os.Chmod(filepath.Join(from, "locked"), 0o500))
	want := snapshot(t, from)
	put(t, from, ".terraform/providers/aws", 0o755)
	put(t, from, "tf/.terraform/providers/aws", 0o755)
	must(t, syscall.Mkfifo(filepath.Join(from, "pipe"), 0o600))
	put(t, to, "left/over", 0o600)

	var packed bytes.Buffer
	must(t, workspace.Pack(&packed, from))
	whole := bytes.Clone(packed.Bytes())
	must(t, workspace.Unpack(&packed, to))
	if got := snapshot(t, to); !maps.Equal(got, want) || packed.Len() > 0 {
		t.Errorf("%d bytes unread\ngot  %q\nwant %q", packed.Len(), got, want)
	}

	for _, damaged := range [][]byte{nil, whole[:len(whole)/2], whole[:len(whole)-1], append(whole, "trailing garbage"...)} {
		if err := workspace.Unpack(bytes.NewReader(damaged), to); err == nil {
			t.Errorf("unpacked %d bytes of %d", len(damaged), len(whole))
		}
		wantGone(t, to)
	}
}

func TestPackStopsBeyondOneGigabyte(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	put(t, dir, "a", 0o600)
	put(t, dir, "image", 0o600)
	must(t, os.Truncate(filepath.Join(dir, "image"), 1<<29+1))
	must(t, os.Truncate(filepath.Join(dir, "a"), 1<<29))
	var packed bytes.Buffer
	if err := workspace.Pack(&packed, dir); err == nil || !strings.Contains(err.Error(), `1 GB at "image"`) || packed.Len() > 0 {
		t.Errorf("got %v after %d bytes", err, packed.Len())
	}
}

func TestUnpackStaysInside(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	for _, name := range []string{"../file", "up/file", filepath.Join(parent, "file")} {
		var packed bytes.Buffer
		compressed := gzip.NewWriter(&packed)
		archive := tar.NewWriter(compressed)
		must(t, archive.WriteHeader(&tar.Header{Name: "up", Typeflag: tar.TypeSymlink, Linkname: ".."}))
		must(t, archive.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeReg, Mode: 0o600}))
		must(t, errors.Join(archive.Close(), compressed.Close()))

		err := workspace.Unpack(&packed, filepath.Join(parent, "work"))
		if left := snapshot(t, parent); err == nil || len(left) > 0 {
			t.Errorf("%s: %v, and left %q", name, err, left)
		}
	}
}

func TestRemove(t *testing.T) {
	t.Parallel()
	dir, outside := filepath.Join(t.TempDir(), "work"), t.TempDir()
	put(t, outside, "kept/file", 0o600)
	want := snapshot(t, outside)
	put(t, dir, "a/b/file", 0o400)
	must(t, os.Symlink(filepath.Join(outside, "kept"), filepath.Join(dir, "a/link")))
	must(t, os.Chmod(filepath.Join(dir, "a/b"), 0))
	must(t, os.Chmod(filepath.Join(dir, "a"), 0o500))

	must(t, workspace.Remove(dir))
	wantGone(t, dir)
	must(t, workspace.Remove(dir))
	if got := snapshot(t, outside); !maps.Equal(got, want) {
		t.Errorf("outside the workspace: got %q, want %q", got, want)
	}
}

func TestLineEndingsAreThoseOfAClone(t *testing.T) {
	const text = "one\ntwo\n"
	files := gittest.Files{
		"tf/main.tf": "", "tf/a.ps1": text, "tf/unix/a.ps1": text, "tf/a b.txt": text, "tf/raw.ps1": text, "tf/{x}": text, "tf/x": text,
		"tf/mixed.bat": "one\r\ntwo\n", "tf/long.bat": strings.Repeat(text, 200),
		"tf/auto/plain": text, "tf/auto/mixed": "one\r\ntwo\n", "tf/auto/binary": "one\n\x00",
	}
	repo := gittest.New(t)
	repo.Commit("files", files)
	repo.Commit("attributes", gittest.Files{
		".gitattributes":    "# * eol=crlf\r\n*.ps1 text eol=crlf\r\n*.bat\teol=crlf\n/tf/auto/** text=auto eol=crlf\nraw.* binary\n{x} eol=crlf\n",
		"tf/.gitattributes": "unix/* eol=lf\n\"a b.txt\" eol=crlf\n",
	})
	clone, dir := t.TempDir(), t.TempDir()
	repo.Git("clone", "--quiet", ".", clone)
	tree := repo.Tree()
	set, err := watch.Resolve(tree, watch.Spec{TerraformDir: "tf"})
	must(t, err)
	must(t, workspace.Build(tree, set, dir))
	if got, want := snapshot(t, dir+"/tf"), snapshot(t, clone+"/tf"); !maps.Equal(got, want) || !strings.Contains(got["a.ps1"], "\r\n") {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if !set.Contains(".gitattributes") {
		t.Error("what decides the endings is not watched")
	}
}
