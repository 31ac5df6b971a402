package risk

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/plangate/plangate/policy"
)

// statement is one of an IAM policy document's, whichever way it was spelled.
type statement struct {
	deny       bool
	principals names // as AWS:arn, Service:name or *; a policy that is attached to an identity has none
	actions    names
	resources  names
	conditions []condition
}

// names is a list of patterns, or all but those.
type names struct {
	patterns []string
	allBut   bool
}

// notYetKnown stands for an ARN, or the like, of something that the apply makes.
const notYetKnown = "a resource that is not made yet"

// parseStatements has none for what is no policy, which AWS would refuse.
func parseStatements(document string) (all []statement) {
	for _, s := range (value{json: strings.TrimSpace(document)}).at("Statement") {
		parsed := statement{
			deny:       strings.EqualFold(gjson.Get(s.json, "Effect").Str, "deny"),
			principals: either(parsePrincipals(s, "Principal"), parsePrincipals(s, "NotPrincipal")),
			actions:    either(texts(s.at("Action")), texts(s.at("NotAction"))),
			resources:  either(texts(s.at("Resource")), texts(s.at("NotResource"))),
		}
		gjson.Get(s.json, "Condition").ForEach(func(test, keys gjson.Result) bool {
			keys.ForEach(func(key, values gjson.Result) bool {
				listed := texts(value{json: values.Raw}.at(""))
				parsed.conditions = append(parsed.conditions, condition{test: test.Str, key: key.Str, values: listed})
				return true
			})
			return true
		})
		all = append(all, parsed)
	}
	return all
}

func either(listed, excepted []string) names {
	if len(excepted) > 0 {
		return names{patterns: excepted, allBut: true}
	}
	return names{patterns: listed}
}

func parsePrincipals(s value, key string) (all []string) {
	if slices.Contains(texts(s.at(key)), "*") {
		return []string{"*"}
	}
	for _, kind := range []string{"AWS", "Service", "Federated", "CanonicalUser"} {
		for _, id := range texts(s.at(key + "." + kind)) {
			all = append(all, principal(kind, id))
		}
	}
	return all
}

var (
	wholeAccount = regexp.MustCompile(`^(?:(\d{12})|arn:[\w-]+:iam::(\d{12}):root)$`)
	inAccount    = regexp.MustCompile(`^(?:AWS|Federated):arn:[\w*-]+:[\w*]+::(\d{12}):`)
)

// principal spells a whole account as a pattern that covers its roles and users.
func principal(kind, id string) string {
	if id == "*" {
		return id
	}
	return kind + ":" + wholeAccount.ReplaceAllString(id, "arn:*:*::$1$2:*")
}

// accountOf is empty for a principal that is in no account.
func accountOf(principal string) string {
	if match := inAccount.FindStringSubmatch(principal); match != nil {
		return match[1]
	}
	return ""
}

// each splits a list into its entries. No list at all is one entry, which covers only its like.
func (n names) each() (single []names) {
	if n.allBut || len(n.patterns) == 0 {
		return []names{n}
	}
	for i := range n.patterns {
		single = append(single, names{patterns: n.patterns[i : i+1]})
	}
	return single
}

// one is the pattern of one of each's results, where all but a few count as all.
func (n names) one() string {
	switch {
	case n.allBut:
		return "*"
	case len(n.patterns) == 0:
		return ""
	default:
		return n.patterns[0]
	}
}

func (n names) String() string {
	if n.allBut {
		return "everything but " + list(n.patterns)
	}
	return list(n.patterns)
}

// covers reports whether n names all that one of each's results does.
func (n names) covers(other names) bool {
	switch {
	case len(n.patterns) == 0:
		return true
	case !n.allBut:
		return anyCovers(n.patterns, other.one())
	case other.allBut:
		return allCovered(n.patterns, other.patterns)
	default:
		return !slices.ContainsFunc(n.patterns, func(excepted string) bool { return overlap(excepted, other.one()) })
	}
}

// covered reports whether all that fits narrow fits wide too. Both are patterns, or both are networks.
func covered(narrow, wide string) bool {
	if outer, err := netip.ParsePrefix(wide); err == nil {
		inner, _ := netip.ParsePrefix(narrow)
		host, _ := netip.ParseAddr(narrow)
		return contains(outer, inner) || outer.Contains(host)
	}
	return strings.EqualFold(wide, narrow) || strings.Contains(wide, "*") && policy.Match(strings.ToLower(wide), strings.ToLower(narrow))
}

func overlap(a, b string) bool { return covered(a, b) || covered(b, a) }

func anyCovers(wide []string, narrow string) bool {
	return slices.ContainsFunc(wide, func(pattern string) bool { return covered(narrow, pattern) })
}

func allCovered(narrow, wide []string) bool {
	return !slices.ContainsFunc(narrow, func(pattern string) bool { return !anyCovers(wide, pattern) })
}

// permission is a statement with one principal, one action and one resource.
type permission = statement

func (s statement) permissions() (all []permission) {
	p := s
	for _, p.principals = range s.principals.each() {
		for _, p.actions = range s.actions.each() {
			for _, p.resources = range s.resources.each() {
				all = append(all, p)
			}
		}
	}
	return all
}

// spans reports whether s speaks of all that p does, conditions aside.
func (s statement) spans(p permission) bool {
	return s.actions.covers(p.actions) && s.resources.covers(p.resources) && s.principals.covers(p.principals)
}

// includes reports whether s applies wherever p does.
func (s statement) includes(p permission) bool {
	return s.spans(p) && !slices.ContainsFunc(s.conditions, func(c condition) bool { return !c.followsFrom(p.conditions) })
}
