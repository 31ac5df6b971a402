package policy

import (
	"slices"
	"strings"
)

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
	start := 0
	quoted := false
	for i := 0; i < len(address); i++ {
		c := address[i]
		switch {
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

// ResourceOf returns an address without its instance keys.
func ResourceOf(address string) string {
	var names []string
	for _, step := range splitAddress(address) {
		names = append(names, step.name)
	}
	return strings.Join(names, ".")
}

// TypeOf returns the type in a resource's address.
func TypeOf(address string) string {
	steps := splitAddress(address)
	return steps[max(len(steps)-2, 0)].name
}
