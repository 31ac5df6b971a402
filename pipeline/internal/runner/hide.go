package runner

import (
	"regexp"

	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/policy"
)

var instanceKey = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// alias stands in for a name that holds a secret. It is the same every time and differs between names,
// so hosts and instances can still be counted and matched.
func (s *Session) alias(m *mask.Masker, name string) string {
	if m.String(name) == name {
		return name
	}
	return "***" + s.vault.KeyedHash([]byte(name))[:6]
}

// hideValues keys the hashes of values, and takes configured secrets out of instance keys.
// A key stays if a destroy pattern spells it out: hiding it must never change the verdict.
func (s *Session) hideValues(plan *policy.Plan) {
	hide := func(address string) string {
		return instanceKey.ReplaceAllStringFunc(address, func(key string) string {
			return `"` + s.alias(s.configured, key[1:len(key)-1]) + `"`
		})
	}
	for i, change := range plan.Changes {
		plan.Changes[i].Values = s.vault.KeyedHash([]byte(change.Values))[:16]
		hidden := plan.Changes[i]
		hidden.Address = hide(change.Address)
		hidden.PreviousAddress = hide(change.PreviousAddress)
		if rules := s.env.Rules.Destroy; rules.Judge(hidden) == rules.Judge(change) {
			plan.Changes[i] = hidden
		}
	}
	for i, address := range plan.Invocations {
		plan.Invocations[i] = hide(address)
	}
}

// hideHost trusts names from an inventory in Git, unless one is a configured secret.
func (s *Session) hideHost(name string) string {
	if s.env.Ansible.InventoryFromOutput == "" {
		return s.alias(s.configured, name)
	}
	return s.alias(s.mask, name)
}
