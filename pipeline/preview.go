package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/policy"
)

type previewer struct {
	db      *envtx.DB
	notices *noticer
	checks  *requiredChecks
	tools   *tools
	teams   *teams
	screens screener
}

// preview takes a run from planning to waiting, unless it turns out to be held or unneeded.
func (p *previewer) preview(ctx context.Context, env *catalog.Environment, run *policy.Run) error {
	if run.Cause == policy.Asked && !run.Traced {
		// Whoever asked may have just merged the fix. If the branch cannot be read, the apply still has to.
		_ = p.notices.notice(ctx, env.Name)
	}
	if err := p.awaitThaw(ctx, run); err != nil {
		return err
	}
	checkout, err := p.tools.checkout(ctx, env, run.Commit)
	if err != nil {
		return err
	}
	defer checkout.Close()
	if run, err = p.trace(ctx, env, run, checkout); err != nil || run.State != policy.Planning {
		return err
	}
	if err := cmp.Or(checkout.PredatesSettings(run.Request), checkout.Unrunnable(), p.awaitThaw(ctx, run)); err != nil {
		return err
	}

	defer p.db.Metrics.Time(metrics.Preview)()
	session, err := p.tools.open(ctx, env, run)
	if err != nil {
		return err
	}
	defer session.Close()
	result, err := session.Preview(ctx, checkout.Tree, checkout.Watched, p.screens.downloads(checkout, run))
	if errors.Is(err, errHeld) || errors.Is(err, errFrozen) { // the run now says so
		return nil
	}
	if err := errors.Join(err, session.SealPreviewLogs(ctx)); err != nil {
		return err
	}
	if result.Review, err = p.compareWithPulls(ctx, env, run, result, checkout); err != nil {
		return err
	}
	_ = p.checks.refresh(ctx, run) // until GitHub answers they count as missing, and each poll asks again
	saved, err := session.Save(ctx)
	if err != nil {
		return err
	}
	return p.db.UpdateRun(ctx, run, policy.Planning, func(tx *envtx.Tx, run *policy.Run) error {
		run.NodeFingerprint = env.NodeFingerprint
		err := tx.Preview(run, result, saved)
		return tx.Add(tx.Successor(run), err)
	})
}

// trace records the run's range, authors and scope, and returns the run as it then is. None of the repository's code runs.
func (p *previewer) trace(ctx context.Context, env *catalog.Environment, run *policy.Run, checkout *source.Checkout) (*policy.Run, error) {
	serverFiles, err := p.tools.runner.ServerFiles(env)
	if err != nil || run.Watched != nil && slices.Equal(serverFiles, run.ServerFiles) { // traced already, with these inputs
		return run, err
	}
	history, err := p.db.Store.Environment(ctx, env.Name)
	if err != nil {
		return nil, err
	}
	trace, err := checkout.Trace(ctx, run, history)
	if err != nil {
		return nil, err
	}
	if _, err := p.teams.refresh(ctx, run.CreatedAt, env.Name); err != nil { // an approver's review may clear new code
		return nil, err
	}
	screening, err := p.screens.repository(ctx, checkout, history, run, trace.Commits)
	if err != nil {
		return nil, err
	}
	reads := p.tools.reads(env, checkout.Watched)
	err = p.db.UpdateRun(ctx, run, policy.Planning, func(tx *envtx.Tx, run *policy.Run) error {
		run.Screening = screening
		run.After = trace.After
		run.Request.Reversal.Commits = trace.Undone
		tx.Env.Reads = reads
		run.Watched = trace.Watched
		run.ServerFiles = serverFiles
		return tx.Trace(run, trace.Commits, tx.Env.ScopeOf(run, env.Tools(), trace.Changed), trace.Warnings)
	})
	if err != nil {
		return nil, err
	}
	return p.db.Store.Run(ctx, run.ID)
}

// awaitThaw delays a preview that would write to hosts under a freeze.
func (p *previewer) awaitThaw(ctx context.Context, run *policy.Run) error {
	gate, err := p.db.Gate(ctx, run.Env)
	if err != nil {
		return err
	}
	if why := gate.WaitsForFreeze(run); why != "" {
		return &outcome.Delay{Why: why}
	}
	return nil
}

// compareWithPulls sets a run's preview against what the reviewers of its pull requests were shown.
func (p *previewer) compareWithPulls(
	ctx context.Context,
	env *catalog.Environment,
	run *policy.Run,
	result policy.PreviewResult,
	checkout *source.Checkout,
) (_ *policy.Review, err error) {
	if !env.PullRequests.Enabled || run.Repair != "" || run.Request.Special() {
		return nil, nil
	}
	previews := map[int]*policy.PullPreview{}
	for _, pull := range run.Pulls() {
		if previews[pull.Number], err = p.db.Store.PullPreview(ctx, env.RepoKey, pull.Number, env.Name); err != nil {
			return nil, err
		}
	}
	return run.Compare(result, checkout.Hash(), previews), nil
}
