package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// change is one environment inside a transaction. Whatever happens to the runs that it loads or starts is stored,
// recorded, shown and followed up when it ends, so no use case can forget one of those.
type change struct {
	policy.Gate
	ctx  context.Context
	tx   *storage.Tx
	p    *Pipeline
	runs []*tracked
}

type tracked struct {
	run       *policy.Run
	state     policy.State // these three, as last stored
	decisions int
	stored    []byte
	moved     bool // to another state, in this change
}

// change runs step on an environment, in a transaction of its own.
func (p *Pipeline) change(ctx context.Context, env string, step func(*change) error) error {
	return p.node.update(ctx, func(p *Pipeline, tx *storage.Tx) error { return p.changeIn(ctx, tx, env, step) })
}

// changeOnce is change for a person's request, which counts once however often its job runs.
func (p *Pipeline) changeOnce(ctx context.Context, request, env string, step func(*change) error) error {
	return p.change(ctx, env, func(c *change) error {
		if first, err := c.tx.FirstTime(ctx, request); err != nil || !first {
			return err
		}
		return step(c)
	})
}

// changeRun runs step on the run as it is now, provided that it is still in the given state.
func (p *Pipeline) changeRun(ctx context.Context, run *policy.Run, state policy.State, step func(*change, *policy.Run) error) error {
	return p.change(ctx, run.Env, func(c *change) error {
		current, err := c.load(run.ID)
		if err != nil || current.State != state {
			return err
		}
		return step(c, current)
	})
}

func (p *Pipeline) changeIn(ctx context.Context, tx *storage.Tx, env string, step func(*change) error) error {
	gate, err := p.gate(ctx, tx, env)
	if err != nil {
		return err
	}
	c := &change{Gate: gate, ctx: ctx, tx: tx, p: p}
	before, stored := *gate.Env, snapshot(gate.Env)
	attributions := maps.Clone(gate.Attributions)
	if err := step(c); err != nil {
		return err
	}
	if err := c.saveRuns(); err != nil {
		return err
	}
	if err := c.saveAttributions(attributions); err != nil {
		return err
	}
	if err := c.release(); err != nil {
		return err
	}
	if bytes.Equal(stored, snapshot(c.Env)) && !slices.ContainsFunc(c.runs, func(t *tracked) bool { return t.moved }) {
		return nil
	}
	if err := tx.SaveEnvironment(ctx, c.Env); err != nil {
		return err
	}
	if err := c.spread(&before); err != nil {
		return err
	}
	return c.tellDependents()
}

func (c *change) load(id int64) (*policy.Run, error) { return c.track(c.tx.Run(c.ctx, id)) }

// open returns the environment's open run, or nil.
func (c *change) open() (*policy.Run, error) { return c.track(c.tx.OpenRun(c.ctx, c.Env.Name)) }

// last returns the environment's newest run, or nil.
func (c *change) last() (*policy.Run, error) {
	if c.Env.LastRun == 0 {
		return nil, nil
	}
	return c.load(c.Env.LastRun)
}

func (c *change) track(run *policy.Run, err error) (*policy.Run, error) {
	if run != nil {
		c.runs = append(c.runs, &tracked{run: run, state: run.State, decisions: len(run.Decisions), stored: snapshot(run)})
	}
	return run, err
}

// start adds a new run, unless it is nil.
func (c *change) start(run *policy.Run) {
	if env := c.p.Config.Environments[c.Env.Name]; run != nil && env != nil {
		run.Channel = string(env.Channel)
		c.runs = append(c.runs, &tracked{run: run})
	}
}

// follow takes the results of a step of the gate's that may have started a run.
func (c *change) follow(next *policy.Run, err error) error {
	c.start(next)
	return err
}

func (c *change) saveRuns() error {
	for _, t := range c.runs {
		if err := c.save(t); err != nil {
			return err
		}
		t.moved = t.moved || t.state != t.run.State
		t.state, t.decisions, t.stored = t.run.State, len(t.run.Decisions), snapshot(t.run)
	}
	return nil
}

func (c *change) save(t *tracked) error {
	run := t.run
	if bytes.Equal(t.stored, snapshot(run)) {
		return nil
	}
	if err := c.tx.SaveRun(c.ctx, run); err != nil {
		return err
	}
	if previous := c.Env.LastRun; previous < run.ID {
		c.Env.LastRun = run.ID
		if err := c.show(previous); err != nil { // it loses its Plan again
			return err
		}
	}
	for _, d := range run.Decisions[t.decisions:] {
		if err := c.decided(run, d); err != nil {
			return err
		}
	}
	if run.State != t.state {
		if err := c.moved(run); err != nil {
			return err
		}
	}
	return c.show(run.ID)
}

func (c *change) show(run int64) error {
	if run == 0 {
		return nil
	}
	return c.tx.Enqueue(c.ctx, storage.ShowJob{Run: run})
}

func about(run *policy.Run, kind storage.EventKind) storage.Event {
	e := storage.Event{Kind: kind, Run: run.ID, Commit: run.Commit, Digest: run.Digest}
	if run.Digest != "" {
		e.Shown = run.Shown()
	}
	return e
}

func (c *change) decided(run *policy.Run, d policy.Decision) error {
	e := about(run, storage.Decided)
	e.Action, e.By, e.Slack, e.Text = d.Action, d.By, d.Slack, cmp.Or(d.Reason, run.Summary())
	id, err := c.record(e)
	if err != nil || d.Action != policy.BreakGlass {
		return err
	}
	return c.tx.Enqueue(c.ctx, storage.AnnounceJob{Event: id, Channel: run.Channel})
}

func (c *change) moved(run *policy.Run) error {
	reached := *run // it may move again before the commit
	c.tx.AfterCommit(func() {
		c.p.log.Info("run is "+string(reached.State), "env", run.Env, "run", run.ID, "commit", policy.Short(run.Commit))
		c.p.node.metrics.Moved(&reached, c.Now)
	})
	e := about(run, storage.Moved)
	if e.State, e.Text = run.State, run.Summary(); run.Result.Failure != nil {
		e.Text = run.Result.Failure.Summary
	}
	if _, err := c.record(e); err != nil {
		return err
	}
	switch run.State {
	case policy.Approved:
		return c.queueWork(storage.Applying)
	case policy.Planning:
		return c.queueWork(storage.Planning)
	default:
		return nil
	}
}

func (c *change) answer(to policy.Requester, text string) error {
	return c.tx.Enqueue(c.ctx, storage.AnswerJob{To: to, Text: text})
}

func (c *change) record(e storage.Event) (int64, error) {
	e.At, e.Env = c.Now, c.Env.Name
	return c.tx.Record(c.ctx, e)
}

// announce tells the environment's channel something that belongs to no card.
func (c *change) announce(e storage.Event) error {
	e.Kind = storage.Announced
	id, err := c.record(e)
	env := c.p.Config.Environments[c.Env.Name]
	if err != nil || env == nil { // a reload has just removed it
		return err
	}
	return c.tx.Enqueue(c.ctx, storage.AnnounceJob{Event: id, Channel: string(env.Channel)})
}

func snapshot[T policy.Run | policy.Environment](value *T) []byte {
	text, _ := json.Marshal(value) // plain data; storage reports the error, should there ever be one
	return text
}
