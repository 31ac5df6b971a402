package risk

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/plangate/plangate/policy"
)

// becomes finds the values that are new among the rule's, which are listed worst first.
func (c comparison) becomes() []finding {
	if len(c.Values) > 1 {
		return c.enters()
	}
	return c.byAttribute(comparison.enters) // one value, such as true, means something else in each
}

// byAttribute judges each attribute by itself. It doubts only if it finds nothing for certain, and then only once.
func (c comparison) byAttribute(judge func(comparison) []finding) (certain []finding) {
	if len(c.attributes) == 1 {
		return judge(c)
	}
	var doubts []finding
	for _, attribute := range c.attributes {
		for _, f := range judge(c.about(attribute)) {
			if f.unknown == "" {
				certain = append(certain, f)
			} else if doubts == nil {
				doubts = []finding{f}
			}
		}
	}
	if len(certain) > 0 {
		return certain
	}
	return doubts
}

// about narrows a comparison to one attribute.
func (c comparison) about(attribute string) comparison {
	narrow := func(o object) object {
		if slices.Contains(o.attributes, attribute) {
			o.form = &form{Rule: o.Rule, attributes: []string{attribute}}
		}
		return o
	}
	c.object = narrow(c.object)
	c.earlier = slices.Clone(c.earlier)
	for i, o := range c.earlier {
		c.earlier[i] = narrow(o)
	}
	return c
}

func (c comparison) enters() []finding {
	earlier := c.earlierValues()
	planned := c.values()
	var entered []string
	for _, now := range planned {
		rank := c.Values.rank(now)
		// The worst value takes in all others. Any other excuses a milder one only by making way for it.
		asBad := func(was string) bool {
			outranks := c.Values[:rank].match(was) && (c.Values.rank(was) == 0 || !slices.Contains(planned, was))
			return outranks || strings.EqualFold(was, now)
		}
		if rank >= 0 && !slices.ContainsFunc(earlier, asBad) {
			entered = append(entered, now)
		}
	}
	if len(entered) > 0 {
		return []finding{{before: earlier, after: entered}}
	}
	if slices.ContainsFunc(earlier, func(was string) bool { return strings.EqualFold(was, c.Values[0]) }) {
		return nil // it cannot get worse
	}
	return c.doubt(c.attributes...)
}

// stopsBeing finds an attribute that had one of the rule's values, and has none of them now.
func (c comparison) stopsBeing() []finding {
	was := c.formerValues()
	now := c.values()
	switch {
	case !slices.ContainsFunc(was, c.Values.match), slices.ContainsFunc(now, c.Values.match):
		return nil
	case len(c.unknownPaths(c.attributes...)) == 0:
		return []finding{{before: was, after: now}}
	case slices.Contains(c.Values, "*") && !c.wasBlock(c.fromTop(c.attributes[0])):
		return nil // what is unknown is some value, whereas unknown blocks may be none
	default:
		return c.doubt(c.attributes...)
	}
}

// loses finds the entries of a list that are gone.
func (c comparison) loses() []finding {
	now := c.values()
	lost := slices.DeleteFunc(c.formerValues(), func(was string) bool { return !c.Values.match(was) || slices.Contains(now, was) })
	switch {
	case len(lost) == 0:
		return nil
	case len(c.unknownPaths(c.attributes...)) > 0:
		return c.doubt(c.attributes...)
	default:
		return []finding{{before: lost, after: now}}
	}
}

func (c comparison) falls() []finding { return c.moves(-1) }
func (c comparison) rises() []finding { return c.moves(+1) }

// moves compares numbers. Where there are several, as in a schedule of backups, the greatest is paired with the greatest.
func (c comparison) moves(direction int) []finding {
	was := c.numbers(c.formerValues())
	now := c.numbers(c.values())
	for i := range min(len(was), len(now)) {
		if cmp.Compare(now[i], was[i]) == direction {
			return []finding{{before: spell(was[i]), after: spell(now[i])}}
		}
	}
	if len(was) == 0 {
		return nil
	}
	return c.doubt(c.attributes...)
}

// numbers reads 7, "604800s" and "P7D", greatest first. The rule's values stand for no limit.
func (c comparison) numbers(values []string) (numbers []float64) {
	for _, text := range values {
		if c.Values.match(text) {
			numbers = append(numbers, math.Inf(1))
		} else if n, err := strconv.ParseFloat(strings.Trim(text, "PDs"), 64); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	slices.Reverse(numbers)
	return numbers
}

func spell(n float64) []string {
	if math.IsInf(n, 1) {
		return []string{"unlimited"}
	}
	return []string{strconv.FormatFloat(n, 'f', -1, 64)}
}

// changes finds any change in place. A replacement is a destroy, which the gate holds anyway.
func (c comparison) changes() []finding {
	if c.kind != policy.Update {
		return nil
	}
	if len(c.unknownPaths(c.attributes...)) > 0 {
		return c.doubt(c.attributes...)
	}
	was := c.formerValues()
	now := c.values()
	if slices.Equal(was, now) {
		return nil
	}
	return []finding{{before: was, after: now}}
}

// created finds a resource that is new, or newly about its subject.
func (c comparison) created() []finding {
	now := c.values()
	if c.existed || len(now) == 0 && len(c.unknownPaths(c.attributes...)) == 0 {
		return nil
	}
	return []finding{{after: now}}
}

// deleted finds a resource that goes, with none of its type to take its place.
func (c comparison) deleted() []finding {
	was := slices.DeleteFunc(c.values(), func(text string) bool { return len(c.Values) > 0 && !c.Values.match(text) })
	if len(was) == 0 || c.plan.replaced[topic{rule: c.Name, resource: c.resource, subject: c.subject()}] {
		return nil
	}
	return []finding{{before: was}}
}

// expiry is a rule of a lifecycle: what is in its scope goes after some days.
type expiry struct {
	days  float64
	scope []string // prefixes, tags and the like, all of which must fit
}

func (o object) expiries() (all []expiry) {
	for _, b := range o.blocks() {
		scope := slices.DeleteFunc(texts(b.at(o.Scope...)), func(text string) bool { return text == "0" })
		for _, text := range texts(b.at(o.attributes...)) {
			if days, err := strconv.ParseFloat(text, 64); err == nil && days > 0 {
				all = append(all, expiry{days: days, scope: scope})
			}
		}
	}
	return all
}

// covers reports whether all that other expires had gone by then under e.
func (e expiry) covers(other expiry) bool {
	return e.days <= other.days && !slices.ContainsFunc(e.scope, func(limit string) bool {
		return !slices.ContainsFunc(other.scope, func(narrower string) bool { return strings.HasPrefix(narrower, limit) })
	})
}

// expires finds data that goes sooner than it did.
func (c comparison) expires() []finding {
	var earlier []expiry
	for _, o := range c.earlier {
		earlier = append(earlier, o.expiries()...)
	}
	sooner := slices.DeleteFunc(c.expiries(), func(now expiry) bool {
		return slices.ContainsFunc(earlier, func(was expiry) bool { return was.covers(now) })
	})
	if len(sooner) == 0 {
		return c.doubt(c.attributes...)
	}
	soonest := slices.MinFunc(sooner, func(a, b expiry) int { return cmp.Compare(a.days, b.days) })
	return []finding{{after: []string{count(spell(soonest.days)[0], "day")}}}
}

func count(number, noun string) string {
	if number == "1" {
		return "1 " + noun
	}
	return number + " " + noun + "s"
}
