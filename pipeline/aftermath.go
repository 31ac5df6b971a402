package pipeline

import (
	"context"
	"errors"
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

// orphanPatience is how long tools that outlived the bot get to stop. They were interrupted when it died.
const orphanPatience = 6 * time.Minute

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
	c.Env.Unexamined = run.ID
	return c.follow(c.End(run, policy.Interrupted, result))
}

// aftermath finds out what an abandoned apply left behind, for the admin who has to clear it. It changes nothing out there.
func (p *Pipeline) aftermath(ctx context.Context, env *config.Environment, history *policy.Environment) error {
	run, err := p.Store.Run(ctx, history.Unexamined)
	if err != nil {
		return err
	}
	j, err := p.leftJob(env, run)
	if err != nil {
		return err
	}
	found := &policy.Aftermath{Running: proc.Witnessed(j.witnessFile())}
	waiting := found.Running && p.Now().Sub(run.EndedAt) < orphanPatience
	if !waiting {
		p.salvage(ctx, j, found)
		if j.root != nil && !found.ErroredState {
			p.probeLock(ctx, env, run, found)
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err = p.changeRun(ctx, run, policy.Interrupted, func(c *change, run *policy.Run) error {
		if run.Result.Aftermath = found; !waiting {
			found.Complete, c.Env.Unexamined = true, 0
		}
		return nil
	})
	if err == nil && waiting {
		return storage.RetryAfter(500 * time.Millisecond)
	}
	return err
}

// salvage takes what is worth keeping from the dead job's folder, and removes the rest, which holds secrets.
func (p *Pipeline) salvage(ctx context.Context, j *job, found *policy.Aftermath) {
	logs := slices.DeleteFunc([]string{j.applyLog(policy.LayerTerraform), j.applyLog(policy.LayerAnsible)}, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	if _, err := os.Stat(j.scratch); err != nil {
		found.Elsewhere = j.home
		return
	}
	_, found.ErroredState = j.erroredState()
	if j.run.Plan != nil {
		found.Finished = terraformFinished(j.applyLog(policy.LayerTerraform), j.run.Plan)
	}
	// A log is kept only if the masker can learn again what it knew, and what the apply has added.
	var err error
	if j.root != nil {
		err = j.readState(ctx)
		if err == nil && j.run.Scope.Terraform {
			err = j.root.Learn(ctx, j.planFile())
		}
	}
	if err == nil && !found.ErroredState {
		err = j.sealLogFiles(ctx, storage.ApplyLog, logs)
	}
	if err != nil {
		p.log.Warn("the log of an interrupted apply is not kept", "run", j.run.ID, "error", j.mask.String(err.Error()))
	}
	if rescued := j.rescueState(ctx); rescued != nil {
		found.Advice = rescued.result.Failure.Next
	}
	p.closeJob(j)
}

func (p *Pipeline) probeLock(ctx context.Context, env *config.Environment, run *policy.Run, found *policy.Aftermath) {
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
