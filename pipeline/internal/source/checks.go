package source

import (
	"context"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/policy"
)

var checkStates = map[github.CheckState]policy.CheckState{
	github.CheckPassed: policy.CheckGreen, github.CheckPending: policy.CheckRunning, github.CheckFailed: policy.CheckRed,
	github.CheckSkipped: policy.CheckRed,
}

// Checks asks GitHub how the checks that a run requires stand.
func (b *Branch) Checks(ctx context.Context, env *catalog.Environment, run *policy.Run) (checks []policy.Check, err error) {
	reported := map[string]map[string]github.Check{} // by commit, then name
	for _, required := range env.Rules.RequiredChecks {
		check, known := run.Check(required)
		if !known {
			if check.Commit, err = b.newestTouching(ctx, run, required.Paths); err != nil {
				return nil, err
			}
		}
		check = policy.Check{RequiredCheck: required, Commit: check.Commit}
		for _, sha := range placesToLook(run, check.Commit) {
			if reported[sha] == nil {
				if reported[sha], err = b.source.GitHub.Checks(ctx, string(env.Repo), sha); err != nil {
					return nil, err
				}
			}
			found, ran := reported[sha][required.Name]
			if !ran {
				continue
			}
			check.On = sha
			check.State = checkStates[found.State]
			check.Word = found.Word
			// A job for pull requests only is skipped on the merge. That stands unless the pull request has a result.
			if found.State != github.CheckSkipped {
				break
			}
		}
		if check.Commit != "" && check.State == "" {
			check.Hidden = b.source.GitHub.HiddenChecks(string(env.Repo))
		}
		checks = append(checks, check)
	}
	return checks, nil
}

// placesToLook is the commit itself, and then the head of its pull request.
func placesToLook(run *policy.Run, sha string) []string {
	for _, commit := range run.Range {
		if commit.SHA == sha && commit.Lost == "" && len(commit.Pulls) > 0 {
			return []string{sha, commit.Pulls[0].Head}
		}
	}
	return slices.DeleteFunc([]string{sha}, func(sha string) bool { return sha == "" })
}

// newestTouching is empty if no commit of the range touches the patterns.
func (b *Branch) newestTouching(ctx context.Context, run *policy.Run, patterns []string) (string, error) {
	mirror, err := b.mirrorWith(ctx, run.Commit)
	if err != nil {
		return "", err
	}
	for _, commit := range slices.Backward(run.Range) {
		if len(patterns) == 0 || commit.Lost != "" { // a force push can have changed anything
			return commit.SHA, nil
		}
		read, err := mirror.Commit(ctx, commit.SHA)
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(read.Paths, func(path string) bool { return matchesAny(patterns, path) }) {
			return commit.SHA, nil
		}
	}
	return "", nil
}

// matchesAny takes a folder for all that is below it, as `watch` does.
func matchesAny(patterns []string, path string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return pattern == "." || doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(pattern+"/**", path)
	})
}
