package source

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/commitrange"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/policy"
)

// absence is an environment whose paths the branch has never had.
type absence []string

func (a absence) Error() string {
	return fmt.Sprintf("no commit on the branch has ever had %s: check the environment's dir settings", strings.Join(a, " or "))
}

// observeAll fills in how the branch looks to each of the environments. History is read once for them all.
func observeAll(ctx context.Context, mirror *git.Mirror, linked Linked, head string, observations []*Observation) error {
	if len(observations) == 0 {
		return nil
	}
	tree, err := mirror.Tree(ctx, head)
	if err != nil {
		return err
	}
	defer func() { _ = tree.Close() }() // it was only read
	var resolved []*Observation
	var touches []func([]string) bool
	for _, o := range observations {
		o.watched, o.whole, o.Err = linked.watchedAtHead(ctx, mirror, head, tree, o.Env.WatchSpec)
		if o.Err == nil {
			resolved = append(resolved, o)
			touches = append(touches, o.watched.ContainsAny)
		}
	}
	newest, err := mirror.Newest(ctx, head, touches)
	if err != nil {
		return err
	}
	updates := map[position]update{}
	begins := &beginnings{mirror: mirror, head: head, trees: map[string]*git.Tree{}}
	defer begins.close()
	for i, o := range resolved {
		from := position{
			newest:  newest[i],
			noticed: o.Before.Noticed.Commit,
			settled: o.Before.Since(o.Before.Settled.Commit),
			first:   o.Before.First,
		}
		former, err := resumedBranch(ctx, mirror, o.Before, head)
		resumed := former != nil
		if err == nil && !resumed {
			former, err = begins.of(ctx, o)
		}
		if err != nil {
			return err
		}
		if former != nil && from.newest != "" {
			from.noticed = former.Noticed
			from.first = former.First
			if former.Appeared {
				from.settled = former.First
			}
		}
		if from.newest == "" && from.noticed == "" {
			o.Err = absence(o.watched.Missing)
			o.AbsentAt = head
			continue
		}
		settings := cmp.Or(o.Env.SettingsHash, o.Before.Noticed.Settings)
		if from.newest == o.Before.Noticed.Commit && settings == o.Before.Noticed.Settings {
			o.State = policy.BranchState{Head: head, Version: o.Before.Noticed, Watched: o.watched.Explain()}
			continue
		}
		c, known := updates[from]
		if !known {
			if c, o.Err = from.update(ctx, mirror, head); o.Err != nil {
				continue
			}
			updates[from] = c
		}
		o.State = policy.BranchState{
			Head: head, Version: policy.Version{Commit: c.commit, Settings: settings},
			Rewritten: c.rewritten && !resumed, Resumes: former,
			Unapplied: c.unapplied(o.watched), Watched: o.watched.Explain(),
		}
	}
	return nil
}

// resumedBranch finds, for a first sight, the newest branch that the environment has left and whose history this one has.
func resumedBranch(ctx context.Context, mirror *git.Mirror, env *policy.Environment, head string) (*policy.FormerBranch, error) {
	if env.First != "" {
		return nil, nil
	}
	for _, former := range slices.Backward(env.FormerBranches) {
		if shared, err := mirror.IsAncestor(ctx, former.First, head); err != nil || shared {
			return &former, err
		}
	}
	return nil, nil
}

// position is where an environment is on its branch. After a change to a shared module, hundreds have the same.
type position struct {
	newest                  string // that touches its watched paths; empty if none does
	noticed, settled, first string
}

// update is what Git says of a position.
type update struct {
	commit    string // the one to run at
	rewritten bool
	first     string
	unsettled []git.Commit // up to commit, whatever they touch
}

func (s position) update(ctx context.Context, mirror *git.Mirror, head string) (c update, err error) {
	c.commit = cmp.Or(s.newest, head)
	if s.noticed != "" && s.noticed != c.commit {
		onBranch, err := mirror.IsAncestor(ctx, s.noticed, head)
		if err != nil {
			return c, err
		}
		// Watching fewer paths finds an older commit. That is no step back: for those paths, the two are the same.
		older, err := mirror.IsAncestor(ctx, c.commit, s.noticed)
		if err != nil {
			return c, err
		}
		c.rewritten = !onBranch
		if onBranch && (older || s.newest == "") {
			c.commit = s.noticed
		}
		if c.commit, err = pastDisplacing(ctx, mirror, s.noticed, c.commit, head); err != nil {
			return c, err
		}
	}
	c.first = cmp.Or(s.first, c.commit)
	c.unsettled, err = commitrange.Since(ctx, mirror, s.settled, c.first, c.commit)
	return c, err
}

// pastDisplacing returns commit or, if that is later, the merge that took noticed off the first-parent line.
func pastDisplacing(ctx context.Context, mirror *git.Mirror, noticed, commit, head string) (string, error) {
	if has, err := mirror.Has(ctx, noticed); err != nil || !has {
		return commit, err
	}
	line, err := mirror.Line(ctx, noticed, head)
	for _, c := range slices.Backward(line) {
		if c.Displaces || c.SHA == commit {
			return c.SHA, nil
		}
	}
	return commit, err
}

func (c update) unapplied(watched *watch.Set) (pending []policy.PendingCommit) {
	for _, commit := range c.unsettled {
		if commit.SHA == c.first || watched.ContainsAny(commit.Paths) {
			pending = append(pending, policy.PendingCommit{SHA: commit.SHA, Subject: title(commit), Time: commit.Time})
		}
	}
	return pending
}

var mergeMessage = regexp.MustCompile(`^Merge pull request (#\d+) from \S+\s+(.+)`)

// title is for reading only. A merge commit's subject says nothing, and GitHub puts the pull request's title below it.
func title(commit git.Commit) string {
	if m := mergeMessage.FindStringSubmatch(commit.Message); m != nil {
		return m[1] + " " + m[2]
	}
	return commit.Subject
}
