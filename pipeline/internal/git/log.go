package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Person is an author or a committer, as the commit itself claims.
type Person struct{ Name, Email string }

// Commit is one commit and what it changed.
type Commit struct {
	SHA, Subject, Message string // Message includes the subject
	Parents               int
	FirstParent           string
	Author, Committer     Person
	Time                  time.Time // when it was committed
	Paths                 []string  // changed against the first parent, sorted; a rename gives both of its names
	Added, Deleted        []Blob    // those of Paths that it made or removed
	Displaces             bool      // set by Line: a merge whose other parent holds the commit that the line follows
}

// Blob is a file, and the id of its content.
type Blob struct{ Path, ID string }

// Each field ends with a NUL, which neither a message nor a path can hold.
const logFormat = "--format=%H%x00%P%x00%an%x00%ae%x00%cn%x00%ce%x00%ct%x00%s%x00%B"

func logArgs(revisions ...string) []string {
	args := []string{"log", "-z", logFormat, "--diff-merges=first-parent", "--root", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none"}
	return slices.Concat(args, revisions, []string{"--"})
}

// log returns the commits of these revisions, newest first.
func (m *Mirror) log(ctx context.Context, revisions ...string) (commits []Commit, err error) {
	out, err := m.lookUp(ctx, logArgs(revisions...)...)
	if err != nil {
		return nil, err
	}
	log := logReader{in: bufio.NewReader(strings.NewReader(out))}
	for log.more() {
		commits = append(commits, log.commit())
	}
	return commits, log.err
}

// firstParents returns the first-parent line of head that after cannot reach, newest first. after may be empty.
func (m *Mirror) firstParents(ctx context.Context, after, head string) ([]Commit, error) {
	if err := checkIDs(head, cmp.Or(after, head)); err != nil {
		return nil, err
	}
	if after == "" {
		return m.log(ctx, "--first-parent", head)
	}
	return m.log(ctx, "--first-parent", head, "^"+after)
}

// walk streams the first-parent line, newest first, for as long as visit returns true.
func (m *Mirror) walk(ctx context.Context, head string, visit func(Commit) bool) error {
	if err := checkIDs(head); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c := m.command(ctx, isolated, logArgs("--first-parent", head)...)
	out, err := c.StdoutPipe()
	if err != nil {
		return err
	}
	if err := c.Start(); err != nil {
		return c.explain(err)
	}
	log := logReader{in: bufio.NewReader(out)}
	for log.more() {
		if commit := log.commit(); log.err == nil && !visit(commit) {
			stop()
			_ = c.Wait() // it ends of our signal
			return nil
		}
	}
	return errors.Join(c.explain(c.Wait()), log.err)
}

// logReader parses the output of git log. Its first error sticks.
type logReader struct {
	in  *bufio.Reader
	err error
}

func (r *logReader) more() bool {
	_, err := r.in.Peek(1)
	return err == nil && r.err == nil
}

func (r *logReader) field() string {
	text, err := r.in.ReadString(0)
	if err != nil {
		r.err = io.ErrUnexpectedEOF
	}
	return strings.TrimSuffix(text, "\x00")
}

// atChange tells a raw diff line, which starts with a colon (the first after a newline), from the next commit's id.
func (r *logReader) atChange() bool {
	next, err := r.in.Peek(1)
	return err == nil && (next[0] == ':' || next[0] == '\n')
}

func (r *logReader) commit() Commit {
	sha := r.field()
	parents := r.field()
	c := Commit{
		SHA:       sha,
		Parents:   len(strings.Fields(parents)),
		Author:    Person{Name: r.field(), Email: r.field()},
		Committer: Person{Name: r.field(), Email: r.field()},
	}
	c.FirstParent, _, _ = strings.Cut(parents, " ")
	// Imported histories hold dates that git itself cannot read.
	if seconds, err := strconv.ParseInt(r.field(), 10, 64); err == nil {
		c.Time = time.Unix(seconds, 0).UTC()
	}
	c.Subject = r.field()
	c.Message = strings.TrimRight(r.field(), "\n")
	for r.atChange() {
		about := strings.Fields(r.field()) // both modes, both ids, and the status
		path := r.field()
		c.Paths = append(c.Paths, path)
		switch {
		case len(about) != 5:
			r.err = fmt.Errorf("git log gave %q for %q", about, path)
		case about[4] == "A":
			c.Added = append(c.Added, Blob{path, about[3]})
		case about[4] == "D":
			c.Deleted = append(c.Deleted, Blob{path, about[2]})
		}
	}
	slices.Sort(c.Paths)
	return c
}
