package pipeline

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/pipeline/internal/workspace"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// preview takes a run from planning to waiting, unless it turns out to be held or unneeded.
func (p *Pipeline) preview(ctx context.Context, env *config.Environment, run *policy.Run) error {
	if run.Cause == policy.Asked && !run.Traced {
		// Whoever asked may have just merged the fix. If the branch cannot be read, the apply still has to.
		_ = p.notice(ctx, p.branches[env.Name])
	}
	c, err := p.checkout(ctx, env, run.Commit)
	if err != nil {
		return err
	}
	defer c.close()
	serverFiles, err := p.hashServerFiles(env)
	if err != nil {
		return err
	}
	// Again if it was held or cut short, and its inputs have changed since, or if the first release traced it.
	if run.Watched == nil || !slices.Equal(serverFiles, run.ServerFiles) {
		run.ServerFiles = serverFiles
		if err := p.trace(ctx, env, run, c); err != nil {
			return err
		}
		if run, err = p.Store.Run(ctx, run.ID); err != nil || run.State != policy.Planning {
			return err
		}
	}
	if err := c.vanished(); err != nil {
		return err
	}

	defer p.node.metrics.Time(metrics.Preview)()
	j, err := p.newJob(ctx, env, run)
	if err != nil {
		return err
	}
	defer p.closeJob(j)
	evidence, err := j.examine(ctx, c)
	err = errors.Join(err, j.sealLogs(ctx, storage.PlanText, j.planLogs...), j.sealLogs(ctx, storage.GuardrailLog, j.guardrailLogs...))
	if err != nil {
		return err
	}
	if evidence.Review, err = p.review(ctx, env, run, evidence, c); err != nil {
		return err
	}
	_ = p.refreshChecks(ctx, run) // until GitHub answers they count as missing, and each poll asks again
	saved, err := j.save(ctx)
	if err != nil {
		return err
	}
	return p.changeRun(ctx, run, policy.Planning, func(c *change, run *policy.Run) error {
		run.NodeFingerprint = p.site(env)
		return c.Preview(run, evidence, saved)
	})
}

// examine builds the workspace, and asks the tools what they would do.
func (j *job) examine(ctx context.Context, c checkout) (ev policy.PreviewResult, err error) {
	if err := workspace.Build(c.tree, c.watched, j.workspace); err != nil {
		return ev, err
	}
	if err := j.installRequirements(ctx); err != nil {
		return ev, err
	}
	guardrails := j.inspect(ctx)
	defer func() { ev.Guardrails = guardrails.finish() }()
	if j.root != nil {
		// Also for Ansible alone, whose inventory may come from the outputs.
		if ev.Unlocked, err = j.initialise(ctx); err != nil {
			return ev, err
		}
		if !j.speculative {
			if err := j.claimState(ctx, j); err != nil {
				return ev, err
			}
		}
		ev.State = j.identity
	}
	guardrails.start(ctx, initialised)
	check := j.check
	if j.run.Scope.Terraform {
		log, err := j.newLog()
		if err != nil {
			return ev, err
		}
		early := j.checkEarly(ctx, log, guardrails.valid.Load)
		defer early.stop()
		if ev.Plan, err = j.plan(ctx, log); err != nil {
			return ev, err
		}
		if err := guardrails.planned(ctx); err != nil {
			return ev, err
		}
		check = early.result
	}
	if j.run.Scope.Ansible {
		ev.Preview, err = j.previewPlaybook(ctx, ev.Plan, check)
	}
	return ev, err
}

func (j *job) initialise(ctx context.Context) (unlocked bool, err error) {
	log, err := j.newLog()
	if err != nil {
		return false, err
	}
	locked, err := j.root.Init(ctx, log)
	if err != nil {
		return false, j.terraformFailed("The root could not be initialised.", err)
	}
	return !locked, j.readState(ctx)
}

func (j *job) readState(ctx context.Context) error {
	state, err := j.root.State(ctx)
	if err != nil {
		return j.terraformFailed("The state could not be read.", err)
	}
	j.state = state
	return nil
}

func (j *job) plan(ctx context.Context, log *os.File) (*policy.Plan, error) {
	j.planLogs = append(j.planLogs, log)
	plan, err := j.root.Plan(ctx, j.planFile(), log)
	if err != nil {
		return nil, j.terraformFailed("The plan failed.", err)
	}
	j.hideValues(&plan)
	return &plan, nil
}

// save seals what the preview left, so that the apply gets exactly that, whatever runs here in between.
func (j *job) save(ctx context.Context) (saved policy.SavedHashes, err error) {
	if j.run.Scope.Terraform {
		if saved.Plan, err = j.sealFile(ctx, storage.PlanFile, j.planFile()); err != nil {
			return saved, err
		}
	}
	saved.Workspace, err = j.store.Seal(ctx, j.run.ID, storage.WorkspaceFile, func(w io.Writer) error {
		return workspace.Pack(w, j.workspace)
	})
	return saved, err
}
