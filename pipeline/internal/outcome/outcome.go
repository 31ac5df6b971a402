package outcome

import (
	"errors"
	"time"

	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/policy"
)

// Ending is an error that says how its run ends.
type Ending struct {
	State  policy.State
	Result policy.Result
}

func (e *Ending) Error() string { return e.Result.Failure.Error() }

// Failed ends a run as failed.
func Failed(f policy.Failure) *Ending {
	return &Ending{State: policy.Failed, Result: policy.Result{Failure: &f}}
}

// Stopped ends a run because the gate says so, and not because anything broke.
func Stopped(summary, next string) *Ending {
	return Failed(policy.Failure{Layer: policy.LayerGate, ByDesign: true, Summary: summary, Next: next})
}

// Stale ends a run because things have changed since its preview.
func Stale(run *policy.Run, layer policy.Layer, summary, detail string) *Ending {
	next := "A new plan is on its way, with a card of its own."
	if run.Cause == policy.AfterStale {
		next = "That is twice in a row, so find what else is making changes. Then plan again."
	}
	e := Failed(policy.Failure{Layer: layer, ByDesign: true, Summary: summary, Detail: detail, Next: next})
	e.State = policy.Stale
	return e
}

// Of turns whatever stopped a run into words for people.
func Of(err error, m *mask.Masker) *Ending {
	if e, ok := errors.AsType[*Ending](err); ok {
		return e
	}
	return Failed(policy.Failure{
		Layer: policy.LayerGate, Summary: "plangate could not go on.", Detail: m.String(err.Error()),
		Next: "Mend the cause, then press Plan again.",
	})
}

// LookAtTheState is the next step after an apply whose end nobody saw.
func LookAtTheState(env string) string {
	return "An admin has to check that no tool is still running, and look at the state and its lock. " +
		"Then /plangate clear " + env + ", and Plan again. plangate never repeats an apply."
}

// Delay is something that cannot be judged yet. The run stays as it is, says why, and is tried again.
type Delay struct {
	Why     string
	After   time.Duration // 0 to back off as usual
	Routine bool          // not worth a word unless it lasts
}

func (d *Delay) Error() string { return d.Why }

// Soon is a routine Delay.
func Soon(why string) error { return &Delay{Why: why, Routine: true} }

// Cancellation is a person's request to stop an apply.
type Cancellation struct{ By string }

func (c Cancellation) Error() string { return "cancelled by " + c.By }

// ErrRunEnded stops the work on a run that has ended meanwhile.
var ErrRunEnded = errors.New("the run has ended")
