package risk

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// planned returns the policy as it will be, as far as the plan shows it, and whether that is all of it.
func (c comparison) planned() (all []statement, sensitive, whole bool) {
	all = c.statements()
	whole = true
	for _, path := range c.unknownPaths(c.attributes...) {
		documents := c.plan.documentsBehind(c.address, path)
		whole = whole && len(documents) > 0
		for _, d := range documents {
			all = append(all, d.statements...)
			sensitive = sensitive || d.sensitive
		}
	}
	return all, sensitive, whole
}

func (o object) statements() (all []statement) {
	for _, text := range o.values() {
		all = append(all, parseStatements(text)...)
	}
	return all
}

func having(deny bool, all []statement) []statement {
	return slices.DeleteFunc(slices.Clone(all), func(s statement) bool { return s.deny != deny })
}

// grants finds what a policy newly allows, where that is sweeping, is for strangers, or outgrows what it allowed.
// The rule's values are the actions that are grave.
func (c comparison) grants() []finding {
	now, sensitive, whole := c.planned()
	w := widening{grave: c.Values, own: c.plan.accounts, existed: c.existed}
	for _, o := range c.earlier {
		w.was = append(w.was, having(false, o.statements())...)
	}
	w.denials = having(true, now)
	var said sentences
	for _, s := range having(false, now) {
		for _, p := range s.permissions() {
			if !slices.ContainsFunc(w.was, func(old statement) bool { return old.includes(p) }) {
				said.add(w.describe(p), p.actions.String())
			}
		}
	}
	if len(said) == 0 && !whole {
		return c.doubt(c.attributes...)
	}
	return said.findings(sensitive)
}

// stopsDenying finds what a policy denied, and denies no more or less often.
func (c comparison) stopsDenying() []finding {
	if !c.existed {
		return nil
	}
	now, sensitive, whole := c.planned()
	now = having(true, now)
	var said sentences
	for _, s := range having(true, c.earlier[0].statements()) {
		for _, p := range s.permissions() {
			if !slices.ContainsFunc(now, func(kept statement) bool { return kept.stillDenies(p) }) {
				said.add(phrase{start: "no longer denies ", end: p.circumstances()}, p.actions.String())
			}
		}
	}
	if len(said) > 0 && !whole {
		return c.doubt(c.attributes...)
	}
	return said.findings(sensitive)
}

func (s statement) stillDenies(p permission) bool {
	if slices.Contains(s.resources.patterns, notYetKnown) {
		s.resources = names{}
	}
	return s.includes(p)
}

func (s statement) circumstances() string {
	var keys []string
	for _, c := range s.conditions {
		keys = append(keys, c.key)
	}
	if len(keys) > 0 {
		return " by " + list(keys)
	}
	return s.where()
}

func (s statement) where() string {
	if len(s.resources.patterns) == 0 {
		return ""
	}
	return " on " + s.resources.String()
}

// widening judges the permissions that a policy did not give.
type widening struct {
	was     []statement
	denials []statement // as planned
	existed bool
	grave   Words
	own     accounts
}

// describe is the zero phrase for a permission that is ordinary.
func (w widening) describe(p permission) phrase {
	who := w.stranger(p)
	if who == "anyone" || !slices.ContainsFunc(w.was, func(old statement) bool { return old.spans(p) }) {
		switch {
		case who != "":
			return phrase{start: "lets " + who + " call "}
		case w.sweeping(p), w.outgrows(p):
			return phrase{start: "allows ", end: p.where()}
		default:
			return phrase{}
		}
	}
	var loosened []string
	for _, old := range w.was {
		if !old.spans(p) {
			continue
		}
		i := slices.IndexFunc(old.conditions, func(c condition) bool { return c.loosenedIn(p.conditions) })
		if i < 0 {
			return phrase{}
		}
		loosened = append(loosened, old.conditions[i].key)
	}
	return phrase{start: "loosens the condition " + loosened[0] + " for "}
}

// sharedIssuers give tokens to all their customers, so that only a condition tells one's own from the rest.
var sharedIssuers = Words{
	"Federated:*token.actions.githubusercontent.com", "Federated:*/gitlab.com", "Federated:*/app.terraform.io",
	"Federated:cognito-identity.amazonaws.com",
}

// stranger names the principal, if it is one whom the policy did not trust.
func (w widening) stranger(p permission) string {
	id := p.principals.one()
	kind, name, _ := strings.Cut(id, ":")
	account := accountOf(id)
	switch {
	case (id == "*" || sharedIssuers.match(id)) && !w.confined(p):
		return "anyone"
	case slices.ContainsFunc(w.was, func(old statement) bool { return old.principals.covers(p.principals) }):
		return ""
	case kind == "Federated" && w.existed && name != notYetKnown:
		return "users of " + name
	case kind == "AWS" && account != "" && w.foreign(account, p):
		return "account " + account
	case !w.had(func(old permission) bool { return p.principals.covers(old.principals) && old.principals.one() != "" }):
		return ""
	case account != "":
		return "all of account " + account
	default:
		return "anyone who meets its conditions"
	}
}

// confined reports whether p is kept to a few: by a condition of its own, or by a denial of all but those few.
func (w widening) confined(p permission) bool {
	fences := func(denial statement) bool {
		return denial.spans(p) && !slices.ContainsFunc(denial.conditions, func(c condition) bool { return !c.shutsOutOthers() })
	}
	return slices.ContainsFunc(p.conditions, condition.confines) || slices.ContainsFunc(w.denials, fences)
}

// foreign reports an account that is new to the policy, and not the plan's own. A key's policy has to name its own.
func (w widening) foreign(account string, p permission) bool {
	if len(w.own) == 0 && !w.existed && p.actions.one() == "kms:*" {
		return false
	}
	if p.actions.one() == "s3:PutObject" && strings.Contains(p.resources.one(), "/AWSLogs/") {
		return false // load balancers write their logs from accounts of AWS's own
	}
	return !w.own[account] && !w.had(func(old permission) bool { return accountOf(old.principals.one()) == account })
}

func (w widening) had(like func(permission) bool) bool {
	return slices.ContainsFunc(w.was, func(old statement) bool { return slices.ContainsFunc(old.permissions(), like) })
}

// everyResource fits *, and an ARN of all that a service has, or all of one type.
var everyResource = regexp.MustCompile(`^(\*|arn:[^:]*:\*.*|arn:[^:]*:s3:::[*/]+|arn:[^:]*:(?:[^s:][^:]*|s[^3:][^:]*):[^:]*:[^:]*:([\w-]+[/:])?[*/:]+)$`)

// sweeping judges an identity's policy. In a resource's own, * is only that resource.
func (w widening) sweeping(p permission) bool {
	action := p.actions.one()
	switch {
	case len(p.principals.patterns) > 0:
		return false
	case action == "*" || action == "*:*" || strings.EqualFold(action, "iam:*"):
		return true
	case !everyResource.MatchString(p.resources.one()):
		return false
	default:
		return strings.HasSuffix(action, ":*") || w.isGrave(action) && !p.conditional()
	}
}

func (w widening) isGrave(action string) bool {
	return slices.ContainsFunc(w.grave, func(grave string) bool { return overlap(grave, action) })
}

var (
	onlyLooks = Words{"*:Describe*", "*:List*"}
	onlyReads = slices.Concat(onlyLooks, Words{"*:Get*", "*:BatchGet*"})
)

// outgrows reports whether p is an old permission made larger: by a wildcard, or by a grave action on the same resource.
func (w widening) outgrows(p permission) bool {
	action := p.actions.one()
	if onlyLooks.match(action) {
		return false
	}
	return w.had(func(old permission) bool {
		if !old.principals.covers(p.principals) || !p.resources.covers(old.resources) {
			return false
		}
		sameResource := old.resources.covers(p.resources)
		grave := w.isGrave(action) && !p.conditional()
		return sameResource && grave || p.actions.covers(old.actions) && (!sameResource || !onlyReads.match(action))
	})
}

// phrase is a sentence with a gap for actions.
type phrase struct{ start, end string }

type sentence struct {
	phrase
	actions []string
}

// sentences gathers the actions of which the same is said.
type sentences []sentence

func (all *sentences) add(p phrase, action string) {
	if p == (phrase{}) {
		return
	}
	i := slices.IndexFunc(*all, func(s sentence) bool { return s.phrase == p })
	if i < 0 {
		i = len(*all)
		*all = append(*all, sentence{phrase: p})
	}
	(*all)[i].actions = append((*all)[i].actions, action)
}

var plainly = strings.NewReplacer(
	"allows * on * ", "allows every action on every resource ", "denies * on * ", "denies every action ", " call * ", " do anything ",
	" call sts:AssumeRole ", " assume the role ", " call sts:AssumeRoleWithWebIdentity ", " assume the role ",
	" for sts:AssumeRole ", " for assuming the role ", " for sts:AssumeRoleWithWebIdentity ", " for assuming the role ",
	" for * ", " for every action ",
	"allows * ", "allows every action ", "denies * ", "denies every action ", " on * ", " on every resource ",
)

// findings keeps the first few, and of those first what is open to anyone or allows everything.
func (all sentences) findings(sensitive bool) (found []finding) {
	if sensitive && len(all) > 0 {
		return []finding{{}}
	}
	mild := func(s sentence) int {
		if strings.Contains(s.start, "anyone") || slices.Contains(s.actions, "*") {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(all, func(a, b sentence) int { return cmp.Compare(mild(a), mild(b)) })
	const most = 4
	for _, s := range all[:min(len(all), most)] {
		found = append(found, finding{sentence: strings.TrimSpace(plainly.Replace(s.start + list(s.actions) + s.end + " "))})
	}
	return found
}
