package risk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

// object is a resource at one moment, as one rule reads it.
type object struct {
	*form
	top       value
	sensitive bool // something that the rule reads is marked so
}

// block is what a rule's paths start from: the object, or one of those that `each` names.
type block struct{ top, own value }

func (b block) at(paths ...string) (found []value) {
	for _, path := range paths {
		if absolute, ok := strings.CutPrefix(path, "/"); ok {
			found = b.top.collect(absolute, found)
		} else if path != "" {
			found = b.own.collect(path, found)
		}
	}
	return found
}

// fits reports whether one of the attribute's known values fits a pattern.
func (b block) fits(path string, patterns Words) bool {
	values := b.at(path)
	if len(values) == 0 {
		return slices.Contains(patterns, unset)
	}
	return slices.ContainsFunc(texts(values), patterns.match)
}

// meets gives what is unknown the benefit of no doubt, except that it surely is some value.
func (b block) meets(r *Rule) bool {
	for path, patterns := range r.If {
		if !b.fits(path, patterns) && !anyUnknown(b.at(path)) {
			return false
		}
	}
	for path, patterns := range r.Unless {
		if b.fits(path, patterns) || slices.Contains(patterns, "*") && anyUnknown(b.at(path)) {
			return false
		}
	}
	return true
}

// blocks returns those that meet the rule's conditions.
func (o object) blocks() (blocks []block) {
	for _, own := range o.top.at(o.Each) {
		if b := (block{top: o.top, own: own}); b.meets(o.Rule) {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// values returns the known values of the attributes that are judged.
func (o object) values() (values []string) {
	for _, b := range o.blocks() {
		found := b.at(o.attributes...)
		if len(found) == 0 && slices.Contains(o.Values, unset) {
			values = append(values, unset)
		}
		values = append(values, texts(found)...)
	}
	return values
}

// subject is what the object is about, by `of`. It is empty if the rule has none, or if that is unknown.
func (o object) subject() string {
	parts := block{own: o.top}.at(o.Of...)
	if anyUnknown(parts) {
		return ""
	}
	return strings.Join(texts(parts), "\n")
}

// comparison is what a judge looks at.
type comparison struct {
	object   // as planned; for a delete, as it was
	address  string
	resource string // its type
	kind     policy.Kind
	// earlier is what it takes the place of: itself, what it is a rename of, and whatever else was about its subject.
	earlier []object
	// existed: it was there before, under this address or another. The first of earlier is then its former self.
	existed bool
	plan    *Review
}

// finding is a judge's part of a risk.
type finding struct {
	before, after []string // for the rule's detail
	sentence      string   // in place of the rule's own
	unknown       string   // the attribute that cannot be judged
}

func (c comparison) earlierValues() (values []string) {
	for _, o := range c.earlier {
		values = append(values, o.values()...)
	}
	return values
}

func (c comparison) formerValues() []string {
	if !c.existed {
		return nil
	}
	return c.earlier[0].values()
}

// risk puts a finding into words, with no values if any is sensitive.
func (c comparison) risk(f finding) policy.Risk {
	risk := policy.Risk{Rule: c.Name, Kind: c.Kind, Text: c.Says}
	switch {
	case f.unknown != "":
		risk.Unknown = true
		risk.Text = fmt.Sprintf("may %s: %s is known only after the apply", infinitive(c.Says), f.unknown)
	case c.sensitive || slices.ContainsFunc(c.earlier, func(o object) bool { return o.sensitive }):
	case f.sentence != "":
		risk.Text = f.sentence
	case c.Detail != "":
		risk.Text += " " + fill(c.Detail, list(f.before), list(f.after))
	}
	return risk
}

func fill(detail, before, after string) string {
	parts := strings.Split(detail, "{before}")
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(part, "{after}", cmp.Or(after, "none"))
	}
	return strings.Join(parts, cmp.Or(before, "none"))
}

// infinitive turns "turns off backups" into "turn off backups".
func infinitive(says string) string {
	verb, rest, _ := strings.Cut(says, " ")
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(verb, suffix) }
	switch {
	case verb == "is":
		verb = "be"
	case verb == "has":
		verb = "have"
	case hasSuffix("ies"):
		verb = strings.TrimSuffix(verb, "ies") + "y"
	case slices.ContainsFunc([]string{"ches", "shes", "sses", "xes", "oes"}, hasSuffix):
		verb = strings.TrimSuffix(verb, "es")
	default:
		verb = strings.TrimSuffix(verb, "s")
	}
	return strings.TrimSpace(verb + " " + rest)
}

// list joins the first few words, and counts the rest.
func list(words []string) string {
	const most = 3
	words = distinct(words)
	if len(words) > most {
		words = append(words[:most-1], fmt.Sprintf("%d more", len(words)-most+1))
	}
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " and " + words[last]
}

// distinct keeps the first of each.
func distinct[T comparable](all []T) (kept []T) {
	for _, item := range all {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}
