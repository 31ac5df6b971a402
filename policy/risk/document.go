package risk

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/origin"
)

const documentType = "aws_iam_policy_document"

// document is a policy that Terraform puts together only during the apply, since it names something that is not made
// yet. The plan has all of it but those names.
type document struct {
	address    string
	statements []statement
	awaits     []string // the lists by which it merges other such documents
	legible    bool
	sensitive  bool
}

func (r *Review) addDocument(address string, resource Resource) {
	if resource.Type != documentType {
		return
	}
	whole := value{json: resource.After, marks: resource.AfterUnknown}
	d := document{address: address, legible: true, sensitive: marked(resource.AfterSensitive)}
	for _, list := range []string{"source_policy_documents", "override_policy_documents"} {
		merged := whole.at(list)
		if anyUnknown(merged) {
			d.awaits = append(d.awaits, list)
		}
		d.legible = d.legible && !whole.field(list).unknown()
		for _, text := range texts(merged) {
			d.statements = append(d.statements, parseStatements(text)...)
		}
	}
	for _, s := range whole.at("statement") {
		d.statements = append(d.statements, statementBlock(s))
		d.legible = d.legible && legible(s)
	}
	r.documents[policy.ResourceOf(address)] = append(r.documents[policy.ResourceOf(address)], d)
}

// legible reports whether all that a statement hides is single names. A whole list of principals may hold anyone.
func legible(s value) bool {
	principals := block{own: s}.at("principals", "not_principals")
	return !anyUnknown(block{own: s}.at("effect", "actions", "not_actions")) &&
		!slices.ContainsFunc(principals, func(p value) bool { return p.unknown() || p.field("identifiers").unknown() })
}

func statementBlock(s value) statement {
	parsed := statement{
		deny:       slices.Contains(texts(s.at("effect")), "Deny"),
		principals: either(principalBlocks(s.at("principals")), principalBlocks(s.at("not_principals"))),
		actions:    either(spelled(s, "actions"), spelled(s, "not_actions")),
		resources:  either(spelled(s, "resources"), spelled(s, "not_resources")),
	}
	for _, c := range s.at("condition") {
		parsed.conditions = append(parsed.conditions, condition{
			test: cmp.Or(spelled(c, "test")...), key: cmp.Or(spelled(c, "variable")...), values: spelled(c, "values"),
		})
	}
	return parsed
}

func principalBlocks(blocks []value) (all []string) {
	for _, b := range blocks {
		for _, id := range spelled(b, "identifiers") {
			all = append(all, principal(cmp.Or(spelled(b, "type")...), id))
		}
	}
	return all
}

func spelled(v value, path string) []string {
	values := v.at(path)
	if anyUnknown(values) {
		return append(texts(values), notYetKnown)
	}
	return texts(values)
}

// documentsBehind returns the documents that an unknown policy is made of, if it is made of nothing else.
func (r *Review) documentsBehind(address, path string, within ...string) (documents []document) {
	for _, cause := range r.configuration.causes(address, path) {
		instances := r.documents[cause.Resource]
		sameKeys := func(d document) bool { return slices.Equal(origin.Keys(d.address), origin.Keys(address)) }
		if i := slices.IndexFunc(instances, sameKeys); i >= 0 {
			instances = instances[i : i+1]
		}
		if len(instances) == 0 || slices.Contains(within, cause.Resource) {
			return nil
		}
		for _, d := range instances {
			if !d.legible {
				return nil
			}
			documents = append(documents, d)
			for _, list := range d.awaits {
				merged := r.documentsBehind(d.address, list, append(within, cause.Resource)...)
				if len(merged) == 0 {
					return nil
				}
				documents = append(documents, merged...)
			}
		}
	}
	return documents
}

// accounts are the AWS accounts that a plan's own resources are in.
type accounts map[string]bool

// learn reads the account from a resource's ARN.
func (own accounts) learn(attributes string) {
	_, rest, _ := strings.Cut(attributes, `"arn":`)
	const longest = 80
	rest = rest[:min(len(rest), longest)]
	for range 4 { // arn:partition:service:region:
		_, rest, _ = strings.Cut(rest, ":")
	}
	if account, _, _ := strings.Cut(rest, ":"); len(account) == len("123456789012") && !own[account] {
		own[strings.Clone(account)] = true
	}
}

// AddState takes note of a resource or an output in the prior state, which may say whose account the plan is for.
func (r *Review) AddState(entry []byte) {
	const head = 200 // the address comes first
	if bytes.Contains(entry[:min(len(entry), head)], []byte("data.aws_caller_identity.")) {
		r.accounts[gjson.GetBytes(entry, "values.account_id").Str] = true
	}
}
