package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/pipeline/internal/ansible"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// lastLookTimeout bounds reading the state after an apply, which is done even when the apply was cancelled.
const lastLookTimeout = 2 * time.Minute

// afterPartApply is the next step when an apply has begun and not finished.
func (s *Session) afterPartApply() string {
	if !s.run.Request.Settles() {
		return "Nothing is retried. Remove the cause and press Plan again, which asks for the same once more."
	}
	return "Nothing is retried. Merge a fix or a revert, or press Plan again: the next run covers both tools."
}

// Recorder stores how an apply is going.
type Recorder interface {
	// Reached stores how far the apply has got. It fails if the run has ended, so that no further tool starts.
	Reached(ctx context.Context, result policy.Result) error
	Progress(ctx context.Context, text string)
}

// execution is an apply in progress.
type execution struct {
	*Session
	recorder Recorder
	result   policy.Result
	output   []*os.File
}

// Apply runs the saved plan and then the playbook, with the apply's credentials, and says what became of them.
func (s *Session) Apply(ctx context.Context, approvers []string, recorder Recorder) (policy.State, policy.Result) {
	x := &execution{Session: s, recorder: recorder}
	err := s.prepareApply(ctx, approvers)
	if err == nil && s.run.Request.Kind == policy.AskUnlock {
		err = x.unlock(ctx)
	}
	if err == nil && s.run.Scope.Terraform {
		err = x.terraform(ctx)
	}
	if err == nil && s.run.Scope.Ansible {
		err = x.ansible(ctx)
	}
	if sealErr := s.sealLogs(ctx, storage.ApplyLog, x.output...); sealErr != nil {
		x.result.Note = "The log could not be stored: " + sealErr.Error()
	}
	x.result.Note = strings.TrimSpace(x.result.Note + " " + s.keepWritten(ctx))
	x.result.Lineage = s.state.Lineage
	if s.identity != nil {
		x.result.StateLocation = s.identity.Location
	}
	if err == nil {
		return policy.Applied, x.result
	}
	state := x.explain(ctx, outcome.Of(err, s.mask))
	if x.result.Terraform == policy.Partly {
		x.result.Completion = s.Completion()
	}
	return state, x.result
}

// prepareApply readies the folders that StartAfresh has made. No program may run in them with a preview's credentials.
func (s *Session) prepareApply(ctx context.Context, approvers []string) error {
	if err := s.raise(ctx, approvers); err != nil {
		return err
	}
	if err := s.reinitialise(ctx); err != nil {
		return err
	}
	return s.takeBaseline()
}

// explain puts a failure into the result, with the next step for an apply that had begun.
func (x *execution) explain(ctx context.Context, ending *outcome.Ending) policy.State {
	f := ending.Result.Failure
	x.result.Failure = f
	x.result.Unknown = x.result.Unknown || ending.Result.Unknown
	switch {
	case ending.State == policy.Stale:
		x.result.Terraform = ""
	case ending.Result.Unknown:
	case x.result.Unknown:
		f.Next = outcome.LookAtTheState(x.env.Name)
		return policy.Interrupted
	case ctx.Err() != nil:
		f.Next = x.afterPartApply()
		f.Summary = "The apply was stopped, because " + context.Cause(ctx).Error() + "."
		if c, ok := errors.AsType[outcome.Cancellation](context.Cause(ctx)); ok {
			f.ByDesign = true
			f.Summary = fmt.Sprintf("The apply was %s.", c.Error())
		}
		return policy.Interrupted
	default:
		f.Next = strings.Replace(f.Next, fixAndMerge, x.afterPartApply(), 1)
	}
	return ending.State
}

func (x *execution) terraform(ctx context.Context) error {
	log, err := x.begin(ctx, policy.LayerTerraform, &x.result.Terraform)
	if err != nil {
		return err
	}
	stop := x.report(ctx, terraformProgress(log.Name(), x.run.Plan))
	applyErr := x.root.Apply(ctx, x.planFile(), log)
	stop()
	x.result.Unknown = errors.Is(applyErr, proc.ErrKilled)

	// The new state holds new secrets, which the masker needs before any of the log is quoted.
	lastLook, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastLookTimeout)
	defer cancel()
	stateErr := x.readState(lastLook)
	if rescued := x.rescueState(ctx); rescued != nil {
		if applyErr != nil {
			rescued.Result.Failure.Detail = x.terraformFailed("", applyErr).Result.Failure.Detail
		}
		return rescued
	}
	if applyErr != nil {
		return x.terraformFailed("The apply failed.", applyErr)
	}
	if x.run.Plan.Incomplete {
		return outcome.Failed(policy.Failure{
			Layer: policy.LayerTerraform, ByDesign: true, Next: "Press Plan again for the rest.",
			Summary: "The plan was applied, but it was incomplete, so the commit does not count as applied.",
		})
	}
	x.result.Terraform = policy.Fully
	_ = x.recorder.Reached(context.WithoutCancel(ctx), x.result) // only for a crash; the outcome says so too
	return stateErr
}

func (x *execution) ansible(ctx context.Context) error {
	if x.run.Scope.Terraform && !x.run.Plan.WritesFiles() { // Terraform may have taken long
		if edited, err := x.editedServerFiles(); err != nil {
			return err
		} else if edited != "" {
			return outcome.Stopped(edited, x.afterPartApply())
		}
	}
	var result ansible.Result
	err := x.withOutputs(x.playbook(), func(pb ansible.Playbook) error {
		pb, err := x.narrow(ctx, pb)
		if err != nil {
			return err
		}
		log, err := x.begin(ctx, policy.LayerAnsible, &x.result.Ansible)
		if err != nil {
			return err
		}
		defer x.report(ctx, ansibleProgress(log.Name()))()
		masked := x.mask.Writer(log)
		result, x.result.Behind, err = pb.ApplyFleet(ctx, *x.run.Preview, slices.Concat(x.run.Preview.LeftOut, x.droppedOut), masked)
		x.result.ActualChanges = &result.ActualChanges
		x.result.Ran = result.Tasks
		x.result.Unknown = errors.Is(err, proc.ErrKilled)
		return errors.Join(err, masked.Close())
	})
	switch {
	case err != nil:
		return x.toolFailed(policy.LayerAnsible, "The playbook could not be run to its end.", err)
	case result.Problem == policy.NoHostReached:
		return x.toolFailed(policy.LayerAnsible, "The playbook reached no host.", errors.New(result.Error))
	case result.Problem != "":
		return x.toolFailed(policy.LayerAnsible, "The playbook failed.", errors.New(result.Error))
	}
	x.result.Ansible = policy.Fully
	_ = x.recorder.Reached(context.WithoutCancel(ctx), x.result) // as for Terraform
	return nil
}

// begin stores that a tool is about to act, so that after a crash it is known how far the apply got.
func (x *execution) begin(ctx context.Context, tool policy.Layer, extent *policy.Extent) (*os.File, error) {
	log, err := x.keep(os.OpenFile(x.applyLog(tool), os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o600))
	if err != nil {
		return nil, err
	}
	*extent = policy.Partly
	if err := x.recorder.Reached(ctx, x.result); err != nil {
		*extent = ""
		return nil, err
	}
	x.output = append(x.output, log)
	return log, nil
}
