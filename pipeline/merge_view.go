package pipeline

import (
	"context"

	"github.com/plangate/plangate/policy"
)

// MergeView is a merge, with how each of its environments stands before the gate.
type MergeView struct {
	Merge   *policy.Merge
	Channel string          // under the configuration in force
	Members []policy.Member // by name
}

// MergeView returns one merge.
func (r Reader) MergeView(ctx context.Context, id int64) (v MergeView, err error) {
	if v.Merge, err = r.Store.Merge(ctx, id); err != nil {
		return v, err
	}
	if v.Channel, err = r.mergeChannel(ctx, v.Merge); err != nil {
		return v, err
	}
	runs, err := r.Store.MergeRuns(ctx, id)
	for len(runs) > 0 && err == nil {
		own := 1
		for own < len(runs) && runs[own].Env == runs[0].Env {
			own++
		}
		member := policy.Member{Run: policy.StandsFor(runs[:own]), Elsewhere: r.outside(runs[0].Env, v.Channel)}
		member.Gate, err = r.gate(ctx, member.Run.Env)
		if err == nil && member.Run.State.Open() {
			member.Verdict = member.Gate.Judge(member.Run)
		}
		v.Members = append(v.Members, member)
		runs = runs[own:]
	}
	return v, err
}

// mergeChannel has a merge's card follow most of its environments.
func (r Reader) mergeChannel(ctx context.Context, merge *policy.Merge) (string, error) {
	names, err := r.Store.MergeEnvironments(ctx, merge.ID)
	counts := map[string]int{}
	commonest := merge.Channel
	for _, name := range names {
		if env := r.Config.Environments[name]; env != nil {
			channel := string(env.Channel)
			counts[channel]++
			if counts[channel] > counts[commonest] {
				commonest = channel
			}
		}
	}
	return commonest, err
}

func (r Reader) outside(name, channel string) bool {
	env := r.Config.Environments[name]
	return env != nil && string(env.Channel) != channel
}

// inMergeThread reports whether a run's card belongs in the thread of a merge's.
func (r Reader) inMergeThread(ctx context.Context, run *policy.Run) (bool, error) {
	if run.Merge == 0 {
		return false, nil
	}
	merge, err := r.Store.Merge(ctx, run.Merge)
	if err != nil {
		return false, err
	}
	channel, err := r.mergeChannel(ctx, merge)
	return !r.outside(run.Env, channel), err
}
