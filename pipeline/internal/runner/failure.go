package runner

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/pipeline/internal/terraform"
	"github.com/plangate/plangate/policy"
)

const (
	fixAndMerge = "Merge a fix, or press Plan again if the cause was outside the repository."
	timeoutHint = "If it needs longer, raise the environment's `timeout`."
)

// toolFailed explains a tool's error, masked with all that the session has learnt.
func (s *Session) toolFailed(layer policy.Layer, summary string, err error) *outcome.Ending {
	detail := err.Error()
	if step, ok := errors.AsType[*terraform.Error](err); ok && step.Detail != "" {
		detail = step.Detail + "\n(" + detail + ")"
	}
	f := policy.Failure{Layer: layer, Summary: summary, Detail: strings.TrimSpace(s.masker().String(detail)), Next: fixAndMerge}
	if errors.Is(err, proc.ErrTimeout) {
		f.Next += " " + timeoutHint
	} else if advice := s.watchAdvice(f.Detail); advice != "" {
		f.Next += " " + advice
	}
	return outcome.Failed(f)
}

// terraformFailed tells the refusals that are by design from what broke.
func (s *Session) terraformFailed(summary string, err error) *outcome.Ending {
	e := s.toolFailed(policy.LayerTerraform, summary, err)
	f := e.Result.Failure
	f.Lacks = terraform.Lacks(err)
	switch {
	case errors.Is(err, terraform.ErrStale):
		return s.stale(policy.LayerTerraform, "Terraform refused the saved plan: things have changed since it was made.", f.Detail)
	case terraform.Locked(err):
		f.Summary = lockedBy(f.Detail)
		f.Detail = terraform.LockFirst(f.Detail)
		f.Next = "Wait for them, and press Plan again. " +
			cmp.Or(s.root.HowLockEnds(), "If the lock is dead, /plangate unlock "+s.env.Name+" releases it.")
	case f.Lacks == policy.LacksState:
		f.ByDesign = true
		f.Summary = "A state that it reads has no outputs yet."
		if s.root.IsUnit() {
			f.Summary += " No plan is made from mock_outputs."
		}
		f.Next = "Apply the root that writes that state, and press Plan again. If it is applied already, check the state's address."
	case f.Lacks == policy.LacksOutput && s.root.IsUnit():
		f.Next += " No plan is made from mock_outputs, so a dependency has to have each output that is read."
	case errors.Is(err, terraform.ErrNotPinned):
		f.Layer = policy.LayerGate
		f.ByDesign = true
		f.Summary = "A program is not the version that the repository pins."
	case errors.Is(err, terraform.ErrRemoteExecution):
		f.Layer = policy.LayerGate
		f.ByDesign = true
		f.Summary = "This root would run remotely, where it can be confirmed outside the gate."
		f.Next = "Set the workspace's execution mode to Local, and press Plan again."
	case errors.Is(err, terraform.ErrStateInWorkspace):
		f.Layer = policy.LayerGate
		f.ByDesign = true
		f.Summary = "This root would keep its state in the workspace, where it would be lost."
		f.Next = "Give the root a backend that keeps the state elsewhere, and merge that."
	}
	return e
}

func lockedBy(refusal string) string {
	summary := "Someone else holds the state's lock."
	if lock, found := terraform.ParseLock(refusal); found {
		summary += " " + lock.Describe(time.Now())
	}
	return summary
}

func (s *Session) stale(layer policy.Layer, summary, detail string) *outcome.Ending {
	return outcome.Stale(s.run, layer, summary, detail)
}
