package histories

import (
	"slices"
	"time"
)

// Wait is how far ahead a run is approved for later.
const Wait = 20 * time.Minute

// approveForLater lets anything happen between an approval and its time, and sometimes lets that time go by unseen.
func (p *player) approveForLater() error {
	if err := p.edit(); err != nil {
		return err
	}
	who := pick(p, People...)
	card := p.gate.Card()
	if !slices.Contains(card.Buttons, "Approve") || !p.gate.Press(who, card, "Approve for later", "") {
		return nil
	}
	p.tell("  %s approves run %d for later", who, card.Run)
	p.pressed(who, card, "Approve")
	if err := pick(p, p.edit, p.rename, p.freeze, p.backUpOrRestore, p.discard, nothing)(); err != nil {
		return err
	}
	if err := p.pass(Wait/2, 0); err != nil {
		return err
	}
	if pick(p, false, false, true) {
		return p.pass(2*time.Hour, 0)
	}
	if p.gate.Card().Run != card.Run {
		return p.pass(Wait/2, 0)
	}
	return p.pass(Wait/2, card.Run)
}

// pass moves the clock. due is the only run that may apply meanwhile, or 0.
func (p *player) pass(d time.Duration, due int64) error {
	p.tell("%s pass", d)
	p.gate.Pass(d)
	return p.judge(p.gate.Infrastructure(), due)
}
