package policy

import (
	"slices"
	"strings"
)

// DestroyRules are an environment's standing answers to destructive changes, as patterns for [Match].
type DestroyRules struct {
	Never []string `json:"never,omitempty"`
	Allow []string `json:"allow,omitempty"`
}

// DestroyVerdict is what the rules make of one change.
type DestroyVerdict string

// The verdicts, from the mildest.
const (
	Harmless   DestroyVerdict = "harmless"   // it destroys nothing
	Preallowed DestroyVerdict = "preallowed" // Allow covers it
	Blocked    DestroyVerdict = "blocked"    // held until someone allows it
	Forbidden  DestroyVerdict = "forbidden"  // Never covers it, and nobody can allow it
)

// Judge reads Never widely and Allow narrowly, so that neither a move nor a new count strips an object of its protection.
func (r DestroyRules) Judge(c Change) DestroyVerdict {
	switch {
	case !c.Destructive():
		return Harmless
	case r.forbids(c.Address), c.moved() && r.forbids(c.PreviousAddress):
		return Forbidden
	case c.understood() && r.allows(c.Address) && (!c.moved() || r.allows(c.PreviousAddress)):
		return Preallowed
	default:
		return Blocked
	}
}

func (r DestroyRules) allows(address string) bool { return matchesAnyPattern(r.Allow, address) }

// forbids tries the address from each of its modules inwards. A pattern that is a module's address covers all that is in it.
func (r DestroyRules) forbids(address string) bool {
	if len(r.Never) == 0 {
		return false
	}
	steps := splitAddress(address)
	resource := 0 // where the module prefix ends
	for len(steps)-resource > 2 && steps[resource] == (addressStep{name: "module"}) {
		resource += 2
	}
	for from := 0; from <= resource; from += 2 {
		for _, spelling := range addressSpellings(steps[from:]) {
			if matchesAnyPattern(r.Never, spelling) {
				return true
			}
		}
		for to := from + 2; to <= resource; to += 2 {
			for _, module := range addressSpellings(steps[from:to]) {
				if slices.Contains(r.Never, module) {
					return true
				}
			}
		}
	}
	return false
}

func matchesAnyPattern(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, text) })
}

// Match reports whether the whole of text fits pattern, in which * is any text and nothing else is special.
func Match(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		return pattern == text
	}
	rest, ok := strings.CutPrefix(text, parts[0])
	for i := 1; ok && i < len(parts)-1; i++ {
		_, rest, ok = strings.Cut(rest, parts[i])
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}

// addressStep is what lies between two dots of an address: a name, and perhaps an instance key with its brackets.
type addressStep struct{ name, key string }

// splitAddress cuts at the dots that are outside quoted keys.
func splitAddress(address string) []addressStep {
	var steps []addressStep
	add := func(step string) {
		name, _, _ := strings.Cut(step, "[")
		steps = append(steps, addressStep{name: name, key: step[len(name):]})
	}
	start, quoted := 0, false
	for i := 0; i < len(address); i++ {
		switch c := address[i]; {
		case c == '\\' && quoted:
			i++
		case c == '"':
			quoted = !quoted
		case c == '.' && !quoted:
			add(address[start:i])
			start = i + 1
		}
	}
	add(address[start:])
	return steps
}

// addressSpellings writes steps in full, and with each run of their instance keys left out.
func addressSpellings(steps []addressStep) []string {
	without := func(first, last int) string {
		parts := make([]string, len(steps))
		for i, step := range steps {
			parts[i] = step.name
			if i < first || i > last {
				parts[i] += step.key
			}
		}
		return strings.Join(parts, ".")
	}
	spellings := []string{without(0, -1)}
	for first := range steps {
		for last := first; last < len(steps); last++ {
			if steps[first].key != "" && steps[last].key != "" {
				spellings = append(spellings, without(first, last))
			}
		}
	}
	return spellings
}
