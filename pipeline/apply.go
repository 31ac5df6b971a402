package pipeline

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/workspace"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// vouchedFor is how long Slack's word at the last approval stands in, when Slack is down or this node is a worker.
const vouchedFor = 15 * time.Minute

const outcomePatience = 5 * time.Minute

// apply takes an approved run to its end. Up to the claim nothing is touched, and all of it can be tried again.
// After the claim nothing is ever tried again.
func (p *Pipeline) apply(ctx context.Context, env *config.Environment, run *policy.Run) error {
	if run.Delay != "" { // spare the backend another init for as long as GitHub is away
		if err := p.askGitHub(ctx, run); err != nil {
			return err
		}
	}
	j, err := p.newJob(ctx, env, run)
	if err != nil {
		return err
	}
	defer p.closeJob(j)
	if run.NodeFingerprint != p.site(env) {
		return j.stale(policy.LayerGate, "This node has other secrets, or another data_dir, than the one that made the preview.", "")
	}
	if err := j.restore(ctx, p.settings[env.Name]); err != nil {
		return err
	}
	if why, err := p.retrace(ctx, j); err != nil {
		return err
	} else if why != "" {
		return j.stale(policy.LayerGate, why, "")
	}
	if err := p.checkServerFiles(j); err != nil { // before the recheck runs them
		return err
	}
	if err := j.prepare(ctx); err != nil {
		return err
	}
	if err := j.recheck(ctx); err != nil {
		return err
	}
	if err := p.checkServerFiles(j); err != nil {
		return err
	}
	if claimed, err := p.claim(ctx, run); err != nil || !claimed {
		return err
	}

	state, result := p.execute(ctx, j)
	p.closeJob(j) // before the result shows, so that "applied" also means that the keys are gone
	p.node.drainedApply.Store(p.node.stopping.Load() != nil)
	return p.recordOutcome(context.WithoutCancel(ctx), run, state, result)
}

func (p *Pipeline) checkServerFiles(j *job) error {
	edited, err := p.editedServerFiles(j.env, j.run)
	if err == nil && edited != "" {
		return j.stale(policy.LayerGate, edited, "")
	}
	return err
}

// recordOutcome outlasts a database that is away or full for a while: an outcome that is lost shuts the environment.
func (p *Pipeline) recordOutcome(ctx context.Context, run *policy.Run, state policy.State, result policy.Result) (err error) {
	trying, stop := context.WithTimeout(ctx, outcomePatience)
	defer stop()
	p.every(trying, time.Second, "recording an apply's outcome", func(context.Context) error {
		err = p.changeRun(ctx, run, policy.Applying, func(c *change, run *policy.Run) error {
			return c.follow(c.End(run, state, result))
		})
		if err == nil {
			stop()
		}
		return err
	})
	return err
}

// restore brings back what the preview left, and refuses it unless it is what was approved (G2).
func (j *job) restore(ctx context.Context, settings string) (err error) {
	var saved policy.SavedHashes
	saved.Workspace, err = j.store.Unseal(ctx, j.run.ID, storage.WorkspaceFile, func(r io.Reader) error {
		return workspace.Unpack(r, j.workspace)
	})
	if err == nil && j.run.Scope.Terraform {
		saved.Plan, err = j.store.Unseal(ctx, j.run.ID, storage.PlanFile, func(r io.Reader) error {
			file, err := os.OpenFile(j.planFile(), os.O_CREATE|os.O_WRONLY|os.O_EXCL, 0o600)
			if err != nil {
				return err
			}
			_, err = io.Copy(file, r)
			return errors.Join(err, file.Close())
		})
	}
	refusal := policy.Failure{Layer: policy.LayerGate, Next: "Find out what happened to plangate's storage. Plan again makes a fresh run."}
	switch {
	case err != nil:
		refusal.Summary, refusal.Detail = "What was approved could not be restored, so its digest cannot be verified.", err.Error()
	case j.run.DigestOf(saved, settings) != j.run.Digest:
		refusal.Summary, refusal.ByDesign = "What is stored for this run no longer matches the digest that was approved.", true
	default:
		return nil
	}
	return failed(refusal)
}

// prepare gets the providers back, and teaches the masker the plan's secrets.
func (j *job) prepare(ctx context.Context) error {
	if j.root == nil {
		return nil
	}
	log, err := j.newLog()
	if err != nil {
		return err
	}
	if err := j.root.Reinit(ctx, log); err != nil {
		return j.terraformFailed("The root could not be initialised.", err)
	}
	if err := j.readState(ctx); err != nil {
		return err
	}
	if j.state.Lineage != j.run.Lineage {
		return j.stale(policy.LayerGate, "The Terraform state is not the one that this run was previewed against.", "")
	}
	if err := j.claimState(ctx, j); err != nil {
		return err
	}
	if j.run.Scope.Terraform {
		if err := j.root.MaskPlanSecrets(ctx, j.planFile()); err != nil {
			return j.terraformFailed("The saved plan could not be read.", err)
		}
	}
	return nil
}

// claim fetches the branch (G3), asks Slack about the approvers (G5), and checks every rule again.
// Its transaction is the only way to Applying, so of any number of jobs at most one gets true.
func (p *Pipeline) claim(ctx context.Context, run *policy.Run) (claimed bool, err error) {
	current, err := p.Store.Run(ctx, run.ID) // Slack may have been asked again during the recheck
	if err != nil {
		return false, err
	}
	doubts, _ := p.doubts(ctx, current)
	if err := p.askGitHub(ctx, run); err != nil {
		return false, err
	}
	err = p.changeRun(ctx, run, policy.Approved, func(c *change, run *policy.Run) (err error) {
		if c.p != p { // it was prepared, and the branch read, under settings that may be gone
			return &delay{why: "The configuration was reloaded.", routine: true}
		}
		if c.Env.BranchError != nil {
			return waitForGitHub(errors.New(c.Env.BranchError.Text))
		}
		if err := p.node.shuttingDown(ctx); err != nil {
			return err
		}
		claimed, err = c.Claim(run, doubts)
		return err
	})
	return claimed && err == nil, err
}

func (p *Pipeline) askGitHub(ctx context.Context, run *policy.Run) error {
	if err := errors.Join(p.notice(ctx, p.branches[run.Env]), p.refreshChecks(ctx, run)); err != nil {
		return waitForGitHub(err)
	}
	return nil
}

// doubts returns, by Slack id, why someone whose decision counts can no longer be vouched for,
// and whether Slack answered for them all.
func (p *Pipeline) doubts(ctx context.Context, run *policy.Run) (doubts map[string]string, answered bool) {
	lastVouched := map[string]time.Time{}
	for _, d := range run.ActiveDecisions() {
		lastVouched[d.Slack] = d.At
	}
	doubts, answered = map[string]string{}, true
	for user, at := range lastVouched {
		err := errors.ErrUnsupported
		if p.node.chat != nil {
			err = p.node.chat.VerifyMember(ctx, user)
		}
		if _, refused := errors.AsType[policy.Refusal](err); refused {
			doubts[user] = "they are no longer a full member of the workspace."
		} else if err != nil {
			answered = false
			if min(p.Now().Sub(at), p.Now().Sub(run.MembersVerifiedAt)) > vouchedFor {
				doubts[user] = "Slack has not confirmed in the last 15 minutes that they are still a member."
			}
		}
	}
	return doubts, answered
}
