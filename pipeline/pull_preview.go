package pipeline

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/pipeline/internal/lease"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/prcomment"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// pullPatience is when a preview that has not been stored is queued again, since another node may have taken it and failed.
const pullPatience = 5 * time.Minute

type pullPreviewer struct {
	db      *envtx.DB
	catalog *catalog.Catalog
	github  *github.Client
	tools   *tools
	screens screener
	leases  *lease.Keeper
	queued  *sync.Map

	complete sync.Map // by branch: all that a poll went by, when it last found no preview out of date
}

// poll queues a preview of each open pull request whose last one is out of date.
func (p *pullPreviewer) poll(ctx context.Context, b *source.Branch) error {
	environments := slices.DeleteFunc(slices.Clone(b.Environments), func(env *catalog.Environment) bool {
		return !env.PullRequests.Enabled
	})
	templates := slices.DeleteFunc(slices.Clone(b.Templates), func(t *config.Template) bool { return !t.Sample.PullRequests.Enabled })
	if len(environments)+len(templates) == 0 {
		return nil
	}
	pulls, err := p.previewable(ctx, b)
	if err != nil || len(pulls) == 0 {
		return err
	}
	nodes, nodesErr := p.db.Store.WorkingNodes(ctx)
	revision, err := p.db.Store.Revision(ctx)
	if err := errors.Join(nodesErr, err); err != nil {
		return err
	}
	inputs := fmt.Sprint(pulls, nodes, revision)
	if last, _ := p.complete.Load(b); last == inputs {
		return nil
	}
	var errs []error
	complete := true
	note := func(current bool, err error) {
		complete = complete && current
		errs = append(errs, err)
	}
	for _, env := range environments {
		if !hasWorker(env, nodes) {
			continue
		}
		history, err := p.db.Store.Environment(ctx, env.Name)
		if err != nil {
			return err
		}
		for _, pull := range pulls {
			note(p.queue(ctx, env, history, pull))
		}
	}
	for _, t := range templates {
		for _, pull := range pulls {
			note(p.queueRoots(ctx, t, pull))
		}
	}
	if err = errors.Join(errs...); err == nil && complete {
		p.complete.Store(b, inputs)
	}
	return err
}

// previewable returns the open pull requests whose code may be run, by the configuration in force.
func (p *pullPreviewer) previewable(ctx context.Context, b *source.Branch) ([]github.OpenPull, error) {
	pulls, err := p.github.OpenPulls(ctx, b.Repo, b.Name)
	if err != nil || len(pulls) == 0 {
		return nil, err
	}
	accounts, err := p.db.Store.Accounts(ctx)
	gate := policy.Gate{Rules: p.db.InForce().Config.Declared().Entries()[0].Rules, Accounts: accounts} // all have the same people
	barred := func(pull github.OpenPull) bool { return pull.Fork || !gate.CanPreviewPull(pull.Author) }
	return slices.DeleteFunc(slices.Clone(pulls), barred), err
}

// queue does nothing for a preview that is current.
func (p *pullPreviewer) queue(
	ctx context.Context,
	env *catalog.Environment,
	history *policy.Environment,
	pull github.OpenPull,
) (current bool, err error) {
	inputs := fmt.Append(nil, pull.Head, history.Noticed, history.Settled, history.Applied, env.ToolSecrets.ForPulls.Lasting().Variables)
	job := storage.PullPreviewJob{
		Env:    env.Name,
		Queue:  string(env.Queue),
		Pull:   pull.Number,
		Head:   pull.Head,
		Inputs: p.db.Store.KeyedHash(inputs),
	}
	last, err := p.db.Store.PullPreview(ctx, env.RepoKey, job.Pull, job.Env)
	if err != nil || last != nil && last.Inputs == job.Inputs && (!last.Frozen || history.Frozen) {
		return err == nil, err
	}
	return false, p.enqueue(ctx, job)
}

// enqueue does nothing for a job that this node has queued and not seen done.
func (p *pullPreviewer) enqueue(ctx context.Context, job storage.Job) error {
	if _, queued := p.queued.LoadOrStore(job, true); queued {
		return nil
	}
	err := p.db.Store.Enqueue(ctx, job)
	if err != nil {
		p.queued.Delete(job)
	}
	time.AfterFunc(pullPatience, func() { p.queued.Delete(job) })
	return err
}

// preview takes a lease of its own, since it has a folder of its own and must never keep a real run waiting.
// If the pull request cannot be fetched, the next poll queues it again.
func (p *pullPreviewer) preview(ctx context.Context, job storage.PullPreviewJob) error {
	env := p.catalog.Env(job.Env)
	if env == nil || !env.PullRequests.Enabled || !env.RunsHere {
		return nil
	}
	var err error = storage.RetryAfter(time.Second)
	leaseErr := p.leases.Hold(ctx, env.Name+" pulls", func(held storage.Lease) error {
		defer p.queued.Delete(job)
		_, err = p.leases.KeepAlive(ctx, held, p.leases.ShuttingDown, func(ctx context.Context) error {
			return p.previewAndStore(ctx, env, job)
		})
		return nil
	})
	return errors.Join(err, leaseErr)
}

func (p *pullPreviewer) previewAndStore(ctx context.Context, env *catalog.Environment, job storage.PullPreviewJob) error {
	last, err := p.db.Store.PullPreview(ctx, env.RepoKey, job.Pull, job.Env)
	if err != nil || last != nil && last.Inputs == job.Inputs && !last.Frozen {
		return err
	}
	pull, err := p.fetch(ctx, env.Name, job.Pull, job.Head)
	if pull == nil {
		return err
	}
	preview := &policy.PullPreview{Env: job.Env, Head: job.Head, Inputs: job.Inputs}
	switch err := p.previewMerge(ctx, env, job.Pull, pull, preview); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && pull.MirrorDamaged(): // it is cloned again, and the next poll tries once more
		return err
	case errors.Is(err, errFrozen):
		preview.Frozen = true
		preview.Failure = outcome.Stopped("It may change hosts even in check mode, so it waits for the freeze to end.", "").Result.Failure
	case err != nil:
		preview.Failure = outcome.Of(err, p.catalog.Mask).Result.Failure
	}
	preview.Succeed(last)
	return p.store(ctx, env.RepoKey, job.Pull, preview)
}

// fetch returns nil for a pull request that has moved on or closed, or whose author is no longer in people.
// entry is the name of an environment or a template.
func (p *pullPreviewer) fetch(ctx context.Context, entry string, number int, head string) (*source.Pull, error) {
	branch := p.tools.branches[entry]
	pull, err := branch.FetchPull(ctx, number)
	if err != nil || pull.Head != head {
		return nil, err
	}
	// Asked after the fetch: one that was merged meanwhile would seem to change nothing, and lose its comment.
	open, err := p.previewable(ctx, branch)
	if err != nil || !slices.ContainsFunc(open, func(other github.OpenPull) bool { return other.Number == number }) {
		return nil, err
	}
	return pull, nil
}

func (p *pullPreviewer) store(ctx context.Context, repo string, number int, preview *policy.PullPreview) error {
	p.db.Log.Info("previewed a pull request", "env", preview.Env, "pull", number, "head", policy.Short(preview.Head))
	return p.db.Store.Update(ctx, func(tx *storage.Tx) error {
		if err := tx.SavePullPreview(ctx, repo, number, preview); err != nil {
			return err
		}
		return tx.Enqueue(ctx, storage.CommentJob{Repo: repo, Pull: number})
	})
}

func (p *pullPreviewer) previewMerge(
	ctx context.Context,
	env *catalog.Environment,
	number int,
	pull *source.Pull,
	preview *policy.PullPreview,
) error {
	checkout, changed, err := pull.Merge(ctx, env)
	if checkout == nil {
		preview.Unaffected = err == nil
		return err
	}
	defer checkout.Close()
	if err := checkout.Unrunnable(); err != nil {
		return err
	}
	const advice = "After the merge it runs if an approver's review covers the final head, or once someone else presses Accept."
	screen, err := p.screens.unattended(ctx, checkout, env.Name, env.Name+"@pulls", advice)
	if err != nil {
		return err
	}
	defer p.db.Metrics.Time(metrics.PullRequest)()
	has := env.Tools()
	scope := policy.Scope{
		Terraform:      has.Terraform && changed.Terraform,
		Ansible:        has.Ansible,
		AnsibleChanged: has.Ansible && changed.Ansible,
	}
	job, err := p.tools.job(ctx, env, &policy.Run{State: policy.Planning, Scope: scope})
	if err != nil {
		return err
	}
	gate, err := p.db.Gate(ctx, env.Name)
	if err != nil {
		return err
	}
	job.OnActed = recordPullActs(p.db, number, preview)
	session, err := p.tools.runner.OpenUnmerged(job)
	if err != nil {
		return err
	}
	defer session.Close()
	result, err := session.Preview(ctx, checkout.Tree, checkout.Watched, screen)
	preview.Code = checkout.Hash()
	gate.PreviewPull(preview, result)
	return err
}

// comment keeps a pull request's one comment up to date with its previews in every environment.
func (p *pullPreviewer) comment(ctx context.Context, job storage.CommentJob) error {
	previews, err := p.db.Store.PullPreviews(ctx, job.Repo, job.Pull)
	if err != nil {
		return err
	}
	previews = slices.DeleteFunc(previews, func(preview *policy.PullPreview) bool {
		return preview.Unaffected && len(preview.Acted) == 0 || p.tools.branches[preview.Env] == nil
	})
	name := fmt.Sprintf("pull/%s/%d", job.Repo, job.Pull)
	post, err := p.db.Store.Post(ctx, name)
	body := prcomment.Body(previews, p.catalog.Config)
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
	if err != nil || post.Hash == hash || post.TS == "" && len(previews) == 0 {
		return err
	}
	id, _ := strconv.ParseInt(post.TS, 10, 64) // 0 for none yet
	id, err = p.github.PutComment(ctx, job.Repo, job.Pull, id, prcomment.Marker, body)
	if limit, ok := errors.AsType[*github.RateLimitError](err); ok {
		return storage.RetryAfter(limit.RetryAfter)
	} else if err != nil {
		return err
	}
	return p.db.Store.SavePost(ctx, name, storage.Post{Channel: job.Repo, TS: strconv.FormatInt(id, 10), Hash: hash})
}
