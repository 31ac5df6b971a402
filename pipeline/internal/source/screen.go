package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/previewcode"
	"github.com/plangate/plangate/pipeline/internal/workspace"
	"github.com/plangate/plangate/policy"
)

// keptLines bounds what a run stores of one piece of new code.
const keptLines = 400

// Screening sets a checkout's preview-time code against that of a commit which is trusted. Nothing of either runs.
type Screening struct {
	checkout *Checkout
	folder   string
	head     previewcode.Found
	base     previewcode.Found
	edited   []string // since the trusted commit; known only if both ask for the same downloads
}

// Screen reads the checkout's preview-time code, and the trusted commit's. It uses folder for their files, and removes it.
func (c *Checkout) Screen(ctx context.Context, trusted, folder string) (s *Screening, err error) {
	s = &Screening{checkout: c, folder: folder}
	if s.head, err = c.previewCode(folder); err != nil {
		return nil, err
	}
	if s.base, err = s.at(ctx, trusted); err != nil {
		return nil, err
	}
	if s.head.Downloads != "" && s.head.Downloads == s.base.Downloads {
		s.edited, err = c.mirror.Diff(ctx, trusted, c.commit)
	}
	return s, err
}

func (c *Checkout) previewCode(folder string) (previewcode.Found, error) {
	settings, err := json.Marshal(c.codeSpec())
	if err != nil {
		return previewcode.Found{}, err
	}
	return recent.once(c.Hash()+string(settings), func() (previewcode.Found, error) {
		if err := workspace.Build(c.Tree, c.Watched, folder); err != nil {
			return previewcode.Found{}, err
		}
		found, err := previewcode.InRepository(folder, c.codeSpec())
		return found, errors.Join(err, workspace.Remove(folder))
	})
}

func (c *Checkout) codeSpec() previewcode.Spec {
	return previewcode.Spec{Spec: c.env.WatchSpec, Guardrails: c.env.Guardrails}
}

// at reads another commit. One that is gone, or of which no workspace can be made, makes nothing trusted.
func (s *Screening) at(ctx context.Context, commit string) (found previewcode.Found, err error) {
	c := s.checkout
	if commit == c.commit {
		return s.head, nil
	}
	if has, err := c.mirror.Has(ctx, commit); err != nil || !has {
		return found, err
	}
	other, err := c.source.checkout(ctx, c.mirror, c.linked, c.env, commit)
	if err != nil {
		return found, err
	}
	defer other.Close()
	if found, err = other.previewCode(s.folder); err != nil {
		return previewcode.Found{}, ctx.Err()
	}
	return found, nil
}

// Code is all of the checkout's own preview-time code.
func (s *Screening) Code() []policy.PreviewCode { return s.head.Code }

// New is the part of Code that the trusted commit lacks.
func (s *Screening) New() (fresh []policy.NewCode) {
	for _, code := range lacking(s.base.Code, s.head.Code) {
		fresh = append(fresh, s.excerpt(code))
	}
	return fresh
}

// Downloaded reads the remote modules, roles and collections in a workspace of the checkout.
func (c *Checkout) Downloaded(workspace string) ([]policy.PreviewCode, error) {
	modules, err := previewcode.InModules(workspace, c.codeSpec())
	if err != nil {
		return nil, err
	}
	roles, err := previewcode.InGalaxy(workspace, c.codeSpec())
	return append(modules, roles...), err
}

// NewDownloads returns the downloaded code that has no counterpart in the repository and has not been admitted.
// When downloads are screened for the first time, those that the trusted commit also asks for are as good as unchanged.
func (s *Screening) NewDownloads(downloaded []policy.PreviewCode, known policy.Downloads) (fresh []policy.NewCode) {
	if !known.Screened && s.head.Downloads == s.base.Downloads {
		// What is left is the repository's own values, which the downloaded code uses.
		downloaded = slices.DeleteFunc(slices.Clone(downloaded), func(code policy.PreviewCode) bool {
			return code.Downloaded || !slices.Contains(s.edited, code.File)
		})
	}
	for _, code := range lacking(slices.Concat(s.base.Code, s.head.Code), known.Unknown(downloaded)) {
		fresh = append(fresh, s.excerpt(code))
	}
	return fresh
}

// excerpt keeps the lines that the trusted commit's version lacks. If lines were only removed or moved, it keeps all.
func (s *Screening) excerpt(code policy.PreviewCode) policy.NewCode {
	old := map[string]bool{}
	for _, before := range s.base.Code {
		if before.File == code.File && before.What == code.What {
			for _, line := range before.Lines {
				old[line.Text] = true
			}
		}
	}
	if changed := slices.DeleteFunc(slices.Clone(code.Lines), func(l policy.Line) bool { return old[l.Text] }); len(changed) > 0 {
		code.Lines = changed
	}
	if left := len(code.Lines) - keptLines; left > 0 {
		rest := policy.Line{Number: code.Lines[keptLines].Number, Text: fmt.Sprintf("(%d more lines, which only the file shows)", left)}
		code.Lines = append(code.Lines[:keptLines:keptLines], rest)
	}
	return policy.NewCode{PreviewCode: code}
}

// Blame fills in which commits of a range brought each piece of new code: those that changed the preview-time code of
// its file, or what is downloaded. If they only made the file count, then also those that wrote it.
func (s *Screening) Blame(ctx context.Context, fresh []policy.NewCode, commits []policy.Commit) error {
	writers := map[string][]string{}
	var before previewcode.Found
	for i, commit := range commits {
		if commit.Lost != "" {
			continue
		}
		logged, err := s.checkout.mirror.Commit(ctx, commit.SHA)
		if err != nil {
			return err
		}
		for _, path := range logged.Paths {
			writers[path] = append(writers[path], commit.SHA)
		}
		if commit.Exempt {
			continue
		}
		if i == 0 || commits[i-1].Exempt || commits[i-1].SHA != logged.FirstParent {
			if before, err = s.at(ctx, logged.FirstParent); err != nil {
				return err
			}
		}
		after, err := s.at(ctx, commit.SHA)
		if err != nil {
			return err
		}
		added := lacking(slices.Concat(s.base.Code, before.Code), after.Code)
		for k, code := range fresh {
			inItsFile := slices.ContainsFunc(added, func(c policy.PreviewCode) bool { return c.File == code.File })
			if inItsFile || code.Downloaded && before.Downloads != after.Downloads {
				fresh[k].Commits = append(fresh[k].Commits, commit.SHA)
			}
		}
		before = after
	}
	for k, code := range fresh {
		wroteIt := func(sha string) bool { return slices.Contains(writers[code.File], sha) }
		if len(code.Commits) > 0 && !slices.ContainsFunc(code.Commits, wroteIt) {
			fresh[k].Commits = append(fresh[k].Commits, writers[code.File]...)
		}
	}
	return nil
}

// lacking returns the code that is not among have, once each.
func lacking(have, code []policy.PreviewCode) (lacked []policy.PreviewCode) {
	seen := map[string]bool{}
	for _, c := range have {
		seen[c.Digest] = true
	}
	for _, c := range code {
		if !seen[c.Digest] {
			seen[c.Digest] = true
			lacked = append(lacked, c)
		}
	}
	return lacked
}

// Approvals asks GitHub who approved the pull requests of these commits. If it will not say, Accept still can.
func (c *Checkout) Approvals(ctx context.Context, run *policy.Run, commits []policy.Commit) (approvals []policy.PullApproval, err error) {
	asked := map[int]bool{}
	for _, commit := range commits {
		for _, pull := range commit.Pulls {
			if commit.Exempt || asked[pull.Number] {
				continue
			}
			asked[pull.Number] = true
			found, err := c.source.GitHub.Approvals(ctx, string(c.env.Repo), pull)
			if err != nil && c.source.Now().Sub(run.CreatedAt) < githubLag {
				return nil, WaitForGitHub(err)
			}
			approvals = append(approvals, found...)
		}
	}
	return approvals, nil
}
