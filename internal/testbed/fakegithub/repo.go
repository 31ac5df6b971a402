package fakegithub

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const defaultBranch = "main"

// Repo is a private repository whose default branch is main.
type Repo struct {
	server *Server // whose lock guards what changes below
	id     int64
	dir    string

	name     string
	clock    time.Time
	commits  map[string]*commit
	branches map[string]*commit
	pulls    []*pull
	moves    []move
}

// Change is one commit.
type Change struct {
	Message string
	Write   map[string]string // path to content; content that starts with #! is executable
	Delete  []string          // files or folders, removed before anything is written
	Link    map[string]string // path to the target of a symbolic link
	// Author and Committer are each a login or an e-mail address. The default is whoever pushes,
	// or opens the pull request.
	Author, Committer string
}

// move is one entry of the activity log.
type move struct {
	branch        string
	before, after *commit
	kind          moveKind
	actor         *User
	time          time.Time
	pull          *pull // that it merged, if any
}

func (m move) ref() string { return "refs/heads/" + m.branch }

type moveKind string

const (
	created     moveKind = "branch_creation"
	pushed      moveKind = "push"
	forcePushed moveKind = "force_push"
	merged      moveKind = "pr_merge"
	queued      moveKind = "merge_queue_merge"
)

// CreateRepo makes the repository "owner/name", with one pushed commit on main.
func (s *Server) CreateRepo(fullName, pusher string, first Change) (*Repo, error) {
	repo := &Repo{
		server:   s,
		name:     fullName,
		dir:      filepath.Join(s.dir, fullName+".git"),
		clock:    time.Now().Truncate(time.Second),
		commits:  map[string]*commit{},
		branches: map[string]*commit{},
	}
	_, err := repo.update(func() (move, error) {
		if strings.Count(fullName, "/") != 1 || !filepath.IsLocal(fullName) || s.repos[strings.ToLower(fullName)] != nil {
			return move{}, fmt.Errorf("%q is not a free owner/name", fullName)
		}
		if _, err := s.runGit(nil, "init", "--quiet", "--bare", "--template=", "--initial-branch="+defaultBranch, repo.dir); err != nil {
			return move{}, err
		}
		m, err := repo.push(pusher, nil, []Change{first})
		if err == nil {
			repo.id = int64(1000 + len(s.repos))
			s.register(repo)
		}
		return m, err
	})
	if err != nil {
		return nil, err
	}
	return repo, nil
}

// register serves a repository under its present name, and installs the App on its owner.
func (s *Server) register(repo *Repo) {
	s.repos[strings.ToLower(repo.name)] = repo
	if !slices.Contains(s.owners, repo.owner()) {
		s.owners = append(s.owners, repo.owner())
	}
}

func (repo *Repo) owner() string  { return strings.ToLower(path.Dir(repo.name)) }
func (repo *Repo) webURL() string { return repo.server.url + "/" + repo.name }

// Dir is the bare repository. It is for reading: the API knows only of changes made through this package.
func (repo *Repo) Dir() string { return repo.dir }

// Head is the commit at the tip of main.
func (repo *Repo) Head() string {
	repo.server.mu.Lock()
	defer repo.server.mu.Unlock()
	return repo.branches[defaultBranch].sha
}

// Push adds one commit to main with no pull request.
func (repo *Repo) Push(pusher string, c Change) (sha string, err error) {
	return repo.update(func() (move, error) { return repo.push(pusher, repo.branches[defaultBranch], []Change{c}) })
}

// ForcePush sets main to the commit onto, followed by the changes. With none, it rewinds.
// If no commit is lost, GitHub sees an ordinary push: that is how to push several commits at once.
func (repo *Repo) ForcePush(pusher, onto string, changes ...Change) (sha string, err error) {
	return repo.update(func() (move, error) {
		if repo.commits[onto] == nil {
			return move{}, fmt.Errorf("%s has no commit %q", repo.name, onto)
		}
		return repo.push(pusher, repo.commits[onto], changes)
	})
}

// update moves a branch, announces that, and returns the new head.
func (repo *Repo) update(apply func() (move, error)) (sha string, err error) {
	err = repo.server.change(func() ([]delivery, error) {
		m, err := apply()
		if err != nil {
			return nil, err
		}
		sha = m.after.sha
		return repo.announce(m), nil
	})
	return sha, err
}

func (repo *Repo) push(pusher string, onto *commit, changes []Change) (move, error) {
	actor, err := repo.server.actor(pusher)
	if err != nil {
		return move{}, err
	}
	commits, err := repo.draft(actor, onto, changes)
	if err != nil {
		return move{}, err
	}
	m := move{branch: defaultBranch, before: repo.branches[defaultBranch], after: onto, kind: pushed, actor: actor}
	if len(commits) > 0 {
		m.after = commits[len(commits)-1]
	}
	if m.before == nil {
		m.kind = created
	} else if !m.after.contains(m.before) {
		m.kind = forcePushed
	}
	if err := repo.store(map[string]*commit{m.ref(): m.after}); err != nil {
		return move{}, err
	}
	repo.record(m)
	return m, nil
}

func (repo *Repo) record(m move) {
	m.time = repo.clock
	repo.branches[m.branch] = m.after
	repo.moves = append(repo.moves, m)
}

// draft makes a chain of commits, not yet stored, on top of parent.
func (repo *Repo) draft(actor *User, parent *commit, changes []Change) ([]*commit, error) {
	var commits []*commit
	for _, change := range changes {
		author, err := repo.server.signatureOf(change.Author, actor)
		if err != nil {
			return nil, err
		}
		committer, err := repo.server.signatureOf(change.Committer, actor)
		if err != nil {
			return nil, err
		}
		message := cmp.Or(change.Message, "Update files")
		c := &commit{message: message, author: author, committer: committer, time: repo.tick(), changes: []Change{change}}
		if parent != nil {
			c.parents = []*commit{parent}
		}
		commits = append(commits, c)
		parent = c
	}
	return commits, nil
}

// tick gives each commit a second of its own, and so a SHA of its own.
func (repo *Repo) tick() time.Time {
	repo.clock = repo.clock.Add(time.Second)
	return repo.clock
}
