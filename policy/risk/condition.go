package risk

import (
	"slices"
	"strings"
)

// condition is a test of one key of a request, which any of the values passes.
type condition struct {
	test   string
	key    string
	values []string
}

func (c condition) negated() bool { return strings.Contains(c.test, "Not") }

// lenient reports whether a request that lacks the key passes.
func (c condition) lenient() bool {
	return strings.HasSuffix(c.test, "IfExists") || strings.HasPrefix(c.test, "ForAllValues:")
}

var testSpelling = strings.NewReplacer("ForAnyValue:", "", "ForAllValues:", "", "IfExists", "", "IgnoreCase", "", "Arn", "String", "Like", "Equals")

// counterpart finds the same test of the same key.
func (c condition) counterpart(among []condition) (condition, bool) {
	i := slices.IndexFunc(among, func(other condition) bool {
		return strings.EqualFold(other.key, c.key) && testSpelling.Replace(other.test) == testSpelling.Replace(c.test)
	})
	if i < 0 {
		return condition{}, false
	}
	return among[i], true
}

// implies reports whether all that passes c passes its counterpart.
func (c condition) implies(other condition) bool {
	switch {
	case c.lenient() && !other.lenient():
		return false
	case slices.Contains(c.values, notYetKnown) || slices.Contains(other.values, notYetKnown):
		return true
	case c.negated():
		return allCovered(other.values, c.values)
	default:
		return allCovered(c.values, other.values)
	}
}

func (c condition) followsFrom(others []condition) bool {
	other, ok := c.counterpart(others)
	return ok && other.implies(c)
}

// identityKeys say who a caller is, so that another value is another caller.
var identityKeys = Words{"*:sub", "aws:PrincipalOrgID", "aws:PrincipalAccount", "aws:SourceAccount", "aws:SourceOwner", "kms:CallerAccount"}

// loosenedIn reports whether c is gone from a statement's new conditions, or lets more through there.
// A value that takes the place of another, as when an office moves, is no looser.
func (c condition) loosenedIn(now []condition) bool {
	other, ok := c.counterpart(now)
	return !ok || !other.implies(c) && (c.implies(other) || identityKeys.match(c.key))
}

// confiningKeys can keep a statement that names everyone to a few.
var confiningKeys = slices.Concat(identityKeys, Words{
	"aws:Source*", "aws:PrincipalArn", "aws:PrincipalOrgPaths", "aws:PrincipalServiceName*", "aws:userid", "aws:Vpce*",
	"s3:DataAccessPoint*", "sns:Endpoint", "cognito-identity.amazonaws.com:aud", "elasticfilesystem:AccessedViaMountTarget",
})

// anyCaller are the values of such a key that confine nothing.
var anyCaller = []string{"*", "repo:*", "repo:*/*", "repo:*:*", "repo:*/*:*", "arn:aws:iam::*:*", "arn:aws:iam::*:root", "arn:aws:iam::*:role/*"}

func (c condition) confines() bool {
	return c.namesAFew() && !c.negated() && !strings.HasSuffix(c.test, "IfExists")
}

// shutsOutOthers is confines for the condition of a denial.
func (c condition) shutsOutOthers() bool { return c.namesAFew() && c.negated() }

func (c condition) namesAFew() bool {
	open := func(text string) bool { return slices.Contains(anyCaller, text) || vast(parseSource(text)[0]) }
	return confiningKeys.match(c.key) && c.test != "Null" && !slices.ContainsFunc(c.values, open)
}

// routineKeys say how a call is made, and leave open what it is made on.
var routineKeys = Words{"aws:RequestedRegion", "aws:SecureTransport"}

// conditional reports whether a condition truly narrows what s allows.
func (s statement) conditional() bool {
	return slices.ContainsFunc(s.conditions, func(c condition) bool { return !routineKeys.match(c.key) })
}
