package runner

import (
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/policy"
)

// How many bytes are kept of a command or a check's message, and of a value.
const (
	longestText  = 4000
	longestValue = 120
)

// hideExplanations masks what package explain has added to a plan. shown has each change's address as the card prints it.
func (s *Session) hideExplanations(plan *policy.Plan, shown map[string]string) {
	address := func(unmasked string) string {
		if printed, isChange := shown[unmasked]; isChange {
			return printed
		}
		return s.hideKeys(unmasked)
	}
	for i := range plan.Changes {
		change := &plan.Changes[i]
		change.CausedBy = address(change.CausedBy)
		change.RenamedTo = address(change.RenamedTo)
		for j, host := range change.Loss.Hosts {
			change.Loss.Hosts[j] = s.hideHost(host)
		}
	}
	commands := map[string]string{} // every instance of a resource has the same
	for i := range plan.Provisioners {
		p := &plan.Provisioners[i]
		if _, masked := commands[p.Command]; !masked {
			commands[p.Command] = mask.Abridge(s.mask.String(p.Command), longestText)
		}
		p.Address = address(p.Address)
		p.Command = commands[p.Command]
	}
	for i := range plan.FailedChecks {
		check := &plan.FailedChecks[i]
		check.Address = address(check.Address)
		check.Message = mask.Abridge(s.mask.String(check.Message), longestText)
	}
	for i := range plan.Kept {
		kept := &plan.Kept[i]
		kept.Address = address(kept.Address)
		kept.Value = s.mask.String(kept.Value)
		if !s.env.CardValues || len(kept.Value) > longestValue {
			kept.Value = ""
		}
	}
}
