package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/pipeline/internal/workspace"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// How long tools that outlived the bot get to stop: those of an apply, and all others. They were interrupted when it died.
const (
	orphanPatience  = 6 * time.Minute
	previewPatience = 10 * time.Second
)

// abandon ends an apply that nobody is watching any more. Its tools may be running still, so the environment shuts.
func (c *change) abandon() error {
	run, err := c.open()
	if err != nil || run == nil || run.State != policy.Applying {
		return err
	}
	result := run.Result
	result.Unknown = true
	result.Failure = &policy.Failure{
		Layer: policy.LayerGate, Summary: "plangate stopped during the apply, and did not see how it ended.",
		Next: lookAtTheState(run.Env),
	}
	c.Env.UninspectedRun = run.ID
	return c.follow(c.End(run, policy.Interrupted, result))
}

// aftermath finds out what an abandoned apply left behind, for the admin who has to clear it. It changes nothing out there.
func (p *Pipeline) aftermath(ctx context.Context, env *config.Environment, history *policy.Environment) error {
	run, err := p.Store.Run(ctx, history.UninspectedRun)
	if err != nil {
		return err
	}
	j, err := p.leftJob(ctx, env, run)
	if err != nil {
		return err
	}
	found, err := p.leftBehind(ctx, j)
	if err != nil {
		return err
	}
	// Stored before the folder goes, since this look can be cut short too.
	if err := p.noteAftermath(ctx, run, found); err != nil {
		return err
	}
	switch {
	case found.Running && p.Now().Sub(run.EndedAt) < orphanPatience:
		return storage.RetryAfter(500 * time.Millisecond)
	case found.Running:
		found.Lock, found.Advice = policy.LockUnknown, "It may yet leave an errored.tfstate, so its folder stays until the next run: "+j.home
	default:
		p.closeJob(j)
		if j.root != nil {
			p.probeLock(ctx, env, run, &found)
		}
	}
	found.Complete = true
	return p.noteAftermath(ctx, run, found)
}

func (p *Pipeline) noteAftermath(ctx context.Context, run *policy.Run, found policy.Inspection) error {
	return p.changeRun(ctx, run, policy.Interrupted, func(c *change, run *policy.Run) error {
		if run.Result.Inspection = &found; found.Complete {
			c.Env.UninspectedRun = 0
		}
		return nil
	})
}

// leftBehind reads the dead job's folder and, once its tools have stopped, seals what is worth keeping.
func (p *Pipeline) leftBehind(ctx context.Context, j *job) (found policy.Inspection, err error) {
	if earlier := j.run.Result.Inspection; earlier != nil && !earlier.Running {
		return *earlier, nil
	}
	found.Running = proc.StillRunning(j.witnessFile())
	if j.run.Plan != nil {
		found.Finished = terraformFinished(j.applyLog(policy.LayerTerraform), j.run.Plan)
	}
	if found.Running {
		return found, nil
	}
	sealed, err := p.Store.Files(ctx, j.run.ID)
	if err != nil {
		return found, err
	}
	switch _, err := os.Stat(j.scratch); {
	case slices.Contains(sealed, storage.ApplyLog): // the tools had stopped, and only the outcome was lost
	case err != nil:
		found.Elsewhere = j.home
	default:
		p.salvageLog(ctx, j)
	}
	if rescued := j.rescueState(ctx); rescued != nil {
		found.ErroredState, found.Advice = true, rescued.result.Failure.Next
	} else if slices.Contains(sealed, storage.ErroredState) {
		found.ErroredState = true
		found.Advice = fmt.Sprintf("Get it with `plangate show %d --errored-state` and restore it with `terraform state push`.", j.run.ID)
	}
	return found, nil
}

// salvageLog keeps the log only if the masker can learn again what it knew, and what the apply has added.
func (p *Pipeline) salvageLog(ctx context.Context, j *job) {
	if _, unsaved := j.erroredState(); unsaved {
		return
	}
	logs := slices.DeleteFunc([]string{j.applyLog(policy.LayerTerraform), j.applyLog(policy.LayerAnsible)}, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	var err error
	if j.root != nil {
		err = j.readState(ctx)
		if err == nil && j.run.Scope.Terraform {
			err = j.root.MaskPlanSecrets(ctx, j.planFile())
		}
	}
	if err == nil {
		err = j.sealLogFiles(ctx, storage.ApplyLog, logs)
	}
	if err != nil && ctx.Err() == nil {
		p.log.Warn("the log of an interrupted apply is not kept", "run", j.run.ID, "error", j.mask.String(err.Error()))
	}
}

// awaitOrphans gives the tools of a preview that died a moment to stop, before another job takes their folder.
func (p *Pipeline) awaitOrphans(ctx context.Context, env *config.Environment) {
	j, err := p.leftJob(ctx, env, nil)
	if err != nil {
		return // the job will meet it too
	}
	ctx, gone := context.WithTimeout(ctx, previewPatience)
	defer gone()
	p.every(ctx, 50*time.Millisecond, "waiting for orphans", func(context.Context) error {
		if !proc.StillRunning(j.witnessFile()) {
			gone()
		}
		return nil
	})
}

func (p *Pipeline) probeLock(ctx context.Context, env *config.Environment, run *policy.Run, found *policy.Inspection) {
	holder, err := p.lockHolder(ctx, env, run)
	switch {
	case err != nil:
		_, result := outcome(err, p.mask)
		found.Lock, found.LockDetail = policy.LockUnknown, result.Failure.Detail
	case holder != "":
		found.Lock, found.LockDetail = policy.LockHeld, holder
	default:
		found.Lock = policy.LockFree
	}
}

// lockHolder works from Git, so that any node can ask.
func (p *Pipeline) lockHolder(ctx context.Context, env *config.Environment, run *policy.Run) (string, error) {
	if run.Settings != p.settings[env.Name] {
		return "", errors.New("the settings have changed since")
	}
	c, err := p.checkout(ctx, env, run.Commit)
	if err != nil {
		return "", err
	}
	defer c.close()
	j, err := p.newJob(ctx, env, run)
	if err != nil {
		return "", err
	}
	defer p.closeJob(j)
	if err := workspace.Build(c.tree, c.watched, j.workspace); err != nil {
		return "", err
	}
	if _, err := j.initialise(ctx); err != nil {
		return "", err
	}
	log, err := j.newLog()
	if err != nil {
		return "", err
	}
	holder, err := j.root.ProbeLock(ctx, log)
	if err != nil {
		return "", j.terraformFailed("", err)
	}
	return j.mask.String(holder), nil
}

func (j *job) witnessFile() string { return filepath.Join(j.home, "running") }

// applyLog has a fixed name, so that it can be found after a crash.
func (j *job) applyLog(tool policy.Layer) string {
	return filepath.Join(j.scratch, string(tool)+".log")
}
