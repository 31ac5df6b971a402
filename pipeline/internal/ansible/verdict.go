package ansible

import (
	"cmp"

	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/policy"
)

const maxLabelBytes = 300

// judgement is what plangate_judge says of a task on one host.
type judgement struct {
	Verdicts []verdict `json:"verdicts"` // one for each item of a loop
	Inputs   string    `json:"inputs"`   // a digest of the variables and files that it uses
	Unseen   []unseen  `json:"unseen"`
}

// verdict is on one result. See plangate_judge/verdict.py.
type verdict struct {
	Doubt    doubt  `json:"doubt"`
	Excused  bool   `json:"excused"`   // it failed, and the check went on
	Inert    bool   `json:"inert"`     // it cannot act in the real run
	WouldRun bool   `json:"would_run"` // a command that check mode held back, and predicts
	Delegate string `json:"delegate"`
	Item     string `json:"item"` // a digest of which item it is
	Label    string `json:"label"`
	Risk     risk   `json:"risk"`
}

// unseen is a task that the check did not come to, and the real run may.
type unseen struct {
	Task   *task    `json:"task"`
	Doubt  doubt    `json:"doubt"`
	Inputs string   `json:"inputs"`
	Hosts  []string `json:"hosts"` // for kindUnreached
}

// risk is a kind of plangate_judge/risks.py.
type risk string

var risks = map[risk]policy.TaskRisk{
	"sudo":            policy.GrantsSudo,
	"keys":            policy.ChangesKeys,
	"account removal": policy.RemovesAccounts,
	"account":         policy.ChangesAccounts,
	"removal":         policy.Removes,
	"reboot":          policy.Reboots,
	"stop":            policy.StopsService,
	"restart":         policy.RestartsService,
}

// hide returns a judgement as it may be stored.
func (l listeners) hide(j judgement) judgement {
	j.Inputs = l.keyed(j.Inputs)
	for i := range j.Unseen {
		j.Unseen[i].Inputs = l.keyed(j.Unseen[i].Inputs)
	}
	for i := range j.Verdicts {
		v := &j.Verdicts[i]
		v.Item = l.keyed(v.Item)
		v.Label = mask.Abridge(l.masked(v.Label), maxLabelBytes)
		v.Delegate = l.delegateAlias(v.Delegate)
	}
	return j
}

// keyed is needed because a plain digest would let anyone try out guesses of a secret.
func (l listeners) keyed(digest string) string {
	if digest == "" || l.key == nil {
		return digest
	}
	return l.key([]byte(digest))[:16]
}

func (l listeners) masked(text string) string {
	if text == "" || l.mask == nil {
		return text
	}
	return l.mask(text)
}

// delegateAlias trusts a name less than one from the inventory, since it is rendered and may come from the vault.
func (l listeners) delegateAlias(host string) string {
	switch masked := l.masked(host); {
	case masked != host && l.key != nil:
		return "***" + l.keyed(host)[:6]
	case masked == host && host != "" && l.alias != nil:
		return l.alias(host)
	default:
		return masked
	}
}

// take gives each part of a result its verdict. A skip that has none predicts nothing.
func (e *event) take(j judgement) {
	e.judgement = j
	parts := []*result{&e.result}
	if len(e.items) > 0 {
		parts = nil
		for i := range e.items {
			parts = append(parts, &e.items[i])
		}
	}
	for i, part := range parts {
		switch {
		case i < len(j.Verdicts):
			part.verdict = j.Verdicts[i]
		case part.Status == statusSkipped:
			part.verdict.Doubt.Reason = reasonUnsupported
		}
	}
}

// deed says what one part of a result does, and where.
func (e event) deed(r result) policy.Deed {
	v := r.verdict
	d := policy.Deed{Task: e.entry(), Host: cmp.Or(v.Delegate, e.Host), Item: v.Item}
	d.Task.Risk = risks[v.Risk]
	if v.Delegate != "" {
		d.Task.For = []string{e.Host}
	}
	if v.Item != "" {
		d.Task.Items = []policy.Item{{Label: v.Label, Key: v.Item}}
	}
	return d
}

// deed is for a task that has no result, so that nothing is known of its items.
func (u unseen) deed(host string) policy.Deed {
	entry := u.Task.entry(1)
	entry.Risk = risks[u.Task.Risk]
	return policy.Deed{Task: entry, Host: host}
}
