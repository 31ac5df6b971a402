package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/origin"
)

// TriggerArgument is the argument under which a link gives a resource's replace_triggered_by.
const TriggerArgument = "replace_triggered_by"

// cascade finds the replacement that each change follows from.
type cascade struct {
	graph    *origin.Graph
	changed  map[string][]*object // the updates and replacements, by resource
	families map[string]*family
	roots    map[*object]*object
}

func (e *explainer) markCauses() {
	if len(e.current(policy.Replace)) == 0 {
		return
	}
	c := cascade{graph: e.graph, changed: map[string][]*object{}, families: map[string]*family{}, roots: map[*object]*object{}}
	changed := e.current(policy.Replace, policy.Update)
	for _, o := range changed {
		c.changed[o.resource] = append(c.changed[o.resource], o)
	}
	for _, o := range changed {
		if root := c.root(o); root != nil && root != o {
			o.CausedBy = root.Address
		}
	}
}

// root is the replacement at the start of o's cascade, which may be o. It is nil for an update in its own right.
func (c *cascade) root(o *object) *object {
	root, known := c.roots[o]
	if known {
		return root
	}
	c.roots[o] = nil // ends a cycle
	if o.Kind() == policy.Replace {
		root = cmp.Or(c.rootOfReplacement(o), o)
	} else {
		root = c.rootOfUpdate(o)
	}
	c.roots[o] = root
	return root
}

// rootOfReplacement needs only one of the forcing attributes to follow, since that one is enough to force it.
func (c *cascade) rootOfReplacement(o *object) *object {
	forcing := o.ForcedBy
	switch o.Reason {
	case "replace_because_tainted", "replace_by_request":
		return nil
	case "replace_by_triggers":
		forcing = []string{TriggerArgument}
	}
	for _, attribute := range forcing {
		if root := c.rootOfAttribute(o, attribute); root != nil {
			return root
		}
	}
	return nil
}

// rootOfUpdate needs all of the update to follow, or an edit of its own would hide among the consequences.
func (c *cascade) rootOfUpdate(o *object) (root *object) {
	if !slices.ContainsFunc(o.Attributes, func(attribute string) bool { return c.rootOfAttribute(o, attribute) != nil }) {
		return nil
	}
	before := parse(o.Before)
	after := parse(o.After)
	unknown := parse(o.AfterUnknown)
	for _, attribute := range o.Attributes {
		found := c.rootOfAttribute(o, attribute)
		recomputed := unknown[attribute] == true && !c.graph.Sets(o.resource, attribute)
		respelled := blank(unknown[attribute]) && same(before[attribute], after[attribute])
		if found == nil && !recomputed && !respelled {
			return nil
		}
		root = cmp.Or(root, found)
	}
	return root
}

func (c *cascade) rootOfAttribute(o *object, attribute string) *object {
	sources := slices.DeleteFunc(slices.Clone(c.graph.Managed(o.resource, attribute)), func(s origin.Source) bool {
		return len(c.changed[s.Resource]) == 0 || s.Resource == o.resource
	})
	if len(sources) == 0 {
		return nil
	}
	held := texts(parse(o.Before)[attribute])
	unknown := attribute == TriggerArgument || !blank(parse(o.AfterUnknown)[attribute])
	// The object whose old value it held is the surest answer, so every source is asked for that first.
	for _, s := range sources {
		for _, text := range held {
			if giver := c.family(s.Resource).byFormerValue[text]; giver != nil && passesOn(giver, s, unknown) && c.root(giver) != nil {
				return c.root(giver)
			}
		}
	}
	for _, s := range sources {
		vague := s.Attribute == "" && !unknown // a known value may come from any part of the resource
		giver := c.family(s.Resource).nearest(o, s.Key, unknown)
		if giver != nil && !vague && passesOn(giver, s, unknown) && c.root(giver) != nil {
			return c.root(giver)
		}
	}
	return nil
}

// passesOn reports whether giver changes what s reads of it, in a way that fits what its reader turns into.
func passesOn(giver *object, s origin.Source, readerUnknown bool) bool {
	switch {
	case s.Key != "" && s.Key != giver.ownKey():
		return false
	case s.Attribute == "":
		return true
	default:
		return slices.Contains(giver.Attributes, s.Attribute) && (readerUnknown || parse(giver.AfterUnknown)[s.Attribute] != true)
	}
}

// family is the changed instances of one resource.
type family struct {
	byFormerValue map[string]*object // by the strings that only this instance loses
	byKeys        map[string]*object // by its keys, joined
	firstUnder    map[string]*object // by each beginning of its keys
}

func (c *cascade) family(resource string) *family {
	if f := c.families[resource]; f != nil {
		return f
	}
	f := &family{byFormerValue: map[string]*object{}, byKeys: map[string]*object{}, firstUnder: map[string]*object{}}
	for _, o := range c.changed[resource] {
		before := parse(o.Before)
		for _, attribute := range o.Attributes {
			for _, text := range texts(before[attribute]) {
				if other, taken := f.byFormerValue[text]; taken && other != o {
					f.byFormerValue[text] = nil
				} else {
					f.byFormerValue[text] = o
				}
			}
		}
		f.byKeys[strings.Join(o.keys, "")] = o
		for n := range len(o.keys) + 1 {
			beginning := strings.Join(o.keys[:n], "")
			f.firstUnder[beginning] = cmp.Or(f.firstUnder[beginning], o)
		}
	}
	c.families[resource] = f
	return f
}

// nearest is the instance that a reference names, or else the one whose keys are most like the reader's.
// One with other keys is taken only for a reader that has become unknown, as one of them must have made it so.
func (f *family) nearest(reader *object, key string, unknown bool) *object {
	for n := len(reader.keys); n >= 0; n-- {
		beginning := strings.Join(reader.keys[:n], "")
		if o := f.byKeys[beginning+key]; o != nil {
			return o
		}
		if o := f.firstUnder[beginning]; o != nil && unknown && key == "" {
			return o
		}
	}
	return nil
}
