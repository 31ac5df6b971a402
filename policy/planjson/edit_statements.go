package planjson

import (
	"maps"
	"slices"
	"strings"
)

// maxGrants bounds the work on one statement. Past it, its resources and principals are each compared as a whole.
const maxGrants = 5000

// grant is the smallest part of a policy: one action, on one resource, for one principal.
// Comparing those shows what was added, however the statements were rearranged.
type grant struct{ effect, action, resource, principal, condition string }

func isPolicy(value any) bool {
	fields, _ := value.(map[string]any)
	statements := members(fields["Statement"])
	return len(statements) > 0 && !slices.ContainsFunc(statements, func(s any) bool {
		statement, _ := s.(map[string]any)
		return statement["Effect"] == nil
	})
}

func (e *editor) statementLines(before, after any) setChange {
	old := e.grants(before)
	now := e.grants(after)
	return setChange{added: grantLines(grantsOnlyIn(now, old)), removed: grantLines(grantsOnlyIn(old, now))}
}

func (e *editor) grants(document any) (all []grant) {
	fields, _ := document.(map[string]any)
	for _, s := range members(fields["Statement"]) {
		statement, _ := s.(map[string]any)
		actions := e.targets(statement, "Action")
		resources := e.targets(statement, "Resource")
		principals := e.targets(statement, "Principal")
		if len(actions)*len(resources)*len(principals) > maxGrants {
			resources = []string{strings.Join(resources, ", ")}
			principals = []string{strings.Join(principals, ", ")}
		}
		g := grant{effect: e.words("Effect", statement["Effect"])}
		if condition, _ := statement["Condition"].(map[string]any); len(condition) > 0 {
			g.condition = e.fieldWords(condition)
		}
		for _, g.principal = range principals {
			for _, g.action = range actions {
				for _, g.resource = range resources {
					all = append(all, g)
				}
			}
		}
	}
	return all
}

// targets returns what a statement has under a key, or under its negation, which only means something as a whole.
func (e *editor) targets(statement map[string]any, key string) []string {
	list := func(value any) (words []string) {
		items := members(value)
		if byType, isObject := value.(map[string]any); isObject { // {"AWS": …, "Service": …}
			items = nil
			for _, kind := range slices.Sorted(maps.Keys(byType)) {
				items = append(items, members(byType[kind])...)
			}
		}
		for _, item := range items {
			words = append(words, e.words(key, item))
		}
		return words
	}
	if excepted := list(statement["Not"+key]); len(excepted) > 0 {
		slices.Sort(excepted)
		return []string{"all but " + strings.Join(excepted, ", ")}
	}
	if named := list(statement[key]); len(named) > 0 {
		return named
	}
	return []string{""}
}

func grantsOnlyIn(these, those []grant) (only []grant) {
	seen := map[grant]bool{}
	for _, g := range those {
		seen[g] = true
	}
	for _, g := range these {
		if !seen[g] {
			seen[g] = true
			only = append(only, g)
		}
	}
	return only
}

// grantLines joins grants into as few sentences as it easily can.
func grantLines(grants []grant) (lines []string) {
	grants = joinGrants(grants, func(g *grant) *string { return &g.action })
	grants = joinGrants(grants, func(g *grant) *string { return &g.resource })
	for _, g := range joinGrants(grants, func(g *grant) *string { return &g.principal }) {
		words := g.effect + " " + g.action
		for _, part := range [][2]string{{" on ", g.resource}, {" for ", g.principal}, {" if ", g.condition}} {
			if part[1] != "" {
				words += part[0] + part[1]
			}
		}
		lines = append(lines, words)
	}
	return lines
}

// joinGrants merges the grants that differ in one part only.
func joinGrants(grants []grant, part func(*grant) *string) (joined []grant) {
	places := map[grant]int{}
	for _, g := range grants {
		rest := g
		*part(&rest) = ""
		if i, seen := places[rest]; seen {
			*part(&joined[i]) += ", " + *part(&g)
			continue
		}
		places[rest] = len(joined)
		joined = append(joined, g)
	}
	return joined
}
