package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// trialPatience is when a trial that has not been stored is queued again, since another node may have taken it and failed.
const trialPatience = 5 * time.Minute

// pollPulls queues a trial for each open pull request whose last one is out of date.
func (p *Pipeline) pollPulls(ctx context.Context, b *branch) error {
	environments := slices.DeleteFunc(slices.Clone(b.environments), func(env *config.Environment) bool { return !env.PullRequests.Enabled })
	if len(environments) == 0 {
		return nil
	}
	pulls, err := p.github.OpenPulls(ctx, b.repo, b.name)
	if err != nil || len(pulls) == 0 {
		return err
	}
	nodes, err := p.Store.Nodes(ctx)
	errs := []error{err}
	for _, env := range environments {
		if !p.works(env) && !worked(env, nodes) {
			continue
		}
		gate, err := p.gate(ctx, p.Store, env.Name)
		for _, pull := range pulls {
			if err == nil && mayTry(gate, pull) {
				err = p.queueTrial(ctx, env, gate.Env, pull)
			}
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (p *Pipeline) queueTrial(ctx context.Context, env *config.Environment, history *policy.Environment, pull github.OpenPull) error {
	inputs := fmt.Append(nil, pull.Head, history.Noticed, history.Applied, p.secrets.Tools[env.Name].ForPulls.Variables)
	job := storage.PullPreviewJob{Env: env.Name, Queue: string(env.Queue), Pull: pull.Number, Head: pull.Head, Inputs: p.Store.KeyedHash(inputs)}
	last, err := p.Store.PullPreview(ctx, repoKey(env), job.Pull, job.Env)
	if err != nil || last != nil && last.Inputs == job.Inputs {
		return err
	}
	if _, queued := p.node.queuedTrials.LoadOrStore(job, true); queued {
		return nil
	}
	if err = p.Store.Enqueue(ctx, job); err != nil {
		p.node.queuedTrials.Delete(job)
	}
	time.AfterFunc(trialPatience, func() { p.node.queuedTrials.Delete(job) })
	return err
}

// try previews a pull request. If it cannot be fetched, the next poll queues it again.
func (p *Pipeline) try(ctx context.Context, job storage.PullPreviewJob) error {
	env := p.Config.Environments[job.Env]
	if env == nil || !env.PullRequests.Enabled || !p.works(env) {
		return nil
	}
	// Not the environment's own lease: a trial has a folder of its own, and must never keep a real run waiting.
	var err error = storage.RetryAfter(time.Second)
	leaseErr := p.withLease(ctx, env.Name+" pulls", func(lease storage.Lease) error {
		defer p.node.queuedTrials.Delete(job)
		attended, stop := p.attend(ctx, lease, p.node.shuttingDown)
		defer stop()
		err = p.tryAndStore(attended, env, job)
		return nil
	})
	return p.masked(errors.Join(err, leaseErr))
}

func (p *Pipeline) tryAndStore(ctx context.Context, env *config.Environment, job storage.PullPreviewJob) error {
	last, err := p.Store.PullPreview(ctx, repoKey(env), job.Pull, job.Env)
	if err != nil || last != nil && last.Inputs == job.Inputs {
		return err
	}
	mirror, base, head, err := p.fetchPull(ctx, p.branches[env.Name], job.Pull)
	if err != nil || head != job.Head {
		return err
	}
	// Asked after the fetch: one that was merged meanwhile would seem to change nothing, and lose its comment.
	if open, err := p.stillOpen(ctx, env, job.Pull); err != nil || !open {
		return err
	}
	trial := &policy.PullPreview{Env: job.Env, Head: job.Head, Inputs: job.Inputs}
	if err := p.examineMerge(ctx, env, mirror, base, trial); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil && mirror.Damaged() { // it is cloned again, and the next poll tries once more
		return err
	} else if err != nil {
		_, result := outcome(err, p.mask)
		trial.Failure = result.Failure
	}
	trial.Succeed(last)
	p.log.Info("previewed a pull request", "env", env.Name, "pull", job.Pull, "head", policy.Short(head))
	return p.Store.Update(ctx, func(tx *storage.Tx) error {
		if err := tx.SavePullPreview(ctx, repoKey(env), job.Pull, trial); err != nil {
			return err
		}
		return tx.Enqueue(ctx, storage.CommentJob{Repo: repoKey(env), Pull: job.Pull})
	})
}

// stillOpen also judges the author again, since a job can outlive the configuration that queued it.
func (p *Pipeline) stillOpen(ctx context.Context, env *config.Environment, number int) (bool, error) {
	gate, err := p.gate(ctx, p.Store, env.Name)
	if err != nil {
		return false, err
	}
	pulls, err := p.github.OpenPulls(ctx, string(env.Repo), env.Branch)
	return slices.ContainsFunc(pulls, func(pull github.OpenPull) bool { return pull.Number == number && mayTry(gate, pull) }), err
}

func mayTry(gate policy.Gate, pull github.OpenPull) bool {
	return !pull.Fork && gate.CanPreviewPull(pull.Author)
}

// fetchPull uses a mirror of its own, so that no unmerged commit is ever where real runs look.
func (p *Pipeline) fetchPull(ctx context.Context, b *branch, number int) (mirror *git.Mirror, base, head string, err error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	address, token, err := p.remote(ctx, b)
	if err != nil {
		return nil, "", "", err
	}
	if mirror, err = b.unmerged.open(ctx); err != nil {
		return nil, "", "", err
	}
	if base, err = mirror.Fetch(ctx, address, token, b.name); err != nil {
		return nil, "", "", err
	}
	head, err = mirror.FetchPull(ctx, address, token, number)
	return mirror, base, head, err
}

func (p *Pipeline) examineMerge(ctx context.Context, env *config.Environment, mirror *git.Mirror, base string, trial *policy.PullPreview) error {
	merged, conflict := mirror.Merge(ctx, base, trial.Head)
	if errors.Is(conflict, git.ErrConflict) { // its own files still say whether this environment should care
		merged = trial.Head
		var err error
		if base, err = mirror.MergeBase(ctx, base, trial.Head); err != nil {
			return err
		}
	} else if conflict != nil {
		return conflict
	}
	tree, err := mirror.Tree(ctx, merged)
	if err != nil {
		return err
	}
	c := checkout{mirror: mirror, tree: tree}
	defer c.close()
	if c.watched, err = watch.Resolve(tree, watchSpec(env)); err != nil {
		return err
	}
	changed, err := c.changed(ctx, base, merged)
	switch {
	case err != nil:
		return err
	case changed == policy.Tools{}:
		trial.Unaffected = true
		return nil
	case conflict != nil:
		return failed(policy.Failure{Layer: policy.LayerGitHub, Summary: "It conflicts with " + env.Branch + ".", Detail: conflict.Error()})
	}
	if err := c.vanished(); err != nil {
		return err
	}
	defer p.node.metrics.Time(metrics.PullRequest)()
	has := env.Tools()
	j, err := p.newTrialJob(ctx, env, policy.Scope{
		Terraform: has.Terraform && changed.Terraform, Ansible: has.Ansible, AnsibleChanged: has.Ansible && changed.Ansible,
	})
	if err != nil {
		return err
	}
	defer p.closeJob(j)
	ev, err := j.examine(ctx, c)
	trial.Code, trial.Plan, trial.Preview, trial.Guardrails = c.code(), ev.Plan, ev.Preview, ev.Guardrails
	return err
}

// review compares a run's evidence with what its pull requests' reviewers were shown.
func (p *Pipeline) review(ctx context.Context, env *config.Environment, run *policy.Run, ev policy.PreviewResult, c checkout) (_ *policy.Review, err error) {
	if !env.PullRequests.Enabled || run.Repair != "" {
		return nil, nil
	}
	trials := map[int]*policy.PullPreview{}
	for _, pull := range run.Pulls() {
		if trials[pull.Number], err = p.Store.PullPreview(ctx, repoKey(env), pull.Number, env.Name); err != nil {
			return nil, err
		}
	}
	return run.Compare(ev, c.code(), trials), nil
}
