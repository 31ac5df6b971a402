package runner

import (
	"context"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansible"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/policy"
)

// checkFleet runs the check on the hosts that this session is for, less any that are down.
func (s *Session) checkFleet(ctx context.Context, pb ansible.Playbook) (policy.Preview, error) {
	switch {
	case s.unmerged:
		preview, err := pb.CheckFleet(ctx, nil)
		if len(preview.LeftOut) > 0 {
			preview.Warnings = append(preview.Warnings, "Unreachable, so not previewed: "+strings.Join(preview.LeftOut, ", ")+".")
		}
		return preview, err
	case s.run.State == policy.Approved:
		preview, err := pb.RecheckFleet(ctx, s.run.Preview.LeftOut)
		s.droppedOut = preview.LeftOut
		return preview, err
	case s.checksDrift(), s.run.Repair != "": // what a host has missed is not drift, and no repair's to apply unseen
		return pb.CheckFleet(ctx, s.job.Playbook.Behind.Names())
	default:
		return pb.CheckFleet(ctx, nil)
	}
}

// stillDown ends a catch-up that reached nobody. As a hold, it could be waived and applied unseen.
func (s *Session) stillDown(preview policy.Preview) error {
	return outcome.Failed(policy.Failure{
		Layer: policy.LayerAnsible, Summary: "None of the hosts that are behind can be reached yet.", Detail: s.mask.String(preview.Error),
		Next: "Press Plan again once one is back. If they are gone for good, take them out of the inventory: the next run or drift check then forgets them.",
	})
}
