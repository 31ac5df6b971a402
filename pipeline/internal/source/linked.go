package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/watch"
)

const (
	maxSubmodules = 200
	maxLargeFile  = 1 << 30
)

// Remotes tells where a repository of the bot's GitHub is, and how to get in.
type Remotes interface {
	CloneURL(ctx context.Context, repo string) (string, error)
	GitToken(ctx context.Context, repo string) (string, error)
}

// Linked fetches what a commit only points to: its submodules and its files in Git LFS.
// What cannot be had is marked in the tree and fails its workspace, so that a broken commit of the past stops nothing.
type Linked struct {
	GitHub   Remotes
	APIURL   string
	Repo     string
	CloneURL string // empty for the one that GitHub reports
	Dir      string // keeps what was fetched

	permit func(ctx context.Context, address string) error // nil for any
}

// Resolve returns the watched paths, once the submodules that they need are part of the tree, and those submodules' addresses.
func (l Linked) Resolve(ctx context.Context, tree *git.Tree, spec watch.Spec) (set *watch.Set, addresses []string, err error) {
	for {
		if set, err = watch.Resolve(tree, spec); err != nil {
			return nil, nil, err
		}
		wanted := slices.DeleteFunc(submodules(tree, set), func(e git.Entry) bool { return tree.Unfetched(e) != nil })
		if len(wanted) == 0 {
			return set, addresses, ctx.Err()
		}
		if len(addresses)+len(wanted) > maxSubmodules {
			return nil, nil, fmt.Errorf("more than %d submodules are watched: exclude some with `watch: [\"!path\"]`", maxSubmodules)
		}
		for _, e := range wanted {
			if address, err := l.graft(ctx, tree, e); err != nil {
				tree.MarkUnfetched(e, err)
			} else {
				addresses = append(addresses, address)
			}
		}
	}
}

// submodules returns those that are watched, and not yet part of the tree.
func submodules(tree *git.Tree, set *watch.Set) []git.Entry {
	isSubmodule := func(e git.Entry) bool { return e.Kind == git.Submodule }
	if !slices.ContainsFunc(tree.Under("."), isSubmodule) {
		return nil
	}
	return slices.DeleteFunc(set.Files(tree), func(e git.Entry) bool { return !isSubmodule(e) })
}

func (l Linked) graft(ctx context.Context, tree *git.Tree, e git.Entry) (address string, err error) {
	ctx, cancel := context.WithTimeout(ctx, FetchTimeout)
	defer cancel()
	written, err := tree.SubmoduleURL(ctx, e)
	if err != nil {
		return "", err
	}
	parent, err := l.holder(ctx, tree, e)
	if err != nil {
		return "", err
	}
	if address, err = submoduleAddress(parent, written); err != nil {
		return "", err
	}
	if l.permit != nil {
		if err := l.permit(ctx, address); err != nil {
			return "", err
		}
	}
	mirror, err := git.Open(ctx, l.folder(address)+".git")
	if err != nil {
		return "", err
	}
	has, err := mirror.HasFetched(ctx, e.ID)
	if err == nil && !has {
		err = l.reach(ctx, address, func(address, token string) error { return mirror.FetchCommit(ctx, address, token, e.ID) })
	}
	if err != nil {
		return "", err
	}
	files, err := mirror.Tree(ctx, e.ID)
	if err != nil {
		return "", err
	}
	tree.Graft(e, address, files)
	return address, nil
}

// FetchLarge gives the watched LFS files their content.
func (l Linked) FetchLarge(ctx context.Context, tree *git.Tree, set *watch.Set) error {
	for _, e := range set.Files(tree) {
		pointer, err := tree.Pointer(e)
		if err != nil {
			return err
		}
		if pointer == nil {
			continue
		}
		if file, err := l.download(ctx, tree, e, *pointer); err != nil {
			tree.MarkUnfetched(e, err)
		} else {
			tree.Substitute(e, *pointer, file)
		}
	}
	return ctx.Err()
}

func (l Linked) download(ctx context.Context, tree *git.Tree, e git.Entry, pointer git.Pointer) (file string, err error) {
	if pointer.Size > maxLargeFile {
		return "", errors.New("it is larger than the 1 GB that a workspace may hold")
	}
	ctx, cancel := context.WithTimeout(ctx, FetchTimeout)
	defer cancel()
	address, err := l.holder(ctx, tree, e)
	if err != nil {
		return "", err
	}
	file = filepath.Join(l.folder(address)+".lfs", pointer.OID)
	if info, err := os.Stat(file); err == nil && info.Size() == pointer.Size {
		return file, nil
	}
	return file, l.reach(ctx, address, func(address, token string) error { return pointer.Download(ctx, address, token, file) })
}

func (l Linked) folder(address string) string {
	return filepath.Join(l.Dir, fmt.Sprintf("%.12x", sha256.Sum256([]byte(address))))
}

// holder returns the address of the repository that has the entry.
func (l Linked) holder(ctx context.Context, tree *git.Tree, e git.Entry) (string, error) {
	if address := cmp.Or(tree.Address(e), l.CloneURL); address != "" {
		return address, nil
	}
	return l.GitHub.CloneURL(ctx, l.Repo)
}

// reach sends a token only to an address that GitHub itself reports. A repository that the bot has not been given may be public.
func (l Linked) reach(ctx context.Context, address string, fetch func(address, token string) error) error {
	repo, ours := l.onGitHub(address)
	if !ours {
		return fetch(address, "")
	}
	var token string
	reported, refusal := l.GitHub.CloneURL(ctx, repo)
	if refusal == nil {
		token, refusal = l.GitHub.GitToken(ctx, repo)
	}
	if refusal == nil {
		return fetch(reported, token)
	}
	if err := fetch(address, ""); err != nil {
		return errors.Join(refusal, err)
	}
	return nil
}

var (
	shortSSH = regexp.MustCompile(`^((?:\w[\w.-]*@)?\w[\w.-]+):([^/:].*|/[^/].*)$`)
	repoPath = regexp.MustCompile(`^/(\w[\w-]*/[\w.-]+?)(?:\.git)?/?$`)
)

// parseAddress also reads git's short form for SSH, user@host:path.
func parseAddress(address string) (*url.URL, error) {
	return url.Parse(shortSSH.ReplaceAllString(address, "ssh://$1/$2"))
}

func (l Linked) onGitHub(address string) (repo string, ours bool) {
	u, err := parseAddress(address)
	api, apiErr := url.Parse(l.APIURL)
	if err != nil || apiErr != nil {
		return "", false
	}
	found := repoPath.FindStringSubmatch(u.Path)
	if _, hasOwn := u.User.Password(); found == nil || hasOwn {
		return "", false
	}
	if u.Scheme == "ssh" {
		return found[1], u.Hostname() == strings.TrimPrefix(api.Hostname(), "api.")
	}
	return found[1], SendsToken(address, l.APIURL)
}

// submoduleAddress resolves a relative address as git does. It refuses the server's own files, and git's helper programs.
func submoduleAddress(parent, written string) (string, error) {
	if strings.HasPrefix(written, "./") || strings.HasPrefix(written, "../") {
		if short := shortSSH.FindStringSubmatch(parent); short != nil {
			return short[1] + ":" + path.Join(short[2], written), nil
		}
		if u, err := url.Parse(parent); err == nil && u.Scheme != "" {
			return u.JoinPath(written).String(), nil
		}
		return path.Join(parent, written), nil
	}
	u, err := parseAddress(written)
	if err != nil || !slices.Contains([]string{"https", "http", "ssh"}, u.Scheme) || u.Host == "" {
		return "", errors.New("its url in .gitmodules is not an HTTPS or SSH address, nor a relative one")
	}
	return written, nil
}

// linked returns the fetcher for the branch's own commits.
func (b *Branch) linked() Linked {
	return Linked{GitHub: b.source.GitHub, APIURL: b.apiURL, Repo: b.Repo, CloneURL: b.cloneURL, Dir: b.merged.dir + "@linked"}
}

// linked keeps unmerged code from pointing the bot, and its token, at a repository that the base branch does not use.
func (p *Pull) linked(spec watch.Spec) Linked {
	trusting := p.branch.linked()
	trusting.Dir = p.branch.unmerged.dir + "@linked"
	l := trusting
	var used []string
	l.permit = func(ctx context.Context, address string) error {
		if used == nil {
			base, err := p.mirror.Tree(ctx, p.base)
			if err != nil {
				return err
			}
			defer func() { _ = base.Close() }() // it was only read
			if _, used, err = trusting.Resolve(ctx, base, spec); err != nil {
				return err
			}
		}
		if !slices.Contains(used, address) {
			return errors.New("a pull request is previewed only with submodules that the environment uses already")
		}
		return nil
	}
	return l
}

// watchedAtHead is Resolve for a tree that environments share, and so must not change.
// Unless it is whole, the code in a submodule may read more.
func (l Linked) watchedAtHead(
	ctx context.Context,
	mirror *git.Mirror,
	head string,
	shared *git.Tree,
	spec watch.Spec,
) (set *watch.Set, whole bool, err error) {
	if set, err = watch.Resolve(shared, spec); err != nil || len(submodules(shared, set)) == 0 {
		return set, true, err
	}
	tree, err := mirror.Tree(ctx, head)
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = tree.Close() }() // it was only read
	if set, _, err = l.Resolve(ctx, tree, spec); err != nil {
		return nil, false, err
	}
	return set, len(submodules(tree, set)) == 0, nil
}
