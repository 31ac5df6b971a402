package runner

import (
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/policy"
)

// longestRisk is how many bytes are kept of a risk's text, which may quote values.
const longestRisk = 300

// alias stands in for a name that holds a secret. It is the same every time and differs between names,
// so hosts and instances can still be counted and matched.
func (s *Session) alias(m *mask.Masker, name string) string {
	if m.String(name) == name {
		return name
	}
	return s.standIn(name)
}

func (s *Session) standIn(name string) string { return "***" + s.vault.KeyedHash([]byte(name))[:6] }

// hideValues keys the hashes of values, and takes secrets out of instance keys.
// A key stays if a destroy pattern spells it out: hiding it must never change the verdict.
func (s *Session) hideValues(plan *policy.Plan) {
	shown := map[string]string{}
	for i, change := range plan.Changes {
		plan.Changes[i].Values = s.vault.KeyedHash([]byte(change.Values))[:16]
		plan.Changes[i].Edits = s.shownEdits(change.Edits)
		for j, risk := range change.Risks {
			change.Risks[j].Text = mask.Abridge(s.mask.String(risk.Text), longestRisk)
		}
		hidden := plan.Changes[i]
		hidden.Address = s.hideKeys(change.Address)
		hidden.PreviousAddress = s.hideKeys(change.PreviousAddress)
		if rules := s.env.Rules.Destroy; rules.Judge(hidden) == rules.Judge(change) {
			plan.Changes[i] = hidden
		}
		shown[change.Address] = plan.Changes[i].Address
	}
	for i, address := range plan.Invocations {
		plan.Invocations[i] = s.hideKeys(address)
	}
	s.spareAddresses(plan)
	s.hideExplanations(plan, shown)
}

func (s *Session) hideKeys(address string) string {
	return mask.ReplaceKeys(address, func(key string) string {
		if s.mask.HidesKey(key) {
			return s.standIn(key)
		}
		return key
	})
}

// spareAddresses keeps the masker from the addresses that a plan's card prints, whatever it learns later.
func (s *Session) spareAddresses(plan *policy.Plan) {
	for _, change := range plan.Changes {
		s.mask.AddPrinted(change.Address)
		s.mask.AddPrinted(change.PreviousAddress)
	}
	for _, address := range plan.Invocations {
		s.mask.AddPrinted(address)
	}
}

// masker is for a tool's words. An apply has a session of its own, which has yet to be told what the card printed.
func (s *Session) masker() *mask.Masker {
	if s.run != nil && s.run.Plan != nil {
		s.spareAddresses(s.run.Plan)
	}
	return s.mask
}

// hideHost trusts names from an inventory in Git, unless one is a configured secret.
func (s *Session) hideHost(name string) string {
	if s.env.Ansible.InventoryFromOutput == "" {
		return s.alias(s.configured, name)
	}
	return s.alias(s.mask, name)
}
