package runner

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/policy"
)

var completedStep = regexp.MustCompile(`^(.+?)(?: \(deposed object \w+\))?: (Creation|Modifications|Destruction|Import) complete`)

// step is one thing that Terraform does to an address, by the word with which it reports its end.
type step struct{ address, word string }

func stepsOf(change policy.Change) (steps []step) {
	if change.Importing {
		steps = append(steps, step{change.Address, "Import"})
	}
	for _, action := range change.Actions {
		if word := stepWords[action]; word != "" {
			steps = append(steps, step{change.Address, word})
		}
	}
	return steps
}

var stepWords = map[string]string{"create": "Creation", "update": "Modifications", "delete": "Destruction"}

// Completion sorts the plan's changes by what the apply's log reports of them. It is empty if the log is not on this node.
func (s *Session) Completion() policy.Completion {
	log := s.applyLog(policy.LayerTerraform)
	if _, err := os.Stat(log); err != nil || s.run.Plan == nil {
		return policy.Completion{}
	}
	return completion(log, s.run.Plan, s.standIn)
}

// completion repeats only addresses from the plan. standIn gives the alias that the plan has for a secret key.
func completion(log string, plan *policy.Plan, standIn func(key string) string) (c policy.Completion) {
	// An address's deposed objects end with the same line as it does, so such steps count only once all have ended.
	outstanding := map[step]int{}
	aliases := map[string]bool{}
	for _, change := range plan.Changes {
		for _, s := range stepsOf(change) {
			outstanding[s]++
		}
		mask.ReplaceKeys(change.Address, func(key string) string {
			aliases[key] = true
			return key
		})
	}
	asPlanned := func(key string) string {
		if alias := standIn(key); aliases[alias] {
			return alias
		}
		return key
	}
	(&follower{path: log}).lines(func(line string) {
		if !strings.Contains(line, " complete") {
			return
		}
		if m := completedStep.FindStringSubmatch(line); m != nil {
			done := step{m[1], m[2]}
			if _, planned := outstanding[done]; !planned {
				done.address = mask.ReplaceKeys(done.address, asPlanned)
			}
			outstanding[done]--
		}
	})
	for _, change := range plan.Changes {
		steps := stepsOf(change)
		switch {
		case len(steps) == 0:
		case !slices.ContainsFunc(steps, func(s step) bool { return outstanding[s] > 0 }):
			c.Finished = append(c.Finished, change.Key())
		default:
			c.Unfinished = append(c.Unfinished, change.Key())
			if change.Kind() == policy.Replace && outstanding[step{change.Address, stepWords["delete"]}] <= 0 {
				c.Destroyed = append(c.Destroyed, change.Key())
			}
		}
	}
	return c
}
