package pipeline

import (
	"slices"
	"time"

	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/policy"
)

// gatheringTime is how long a merge takes in more runs. A look that was cut short is made again well within it.
const gatheringTime = 10 * time.Minute

// gathering puts the runs that one look at a branch starts into merges, one for each channel that has enough.
type gathering struct {
	counts map[string]int // of those runs, by channel
}

func gather(observations []*source.Observation) gathering {
	g := gathering{counts: map[string]int{}}
	for _, o := range observations {
		if broughtByCommit(o) {
			g.counts[string(o.Env.Channel)]++
		}
	}
	return g
}

// broughtByCommit leaves out the runs of a first sight and of new settings, which no merge has started.
func broughtByCommit(o *source.Observation) bool {
	if resumes := o.State.Resumes; resumes != nil {
		return resumes.Appeared
	}
	before := o.Before.Noticed.Commit
	return o.Err == nil && before != "" && before != o.State.Version.Commit
}

// join sets the merge of the run that the observation is about to start.
func (g gathering) join(tx *envtx.Tx, o *source.Observation) error {
	tx.Env.DueMerge = 0
	if !broughtByCommit(o) {
		return nil
	}
	merge := &policy.Merge{Repo: o.Env.RepoKey, Branch: o.Env.Branch, Head: o.State.Head, Channel: string(o.Env.Channel), CreatedAt: tx.Now}
	known, err := tx.Store.MergesAt(tx.Ctx, merge.Head)
	i := slices.IndexFunc(known, func(m *policy.Merge) bool {
		return m.Repo == merge.Repo && m.Branch == merge.Branch && m.Channel == merge.Channel && tx.Now.Sub(m.CreatedAt) < gatheringTime
	})
	if i >= 0 {
		merge = known[i]
	} else if err == nil && g.counts[merge.Channel] >= policy.FewestForMerge {
		err = tx.Store.SaveMerge(tx.Ctx, merge)
	}
	tx.Env.DueMerge = merge.ID
	return err
}
