package pipeline

import (
	"context"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// Reader reads runs and environments as the gate sees them now. It needs no secret and changes none of them.
type Reader struct {
	Config *config.Config
	Store  *storage.Store
	Now    func() time.Time
}

// View is a run, with how it stands before the gate.
type View struct {
	Run     *policy.Run
	Gate    policy.Gate
	Verdict policy.Verdict
	Files   []storage.File
	InMerge bool           // its card is in the thread of a merge's, which calls people for it
	Ended   *storage.Event // once it has ended, its newest audit record, whose hash stands for all before it
}

// View returns one run.
func (r Reader) View(ctx context.Context, id int64) (View, error) {
	run, err := r.Store.Run(ctx, id)
	if err != nil {
		return View{}, err
	}
	gate, err := r.gate(ctx, run.Env)
	if err != nil {
		return View{}, err
	}
	v := View{Run: run, Gate: gate, Verdict: gate.Judge(run)}
	if !run.State.Open() {
		if v.Ended, err = r.Store.LastEvent(ctx, id); err != nil {
			return View{}, err
		}
	}
	if v.InMerge, err = r.inMergeThread(ctx, run); err != nil {
		return View{}, err
	}
	v.Files, err = r.Store.Files(ctx, id)
	return v, err
}

// Status is an environment and its newest run, which is nil if it has had none.
type Status struct {
	Gate   policy.Gate
	Last   *policy.Run
	Stalls []policy.Stall // its own, and those of the whole installation
}

// Status returns one environment.
func (r Reader) Status(ctx context.Context, env string) (Status, error) {
	statuses, err := r.statuses(ctx, []string{env})
	if err != nil {
		return Status{}, err
	}
	return statuses[0], nil
}

// Statuses returns every configured environment, by name.
func (r Reader) Statuses(ctx context.Context) ([]Status, error) {
	return r.statuses(ctx, r.Config.Names())
}

func (r Reader) statuses(ctx context.Context, names []string) ([]Status, error) {
	known, err := r.storedStalls(ctx)
	if err != nil {
		return nil, err
	}
	statuses := make([]Status, len(names))
	for i, name := range names {
		s := &statuses[i]
		if s.Gate, err = r.gate(ctx, name); err == nil && s.Gate.Env.LastRun != 0 {
			s.Last, err = r.Store.Run(ctx, s.Gate.Env.LastRun)
		}
		if err == nil {
			s.Stalls, err = r.stallsOf(ctx, s.Gate.Env, s.Last, known)
		}
		if err != nil {
			return nil, err
		}
		s.Stalls = append(s.Stalls, oldestOfEachKind(known, "")...)
	}
	return statuses, nil
}

func (r Reader) gate(ctx context.Context, name string) (policy.Gate, error) {
	return envtx.LoadGate(ctx, r.Store, r.Config, name, r.Now())
}
