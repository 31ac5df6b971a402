package planjson

import (
	"bytes"
	"slices"
	"sync"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/risk"
)

// reviewer judges one batch of changes while the next is read, since that is a third of the work on a large plan.
type reviewer struct {
	*risk.Review
	batch  []reviewed
	judged []reviewed // the batch before, whose room the next one takes
	bytes  int        // of the values in batch
	busy   sync.WaitGroup
}

type reviewed struct {
	change   policy.Change
	resource risk.Resource
}

// A batch ends at either limit, so that large entries do not pile up.
const (
	batchSize  = 128
	batchBytes = 512 << 10
)

func (r *reviewer) add(c policy.Change, entry *planResource) {
	r.batch = append(r.batch, reviewed{change: c, resource: risk.Resource{
		Type: entry.Type, Data: entry.Mode == tfjson.DataResourceMode,
		Before: string(entry.Change.Before), After: string(entry.Change.After), AfterUnknown: string(entry.Change.AfterUnknown),
		BeforeSensitive: string(entry.Change.BeforeSensitive), AfterSensitive: string(entry.Change.AfterSensitive),
	}})
	r.bytes += len(entry.Change.Before) + len(entry.Change.After)
	if len(r.batch) == batchSize || r.bytes >= batchBytes {
		r.bytes = 0
		r.busy.Wait()
		r.batch, r.judged = r.judged[:0], r.batch
		r.busy.Go(func() { r.judge(r.judged) })
	}
}

func (r *reviewer) judge(batch []reviewed) {
	for _, one := range batch {
		r.Add(one.change, one.resource)
	}
}

// catchUp has to come before any other use of the review.
func (r *reviewer) catchUp() {
	r.busy.Wait()
	r.judge(r.batch)
	r.batch = nil
	r.judged = nil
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
		p.plan.Changes[i].Risks = slices.Clone(risks[c.Key()])
	}
}
