package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

var errGiveWay = errors.New("a run needs the environment")

// checkDrift compares reality with the settled commit, if a check is pending. It stores nothing with any run,
// so a waiting card is none the wiser. It gives way to a run that has work to do, and stays pending.
func (p *Pipeline) checkDrift(ctx context.Context, env *config.Environment, lease storage.Lease) error {
	gate, err := p.gate(ctx, p.Store, env.Name)
	if err != nil || !gate.Env.Drift.Pending {
		return err
	}
	// Just after a restart with other settings, the run that they start comes first.
	if gate.Env.Noticed.Settings != p.settings[env.Name] && p.notice(ctx, p.branches[env.Name]) == nil && p.giveWay(ctx, env) != nil {
		return p.change(ctx, env.Name, (*change).resumeWork)
	}
	settled := gate.Env.Settled
	var evidence policy.PreviewResult
	result := policy.Result{Failure: gate.DriftCheckBlocker()}
	if result.Failure == nil {
		attended, stop := p.attend(ctx, lease, func(ctx context.Context) error { return p.giveWay(ctx, env) })
		began := time.Now()
		evidence, err = p.examineSettled(attended, env, gate.Env)
		blamed := p.blameMirror(attended, env, began, err)
		stopped := attended.Err() != nil
		if stop(); stopped {
			return ctx.Err()
		}
		if errors.Is(blamed, errMirrorDamaged) {
			return storage.RetryAfter(time.Second)
		}
		if err != nil {
			if _, result = outcome(err, p.mask); !result.Unknown {
				result.Failure.Next = policy.AfterFailedCheck
			}
		}
	}
	return p.change(ctx, env.Name, func(c *change) error {
		if result.Unknown {
			c.Env.LockedByRun = c.Env.LastRun
		}
		if c.Env.Settled != settled || c.p.settings[env.Name] != p.settings[env.Name] {
			return c.resumeWork()
		}
		return c.checked(evidence, result.Failure)
	})
}

func (p *Pipeline) giveWay(ctx context.Context, env *config.Environment) error {
	run, err := p.Store.OpenRun(ctx, env.Name)
	if err != nil { // one may be waiting, and the check stays pending
		p.log.Warn("a drift check gives way, since the database cannot be read", "env", env.Name, "error", err)
		return err
	}
	if run != nil && run.NeedsWork() {
		return errGiveWay
	}
	return p.node.shuttingDown(ctx)
}

func (p *Pipeline) examineSettled(ctx context.Context, env *config.Environment, history *policy.Environment) (policy.PreviewResult, error) {
	if history.Settled.Settings != p.settings[env.Name] {
		return policy.PreviewResult{}, errors.New("the settings changed, and the branch has not been read since")
	}
	defer p.node.metrics.Time(metrics.DriftCheck)()
	c, err := p.checkout(ctx, env, history.Settled.Commit)
	if err != nil {
		return policy.PreviewResult{}, err
	}
	defer c.close()
	tools := env.Tools()
	j, err := p.newJob(ctx, env, &policy.Run{ID: history.LastRun, Scope: policy.Scope{Terraform: tools.Terraform, Ansible: tools.Ansible}})
	if err != nil {
		return policy.PreviewResult{}, err
	}
	defer p.closeJob(j)
	return j.examine(ctx, c)
}

func (c *change) checked(evidence policy.PreviewResult, failure *policy.Failure) error {
	last, err := c.tx.Report(c.ctx, c.Env.Drift.Report)
	if err != nil {
		return err
	}
	report, repair := c.RecordDriftCheck(last, evidence, failure)
	if repair {
		open, err := c.open()
		if err := c.follow(c.Repair(report, open), err); err != nil {
			return err
		}
	}
	for _, asker := range c.Env.Drift.Requesters {
		if err := c.answer(asker, fmt.Sprintf("%s: %s", c.Env.Name, summary(c.Env.Drift, report))); err != nil {
			return err
		}
	}
	c.Env.Drift.Requesters = nil
	c.p.log.Info("checked for drift", "env", c.Env.Name, "found", c.Env.Drift.Condition)
	if report == nil {
		return nil
	}
	if err := c.publish(report); err != nil {
		return err
	}
	c.Env.Drift.Report = report.ID
	return nil
}

func summary(drift policy.Drift, report *policy.Report) string {
	switch {
	case drift.Condition == policy.Clean && drift.Unchecked > 0:
		return fmt.Sprintf("the check found no drift. Not checked: %d of Ansible's tasks, which check mode cannot predict.", drift.Unchecked)
	case drift.Condition == policy.Clean:
		return "the check found no drift."
	case drift.Condition == policy.Unfinished:
		return "it is part-applied. " + report.Failure.Summary
	case report.Failure != nil:
		return "the check failed. " + report.Failure.Summary
	default:
		return "there is drift. The report in its drift channel says what."
	}
}

func (c *change) remind() error {
	last, err := c.tx.Report(c.ctx, c.Env.Drift.Report)
	if err != nil {
		return err
	}
	return c.publish(c.Reminder(last))
}

func (c *change) publish(report *policy.Report) error {
	if report.ID == 0 {
		env := c.p.Config.Environments[c.Env.Name]
		report.Channel = string(cmp.Or(env.Drift.Channel, env.Channel))
	}
	if err := c.tx.SaveReport(c.ctx, report); err != nil {
		return err
	}
	return c.showReport(report.ID)
}

func (c *change) showReport(id int64) error {
	if id == 0 {
		return nil
	}
	return c.tx.Enqueue(c.ctx, storage.ReportJob{Report: id})
}
