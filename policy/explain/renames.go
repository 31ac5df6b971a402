package explain

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

var (
	// naming are the attributes by which a cloud knows an object.
	naming = regexp.MustCompile(`^(name|bucket|identifier|\w+_identifier|(function|table|cluster|domain)_name|(dataset|table|secret|replication_group)_id|metadata\.0\.name)$`)
	// placing are those that say where the name is unique.
	placing = regexp.MustCompile(`^(\w+_(id|name)|region|project|location|zone|instance|cluster|key_ring|metadata\.0\.namespace)$`)
	// labelling are those that are often edited along with an address.
	labelling = regexp.MustCompile(`^(metadata\.0\.)?(tags|tags_all|\w*labels|annotations|description)(\.|$)`)
)

// maxAlike bounds the deletes that one create is compared with. So many that are alike would be ambiguous anyway.
const maxAlike = 100

// markRenames pairs a delete with the one create that has nothing but its values.
func (e *explainer) markRenames() {
	deletes := e.current(policy.Delete)
	creates := slices.DeleteFunc(e.current(policy.Create), func(o *object) bool { return o.UndoesDrift })
	if len(deletes) == 0 || len(creates) == 0 {
		return
	}
	pairs := pair(deletes, creates, false)
	// Instances that are all alike can still be told apart if they keep their keys.
	paired := map[*object]bool{}
	for deleted, created := range pairs {
		paired[deleted] = true
		paired[created] = true
	}
	spent := func(o *object) bool { return paired[o] || len(o.keys) == 0 }
	maps.Copy(pairs, pair(slices.DeleteFunc(deletes, spent), slices.DeleteFunc(creates, spent), true))
	for e.dropDoubtful(pairs) {
	}
	for deleted, created := range pairs {
		deleted.RenamedTo = created.Address
	}
}

// trait is a leaf of an object of some type.
type trait struct {
	resourceType string
	leaf
}

// pair returns the creates by their deletes, where each fits the other and no third.
func pair(deletes, creates []*object, byKeys bool) map[*object]*object {
	traits := func(o *object, values []leaf) []trait {
		all := []trait{{resourceType: o.resourceType}}
		if byKeys {
			all[0].value = strings.Join(o.keys, "")
		}
		for _, l := range values {
			all = append(all, trait{o.resourceType, l})
		}
		return all
	}
	holders := map[trait][]int{} // in ascending order
	for i, o := range deletes {
		for _, t := range traits(o, leaves("", parse(o.Before))) {
			holders[t] = append(holders[t], i)
		}
	}
	pairs := map[*object]*object{}
	suitors := map[*object]int{}
	for _, created := range creates {
		fits := holdersOfAll(holders, traits(created, identity(created)))
		for _, i := range fits {
			suitors[deletes[i]]++
		}
		if len(fits) == 1 {
			pairs[deletes[fits[0]]] = created
		}
	}
	maps.DeleteFunc(pairs, func(deleted, _ *object) bool { return suitors[deleted] > 1 })
	return pairs
}

func holdersOfAll(holders map[trait][]int, traits []trait) []int {
	rarest := holders[slices.MinFunc(traits, func(a, b trait) int { return len(holders[a]) - len(holders[b]) })]
	if len(rarest) > maxAlike {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(rarest), func(i int) bool {
		return slices.ContainsFunc(traits, func(t trait) bool {
			_, holds := slices.BinarySearch(holders[t], i)
			return !holds
		})
	})
}

// identity is what a delete must have had to be the same object as a create. One with a name may differ in its labels,
// and a store of data in all but its name and place, since there a missed rename costs most.
func identity(created *object) []leaf {
	known := leaves("", parse(created.After))
	if !slices.ContainsFunc(known, func(l leaf) bool { return naming.MatchString(l.path) }) {
		return known
	}
	_, holdsData := stores[created.resourceType]
	return slices.DeleteFunc(known, func(l leaf) bool {
		return labelling.MatchString(l.path) || holdsData && !naming.MatchString(l.path) && !placing.MatchString(l.path)
	})
}

// dropDoubtful removes the pairs whose create belongs to something truly new, or has nothing to be known by,
// and reports whether there were any.
func (e *explainer) dropDoubtful(pairs map[*object]*object) bool {
	renamed := map[string]bool{} // for each resource with a create
	for _, o := range e.current(policy.Create) {
		renamed[o.resource] = false
	}
	for _, created := range pairs {
		renamed[created.resource] = true
	}
	before := len(pairs)
	maps.DeleteFunc(pairs, func(_, created *object) bool {
		recognised := slices.ContainsFunc(leaves("", parse(created.After)), func(l leaf) bool {
			return l.value != true && e.graph.Sets(created.resource, l.attribute())
		})
		for _, l := range leaves("", parse(created.AfterUnknown)) {
			for _, s := range e.graph.Managed(created.resource, l.attribute()) {
				isRenamed, isCreated := renamed[s.Resource]
				if isCreated && !isRenamed {
					return true
				}
				recognised = recognised || isRenamed
			}
		}
		return !recognised
	})
	return len(pairs) < before
}
