package terraform

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

// requestFlags joins each address to its flag, so that none can be read as a flag itself.
func requestFlags(q policy.Request) []string {
	var flags []string
	if q.Kind == policy.AskDestroy {
		flags = append(flags, "-destroy")
	}
	for _, address := range q.Replace {
		flags = append(flags, "-replace="+address)
	}
	for _, address := range q.Target {
		flags = append(flags, "-target="+address)
	}
	return flags
}

// Unlock releases the lock with that ID. Some backends release any lock, so the caller has just seen that it is this one.
func (r Root) Unlock(ctx context.Context, id string, log *os.File) error {
	if strings.HasPrefix(id, "-") { // Terragrunt does not pass on a "--"
		return &Error{Step: "force-unlock", Err: errors.New("the lock's ID would be read as a flag")}
	}
	return r.alterState(ctx, []string{"force-unlock", "-no-color", "-force"}, id, log)
}

// Push stores a state file. The engine refuses one of another lineage, or that is not newer.
func (r Root) Push(ctx context.Context, file string, log *os.File) error {
	return r.alterState(ctx, []string{"state", "push", "-no-color", r.lockFlag()}, file, log)
}

// alterState gives a command the reach of an apply.
func (r Root) alterState(ctx context.Context, command []string, operand string, log *os.File) error {
	runner, after, err := r.confine(ctx, "apply")
	defer after()
	if err != nil {
		return &Error{Step: command[0], Detail: err.Error(), Err: err}
	}
	r.Runner = runner
	if r.isOpenTofu() { // its backend may use variables
		command = slices.Concat(command, r.varFileFlags())
	}
	return r.run(ctx, command[0], append(command, operand), log, log)
}
