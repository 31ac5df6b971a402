package pipeline

import (
	"context"

	"github.com/plangate/plangate/pipeline/internal/ansible"
	"github.com/plangate/plangate/pipeline/internal/runner"
	"github.com/plangate/plangate/policy"
)

// Preview is `plangate preview`: Ansible's check mode for a person at a shell, with no configuration and no gate.
func Preview(ctx context.Context, args []string, diffs bool) (policy.Preview, error) {
	return runner.PreviewHere(ctx, args, diffs)
}

// Advice returns the usual way to let check mode predict a blind spot.
func Advice(blind policy.Task) string { return ansible.Advice(blind) }
