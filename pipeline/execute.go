package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/plangate/plangate/pipeline/internal/ansible"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// lastLookTimeout bounds reading the state after an apply, which is done even when the apply was cancelled.
const lastLookTimeout = 2 * time.Minute

const afterPartApply = "Nothing is retried. Merge a fix or a revert, or press Plan again: the next run covers both tools."

// execution is a claimed apply in progress.
type execution struct {
	*job
	p      *Pipeline
	result policy.Result
	output []*os.File
}

// execute runs the saved plan and then the playbook, and says what became of them.
func (p *Pipeline) execute(ctx context.Context, j *job) (policy.State, policy.Result) {
	x := &execution{job: j, p: p}
	var err error
	if j.run.Scope.Terraform {
		err = x.terraform(ctx)
	}
	if err == nil && j.run.Scope.Ansible {
		err = x.ansible(ctx)
	}
	if sealErr := j.sealLogs(ctx, storage.ApplyLog, x.output...); sealErr != nil {
		x.result.Note = "The log could not be stored: " + sealErr.Error()
	}
	x.result.Lineage = j.state.Lineage
	if j.identity != nil {
		x.result.StateLocation = j.identity.Location
	}
	if err == nil {
		return policy.Applied, x.result
	}

	state, ended := outcome(err, j.mask)
	x.result.Failure, x.result.Unknown = ended.Failure, x.result.Unknown || ended.Unknown
	switch f := x.result.Failure; {
	case state == policy.Stale:
		x.result.Terraform = ""
		return state, x.result
	case ended.Unknown:
	case x.result.Unknown:
		state, f.Next = policy.Interrupted, lookAtTheState(j.env.Name)
	case ctx.Err() != nil:
		state, f.Next = policy.Interrupted, afterPartApply
		f.Summary = "The apply was stopped, because " + context.Cause(ctx).Error() + "."
		if c, ok := errors.AsType[cancellation](context.Cause(ctx)); ok {
			f.ByDesign, f.Summary = true, fmt.Sprintf("The apply was %s.", c.Error())
		}
	default:
		f.Next = strings.Replace(f.Next, fixAndMerge, afterPartApply, 1)
	}
	return state, x.result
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
			rescued.result.Failure.Detail = x.terraformFailed("", applyErr).result.Failure.Detail
		}
		return rescued
	}
	if applyErr != nil {
		return x.terraformFailed("The apply failed.", applyErr)
	}
	if x.run.Plan.Incomplete {
		return failed(policy.Failure{
			Layer: policy.LayerTerraform, ByDesign: true, Next: "Press Plan again for the rest.",
			Summary: "The plan was applied, but it was incomplete, so the commit does not count as applied.",
		})
	}
	x.result.Terraform = policy.Fully
	_ = x.note(context.WithoutCancel(ctx)) // only for a crash; the outcome says so too
	return stateErr
}

func (x *execution) ansible(ctx context.Context) error {
	if x.run.Scope.Terraform && !x.run.Plan.WritesFiles() { // Terraform may have taken long
		if edited, err := x.p.editedServerFiles(x.env, x.run); err != nil {
			return err
		} else if edited != "" {
			return failed(policy.Failure{Layer: policy.LayerGate, ByDesign: true, Summary: edited, Next: afterPartApply})
		}
	}
	var result ansible.Result
	err := x.withOutputs(x.playbook(), func(pb ansible.Playbook) error {
		log, err := x.begin(ctx, policy.LayerAnsible, &x.result.Ansible)
		if err != nil {
			return err
		}
		defer x.report(ctx, ansibleProgress(log.Name()))()
		masked := x.mask.Writer(log)
		result, err = pb.Apply(ctx, *x.run.Preview, masked)
		x.result.ActualChanges, x.result.Ran, x.result.Unknown = &result.ActualChanges, result.Tasks, errors.Is(err, proc.ErrKilled)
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
	_ = x.note(context.WithoutCancel(ctx)) // as for Terraform
	return nil
}

// begin stores that a tool is about to act, so that after a crash it is known how far the apply got.
func (x *execution) begin(ctx context.Context, tool policy.Layer, extent *policy.Extent) (*os.File, error) {
	log, err := x.keep(os.OpenFile(x.applyLog(tool), os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o600))
	if err != nil {
		return nil, err
	}
	*extent = policy.Partly
	if err := x.note(ctx); err != nil {
		*extent = ""
		return nil, err
	}
	x.output = append(x.output, log)
	return log, nil
}

// note stores how far the apply has got. It fails if this node was taken for dead, so that no further tool starts.
func (x *execution) note(ctx context.Context) error {
	ended := errRunEnded
	err := x.p.changeRun(ctx, x.run, policy.Applying, func(_ *change, run *policy.Run) error {
		run.Result, ended = x.result, nil
		return nil
	})
	return cmp.Or(err, ended)
}
