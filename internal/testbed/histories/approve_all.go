package histories

import "fmt"

// approveAll lets things happen between reading a merge's card and pressing its button, and again before the run's turn.
func (p *player) approveAll() error {
	if err := pick(p, p.edit, p.edit, p.edit, p.request)(); err != nil {
		return err
	}
	card := p.gate.Card()
	if err := pick(p, p.edit, p.rename, nothing, nothing, nothing)(); err != nil {
		return err
	}
	who := pick(p, People...)
	if !p.gate.Press(who, card, "Approve all", "") {
		return nil
	}
	p.tell("  %s presses Approve all for run %d", who, card.Run)
	p.pressed(who, card, "Approve")
	if card.Request != "" {
		return fmt.Errorf("a %s was covered by Approve all", card.Request)
	}
	due := card.Run
	passingFreeze := func() error { // kept, the approval would apply at a moment that nobody chose
		p.toggleFreeze()
		p.toggleFreeze()
		due = 0
		return nil
	}
	if err := pick(p, p.edit, p.discard, p.backUpOrRestore, passingFreeze, nothing, nothing)(); err != nil {
		return err
	}
	if p.gate.Card().Run != card.Run {
		due = 0
	}
	p.tell("its turn comes")
	p.quick.TakeTurn()
	return p.judge(p.gate.Infrastructure(), due)
}
