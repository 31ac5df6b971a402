package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

// Attention is how much an environment needs of people. The most comes first.
type Attention int

// An environment has the first of these that fits.
const (
	InTrouble Attention = iota
	AwaitingPeople
	Noteworthy
	InProgress
	Quiet
)

func (a Attention) String() string {
	return [...]string{"in trouble", "waiting for people", "with a note or an unapplied change", "in progress", "with nothing to do"}[a]
}

// Attention ranks the environment.
func (s Status) Attention() Attention {
	env := s.Gate.Env
	var state policy.State
	if s.Last != nil {
		state = s.Last.State
	}
	stalled := slices.ContainsFunc(s.Stalls, func(stall policy.Stall) bool { return stall.Env != "" })
	switch {
	case stalled, env.PartApplied:
		return InTrouble
	case state == policy.Failed && s.Last.TooEarly() && len(s.Gate.Judge(s.Last).Awaited()) > 0:
		return InProgress
	case state == policy.Failed && env.DestroyedBy == 0, state == policy.Interrupted:
		return InTrouble
	case state == policy.Held, state == policy.Waiting:
		return AwaitingPeople
	case state.Open():
		return InProgress
	case len(s.Gate.Notes()) > 0, len(env.Unapplied) > 0:
		return Noteworthy
	default:
		return Quiet
	}
}

// fewEnvironments is how many a list can show whole and still be read.
const fewEnvironments = 50

// Shortlist puts first the environments that need the most. Of many, it leaves out the quiet ones, and counts them all.
func Shortlist(all []Status) (listed []Status, counts string) {
	listed = slices.Clone(all)
	slices.SortStableFunc(listed, func(a, b Status) int { return cmp.Compare(a.Attention(), b.Attention()) })
	if len(all) <= fewEnvironments {
		return listed, ""
	}
	var tally [Quiet + 1]int
	for _, s := range all {
		tally[s.Attention()]++
	}
	var parts []string
	for rank, n := range tally {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, Attention(rank)))
		}
	}
	return listed[:len(all)-tally[Quiet]], fmt.Sprintf("%d environments: %s.", len(all), strings.Join(parts, ", "))
}
