package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/lease"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/periodic"
	"github.com/plangate/plangate/pipeline/internal/runner"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/policy"
)

// outcomePatience outlasts a database that is away or full for a while: an outcome that is lost locks the environment.
const outcomePatience = 5 * time.Minute

type applier struct {
	db      *envtx.DB
	catalog *catalog.Catalog
	notices *noticer
	checks  *requiredChecks
	members *members
	teams   *teams
	tools   *tools
	leases  *lease.Keeper
	drained *atomic.Bool
}

// apply takes an approved run to its end. Up to the claim nothing is touched, and all of it can be tried again.
// After the claim nothing is ever tried again.
func (a *applier) apply(ctx context.Context, env *catalog.Environment, run *policy.Run) error {
	defer a.db.Metrics.Time(metrics.Apply)()
	if err := cmp.Or(awaitUpgrade(ctx, a.db.Store), a.members.awaitConfirmation(ctx, run)); err != nil {
		return err
	}
	if run.Delay != "" { // spare the backend another init for as long as GitHub is away
		if err := a.askGitHub(ctx, run); err != nil {
			return err
		}
	}
	if yielded, err := a.yieldToFreeze(ctx, run); err != nil || yielded {
		return err
	}
	session, err := a.tools.open(ctx, env, run)
	if err != nil {
		return err
	}
	defer session.Close()
	if err := session.Restore(ctx); err != nil {
		return err
	}
	if err := a.retrace(ctx, env, run, session); err != nil {
		return err
	}
	if err := session.Recheck(ctx); err != nil {
		return err
	}
	if err := session.StartAfresh(ctx); err != nil {
		return err
	}
	claimed, approvers, err := a.claim(ctx, run)
	if err != nil || claimed == nil {
		return err
	}

	ctx = envtx.Finishing(ctx)
	record := applyRecord{db: a.db, run: run}
	state, result := session.Apply(ctx, approvers, record)
	session.Close() // before the result shows, so that "applied" also means that the keys are gone
	a.drained.Store(a.leases.ShuttingDown(ctx) != nil)
	return record.end(context.WithoutCancel(ctx), state, result)
}

// retrace is for a run of the first release, whose range followed paths and whose workspace had only what the settings named.
func (a *applier) retrace(ctx context.Context, env *catalog.Environment, run *policy.Run, session *runner.Session) error {
	if run.Watched != nil {
		return nil
	}
	history, err := a.db.Store.Environment(ctx, run.Env)
	if err != nil {
		return err
	}
	checkout, err := a.tools.checkout(ctx, env, run.Commit)
	if err != nil {
		return err
	}
	defer checkout.Close()
	why, err := checkout.Retrace(ctx, run, history)
	if lacked := session.Lacks(checkout.Watched.Files(checkout.Tree)); lacked != "" {
		why = cmp.Or(why, "The code may read "+lacked+", which this run was previewed without.")
	}
	if why == "" {
		return err
	}
	return outcome.Stale(run, policy.LayerGate, why, "")
}

// yieldToFreeze sends a run back to waiting if a freeze has begun since its approval. The claim would too,
// but only after the recheck, which may write to hosts.
func (a *applier) yieldToFreeze(ctx context.Context, run *policy.Run) (yielded bool, err error) {
	gate, err := a.db.Gate(ctx, run.Env)
	if err != nil {
		return false, err
	}
	if _, frozen := gate.Freeze(); !frozen {
		return false, nil
	}
	yielded = true // also if it has ended meanwhile
	err = a.db.UpdateRun(ctx, run, policy.Approved, func(tx *envtx.Tx, run *policy.Run) error {
		err := tx.Reconsider(run, nil)
		yielded = run.State != policy.Approved // broken glass lets it pass
		return err
	})
	return yielded, err
}

// claim fetches the branch, asks Slack about the approvers, and checks every rule again.
// Its transaction is the only way to Applying, so of any number of jobs at most one gets the run back.
func (a *applier) claim(ctx context.Context, run *policy.Run) (claimed *policy.Run, approvers []string, err error) {
	current, err := a.db.Store.Run(ctx, run.ID) // Slack may have been asked again during the recheck
	if err != nil {
		return nil, nil, err
	}
	unverified, _ := a.members.unverified(ctx, current)
	if err := a.askGitHub(ctx, run); err != nil {
		return nil, nil, err
	}
	outage, err := a.teams.refresh(ctx, a.db.Now(), run.Env)
	if err != nil {
		return nil, nil, err
	}
	err = a.db.UpdateRun(ctx, run, policy.Approved, func(tx *envtx.Tx, run *policy.Run) error {
		switch {
		case outage != nil && (errors.Is(outage, errGroupUnconfirmed) || !tx.Judge(run).Open()):
			return &outcome.Delay{Why: "Waiting until its approvers' teams can be read: " + tx.Catalog.Mask.String(outage.Error())}
		case tx.Catalog != a.catalog: // it was prepared, and the branch read, under settings that may be gone
			return outcome.Soon("The configuration was reloaded.")
		case tx.Env.BranchError != nil:
			return source.WaitForGitHub(errors.New(tx.Env.BranchError.Text))
		case a.leases.ShuttingDown(ctx) != nil:
			return lease.ErrShutdown
		}
		if err := awaitUpgrade(ctx, tx.Store); err != nil {
			return err
		}
		won, err := tx.Claim(run, unverified)
		if won {
			claimed = run
			approvers = approversOf(run, tx.Rules)
		}
		return err
	})
	return claimed, approvers, err
}

type upgradeReader interface {
	UpgradeWaits(ctx context.Context) (bool, error)
}

// awaitUpgrade leaves an apply to a newer plangate, which can take over only when none is running.
func awaitUpgrade(ctx context.Context, store upgradeReader) error {
	waits, err := store.UpgradeWaits(ctx)
	if waits {
		return &outcome.Delay{Why: "A newer plangate is taking over, and applies this once the running applies have ended."}
	}
	return err
}

// approversOf leaves out anyone who has lost the right to approve since their click.
func approversOf(run *policy.Run, rules policy.Rules) (names []string) {
	entitled := slices.Concat(rules.Approvers, rules.BreakGlass)
	for _, d := range run.ActiveDecisions() {
		if d.Action == policy.Approve && slices.Contains(entitled, d.By) && !slices.Contains(names, d.By) {
			names = append(names, d.By)
		}
	}
	return names
}

func (a *applier) askGitHub(ctx context.Context, run *policy.Run) error {
	if err := errors.Join(a.notices.notice(ctx, run.Env), a.checks.refresh(ctx, run)); err != nil {
		return source.WaitForGitHub(err)
	}
	return nil
}

// applyRecord stores how an apply is going, so that after a crash it is known how far it got.
type applyRecord struct {
	db  *envtx.DB
	run *policy.Run
}

func (r applyRecord) Reached(ctx context.Context, result policy.Result) error {
	ended := outcome.ErrRunEnded // if this node was taken for dead
	err := r.db.UpdateRun(ctx, r.run, policy.Applying, func(_ *envtx.Tx, run *policy.Run) error {
		run.Result = result
		ended = nil
		return nil
	})
	return cmp.Or(err, ended)
}

func (r applyRecord) Progress(ctx context.Context, text string) {
	err := r.db.UpdateRun(ctx, r.run, policy.Applying, func(_ *envtx.Tx, run *policy.Run) error {
		run.Progress = text
		return nil
	})
	if err != nil {
		r.db.Warn("storing progress")(err)
	}
}

func (r applyRecord) end(ctx context.Context, state policy.State, result policy.Result) (err error) {
	trying, stop := context.WithTimeout(ctx, outcomePatience)
	defer stop()
	periodic.Every(trying, time.Second, r.db.Warn("recording an apply's outcome"), func(context.Context) error {
		err = r.db.UpdateRun(ctx, r.run, policy.Applying, func(tx *envtx.Tx, run *policy.Run) error {
			return tx.Add(tx.End(run, state, result))
		})
		if err == nil {
			stop()
		}
		return err
	})
	return err
}
