package demo

import (
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
)

//go:embed sample
var sample embed.FS

// repository is the sample on the GitHub stand-in, and a working copy from which its commits are made.
type repository struct {
	remote *fakegithub.Repo

	mutex sync.Mutex
	files map[string]string
}

// An edit takes a file's content, and returns the new content and the commit's subject.
type edit func(old string) (content, subject string, err error)

func createRepository(github *fakegithub.Server) (*repository, error) {
	r := &repository{files: map[string]string{}}
	err := fs.WalkDir(sample, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := sample.ReadFile(path)
		r.files[strings.TrimPrefix(path, "sample/")] = string(content)
		return err
	})
	if err != nil {
		return nil, err
	}
	r.remote, err = github.CreateRepo("acme/infra", stage.Lee, fakegithub.Change{Message: "Set up the shop", Write: r.files})
	return r, err
}

// merge opens a pull request and merges it, and says so.
func (r *repository) merge(author, path string, e edit) (string, error) {
	subject, err := r.commit(path, e, func(c fakegithub.Change) (string, error) {
		return r.remote.Merge(fakegithub.PullRequest{Title: c.Message, Author: author, Commits: []fakegithub.Change{c}})
	})
	return fmt.Sprintf("%s merges the pull request %q.", author, subject), err
}

// push goes straight to the branch, and says so.
func (r *repository) push(pusher, path string, e edit) (string, error) {
	subject, err := r.commit(path, e, func(c fakegithub.Change) (string, error) { return r.remote.Push(pusher, c) })
	return fmt.Sprintf("%s pushes %q to main, with no pull request.", pusher, subject), err
}

func (r *repository) commit(path string, e edit, send func(fakegithub.Change) (string, error)) (string, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	content, subject, err := e(r.files[path])
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if _, err := send(fakegithub.Change{Message: subject, Write: map[string]string{path: content}}); err != nil {
		return "", err
	}
	r.files[path] = content
	return subject, nil
}

// bump adds one to the number after a prefix, so that an event can be repeated. The subject takes the new number.
func bump(prefix, subject string) edit {
	pattern := regexp.MustCompile(regexp.QuoteMeta(prefix) + `\d+`)
	return func(old string) (string, string, error) {
		found := pattern.FindString(old)
		n, err := strconv.Atoi(strings.TrimPrefix(found, prefix))
		if err != nil {
			return "", "", fmt.Errorf("no number follows %q", prefix)
		}
		return strings.Replace(old, found, prefix+strconv.Itoa(n+1), 1), fmt.Sprintf(subject, n+1), nil
	}
}

// add appends text to a file.
func add(text, subject string) edit {
	return func(old string) (string, string, error) { return old + text, subject, nil }
}
