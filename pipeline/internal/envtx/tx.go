package envtx

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/policy"
)

// Tx is one environment inside a transaction.
type Tx struct {
	policy.Gate
	Batch
	Config *catalog.Environment // nil if it is no longer configured
	runs   []*tracked

	probationsMoved bool // its own, or those that it hands down
}

// tracked is a run that a Tx has loaded or started.
type tracked struct {
	run       *policy.Run
	state     policy.State // these three, as last stored
	decisions int
	stored    []byte
	underWay  bool // when it was loaded
	moved     bool // to another state, in this transaction
}

// Update runs step on an environment, and then stores and follows up all that it did.
func (b Batch) Update(env string, step func(*Tx) error) error {
	gate, err := LoadGate(b.Ctx, b.Store, b.Catalog.Config, env, b.db.Now())
	if err != nil {
		return err
	}
	tx := &Tx{Gate: gate, Batch: b, Config: b.Catalog.Env(env)}
	before := *gate.Env
	stored := Snapshot(gate.Env)
	attributions := maps.Clone(gate.Attributions)
	for _, next := range []func() error{
		func() error { return step(tx) },
		tx.saveRuns,
		func() error { return tx.saveAttributions(attributions) },
		tx.updateProbations,
		tx.releaseIfReady,
	} {
		if err := next(); err != nil {
			return err
		}
	}
	if bytes.Equal(stored, Snapshot(tx.Env)) && !slices.ContainsFunc(tx.runs, func(t *tracked) bool { return t.moved }) {
		return tx.saveDue()
	}
	if err := b.Store.SaveEnvironment(b.Ctx, tx.Env); err != nil {
		return err
	}
	if err := tx.saveDue(); err != nil {
		return err
	}
	if err := tx.followUp(&before); err != nil {
		return err
	}
	if err := tx.stopMergeAtFailure(); err != nil {
		return err
	}
	return tx.NotifyDependents()
}

// saveDue tells the sweep when to come back. It follows every step, since a new configuration can move that too.
func (tx *Tx) saveDue() error {
	if tx.standingBy { // a node that has the rules in force takes it from here
		return tx.Store.SetDue(tx.Ctx, tx.Env.Name, tx.Now)
	}
	if tx.Config == nil {
		return tx.Store.SetDue(tx.Ctx, tx.Env.Name, time.Time{})
	}
	var open *policy.Run
	for _, t := range tx.runs { // the last is the one that releaseIfReady has just loaded
		if t.run.State.Open() {
			open = t.run
		}
	}
	return tx.Store.SetDue(tx.Ctx, tx.Env.Name, tx.NextDue(open))
}

// Run loads one of the environment's runs.
func (tx *Tx) Run(id int64) (*policy.Run, error) { return tx.track(tx.Store.Run(tx.Ctx, id)) }

// OpenRun loads the environment's open run, or returns nil.
func (tx *Tx) OpenRun() (*policy.Run, error) { return tx.track(tx.Store.OpenRun(tx.Ctx, tx.Env.Name)) }

// LastRun loads the environment's newest run, or returns nil.
func (tx *Tx) LastRun() (*policy.Run, error) {
	if tx.Env.LastRun == 0 {
		return nil, nil
	}
	return tx.Run(tx.Env.LastRun)
}

func (tx *Tx) track(run *policy.Run, err error) (*policy.Run, error) {
	if run != nil {
		tx.runs = append(tx.runs, &tracked{
			run:       run,
			state:     run.State,
			decisions: len(run.Decisions),
			stored:    Snapshot(run),
			underWay:  underWay(run),
		})
	}
	return run, err
}

// Add takes the results of a step of the gate's that may have started a run.
func (tx *Tx) Add(next *policy.Run, err error) error {
	if next != nil && tx.Config != nil {
		next.Channel = string(tx.Config.Channel)
		tx.runs = append(tx.runs, &tracked{run: next})
	}
	return err
}

// Replace starts a run in place of the open one or, if that is applying, as soon as it has ended.
func (tx *Tx) Replace(cause policy.Cause, note string) error {
	open, err := tx.OpenRun()
	switch {
	case err != nil:
		return err
	case open != nil && open.State == policy.Applying:
		tx.Env.NextRunCause = cause
		return nil
	case open != nil:
		err = tx.Supersede(open, note)
		return tx.Add(tx.StartInPlaceOf(open, cause), err)
	default:
		return tx.Add(tx.Start(cause, ""), nil)
	}
}

func (tx *Tx) saveRuns() error {
	for _, t := range tx.runs {
		if t.run.State.Open() && tx.Catalog.Config.Sandbox == config.SandboxOff {
			t.run.Unsandboxed = true
		}
		if bytes.Equal(t.stored, Snapshot(t.run)) {
			continue
		}
		if err := tx.save(t); err != nil {
			return err
		}
		*t = tracked{run: t.run, state: t.run.State, decisions: len(t.run.Decisions), stored: Snapshot(t.run), underWay: t.underWay,
			moved: t.moved || t.state != t.run.State}
	}
	return nil
}

func (tx *Tx) save(t *tracked) error {
	run := t.run
	if err := tx.store(run); err != nil {
		return err
	}
	if previous := tx.Env.LastRun; previous < run.ID {
		tx.Env.LastRun = run.ID
		if err := tx.show(previous); err != nil { // it loses its Plan again
			return err
		}
	}
	for _, d := range run.Decisions[t.decisions:] {
		if err := tx.auditDecision(run, d); err != nil {
			return err
		}
	}
	if run.State != t.state {
		if err := tx.auditState(run); err != nil {
			return err
		}
		if err := tx.queueWorkFor(run); err != nil {
			return err
		}
	}
	return tx.show(run.ID)
}

// Snapshot is for telling whether a value has changed.
func Snapshot[T policy.Run | policy.Environment](value *T) []byte {
	text, _ := json.Marshal(value) // plain data; storage reports the error, should there ever be one
	return text
}
