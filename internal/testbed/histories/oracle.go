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
}

type edit struct {
	Commit
	what       string
	acceptedBy []string
	reached    bool // the infrastructure has had it
}

func (e *edit) seconded(people []string) bool {
	return slices.ContainsFunc(people, func(who string) bool { return who != e.Author })
}

func (o *oracle) pressed(who string, card Card, button string) {
	switch button {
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
	o.seen = now
	switch {
	case approvedRun == 0:
		return errors.New("the infrastructure changed with no approval")
	case o.frozen:
		return errors.New("the infrastructure changed under a freeze")
	}
	for _, mark := range slices.Concat(now.Terraform, now.Ansible) {
		e := o.edits[mark]
		switch {
		case e.reached:
		case !e.seconded(o.approved[approvedRun]):
			return fmt.Errorf("%s alone approved edit %d (%s), which is their own", e.Author, mark, e.what)
		case e.Via == Pushed && !e.seconded(e.acceptedBy):
			return fmt.Errorf("nobody else accepted edit %d (%s)", mark, e.what)
		}
		e.reached = true
	}
	return nil
}
