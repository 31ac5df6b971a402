package terraform

import (
	"context"
	"errors"
	"os"
	"strings"
)

const lockRefusal = "Error acquiring the state lock"

// Locked reports whether a step failed because someone holds the state's lock.
func Locked(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && strings.Contains(failure.Detail, lockRefusal)
}

// ProbeLock returns Terraform's own words, unmasked, if the state is locked, and nothing if it is free.
// No command only asks, so this is a plan that neither waits nor refreshes, and is thrown away.
func (r Root) ProbeLock(ctx context.Context, log *os.File) (holder string, err error) {
	args := append([]string{"plan", "-input=false", "-no-color", "-refresh=false", "-lock-timeout=0s"}, r.varFileFlags()...)
	err = r.run(ctx, "plan", args, nil, log)
	if failure, _ := errors.AsType[*Error](err); Locked(err) {
		return failure.Detail, nil
	}
	return "", err
}
