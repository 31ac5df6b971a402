package planjson

import (
	"bytes"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/risk"
)

func (p *planReader) review(c policy.Change, entry *planResource) {
	p.risks.Add(c, risk.Resource{
		Type: entry.Type, Data: entry.Mode == tfjson.DataResourceMode,
		Before: entry.Change.Before, After: entry.Change.After, AfterUnknown: entry.Change.AfterUnknown,
		BeforeSensitive: entry.Change.BeforeSensitive, AfterSensitive: entry.Change.AfterSensitive,
	})
}

// rootModule reads the configuration as a stream, unless the review may have to trace an unknown value through it.
func (p *planReader) rootModule() (err error) {
	if p.risks.HasUnknowns() || !p.seen["resource_changes"] {
		text, err := p.in.ReadValue()
		if err != nil {
			return err
		}
		p.risks.Configure(text)
		defer func(whole stream) { p.in = whole }(p.in)
		p.in = newStream(bytes.NewBuffer(text))
	}
	p.sensitiveVariables, err = p.configModule()
	return err
}

// addRisks comes last, since one change may make up for another.
func (p *planReader) addRisks() {
	risks := p.risks.Risks()
	for i, c := range p.plan.Changes {
		p.plan.Changes[i].Risks = risks[c.Key()]
	}
}
