package terraform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/plangate/plangate/policy"
)

func (r Root) lockFlag() string {
	if r.Speculative {
		return "-lock=false"
	}
	return "-lock-timeout=" + r.LockTimeout.String()
}

// Plan saves a plan as planFile, which is absolute, and adds its secrets to Mask even if it errored.
// The plan's text goes to log.
func (r Root) Plan(ctx context.Context, planFile string, log *os.File) (policy.Plan, error) {
	if err := errors.Join(os.RemoveAll(planFile), os.RemoveAll(r.shownFile(planFile))); err != nil {
		return policy.Plan{}, &Error{Step: "plan", Err: err}
	}
	start, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return policy.Plan{}, &Error{Step: "plan", Err: err}
	}
	r.learnSources()
	args := []string{"plan", "-input=false", "-no-color", r.lockFlag(), "-out=" + planFile}
	args = slices.Concat(args, r.varFileFlags(), requestFlags(r.Request))
	planErr := r.run(ctx, "plan", args, log, log)
	if planErr != nil {
		if _, err := os.Stat(planFile); err != nil {
			return policy.Plan{}, planErr
		}
	}

	var plan policy.Plan
	shown := false
	showErr := r.show(ctx, planFile, func(text io.Reader) (err error) {
		plan, err = r.readPlan(text)
		shown = err == nil || planErr != nil // ReadPlan gives an errored plan's secrets before it refuses
		if err != nil {
			return err
		}
		return r.explain(ctx, &plan, text)
	})
	if err := cmp.Or(planErr, showErr); err != nil {
		if !shown {
			err = errors.Join(err, withhold(log, start))
		}
		return policy.Plan{}, err
	}
	return plan, nil
}

// withhold takes a plan's text back out of log. It can show secrets that only the plan's JSON would have marked.
func withhold(log *os.File, start int64) error {
	if err := log.Truncate(start); err != nil {
		return err
	}
	if _, err := log.Seek(start, io.SeekStart); err != nil {
		return err
	}
	_, err := fmt.Fprintln(log, "plangate: the plan's text is withheld, because its secrets could not be read to mask them.")
	return err
}

// MaskPlanSecrets adds the secrets of a saved plan to Mask.
func (r Root) MaskPlanSecrets(ctx context.Context, planFile string) error {
	r.learnSources()
	return r.show(ctx, planFile, func(text io.Reader) error {
		_, err := r.readPlan(text)
		return err
	})
}

// WriteJSON writes a saved plan's JSON, secrets and all, to a new private file.
func (r Root) WriteJSON(ctx context.Context, planFile, path string) error {
	return r.show(ctx, planFile, func(text io.Reader) error {
		return writeWhole(path, text)
	})
}
