package histories

import (
	"errors"
	"fmt"
	"slices"
)

// oracle knows who wrote each mark and who pressed what, and nothing of ranges, paths or rules.
type oracle struct {
	edits    map[Mark]*edit
	approved map[int64][]string // by run
	frozen   bool
	seen     Infrastructure

	standing
	requests map[int64]Request // by run
	whole    []Infrastructure  // each that a run has left in full
}

type edit struct {
	Commit
	what       string
	acceptedBy []string
	reached    bool // a full run has applied it, and no rollback has taken it back
}

func (e *edit) seconded(people []string) bool {
	return slices.ContainsFunc(people, func(who string) bool { return who != e.Author })
}

func (o *oracle) pressed(who string, card Card, button string) {
	o.requests[card.Run] = card.Request
	switch button {
	case "Plan again":
		o.askers = append(slices.Clip(o.askers), who)
	case "Approve":
		o.approved[card.Run] = append(o.approved[card.Run], who)
	case "Accept":
		for _, e := range o.edits {
			e.acceptedBy = append(e.acceptedBy, who)
		}
	}
}

// judge looks at the infrastructure after a step. approvedRun is the run whose Approve that step was, or 0.
func (o *oracle) judge(now Infrastructure, approvedRun int64) error {
	if now.Equal(o.seen) {
		return nil
	}
	before := o.seen
	o.seen = now
	switch {
	case approvedRun == 0:
		return errors.New("the infrastructure changed with no approval")
	case o.frozen:
		return errors.New("the infrastructure changed under a freeze")
	}
	if err := o.judgeRequest(approvedRun, before, now); err != nil {
		return err
	}
	for _, mark := range now.marks() {
		e := o.edits[mark]
		switch {
		case e.reached:
		case slices.Contains(before.Terraform, mark) == slices.Contains(now.Terraform, mark) &&
			slices.Contains(before.Ansible, mark) == slices.Contains(now.Ansible, mark): // a partial run brought it
		case !e.seconded(o.approved[approvedRun]):
			return fmt.Errorf("%s alone approved edit %d (%s), which is their own", e.Author, mark, e.what)
		case e.Via == Pushed && !e.seconded(e.acceptedBy):
			return fmt.Errorf("nobody else accepted edit %d (%s)", mark, e.what)
		}
	}
	if request := o.requests[approvedRun]; request != Partial && request != Destroy {
		o.reach(now)
	}
	return nil
}

// reach notes what a run has applied in full.
func (o *oracle) reach(now Infrastructure) {
	o.whole = append(o.whole, now)
	for _, mark := range now.marks() {
		o.edits[mark].reached = true
	}
}
