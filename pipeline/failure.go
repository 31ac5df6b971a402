package pipeline

import (
	"errors"
	"regexp"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/pipeline/internal/terraform"
	"github.com/plangate/plangate/policy"
)

const (
	fixAndMerge = "Merge a fix, or press Plan again if the cause was outside the repository."
	timeoutHint = "If it needs longer, raise the environment's `timeout`."
	watchHint   = "The workspace holds only watched paths: if that file is elsewhere in the repository, add it to `watch`."
)

var missingFile = regexp.MustCompile(`(?i)no such file|no file exists|could not (find|be found)|(was )?not found|unable to retrieve file`)

func lookAtTheState(env string) string {
	return "An admin has to check that no tool is still running, and look at the state and its lock. " +
		"Then /plangate clear " + env + ", and Plan again. plangate never unlocks a state or repeats an apply."
}

// ending is an error that says how its run ends.
type ending struct {
	state  policy.State
	result policy.Result
}

func (e *ending) Error() string { return e.result.Failure.Error() }

func failed(f policy.Failure) *ending {
	return &ending{state: policy.Failed, result: policy.Result{Failure: &f}}
}

// outcome turns whatever stopped a run into words for people.
func outcome(err error, m *mask.Masker) (policy.State, policy.Result) {
	e, ok := errors.AsType[*ending](err)
	if !ok {
		e = failed(policy.Failure{
			Layer: policy.LayerGate, Summary: "plangate could not go on.", Detail: m.String(err.Error()),
			Next: "Mend the cause, then press Plan again.",
		})
	}
	return e.state, e.result
}

// toolFailed explains a tool's error, masked with all that the job has learnt.
func (j *job) toolFailed(layer policy.Layer, summary string, err error) *ending {
	detail := err.Error()
	if step, ok := errors.AsType[*terraform.Error](err); ok && step.Detail != "" {
		detail = step.Detail + "\n(" + detail + ")"
	}
	f := policy.Failure{Layer: layer, Summary: summary, Detail: strings.TrimSpace(j.mask.String(detail)), Next: fixAndMerge}
	if errors.Is(err, proc.ErrTimeout) {
		f.Next += " " + timeoutHint
	} else if missingFile.MatchString(f.Detail) {
		f.Next += " " + watchHint
	}
	return failed(f)
}

// terraformFailed tells the refusals that are by design (G7, G12) from what broke.
func (j *job) terraformFailed(summary string, err error) *ending {
	e := j.toolFailed(policy.LayerTerraform, summary, err)
	f := e.result.Failure
	switch {
	case errors.Is(err, terraform.ErrStale):
		return j.stale(policy.LayerTerraform, "Terraform refused the saved plan: things have changed since it was made.", f.Detail)
	case terraform.Locked(err):
		f.Summary, f.Next = "Someone else holds the state's lock.", "Wait for them, or free a dead lock with terraform force-unlock: plangate never does. Then press Plan again."
	case errors.Is(err, terraform.ErrStateInWorkspace):
		f.Layer, f.ByDesign, f.Summary = policy.LayerGate, true, "This root would keep its state in the workspace, where it would be lost."
		f.Next = "Give the root a backend that keeps the state elsewhere, and merge that."
	}
	return e
}

func (j *job) stale(layer policy.Layer, summary, detail string) *ending {
	next := "A new plan is on its way, with a card of its own."
	if j.run.Cause == policy.AfterStale {
		next = "That is twice in a row, so find what else is making changes. Then plan again."
	}
	return &ending{state: policy.Stale, result: policy.Result{
		Failure: &policy.Failure{Layer: layer, ByDesign: true, Summary: summary, Detail: detail, Next: next},
	}}
}
