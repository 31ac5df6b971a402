package runner

import (
	"context"
	"errors"

	"github.com/plangate/plangate/pipeline/internal/ansible"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/policy"
)

// narrow gives the playbook the request's hosts and tags. A preview first makes sure that each of them matches.
func (s *Session) narrow(ctx context.Context, pb ansible.Playbook) (narrowed ansible.Playbook, err error) {
	q := s.run.Request
	if !q.NarrowsPlaybook() {
		return pb, nil
	}
	if s.run.State == policy.Planning && q.Kind != policy.AskCatchUp { // nobody typed those hosts, and some may have left
		err = pb.Match(ctx, q)
	}
	if err == nil {
		narrowed, err = pb.Narrow(ctx, q)
	}
	if mismatch, ok := errors.AsType[ansible.NoMatchError](err); ok {
		return pb, outcome.Failed(*policy.NoMatch(policy.LayerAnsible, string(mismatch)))
	}
	return narrowed, err
}
